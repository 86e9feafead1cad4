"""Nothing is read or returned before it has been written."""

import pytest

from maskc.build.options import Options
from maskc.errors import MaskcError
from support.builds import TARGETS, Built, build
from support.plain_sources import checked_text, outcome_of, refusal_of, write_gadget

SIGNATURE = "(y: Out, x: In, p: Int) -> None"
X = list(range(10, 18))
HALF = """
@gadget()
def half(y: Out, x: In, at: Int) -> None:
    for i in loop(4):
        y[at + i] = x[at + i]
"""


@pytest.mark.parametrize(
    ("body", "element"),
    [
        ("for i in loop(7):\n    y[i] = x[i + 1]", 7),
        ("for i in loop(0, 8, 2):\n    y[i] = x[i]", 1),
        ("for i in loop(8):\n    with when(i != 5):\n        y[i] = x[i]", 5),
        ("for i in loop(8):\n    y[table([0, 1, 2, 2, 4, 5, 6, 7])[i]] = x[i]", 3),
        ("half(y, x, 0)\nhalf(y, x, 3)", 7),
        ("y.packed(32)[1] = 0", 0),
        ("y[p & 3] = x[0]", 4),
    ],
)
def test_an_output_that_is_not_all_written_is_refused(body, element, tmp_path):
    path = write_gadget(tmp_path, SIGNATURE, body, before=HALF)
    with pytest.raises(MaskcError, match=f"element {element} of output 'y' is never written") as caught:
        build(Options(source=f"{path}:f"), tmp_path / "out")
    assert path.read_text().splitlines()[caught.value.place.line].startswith("def f")


@pytest.mark.parametrize(
    ("body", "element"),
    [
        ("for i in loop(8):\n    y[i] ^= x[i]  # here", 0),
        ("for i in loop(8):\n    y[i] = x[i]\n    y[i] += y[(i + 1) & 7]  # here", 1),
        ("y[0] = 0\ny.packed(32)[0]  # here", 1),
    ],
)
def test_an_output_that_is_read_first_is_refused(body, element, tmp_path):
    message = refusal_of(write_gadget(tmp_path, SIGNATURE, body)).message
    assert f"element {element} of an output is read before it is written" in message


@pytest.mark.parametrize("target", ["hardened", "arm-c"])
@pytest.mark.parametrize("order", [1, 2])
def test_what_only_some_inputs_write_is_zero(order, target, tmp_path):
    path = write_gadget(tmp_path, SIGNATURE, "for i in loop(p):\n    y[i] = x[i]")
    built = TARGETS[target](tmp_path / "out", f"{path}:f", order=order)
    for p in 0, 3, 8:
        assert outcome_of(built, x=X, p=p) == (0, {"y": X[:p] + [0] * (8 - p)})


@pytest.mark.parametrize(
    "body",
    [
        "half(y, x, 4)\nhalf(y, x, 0)",
        "for i in loop(8):\n    with when(p):\n        y[i] = x[i]\n    with otherwise():\n        y[i] = 0",
        "with when(p):\n    half(y, x, 0)\nwith otherwise():\n    require(0)\nhalf(y, x, 4)",
    ],
)
def test_an_output_that_is_all_written_is_not_zeroed_first(body, tmp_path):
    assert "mask.wipe" not in checked_text(f"{write_gadget(tmp_path, SIGNATURE, body, before=HALF)}:f")


TABLES = "(b: B, p: Int) -> B"
LOOK_UP = "\nreturn Shares([t[b[0].resize(2)], 0])  # here"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("", "entry 0 of a Table, which has not been written"),
        ("for i in loop(3):\n    t[i] = i", "entry 3 of a Table, which has not been written"),
        ("for i in loop(p & 7):\n    t[i & 3] = i", "entry 0 of a Table, which is not shown to be written"),
        ("for i in range(3):\n    t[i] = i\nwith when(p):\n    t[3] = 0", "entry 3 of a Table, which is not shown"),
    ],
)
def test_a_table_is_written_wherever_its_index_can_reach(body, words, tmp_path):
    assert words in refusal_of(write_gadget(tmp_path, TABLES, f"t = Table(8, 4)\n{body}{LOOK_UP}")).message


def test_a_table_in_a_loop_starts_empty_each_time(tmp_path):
    body = """
    for i in loop(2):
        t = Table(8, 2)
        with when(i == 0):
            t[0] = 0
        t[1] = 1
        t[b[0].resize(1)]  # here
    return b
    """
    assert "entry 0" in refusal_of(write_gadget(tmp_path, TABLES, body)).message


@pytest.mark.parametrize(("index", "entries"), [("b[0].mod(5)", 5), ("b[0] & 3", 4), ("b[0] >> 6", 4)])
def test_entries_that_no_index_reaches_need_no_value(index, entries, tmp_path):
    body = f"t = Table(8, 256)\nfor i in loop({entries}):\n    t[i] = 9\nreturn Shares([t[{index}], 0])"
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, TABLES, body)}:f")
    assert outcome_of(built, b=200, p=0) == (0, {"out": [9]})


@pytest.mark.parametrize(
    ("index", "is_whole"),
    [("i ^ (p & 3)", True), ("(p - 3 * i) & 3", True), ("(p + 2 * i) & 3", False), ("(i | p) & 3", False)],
)
def test_a_table_may_be_filled_in_an_order_that_an_input_picks(index, is_whole, tmp_path):
    path = write_gadget(tmp_path, TABLES, f"t = Table(8, 4)\nfor i in loop(4):\n    t[{index}] = 9{LOOK_UP}")
    if is_whole:
        assert outcome_of(Built(tmp_path / "out", f"{path}:f"), b=200, p=7) == (0, {"out": [9]})
    else:
        assert "not shown to be written" in refusal_of(path).message
