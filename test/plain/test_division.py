"""`//` and `%` of a secret by a constant give Python's results."""

import random
import re

import pytest

from support.builds import TARGETS
from support.expressions import assert_like_python, assert_proved, error_in, write_expressions

# By the width: an odd and an even divisor, one whose reciprocal is rounded down, and one with a quotient of one bit.
DIVISORS = {
    1: [1, 2, 3],
    8: [1, 7, 10, 16, 129, 255, 256, 1000],
    16: [3, 7, 3329],
    23: [2 * 95232, 8380417],
    32: [7, 1000, 2**30 + 3],
    40: [1000, 2**33 + 1],
    64: [10, 2**61 - 1, 2**63 + 1],
}
QUICK = {(8, "hardened", 1, False), (32, "unhardened", 0, False), (40, "unhardened", 0, False)}
WAYS = [
    ("unhardened", 0, False),
    ("hardened", 1, False),
    ("hardened", 1, True),
    ("host-c", 1, False),
    ("hardened", 3, False),
]


def source_of(folder, bits, texts, options=""):
    kind = f"Annotated[Secret, UInt({bits})]"
    return write_expressions(folder, f"x: {kind}", dict.fromkeys(texts, kind), options=options)


@pytest.mark.parametrize(
    ("bits", "target", "order", "sliced"),
    [pytest.param(k, *way, marks=[] if (k, *way) in QUICK else [pytest.mark.long]) for k in DIVISORS for way in WAYS],
)
def test_results(tmp_path, bits, target, order, sliced):
    """A reciprocal is wrong first next to the last multiple of the divisor."""
    divisors, chance = DIVISORS[bits][: 2 if sliced or order > 1 else None], random.Random(bits)
    near = [own + step for d in divisors for own in (0, d, (2**bits - 1) // d * d) for step in (-1, 0, 1)]
    xs = (
        list(range(2**bits))
        if bits <= 8
        else [x % 2**bits for x in near] + [chance.getrandbits(bits) for _ in range(9)]
    )
    texts = [f"x {sign} {d}" for d in divisors for sign in ("//", "%")]
    source = source_of(tmp_path, bits, texts, f"sliced={sliced}")
    built = TARGETS[target](tmp_path / "out", source, order=order, parameters={"count": len(xs)})
    assert_like_python(built, texts, {"x": xs})
    assert not re.search(r"[us]div|\w [/%] \w+;", (built.folder / built.manifest.code).read_text())


@pytest.mark.parametrize(
    ("bits", "order"),
    [(16, 1), *(pytest.param(*own, marks=pytest.mark.long) for own in ((8, 3), (32, 1), (32, 2), (64, 1)))],
)
def test_proofs(maskc, tmp_path, bits, order):
    assert_proved(maskc, source_of(tmp_path, bits, ["x % 7"]), "--order", order)


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("x // 0", "a divisor must be positive"),
        ("x % -3", "a divisor must be positive"),
        ("x / 3", "cannot divide with secret 'x'"),
        ("x % x", "cannot divide with secret 'x'"),
        ("x.mod(17) // 3", "write x.integer() first"),
    ],
)
def test_refusals(tmp_path, statement, message):
    assert message in error_in(tmp_path, "x: Annotated[Secret, UInt(8)]", statement)
