"""Products in GF(2^n), in the source and in the binary. MASKC_SEEDS widens the comparison with brute force."""

import os
import random
import re
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pytest

from verify import field_products
from verify.brute_force import BruteForce
from verify.circuits import Circuit, engine_verdict, mutants
from verify.field_products import CLAIMS, MISTAKES

SEEDS = int(os.environ.get("MASKC_SEEDS", "24"))
SOURCE = f"{Path(field_products.__file__)}:product"
long = partial(pytest.param, marks=pytest.mark.long)


def options(case):
    order, scheme, way, *more = case.split()
    settings = [f"scheme={scheme}", f"way={way}", *more]
    return [SOURCE, "--order", order, *(word for setting in settings for word in ("-p", setting))]


def verdict(maskc, case, *more, property_=None):
    return maskc("verify", *options(case), "--property", property_ or CLAIMS[case.split()[1]], *more, "--json").json


@pytest.mark.parametrize(
    "case",
    [
        "1 isw by_masks",
        "1 hpc3 by_holes",
        "1 pini swapped degree=4 lanes=4 gap=4",
        long("2 pini by_differences lanes=4"),
        "2 hpc1 by_masks degree=4",
        "3 dom by_horner",
        long("2 dom by_logarithms"),
        long("2 pini by_holes degree=16"),
        long("3 hpc1 by_masks"),
        long("3 hpc3 by_masks degree=4 lanes=8"),
        long("3 isw by_differences degree=32"),
        long("2 pini by_differences degree=64"),
        long("7 isw by_masks"),
        long("7 pini by_horner"),
        long("7 hpc3 by_holes"),
    ],
)
def test_a_product_is_proved(maskc, case):
    found = verdict(maskc, case)
    assert (found["source"]["verdict"], found["binary"]["verdict"]) == ("proved", "proved")


@pytest.mark.long
@pytest.mark.parametrize(
    "case",
    [
        "1 isw by_masks lanes=4",
        "1 dom by_logarithms",
        "2 pini by_horner",
        "1 hpc3 by_holes degree=16",
        "1 hpc1 by_differences degree=64",
        "1 pini swapped degree=4 lanes=4 gap=4",
    ],
)
def test_these_gadgets_multiply(maskc, case):
    assert maskc("run", *options(case)).status == 0


@pytest.mark.parametrize("case", ["7 isw by_masks", long("15 pini by_masks"), long("15 dom by_holes")])
def test_a_high_order(maskc, case):
    assert verdict(maskc, case, "--source-only")["verdict"] == "proved"


@pytest.mark.parametrize(("property_", "expected"), [("probing", "proved"), ("ni", "proved"), ("pini", "leak")])
def test_the_other_properties_of_isw(maskc, property_, expected):
    assert verdict(maskc, "2 isw by_masks degree=4", "--source-only", property_=property_)["verdict"] == expected


@pytest.mark.sampled(6)
@pytest.mark.parametrize("order", [2, long(7)])
@pytest.mark.parametrize("way", ["by_masks lanes=2", "by_horner", "by_holes"])
@pytest.mark.parametrize(
    ("scheme", "mistake"), [*((s, m) for s in ("isw", "pini") for m in MISTAKES[:3]), ("pini", "no_one")]
)
def test_a_mistake_is_never_proved(maskc, scheme, mistake, way, order):
    found = verdict(maskc, f"{order} {scheme} {way} mistake={mistake}", "--source-only", "--time-limit", 1)
    assert found["verdict"] in ("leak", "undecided")


def test_a_mask_that_an_edit_has_narrowed(maskc):
    maskc("build", *options("1 isw by_masks"), "-o", "out")
    code = Path("out/product.S")
    buffer = re.search(r"add\.w\tr0, sp, (#\d+)", code.read_text())[1]
    cut = rf"(?s)(\tldr\S*\t(\w+), \[sp, {buffer}\].*?\tand\.w\t\w+, \2, )#255"
    code.write_text(re.sub(cut, r"\1#127", code.read_text(), count=1))
    maskc("relink", "out")
    assert maskc("verify", "out", "--property", "sni", "--json").json["verdict"] == "leak"


@dataclass(frozen=True)
class Word:
    """Adds its operations to a small circuit."""

    circuit: Circuit
    at: int

    def _apply(self, op, other):
        if isinstance(other, int):
            other = Word(self.circuit, self.circuit.add("constant", bits=self.circuit.steps[self.at].bits, value=other))
        return Word(self.circuit, self.circuit.add(op, self.at, other.at))

    def __xor__(self, other):
        return self._apply("xor", other)

    def __and__(self, other):
        return self._apply("and", other)

    def __mul__(self, other):
        return self._apply("mul", other)

    def __lshift__(self, other):
        return self._apply("shl", other)

    def __rshift__(self, other):
        return self._apply("shr", other)


def in_gf4(a, b):
    return a & (b & 1) * 3 ^ (a << 1 ^ (a >> 1) * 3) & (b >> 1) * 3


def in_gf2(a, b):
    """In several steps, since only that makes the prover look for an outline."""
    product = a & b
    return product ^ product & a ^ product & b


def small(scheme, order):
    bits, times = (2, in_gf4) if order == 1 else (1, in_gf2)
    c = Circuit(order + 1, [("bool", bits)] * 2)
    x, y = ([Word(c, at) for at in c.sharing(number)] for number in range(2))
    z = getattr(field_products, scheme)(x, y, lambda: Word(c, c.add("random", bits=bits)), times, 1)
    c.output = tuple(word.at for word in z)
    return c


def rewired(circuit, chance):
    """One operation gets another operand or another operator, or one constant another value."""
    steps = list(circuit.steps)
    at = chance.choice([at for at, step in enumerate(steps) if step.op not in ("share", "random")])
    if (step := steps[at]).op == "constant":
        steps[at] = replace(step, value=chance.randrange(2**step.bits))
    elif chance.random() < 0.3 and step.op in ("and", "xor", "mul"):
        steps[at] = replace(step, op=chance.choice(["and", "or", "xor", "add", "mul"]))
    else:
        steps[at] = replace(step, operands=(chance.randrange(at), step.operands[1]))
    return replace(circuit, steps=steps)


@pytest.mark.parametrize("order", [1, long(2)])
@pytest.mark.parametrize("scheme", CLAIMS)
def test_mutants_against_brute_force(scheme, order):
    original, chance = small(scheme, order), random.Random(scheme)
    by_kind = {}
    for kind, mutant in mutants(original):
        by_kind.setdefault(kind, []).append(mutant)
    chosen = [mutant for group in by_kind.values() for mutant in chance.sample(group, min(len(group), SEEDS // 24))]
    chosen += [rewired(original, chance) for _ in range(SEEDS // 8)]
    verdicts = []
    for circuit in [original, *chosen]:
        failures = BruteForce(circuit).failures()
        for property_ in (CLAIMS[scheme], "probing"):
            verdicts.append(engine_verdict(circuit, property_)["verdict"])
            assert verdicts[-1] == ("leak" if property_ in failures else "proved"), f"{property_}\n{circuit.mlir()}"
    assert (verdicts[0], "leak" in verdicts) == ("proved", True)


def all_ones(word):
    """Bit 0 is set for one value in 2^16, which no simulation of a few runs meets."""
    for distance in (8, 4, 2, 1):
        word = word & word >> distance
    return word & 1


def test_a_rare_bit_is_not_taken_for_zero():
    c = Circuit(2, [("bool", 16)] * 2)
    (x0, x1), (y0, y1) = ([Word(c, at) for at in c.sharing(number)] for number in range(2))
    r = Word(c, c.add("random", bits=16)) & 0xFFFE
    c.output = ((all_ones(x0 & y0) ^ r).at, (all_ones(x1 & y1) ^ r).at)
    assert engine_verdict(c, "sni")["verdict"] != "proved"


def test_a_mask_that_rarely_fails_is_not_taken_for_one():
    c = Circuit(2, [("bool", 16)] * 2)
    (x0, x1), (y0, y1) = ([Word(c, at) for at in c.sharing(number)] for number in range(2))
    r = Word(c, c.add("random", bits=16))
    c.output = ((all_ones(x0 & y0) & r ^ r).at, (x1 & y1 ^ r).at)
    assert engine_verdict(c, "sni")["verdict"] != "proved"


def test_a_product_of_random_words_is_no_mask():
    c = Circuit(2, [("bool", 2)] * 2)
    (x0, x1), (y0, y1) = ([Word(c, at) for at in c.sharing(number)] for number in range(2))
    r, s = (Word(c, c.add("random", bits=2)) for _ in range(2))
    c.output = ((in_gf4(x0, y0) ^ r & s).at, (in_gf4(x1, y1) ^ r).at)
    assert "sni" in BruteForce(c).failures()
    assert engine_verdict(c, "sni")["verdict"] == "leak"
