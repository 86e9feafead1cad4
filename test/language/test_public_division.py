"""`//` and `%` of public values give Python's results, and no instruction divides."""

import random
import re

import pytest

from maskc.language.reciprocals import Reciprocal
from support.builds import TARGETS, Built
from support.expressions import assert_like_python, assert_proved, error_in, write_expressions
from support.plain_sources import checked_text, outcome_of
from support.sources import write_source

DIVISORS = [1, 3, 5, 7, 16, 136, 641, 1000, 3329, 65537, 2**31 + 1, 2**32 - 1]


@pytest.mark.parametrize("bits", range(2, 9))
def test_every_reciprocal_of_few_bits(bits):
    for divisor in (d for d in range(3, 2**bits) if d & d - 1):
        increment, factor, shift = Reciprocal.of(divisor, bits)
        assert factor < 2**bits
        assert all((x + increment) * factor >> shift == x // divisor for x in range(2**bits))


@pytest.mark.parametrize("target", ["hardened", "host-c"])
def test_results(tmp_path, target):
    texts = [f"p {sign} {d}" for d in DIVISORS for sign in ("//", "%")]
    texts += ["p // d", "p % d", "1000 // d", "1000 % d", "divmod(p, 10)[1]", "(p - 9) % 8"]
    chance = random.Random(0)
    near = [(2**32 // d - back) * d + step for d in DIVISORS for back in (0, 1) for step in (-1, 0, 1)]
    ps = [p % 2**32 for p in near] + list(range(10)) + [chance.getrandbits(32) for _ in range(40)]
    ds = [chance.choice([*DIVISORS, chance.getrandbits(chance.randint(1, 32)) + 1 >> 1 | 1]) for _ in ps]
    source = write_expressions(tmp_path, "p: Int, d: Int", dict.fromkeys(texts, "Int"))
    built = TARGETS[target](tmp_path / "out", source, parameters={"count": len(ps)})
    assert_like_python(built, texts, {"p": ps, "d": ds})
    assert not re.search(r"[us]div|\w [/%] \w+;", (built.folder / built.manifest.code).read_text())


def test_remainders_of_negative_differences(tmp_path):
    texts = ["(p - q) % 5", "(p - 1) % 5", "-p % 136", "(3 - p + q - 2 * (q & 7)) % 7", "(p - q) % (2**32 - 1)"]
    texts += ["(p - 9 - q) % d", "divmod(p - q, 10)[1]", "(p - q) // 3 * (p >= q)"]
    edges = [0, 1, 4, 5, 2**31, 2**32 - 2, 2**32 - 1]
    ps, qs = [p for p in edges for _ in edges], edges * len(edges)
    ds = [DIVISORS[i % len(DIVISORS)] for i in range(len(ps))]
    source = write_expressions(tmp_path, "p: Int, q: Int, d: Int", dict.fromkeys(texts, "Int"))
    built = Built(tmp_path / "out", source, parameters={"count": len(ps)})
    assert_like_python(built, texts, {"p": ps, "q": qs, "d": ds})


CYCLIC = """
    Row = Annotated[Array[Secret], ArrayOf(UInt(8), 5)]
    @gadget(claims=PINI)
    def fixed(x: Row, p: Int) -> Annotated[Secret, UInt(8)]:
        return x[p % 5] ^ x[(2 - p) % 5]

    @gadget(claims=PINI)
    def f(
        y: Annotated[Array[Secret], ArrayOf(UInt(8), "n", "out")], n: Int, x: Row, p: Int,
        key: Annotated[Array[Secret], ArrayOf(UInt(8), "k")], k: Int,
    ) -> None:
        for i in loop(n // 3):
            for j in range(3):
                y[3 * i + j] = x[j]
        y[0] = fixed(x, p) & key[p % k]
"""


def test_remainders_as_indices(maskc, tmp_path):
    path = write_source(tmp_path, CYCLIC)
    assert "mask.fail" not in checked_text(f"{path}:fixed")
    assert maskc("build", f"{path}:f", "-o", "out").status == 0
    assert_proved(maskc, "out")


def test_a_divisor_of_zero_fails_the_call(tmp_path):
    built = Built(tmp_path / "out", write_expressions(tmp_path, "p: Int, d: Int", {"p // d + 1": "Int"}))
    assert outcome_of(built, p=7, d=0) == (-4, {"out0": [0]})


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("(p - 1) // 5", "may be negative, but a division would get only 32 unsigned bits"),
        ("2 * (p - (p & 9)) % 5", "may be negative, but a remainder would get only 32 unsigned bits"),
        ("p // (p - 1)", "may be negative, but a division"),
        ("-7 % p", "may be negative, but a remainder"),
        ("p % 0", "a divisor must be positive"),
        ("p // -3", "a divisor must be positive"),
        ("p % 2**32", "does not fit a public value"),
        ("p / 2", "write //"),
    ],
)
def test_refusals(tmp_path, statement, message):
    assert message in error_in(tmp_path, "p: Int", statement)
