"""Simulated cycles are deterministic, so the figures of docs/performance.md are a test."""

import re
from dataclasses import replace

import pytest

from benchmarks.peers import HEADER, ROWS
from maskc.binary.measure import measure
from maskc.build.driver import built
from maskc.build.options import Options
from support.files import ROOT
from support.plain_sources import write_gadget

TOLERANCE = 0.02


def table_after(header, page):
    lines = (ROOT / page).read_text().split(header)[1].split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in lines]


def number(cell):
    return int(cell.replace(",", ""))


TABLE = table_after(HEADER, "docs/performance.md")
RECORDED = {(title, int(order)): (number(ours), number(peers)) for title, order, ours, _, _, _, peers, *_ in TABLE}
FLOORS = {(title, int(order)): number(floor) for title, order, _, floor, *_ in TABLE}


def require_as_recorded(row, cycles):
    recorded, _ = RECORDED[row.title, row.order]
    assert cycles <= recorded * (1 + TOLERANCE), f"slower: {cycles:,} cycles, and {recorded:,} are recorded"
    assert cycles >= recorded * (1 - TOLERANCE), "faster: put what ./dev bench prints into docs/performance.md"


def quick(row):
    return (row.order == 1 and row.clock == "24mhz" and not row.inputs) or row.gadget.startswith("a2b ")


@pytest.mark.parametrize(
    "row",
    [pytest.param(row, marks=[] if quick(row) else pytest.mark.long) for row in ROWS],
    ids=lambda row: f"{row.title} at order {row.order}".replace("`", ""),
)
def test_cycles_are_as_recorded(row):
    ours, floor = row.measure()
    require_as_recorded(row, ours.cycles)
    assert floor == pytest.approx(FLOORS[row.title, row.order], rel=TOLERANCE)
    assert floor <= ours.cycles


def test_a_slower_build_is_noticed():
    row = next(row for row in ROWS if row.gadget == "a2b bits=16 count=32")
    with pytest.raises(AssertionError, match="slower"):
        require_as_recorded(row, replace(row, harden="strict").measure()[0].cycles)
    recorded, _ = RECORDED[row.title, row.order]
    require_as_recorded(row, int(recorded * 1.019))
    with pytest.raises(AssertionError, match="slower"):
        require_as_recorded(row, int(recorded * 1.021))


def test_the_page_has_every_row_and_no_other():
    assert {key: peers for key, (_, peers) in RECORDED.items()} == {(r.title, r.order): r.peer_cycles for r in ROWS}


def test_the_ratios_are_those_of_the_figures():
    for _, _, ours, floor, above_floor, _, peers, speed_up, *_ in TABLE:
        assert (above_floor, speed_up) == (f"{number(ours) / number(floor):.2f}", f"{number(peers) / number(ours):.2f}")


def test_the_readme_repeats_recorded_figures():
    cells = [cell for row in table_after("| | Order 1 | Order 2 | Order 3 |", "README.md") for cell in row[1:]]
    pairs = {tuple(map(number, re.fullmatch(r"(\S+) \((\S+)\)", cell).groups())) for cell in cells}
    assert pairs
    assert pairs <= set(RECORDED.values())


def test_a_copy_loop_pairs_its_loads(tmp_path):
    """Alone, a load takes two cycles, and its clear and its store one each."""
    words = 'Annotated[Array[Secret], ArrayOf(UInt(32), 256, "{}")]'.format
    signature = f"(y: {words('out')}, x: {words('in')}) -> None"
    path = write_gadget(tmp_path, signature, "for i in loop(256):\n    y[i] = x[i]")
    with built(Options(source=f"{path}:f", order=0)) as (folder, _):
        assert measure(folder, None).cycles < 4.25 * 256
