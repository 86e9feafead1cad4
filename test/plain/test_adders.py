"""The adders on whole words at each width, against Python's integers."""

import os
import random

import pytest

from maskc.binary.measure import measure
from support.builds import MASKS, TARGETS, Built
from support.sources import write_source

SEEDS = int(os.environ.get("MASKC_SEEDS", "1"))
COUNT = 96

ALL_WIDTHS = """
    def Words(length, direction="in"):
        return Annotated[Array[Secret], ArrayOf(Bool(64), length, direction)]

    @gadget(claims=PINI, sliced=False)
    def f(z: Words({count} * 3 * len({widths}), "out"), x: Words({count}), y: Words({count})) -> None:
        for i in loop({count}):
            for k, bits in enumerate({widths}):
                a, b = x[i].resize(bits), y[i].resize(bits)
                for j, result in enumerate([a + b, a - b, a < b]):
                    z[(i * len({widths}) + k) * 3 + j] = Secret(result.shares(Bool)).resize(64)
"""


def operands(chance):
    """Most pairs propagate a carry or a borrow over a long run of bits."""
    x = chance.getrandbits(64)
    stops = [1 << chance.randrange(64) for _ in range(chance.randrange(4))] + [chance.getrandbits(1)]
    return x, chance.choice([x, ~x, chance.getrandbits(64)]) % 2**64 ^ sum(set(stops))


@pytest.mark.parametrize(
    ("widths", "order", "target"),
    [
        ([15, 16, 18, 31, 35], 1, "hardened"),
        ([32], 2, "hardened"),
        *(
            pytest.param(list(range(first, first + 16)), order, target, marks=pytest.mark.long)
            for first in (1, 17, 33, 49)
            for order, target in ((1, "arm-c"), (2, "hardened"))
        ),
    ],
)
def test_sums_differences_and_comparisons(tmp_path, widths, order, target):
    source = write_source(tmp_path, ALL_WIDTHS.format(widths=widths, count=COUNT))
    built = TARGETS[target](tmp_path / "out", source, order=order)
    for seed in range(SEEDS):
        chance = random.Random(seed)
        xs, ys = zip(*(operands(chance) for _ in range(COUNT)), strict=True)
        expected = [
            result % 2**bits
            for x, y in zip(xs, ys, strict=True)
            for bits in widths
            for result in (x + y, x - y, x % 2**bits < y % 2**bits)
        ]
        assert built.compute({"x": list(xs), "y": list(ys)}, chance.choice(list(MASKS))) == {"z": expected}


@pytest.mark.parametrize(("bits", "order", "words"), [(16, 1, 4), (32, 2, 5 * 2)])
def test_one_gate_for_each_doubling(tmp_path, bits, order, words):
    built = Built(tmp_path, "secadd.kogge_stone", order=order, harden="none", parameters={"bits": bits})
    assert measure(built.folder).random_words == words


@pytest.mark.parametrize(
    ("bits", "order"),
    [
        (16, 1),
        (32, 2),
        *(pytest.param(bits, order, marks=pytest.mark.long) for bits in (2, 3, 9, 17, 40, 64) for order in (1, 3)),
    ],
)
def test_a_conversion_through_each_adder_is_proved(maskc, tmp_path, bits, order):
    source = write_source(
        tmp_path,
        f"""
        @gadget(claims=PINI, sliced=False)
        def f(x: Annotated[Secret, Bool({bits})]) -> Annotated[Secret, Mod2k({bits})]:
            return x
        """,
    )
    verdict = maskc("verify", source, "--order", order, "--json").json
    assert (verdict["source"]["method"], verdict["verdict"]) == ("composition", "proved")
