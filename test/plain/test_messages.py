"""A slip gets one message, at the user's line, that says what to write instead."""

import pytest

from support.sources import marked_line, write_source

HEAD = """\
U, W, R = (Annotated[Secret, type_] for type_ in (UInt(8), UInt(64), ModQ(3329)))
Row = Annotated[Array[Secret], ArrayOf(UInt(8), 8)]
@gadget(claims=PINI)
def f(x: U, y: U, w: W, q: R, p: Int, s: B, a: Row, b: Row) -> None:
    v = Variable(x)
"""

LEAKS = [
    ("if x == y: pass", "cannot branch on secret 'x == y'", "write select(condition, a, b)"),
    ("x and y", "cannot branch on secret 'x'", "write select("),
    ("min(x, y)", "cannot branch", "write select("),
    ("with when(x[0]): pass", "cannot branch on secret 'x[0]'", "declassify(x[0])"),
    ("range(x)", "secret 'x' as a loop bound", "loop to a public bound"),
    ("loop(x)", "secret 'x' as a loop bound", "loop to the largest value"),
    ("a[x]", "secret 'x' as an index", "select() among the elements"),
    ("[1, 2][x]", "secret 'x' as a loop bound or an index", "table(values)"),
    ("{1: 2}[x]", "secret 'x' as an index", "table()"),
    ("x % p", "cannot divide with secret 'x'", "by a constant"),
    ("3 // x", "cannot divide with secret 'x'", "by a constant"),
    ("f'{x:02x}'", "secret 'x' as a public value", "declassify(x)"),
]

SLIPS = [
    # Mixed moduli
    ("x + w", "mixes secrets mod 2^8 and mod 2^64", ".resize(8) on the one mod 2^64"),
    ("x + q", "mixes secrets mod 2^8 and mod 3329", ".integer().resize(8) on the one mod 3329"),
    ("q * x", "mixes secrets mod 3329 and mod 2^8", ".mod(3329) on the one mod 2^8"),
    ("select(x[0], x, w)", "mixes secrets", ".resize(8)"),
    ("v.value = w", "mixes secrets", ".resize(8)"),
    ("x ^ 256", "0x100 does not fit", "resize()"),
    ("array(UInt(8), 2)[0] = w", "must be UInt(8), but is UInt(64)", "resize(8)"),
    # Wrong shapes
    ("x + a", "not Array", "one element at a time"),
    ("x ^ v", "not Variable", ".value"),
    ("x ^ s[0]", "not Word", "Shares(words)"),
    ("a.packed(32)[0:2]", "not a slice", "write [x[i] for i"),
    ("a[0, 1]", "one dimension", "row * width + column"),
    ("select(x, x, y)", "has one bit", "condition != 0"),
    ("concat([x, y])", "each part as an argument", "concat(*parts)"),
    ("concat(x, w)", "these parts have 72", "1 to 64 bits"),
    ("concat(x, 1)", "has no width", "Secret(value, UInt(bits))"),
    ("x.split(3)", "8 bits do not split", "resize()"),
    ("x[::0]", "picks no run", "x[start:stop]"),
    ("x[p]", "numbered by constants", ">>"),
    ("x.parities(3)", "parities() takes", "a list of masks"),
    ("x.resize(y)", "is a secret of UInt(8)", "from 1 to 64"),
    ("list(x)", "not a sequence", "x.split(1)"),
    ("table([1, 2, 3])[x]", "256 values, but the table has 3", "lengthen the table"),
    ("table([1, 2, 3])[w]", "at most 8 bits", "index[start:stop]"),
    ("Secret(3, 8)", "the type of a secret", "UInt(bits)"),
    # Unsupported operators
    ("x ** 2", "no operator **", "x * x"),
    ("abs(x)", "no abs()", "abs(signed(x))"),
    ("round(x)", "an integer already", ">> n"),
    ("w * w", "at most 32 bits", "shifts and sums"),
    ("q ^ q", "^ works on bits", "integer()"),
    ("concat(x, q)", "concat() works on bits", "integer()"),
    ("1 << x", "only a Secret is shifted", "Secret(value, UInt(bits))"),
    ("s << x", "only a Secret is shifted", "Secret(shares)"),
    ("x[0] = 1", "cannot be assigned", "concat()"),
    ("secand(x, y)", "needs a Bool sharing", "x.shares(Bool)"),
    # What Python would answer by itself, wrongly
    ("a == b", "array", "element"),
    ("a ^ b", "not arrays", "for i in loop(len(x))"),
    ("if v: pass", "Variable", ".value"),
    ("v == 0", "Variable", ".value"),
    ("s.rotl(x)", "rotated by a public amount", "Secret(x).rotl(amount)"),
    # Control
    ("if p: pass", "known only when the gadget runs", "with when(condition):"),
    ("with otherwise(): pass", "straight after", "with when(condition):"),
    ("for i in loop(3): x += y", "which has ended", "Variable"),
]


def errors_of(maskc, folder, statement, status):
    path = write_source(folder, f"{HEAD}    {statement}  # here\n")
    outcome = maskc("build", path, "-o", "out")
    assert (outcome.status, outcome.out) == (status, "")
    assert outcome.err.startswith(f"{path}:{marked_line(path)}:")
    return outcome.err.replace(str(path), "").splitlines()


@pytest.mark.parametrize(("statement", "fault", "advice"), LEAKS)
def test_a_leak(maskc, tmp_path, statement, fault, advice):
    error, origin, instead = errors_of(maskc, tmp_path, statement, 1)
    assert fault in error
    assert "declared secret here" in origin
    assert advice in instead


@pytest.mark.parametrize(("statement", "fault", "advice"), SLIPS)
def test_a_slip(maskc, tmp_path, statement, fault, advice):
    [error] = errors_of(maskc, tmp_path, statement, 2)
    assert fault in error
    assert advice in error
