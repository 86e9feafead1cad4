"""What the compiler inserts and slices, and how `--explain` accounts for it."""

import random

import pytest

from support.builds import Built
from support.sources import marked_line, write_source

TYPES = """\
U = Annotated[Secret, UInt(8)]
A = Annotated[Secret, Mod2k(8)]
R = Annotated[Secret, ModQ(3329)]
Row = Annotated[Array[Secret], ArrayOf(UInt(8), 70, "inout")]
"""


def source(folder, head, body, options="claims=PINI"):
    return write_source(folder, f"{TYPES}@gadget({options})\ndef f{head}:\n    " + body.replace("\n", "\n    "))


def decisions(maskc, path, word):
    found = maskc("build", path, "-o", "out", "--explain", "--json").json["explanation"]
    return [(decision["place"]["line"], decision["text"]) for decision in found if decision["text"].startswith(word)]


def test_a_conversion_says_what_where_and_why(maskc, tmp_path):
    path = source(tmp_path, "(x: A, y: A, z: U) -> U", "total = x + y  # here\nreturn (total & z) ^ (total >> 1)")
    [(line, text)] = decisions(maskc, path, "converted")
    assert line == marked_line(path)
    assert text.startswith("converted 'x + y' from shares mod 2^8 to Boolean shares, since it is needed so for 'total ")
    assert f"{path}:{line}:13: {text}" in maskc("build", path, "-o", "out", "--explain").out.splitlines()


@pytest.mark.parametrize(
    ("head", "body"),
    [("(x: A, y: A) -> A", "return 3 * x - y + 1"), ("(x: U, y: U) -> U", "return (x + y) ^ x")],
)
def test_a_sum_stays_in_the_sharing_that_it_is_in(maskc, tmp_path, head, body):
    assert decisions(maskc, source(tmp_path, head, body), "converted") == []


def test_it_says_when_nothing_is_inserted(maskc, tmp_path):
    path = source(tmp_path, "(x: U, y: U) -> U", "return x ^ y")
    assert "nothing had to be inserted" in maskc("build", path, "-o", "out", "--explain").out
    assert "inserted" not in maskc("build", path, "-o", "out").out


@pytest.mark.parametrize(
    ("claim", "head", "body", "reasons", "gates"),
    [
        ("PINI", "(x: U, y: U) -> U", "return x & (x ^ y) & x.rotl(1)", [], 2),
        ("SNI", "(x: R, y: R) -> R", "return x * y", [], 1),
        ("PINI", "(x: R) -> R", "return x * refresh(x)", [], 2),
        ("PINI", "(x: R) -> R", "return x * x  # here", ["both depend on the shares of 'x'"], 1),
        ("SNI", "(x: R, y: R) -> R", "return x * (x + y)  # here", ["both depend on the shares of 'x'"], 1),
        ("PINI", "(x: R, y: R) -> R", "return x * y  # here", ["PINI lets only one operand"], 1),
        ("SNI", "(x: U, y: U) -> U", "return x ^ y  # here", ["the gadget claims SNI"], 0),
    ],
)
def test_only_the_refreshes_that_are_needed(maskc, tmp_path, claim, head, body, reasons, gates):
    """At order 1, a gate and a refresh each draw one value, which mod q is two words."""
    path = source(tmp_path, head, body, f"claims={claim}")
    found = decisions(maskc, path, "refreshed")
    assert len(found) == len(reasons)
    for (line, text), reason in zip(found, reasons, strict=True):
        assert line == marked_line(path)
        assert reason in text
    assert maskc("bench", "out", "--json").json["random_words"] == (gates + len(reasons)) * (2 if "R" in head else 1)
    assert maskc("verify", path, "--order", 2, "--source-only", "--json").json["verdict"] == "proved"


def test_without_that_refresh_a_square_is_not_proved(maskc, tmp_path):
    path = source(tmp_path, "(x: Q) -> Q", "return secmul(x, x)")
    assert maskc("verify", path, "--source-only").status == 1


SLICED, OVERLAP = "bitsliced this loop", "one iteration may touch an element that another writes"


@pytest.mark.parametrize(
    ("bounds", "statement", "decision"),
    [
        ("64", "a[i] = a[i] + b[i]", SLICED),
        ("3, 36", "a[i] = a[i] + b[i - 3]", SLICED),
        ("1, 65", "a[i] = b[i + 1] - b[i - 1]", SLICED),
        ("32", "a[i + 32] = a[i] + b[i]", SLICED),
        ("35", "a[2 * i] = a[2 * i + 1] + b[69 - i]", SLICED),
        ("33", "a[i + 32] = a[i] + b[i]", OVERLAP),
        ("1, 65", "a[i] = a[i - 1] + b[i]", OVERLAP),
        ("64", "a[i] = a[5] + b[i]", OVERLAP),
        ("64", "a[i >> 1] = a[i >> 1] + b[i]", OVERLAP),
        ("0, 64, 2", "a[i] = a[i] + b[i]", "it does not count by one"),
    ],
)
def test_a_loop_is_sliced_if_its_turns_are_independent(maskc, tmp_path, bounds, statement, decision):
    body = f"for i in loop({bounds}):  # here\n    {statement}"
    path = source(tmp_path, "(a: Row, b: Row) -> None", body, "claims=PINI, sliced=True")
    [(line, text)] = decisions(maskc, path, ("bitsliced", "left"))
    assert line == marked_line(path)
    assert decision in text

    rows = {name: list(random.Random(name).randbytes(70)) for name in "ab"}
    outputs = Built(tmp_path / "out", path).compute(rows)
    exec(body, {"loop": range, **rows})
    assert outputs == {name: [value % 256 for value in row] for name, row in rows.items()}


@pytest.mark.parametrize(
    ("sliced", "count", "decision"),
    [
        (None, 64, "since that is faster"),
        (None, 2, "would be no faster"),
        (True, 2, "declared sliced"),
        (False, 64, ""),
    ],
)
def test_the_gadget_or_the_cost_decides(maskc, tmp_path, sliced, count, decision):
    body = f"for i in loop({count}):\n    a[i] += b[i]"
    path = source(tmp_path, "(a: Row, b: Row) -> None", body, f"claims=PINI, sliced={sliced}")
    found = decisions(maskc, path, ("bitsliced", "left"))
    assert [decision in text for _, text in found] == [True] * bool(decision)


@pytest.mark.parametrize("count", [5, 32, 70])
def test_a_sliced_fold_misses_no_turn(maskc, tmp_path, count):
    body = f"same = Variable(Secret(1, UInt(1)))\nfor i in loop({count}):\n    same.value &= a[i] == b[i]\n"
    body += "return same.value.resize(8)"
    path = source(tmp_path, "(a: Row, b: Row) -> U", body, "claims=PINI, sliced=True")
    assert len(decisions(maskc, path, "bitsliced")) == 1
    built, row = Built(tmp_path / "out", path), list(random.Random(count).randbytes(70))
    for changed in range(71):
        other = [value ^ (index == changed) << index % 8 for index, value in enumerate(row)]
        assert built.compute({"a": row, "b": other})["out"] == [changed >= count]


def test_nothing_is_transposed_between_two_loops(maskc, tmp_path):
    body = "t = array(UInt(8), 64)\nfor i in loop(64):\n    t[i] = a[i] + b[i]\nfor i in loop(64):\n    a[i] = t[i] + 7"
    path = source(tmp_path, "(a: Row, b: Row) -> None", body)
    [(_, joined), (_, sliced)] = decisions(maskc, path, ("joined", "bitsliced"))
    assert joined.startswith("joined the next loop")
    assert "with 3 transpositions" in sliced


def test_a_loop_that_fills_a_table_is_not_sliced(maskc, tmp_path):
    body = """\
t = Table(8, 64)
for i in loop(64):  # here
    t[i] = i
    a[i] += b[i]
a[0] = Secret(Shares([share ^ (t[share.resize(6)] & 0) for share in a[0].shares()]))"""
    path = source(tmp_path, "(a: Row, b: Row) -> None", body, "claims=PINI, sliced=True")
    [(line, text)] = decisions(maskc, path, ("bitsliced", "left"))
    assert line == marked_line(path)
    assert "writes a Table" in text


CALLEES = """
@gadget(sliced={inner})
def add_rows(x: Row, y: Row) -> None:
    for i in loop(70):
        x[i] &= y[i]

@gadget(sliced={inner})
def add_one(x: U, y: U) -> U:
    return x & y
"""


@pytest.mark.parametrize(
    ("outer", "inner", "body", "is_sliced"),
    [
        (False, True, "add_rows(x, y)", True),
        (True, False, "add_rows(x, y)", False),
        (False, True, "for i in loop(70):\n        x[i] = add_one(x[i], y[i])", True),
        (False, None, "add_rows(x, y)", False),
        (True, None, "add_rows(x, y)", True),
    ],
)
def test_a_caller_decides_on_slicing_only_where_its_callee_does_not(maskc, tmp_path, outer, inner, body, is_sliced):
    caller = f"@gadget(sliced={outer})\ndef f(x: Row, y: Row) -> None:\n    {body}"
    path = write_source(tmp_path, TYPES + CALLEES.format(inner=inner) + caller)
    assert len(decisions(maskc, f"{path}:f", "bitsliced")) == is_sliced
