"""`maskc bench`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from maskc.binary.measure import PURPOSES
from maskc.binary.price import price_text
from maskc.build.bench import bench
from maskc.build.timed_inputs import inputs_text
from maskc.cli.report import Report, columns
from maskc.cli.sources import has_source, inputs_of, is_entry, linked_of, price_of
from maskc.firmware.archives import reachable_bytes

_SHOWN_ROWS = 20
_PROFILES = {"lines": "source line", "callees": "callee", "subroutines": "subroutine"}


def bench_command(arguments: Namespace) -> Report:
    with linked_of(arguments) as (folder, manifest):
        source, given = has_source(arguments), inputs_of(arguments, manifest)
        (figures,) = bench(folder, [price_of(arguments)], has_source=source, profile=arguments.profile, given=given)
        if isinstance(folder, Path) and not source and is_entry(arguments.source):
            figures["code_bytes"] = reachable_bytes(folder / manifest.library, manifest.entry)
    rows = [
        [
            "cycles",
            f"{figures['cycles']:,}",
            f"simulated, with {price_text(figures['clock'] or figures['rng_cycles'])}",
        ],
        ["  of them, clears", f"{figures['clear_cycles']:,}", ""],
        ["  of them, the source", f"{figures['random_cycles']:,}", ""],
        _floor_row(figures),
        ["random words", f"{figures['random_words']:,}", ""],
        ["stack", f"{figures['stack_bytes']:,}", "bytes"],
        ["code size", f"{figures['code_bytes']:,}", "bytes"],
    ]
    if "chacha8_words" in figures:
        rows.insert(
            3, ["  of them, ChaCha8", f"{figures['chacha8_cycles']:,}", f"for {figures['chacha8_words']:,} words"]
        )
    if "conversion_cycles" in figures:
        rows.append(["precomputation", f"{figures['precomputation_cycles']:,}", "simulated cycles, once in each call"])
        rows.append(["conversion", f"{figures['conversion_cycles']:,.0f}", "simulated cycles for each value"])
    if "mean_cycles" in figures:
        calls = f"simulated cycles, over {figures['timed_calls']} calls with other secrets"
        rows.append(["mean", f"{figures['mean_cycles']:,}", calls])
    if "attempt_cycles" in figures:
        rows.append(["attempt", f"{figures['attempt_cycles']:,}", "simulated cycles for each further one"])
    parts = [f"{manifest.title}, one call:\n{columns(rows, '  ')}"]
    if figures["public_inputs"]:
        parts[0] += f"\npublic inputs: {inputs_text(figures['public_inputs'])}"
    if status := figures["returned"]:
        parts[0] += f"\nthe timed call FAILED with status {status}, as the reference function states"
        parts[0] += "; to time one that succeeds, give its --inputs"
    if arguments.profile:
        parts += _profile_tables(figures["profile"])
    return Report("\n\n".join(parts), manifest.identity | figures)


def _floor_row(figures: Mapping[str, Any]) -> list[str]:
    if (floor := figures["floor_cycles"]) is None:
        return ["floor", "unknown", "only maskc's own assembly marks its clears and spills"]
    left_out = "waiting" if figures["clock"] else "the price of random words"
    ratio = f"the call takes {figures['cycles'] / floor:.2f} times as long"
    return ["floor", f"{floor:,}", f"without clears, spills and {left_out}; {ratio}"]


def _profile_tables(profile: Mapping[str, Any]) -> Iterator[str]:
    names = ("cycles", *PURPOSES)

    def cells(row: Mapping[str, Any]) -> list[str]:
        return [row["name"], f"{row['cycles'] / profile['total']['cycles']:.1%}", *(f"{row[n]:,}" for n in names)]

    for key, heading in _PROFILES.items():
        most = _SHOWN_ROWS + (len(profile[key]) == _SHOWN_ROWS + 1)
        shown, rest = profile[key][:most], profile[key][most:]
        if rest:
            shown.append({"name": f"{len(rest):,} others", **{name: sum(row[name] for row in rest) for name in names}})
        table = [[heading, "share", *names], *map(cells, [*shown, {"name": "all", **profile["total"]}])]
        yield f"simulated cycles by {heading}:\n{columns(table, '  ', right=range(1, len(table[0])))}"
