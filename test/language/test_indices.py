"""An index is shown to be in range, or refused, or checked when the gadget runs."""

import pytest

from maskc.gadgets import LIBRARY
from support.builds import TARGETS, Built
from support.plain_sources import checked_text, outcome_of, refusal_of, write_gadget

SIGNATURE = "(y: InOut, x: In, p: Int) -> None"
X, Y = list(range(10, 18)), list(range(100, 108))
PUT = """
@gadget()
def put(y: InOut, x: In, at: Int) -> None:
    y[at] = x[0]
"""


def checks_in(source, **options):
    return checked_text(source, **options).count("mask.fail -4")


@pytest.mark.parametrize(
    ("body", "index"),
    [
        ("for i in loop(8):\n    with when(i & 1):\n        y[i + 1] = x[i]  # here", 8),
        ("for i in loop(8):\n    for j in loop(i, 8):\n        y[j + 1] ^= x[i]  # here", 8),
        ("for i in loop(8):\n    y[table([2, 4, 6, 8, 1, 3, 5, 7])[i]] = x[i]  # here", 8),
        ("for i in loop(8):\n    y[(i * 3) & 15] = x[i]  # here", 9),
        ("for i in loop(8):\n    y[i] = x[i - 1]  # here", -1),
        ("at = Variable(0)\nfor i in loop(4):\n    at.value += 3\n    y[at.value] = 0  # here", 9),
        ("for i in loop(3):\n    y.packed(32)[i] = 0  # here", 2),
        ("for i in loop(4):\n    table([1, 2, 3])[i]  # here", 3),
        ("t = Table(8, 4)\nfor i in loop(5):\n    t[i] = 0  # here", 4),
        ("with when(p):\n    for i in loop(9):\n        y[i] = 0  # here", 8),
        ("for i in loop(10_000_000):\n    y[i] = 0  # here", 9_999_999),
    ],
)
def test_an_index_that_is_sure_to_leave_is_refused(body, index, tmp_path):
    assert f"index {index} is outside an array" in refusal_of(write_gadget(tmp_path, SIGNATURE, body)).message


@pytest.mark.parametrize("body", ["y[(p & 3) + 8] = 0", "for i in loop(9): y[p + i] = 0"])
def test_so_is_one_that_no_input_keeps_inside(body, tmp_path):
    assert "is outside an array of 8" in refusal_of(write_gadget(tmp_path, SIGNATURE, body + "  # here")).message


def test_the_refusal_names_the_call(tmp_path):
    path = write_gadget(tmp_path, SIGNATURE, "put(y, x, 7)\nput(y, x, 8)", before=PUT.replace("x[0]", "x[0]  # here"))
    error = refusal_of(path)
    assert [(place.line, text) for place, text in error.notes] == [(error.place.line + 5, "called from here")]


@pytest.mark.parametrize(
    "body",
    [
        "y[p & 7] = x[p >> 29]",
        "require(p < 8)\ny[p] = x[7 - p]",
        "m = p + 1\nrequire(p < 7)\ny[m] = 0",
        "require(p <= 8)\nfor i in loop(p):\n    y[i] = x[p - 1 - i]",
        "with when((p >= 2) & (p < 10)):\n    y[p - 2] = 0",
        "with when(p >= 8):\n    y[0] = 0\nwith otherwise():\n    y[p] = 0",
        "with when(p >> 3 == 0):\n    put(y, x, p)",
        "for i in loop(8):\n    with when(i != 7):\n        y[i + 1] = x[i]",
        "for i in loop(8):\n    y[table([1, 3, 5, 7, 0, 2, 4, 6, 99])[i]] = x[i]",
        "for i in loop(0, 8, 2):\n    y[i + 1] = x[i]",
        "at = Variable(0)\nfor i in loop(8):\n    y[at.value] = x[i]\n    at.value += declassify(x[i][0])",
        "v = Variable(0)\nfor i in loop(p >> 3):\n    y[v.value] = 1\n"
        "    v.value = select(v.value == 7, 0, v.value + 1)",
        "y[declassify(x[0][:3])] = 0",
    ],
)
def test_an_index_that_is_shown_in_range_costs_nothing(body, tmp_path):
    assert checks_in(f"{write_gadget(tmp_path, SIGNATURE, body, before=PUT)}:f") == 0


@pytest.mark.parametrize("name", LIBRARY)
@pytest.mark.sampled(3)
def test_the_library_needs_no_check(name):
    assert checks_in(name, order=min(LIBRARY[name].orders[-1], 1)) == 0


@pytest.mark.parametrize("target", ["hardened", "host-c"])
@pytest.mark.parametrize(
    "body",
    [
        "y[p] = x[p]",
        "y[p - 3] = x[0]",
        "put(y, x, p)",
        "for i in loop(p):\n    y[i] = x[i]",
        "for i in loop(1, p, 3):\n    for j in loop(2):\n        y[i + j] = x[j]",
        "for i in loop(3):\n    y[p - 2 * i] = x[i]",
        "for i in loop(p & 15):\n    y[p + i] = x[0]",
        "for i in loop(9):\n    with when(i < p):\n        y[i] = x[0]",
        "with domain():\n    at = table([0, 7, 8, 2])[p]\ny[at] = x[0]",
    ],
)
def test_any_other_fails_the_call_just_where_it_would_leave(body, target, tmp_path):
    class Checked(list):
        def __setitem__(self, index, value):
            super().__setitem__(index if index >= 0 else len(self), value)

    path = write_gadget(tmp_path, SIGNATURE, body, before=PUT)
    assert checks_in(f"{path}:f") >= 1
    built = TARGETS[target](tmp_path / "out", f"{path}:f")
    plain = body.replace("with when(i < p)", "if i < p").replace("with domain()", "if True")
    for p in [*range(13), 100, 2**31, 2**32 - 1]:
        y = Checked(Y)
        try:
            exec(
                plain,
                {"loop": range, "table": list, "put": lambda y, x, at: y.__setitem__(at, x[0])},
                {"y": y, "x": X, "p": p},
            )
            expected = 0, {"y": y}
        except IndexError:
            expected = -4, {"y": [0] * 8}
        assert outcome_of(built, y=Y, x=X, p=p) == expected, p


def test_an_assumed_bound_does_not_replace_the_check(tmp_path):
    path = write_gadget(tmp_path, SIGNATURE, "y[p] = 0", options="below=lambda: {'p': 8}")
    assert outcome_of(Built(tmp_path / "out", f"{path}:f"), y=Y, x=X, p=8)[0] == -4


def test_a_check_does_not_keep_a_loop_from_being_sliced(maskc, tmp_path):
    signature = "(y: Annotated[Array[Secret], ArrayOf(UInt(8), 64, 'inout')], k: S, p: Int) -> None"
    path = write_gadget(tmp_path, signature, "for i in loop(32):\n    y[p + i] += k", options="sliced=True")
    assert "bitsliced this loop" in maskc("build", f"{path}:f", "-o", "out", "--explain").out
    built = Built(tmp_path / "again", f"{path}:f")
    assert outcome_of(built, y=[1] * 64, k=2, p=32) == (0, {"y": [1] * 32 + [3] * 32})
    assert outcome_of(built, y=[1] * 64, k=2, p=33)[0] == -4


def test_an_index_in_a_sharewise_function_is_checked_before_it(tmp_path):
    body = "masks = table([1, 2, 4])\nreturn sharewise(lambda word: word & masks[p], b)"
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(b: B, p: Int) -> B', body)}:f")
    assert [outcome_of(built, b=255, p=p) for p in (2, 3)] == [(0, {"out": [4]}), (-4, {"out": [0]})]
    path = write_gadget(tmp_path, "(b: B, p: Int) -> B", body.replace("[p]", "[p & 3]") + "  # here")
    assert "between two shares" in refusal_of(path).message


@pytest.mark.parametrize(
    ("body", "p"),
    [("y[4 * p + 1] = 0", 2**30), ("y.packed(64)[p] = 0", 2**31), ("for i in loop(2): y[2 * p + i] = 0", 2**31)],
)
def test_a_large_input_does_not_wrap_round_into_the_array(body, p, tmp_path):
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, SIGNATURE, body)}:f")
    assert [outcome_of(built, y=Y, x=X, p=own)[0] for own in (0, p)] == [0, -4]


def test_a_broken_promise_corrupts_no_memory(tmp_path):
    path = write_gadget(tmp_path, SIGNATURE, "for i in loop(8 - p):\n    y[i] ^= 1", options="below=lambda: {'p': 8}")
    built = Built(tmp_path / "out", f"{path}:f")
    assert [outcome_of(built, y=Y, x=X, p=p)[0] for p in (3, 2**32 - 1, 2**31 + 100)] == [0, -4, -4]


def test_nor_does_a_share_that_is_not_reduced(tmp_path):
    path = write_gadget(tmp_path, "(y: InOut, k: Annotated[Shares, ModQ(5)]) -> None", "y[declassify(k)] = 9")
    rows = {"y": [Y, Y], "k": [[200], [0]]}
    assert Built(tmp_path / "out", f"{path}:f").call(rows, lambda words: bytes(4 * words))[0] == -4


def test_a_counter_may_start_anywhere(tmp_path):
    body = "require(n <= 8)\nfor c in loop(p, p + n):\n    y[c - p] = c"
    built = Built(tmp_path / "out", f"{write_gadget(tmp_path, '(y: InOut, p: Int, n: Int) -> None', body)}:f")
    for p in 5, 2**30, 2**31 - 1, 2**32 - 2:
        assert outcome_of(built, y=Y, p=p, n=3) == (0, {"y": [(p + i) % 256 for i in range(3)] + Y[3:]})
