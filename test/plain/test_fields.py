"""GF(2^n), against arithmetic that takes one bit at a time."""

import random
from dataclasses import dataclass

import pytest

from maskc import Rng
from maskc.binary.measure import measure
from maskc.language.binary_polynomials import is_irreducible, smallest_irreducible
from support.builds import TARGETS, Built, samples
from support.expressions import assert_like_python, assert_proved, error_in, write_expressions
from support.sources import write_source

# A dense polynomial takes the longest to reduce by.
FIELDS = {
    "1": 0b11,
    "5": 0b100101,
    "8": 0x11B,
    "8 dense": 0x1F5,
    "13": 0x201B,
    "17 dense": 0x3FFEF,
    "32": 1 << 32 | 0x8D,
    "36 dense": 2**37 - 1,
    "64": 1 << 64 | 0x1B,
    "100 dense": 2**101 - 1,
    "128": 1 << 128 | 0x87,
}


@dataclass(frozen=True)
class Element:
    value: int
    polynomial: int

    def __mod__(self, limit):
        return self.value % limit

    def __add__(self, other):
        return Element(self.value ^ self._bits_of(other), self.polynomial)

    def __mul__(self, other):
        total, factor = 0, self._bits_of(other)
        for bit in reversed(range(factor.bit_length())):
            total = min(total << 1, total << 1 ^ self.polynomial) ^ self.value * (factor >> bit & 1)
        return Element(total, self.polynomial)

    def __pow__(self, exponent):
        if exponent < 0:
            return self.inverse() ** -exponent
        return (self * self) ** (exponent // 2) * (self if exponent % 2 else 1) if exponent else self * 0 + 1

    def __truediv__(self, other):
        return self * other.inverse()

    def square(self):
        return self * self

    def inverse(self):
        return self ** (2 ** (self.polynomial.bit_length() - 1) - 2) if self.value else self

    def split(self, bits):
        return [self.value >> start & 2**bits - 1 for start in range(0, 128, bits)]

    def _bits_of(self, other):
        return other.value if isinstance(other, Element) else other % 2 ** (self.polynomial.bit_length() - 1)


def check(folder, polynomial, expressions, target, order, count):
    """x and y are secret, and p is public. Each comes in words, and so does each result."""
    bits = polynomial.bit_length() - 1
    words, chance = range(0, bits, 32), random.Random(bits)
    kinds = {"x": "Annotated[Secret, UInt({})]", "y": "Annotated[Secret, UInt({})]", "p": "Int"}
    arguments = [f"{name}{i}: {kind.format(min(bits - i, 32))}" for name, kind in kinds.items() for i in words]
    lines = [f"{name} = F({', '.join(f'{name}{i}' for i in words)})" for name in kinds]
    results = ", ".join(["Annotated[Secret, UInt(32)]"] * len(words) * len(expressions))
    lines += [f"return tuple(word for own in [{', '.join(expressions)}] for word in own.split(32))"]
    head = f"F = GF({bits}, {polynomial})\n@gadget(claims=PINI)\ndef f({', '.join(arguments)}) -> tuple[{results}]:"
    source = write_source(folder, "\n    ".join([head, *lines]) + "\n")
    built = TARGETS[target](folder / "out", source, order=order, parameters={"count": count})
    values = {name: samples(2**bits, count, chance) for name in kinds}
    values["y"][2:], values["p"][2:] = chance.sample(values["y"], count - 2), chance.sample(values["p"], count - 2)
    outputs = iter(
        built.compute({f"{n}{i}": [v >> i & 2**32 - 1 for v in values[n]] for n in kinds for i in words}).values()
    )
    for text in expressions:
        rows = [next(outputs) for _ in words]
        for case, parts in enumerate(zip(*rows, strict=True)):
            names = {name: Element(row[case], polynomial) for name, row in values.items()}
            names["select"] = lambda condition, first, second: first if condition else second
            assert list(parts) == eval(text, names).split(32)[: len(words)], (text, case)
    return built


def point(name, target, order):
    is_quick = (name, target, order) in {("8", "hardened", 1), ("13", "host-c", 2)}
    return pytest.param(name, target, order, marks=[] if is_quick else [pytest.mark.long])


@pytest.mark.parametrize(
    ("name", "target", "order"),
    [point(name, *own) for name in FIELDS for own in (("hardened", 0), ("hardened", 1), ("host-c", 2))],
)
def test_operators(tmp_path, name, target, order):
    constant = 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2 ** (FIELDS[name].bit_length() - 1)
    expressions = ["x * y + 1", "p * x", "p * (p + 1)", "x.square()", f"x * {constant}", "select(x == y, p, x)"]
    check(tmp_path, FIELDS[name], expressions, target, order, 12)


@pytest.mark.parametrize(
    "name", ["8", *(pytest.param(own, marks=pytest.mark.long) for own in ("1", "13", "64", "128"))]
)
def test_powers(tmp_path, name):
    expressions = ["x.inverse()", "x ** 3", "x ** 0", "y ** 22", *["p ** -2", "x / y"] * (name in ("1", "13"))]
    check(tmp_path, FIELDS[name], expressions, "unhardened", 0, 8)


def test_the_default_polynomials():
    assert [smallest_irreducible(bits) for bits in (8, 128)] == [0x11B, 1 << 128 | 0x87]
    # Gauss's formula counts them.
    assert [sum(map(is_irreducible, range(2**bits, 2 << bits))) for bits in range(1, 9)] == [2, 1, 2, 3, 6, 9, 18, 30]


POWER = """
    Element = Annotated[FieldElement, GF("bits")]

    @gadget(claims=PINI)
    def times(x: Element, y: Element, *, bits: int = 8) -> Element:
        return x * y

    @gadget(claims=PINI)
    def f(x: Annotated[Array, ArrayOf(GF("bits"), 3, "inout")], p: Int, *, bits: int = 8) -> None:
        total = Variable(GF(bits)(1))
        for i in loop(3):
            total.value = times(total.value, x[i] * p)
            with when(i == 1):
                total.value *= total.value
        x[0], x[1] = refresh(total.value), 1
"""


@pytest.mark.parametrize(
    ("name", "order"),
    [("64", 2), *(pytest.param(name, order, marks=pytest.mark.long) for name in ("8", "13", "32") for order in (1, 5))],
)
def test_arrays_variables_and_calls_are_proved(maskc, tmp_path, name, order):
    built = Built(tmp_path / "out", f"{write_source(tmp_path, POWER)}:f", order=order, parameters={"bits": int(name)})
    x = [Element(random.Random(seed).getrandbits(int(name)), FIELDS[name]) for seed in range(3)]
    expected = (x[0] * x[1] * 0x53 * 0x53).square() * x[2] * 0x53
    assert built.compute({"x": [own.value for own in x], "p": [0x53]}) == {"x": [expected.value, 1, x[2].value]}
    assert_proved(maskc, built.folder)


def test_a_product_with_a_short_mask_is_not_proved(maskc, tmp_path, monkeypatch):
    monkeypatch.setattr(Rng, "word", lambda rng, draw=Rng.word: draw(rng) & ~1)
    source = write_expressions(tmp_path, "x: Annotated[Secret, GF(16)]", {"x * x": "Annotated[Secret, GF(16)]"})
    assert maskc("verify", source, "--source-only", "--time-limit", 10, "--json").json["source"]["verdict"] == "leak"


def test_linear_maps_draw_no_randomness(tmp_path):
    built = check(tmp_path, FIELDS["32"], ["x ** 8 * p + y * 0x12345678"], "hardened", 2, 3)
    assert measure(built.folder).random_words == 0


def test_carry_less_products(tmp_path):
    def clmul(x, y):
        return (Element(x, 1 << 64 | 1) * y).value

    results = {"clmul(x, y)": 64, "clmul(p, x)": 64, "clmul(x, 0x87)": 40, "clmul(z, z)": 18}
    kinds = {text: f"Annotated[Secret, UInt({bits})]" for text, bits in results.items()}
    arguments = "x: Annotated[Secret, UInt(32)], y: Annotated[Secret, UInt(32)], z: Annotated[Secret, UInt(9)], p: Int"
    built = Built(tmp_path / "out", write_expressions(tmp_path, arguments, kinds), parameters={"count": 20})
    values = {name: samples(built.arguments[name].limit, 20, random.Random(name)) for name in "xyzp"}
    assert_like_python(built, results, values, {"clmul": clmul})


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("GF(8, 0x11A)(s)", "0x11a is not irreducible"),
        ("GF(8, 0x1B)(s)", "must have bit 8 as its highest"),
        ("GF(129)(s)", "from 1 to 128"),
        ("GF(4)(s)", "more than the 4 bits"),
        ("GF(128)(s).integer()", "write x.split(32)"),
        ("x * 256", "0x100 is no element of GF(8, 0x11b)"),
        ("x * GF(8, 0x11D)(s)", "mixes elements of GF(8, 0x11b) and of GF(8, 0x11d)"),
        ("x * s", "write GF(8, 0x11b)(y)"),
        ("s * x", "write x.integer()"),
        ("x ^ s[:4]", "a secret of 4 bits"),
        ("x ** p", "is a constant"),
        ("x < 3", "write x.integer()"),
        ("table(range(256))[x]", "write x.integer()"),
        ("declassify(x)", "write x.integer()"),
        ("bool(x)", "cannot branch on"),
        ("Secret(1, GF(8))", "write GF(8)(value)"),
        ("clmul(s.resize(33), s)", "up to 32 bits"),
    ],
)
def test_refusals(tmp_path, statement, message):
    assert message in error_in(
        tmp_path, "x: Annotated[Secret, GF(8)], s: Annotated[Secret, UInt(8)], p: Int", statement
    )


def test_a_wide_element_is_no_argument(maskc, tmp_path):
    outcome = maskc("build", write_expressions(tmp_path, "x: Annotated[Secret, GF(128)]", {"1": "Int"}), "-o", "out")
    assert (outcome.status, "write GF(128)(*words)" in outcome.err) == (2, True)
