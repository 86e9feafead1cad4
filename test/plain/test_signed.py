"""Signed values, against Python's integers."""

import random

import pytest

from support.builds import TARGETS, Built
from support.expressions import assert_like_python, assert_proved, error_in, write_expressions
from support.sources import write_source

VALUES = [
    *("x >> 1", "x >> 70", "x >> n", "x >> p", "x << 1", "abs(x)", "-x", "~x", "1 - x + y", "(x & -2) ^ (y | p)"),
    *("x // 3", "x % 3", "x // 2", "x % 2", "select(x < y, x, -2)", "x + signed(q)", "signed(q)"),
]
TRUTHS = [
    *("x < y", "x <= y", "x > y", "x >= y", "x == y", "x != -1", "x < 0", "x >= 0", "x > -2", "1 >= x"),
    *("x < p", "x == q", "signed(q) > x"),
]
PUBLIC = ["signed(q) < 0", "signed(q) >= -5", "signed(p - q) > signed(q)", "(signed(q) >> 4).unsigned()"]


class Word(int):
    """Python's view of signed()."""

    def __rshift__(self, amount):
        return Word(int(self) >> amount)

    def unsigned(self):
        return self % 2**32


NAMES = {"signed": lambda bits: Word((bits + 2**31) % 2**32 - 2**31), "select": lambda bit, a, b: a if bit else b}


def point(*values):
    return pytest.param(*values, marks=[] if values == (4, "unhardened", 0) else [pytest.mark.long])


@pytest.mark.parametrize(
    ("bits", "target", "order"),
    [point(bits, *way) for bits in (4, 13, 32, 64) for way in (("hardened", 1), ("host-c", 2), ("unhardened", 0))],
)
def test_operators(tmp_path, bits, target, order):
    chance, half, kind = random.Random(bits), 2 ** (bits - 1), f"Annotated[Signed, SInt({bits})]"
    edges = range(-half, half) if bits == 4 else [-half, -2, -1, 0, 1, half - 1, chance.randrange(-half, half)]
    pairs = [(x, y) for x in edges for y in edges]
    inputs = {"x": [x for x, _ in pairs], "y": [y for _, y in pairs], "n": [chance.randrange(8) for _ in pairs]}
    inputs |= {"p": [chance.randrange(min(2 * half, 40)) for _ in pairs], "q": [y % 2**32 for _, y in pairs]}
    values = [text for text in VALUES if bits <= 32 or text != "x >> p"] + ["x * y"] * (bits <= 32)
    results = dict.fromkeys(values, kind) | dict.fromkeys(TRUTHS, "Annotated[Secret, UInt(1)]")
    results |= dict.fromkeys(PUBLIC, "Int")
    arguments = f"x: {kind}, y: {kind}, n: Annotated[Secret, UInt(3)], p: Int, q: Int"
    source = write_expressions(tmp_path, arguments, results, options="sliced=False")
    built = TARGETS[target](tmp_path / "out", source, order=order, parameters={"count": len(pairs)})
    assert_like_python(built, results, inputs, NAMES)


SMALLEST = """
    def reference(x):
        return min(x), min(x) % 17, min(x)

    @gadget(claims=PINI, reference=reference, sample=lambda: {"x": [5, -128, -1]})
    def f(
        x: Annotated[Array[Signed], ArrayOf(SInt(8), 3)],
    ) -> tuple[Annotated[Signed, SInt(40)], Annotated[Secret, ModQ(17)], Annotated[Secret, UInt(8)]]:
        least = Variable(SInt(8)(127))
        for i in loop(3):
            least.value = select(x[i] < least.value, x[i], least.value)
        return least.value.resize(40), least.value.mod(17), refresh(least.value).unsigned()
"""


def test_a_reference_gets_negative_numbers_and_the_gadget_is_proved(maskc, tmp_path):
    built = Built(tmp_path / "out", write_source(tmp_path, SMALLEST), order=2)
    assert built.compute({"x": [5, 256 - 100, 255]}) == {"out0": [2**40 - 100], "out1": [2], "out2": [156]}
    assert maskc("run", built.folder).status == 0
    assert_proved(maskc, built.folder)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x < s", "write SInt(8)(y)"),
        ("s < x", "write x.unsigned()"),
        ("s ^ x", "write SInt(8)(y)"),
        ("x + x.resize(9)", "mixes secrets of SInt(8) and of SInt(9)"),
        ("x < 128", "is from -128 to 127"),
        ("x > 127", "is from -128 to 127"),
        ("x % 200", "may not fit"),
        ("x // x", "cannot divide with"),
        ("select(x[0], x, -129)", "-129 does not fit"),
        ("select(x < 0, -1, 1)", "write SInt(bits)(-1)"),
        ("signed(s.mod(17))", "has no sign"),
        ("signed(3)", "takes an unsigned Secret or an Int"),
        ("declassify(x)", "write x.unsigned()"),
        ("signed(p) + 1", "only comparisons and >>"),
        ("signed(p) < p", "compared with another"),
        ("signed(p) >> p", "by a constant"),
    ],
)
def test_refusals(tmp_path, statement, message):
    assert message in error_in(
        tmp_path, "x: Annotated[Signed, SInt(8)], s: Annotated[Secret, UInt(8)], p: Int", statement
    )
