"""A sum of products mod q is kept in two words and reduced once. It overflows first where every operand is largest."""

import random

import pytest

from support.builds import TARGETS, Built
from support.sources import write_source

SUMS = [
    "x[0] * p[0]",
    "sum(x[i] * p[i] for i in range(8))",
    "x[0] - x[1] * p[1] - x[2] * p[2] + x[3] - x[4] * p[4] - x[5]",
    "(x[0] * p[0] + x[1] * p[1]) - (x[2] * p[2] + x[3] * p[3]) + (x[4] * p[4] - x[5] * p[5])",
    "x[0] * 2_000_000_011 - x[1] * 1_234_567_891 + x[2] * 987_654_321 - x[3] * -5 + 7",
    "(x[0] * p[0] + x[1] * p[1] + x[2] * p[2]) * p[3] + x[4] * p[4]",
    "(a := x[0] * p[0] + x[1] * p[1] + x[2] * p[2]) + a - x[3] * p[3] * p[4]",
]


def source_of(folder, q, sums):
    stores = "; ".join(f"y[{number}] = {text}" for number, text in enumerate(sums))
    text = f"""
        @gadget(claims=PINI)
        def f(
            y: Annotated[Array[Secret], ArrayOf(ModQ({q}), {len(sums)}, "out")],
            x: Annotated[Array[Secret], ArrayOf(ModQ({q}), 8)],
            p: Annotated[Array[Int], ArrayOf(Public(32), 8)],
        ) -> None:
            {stores}
    """
    return write_source(folder, text)


@pytest.mark.parametrize(
    ("q", "target"),
    [
        (3329, "hardened"),
        (8380417, "hardened"),
        (2**31 - 1, "hardened"),
        (2**31 - 2, "hardened"),
        (2**30 + 3, "host-c"),
    ],
)
def test_results(tmp_path, q, target):
    built, chance = TARGETS[target](tmp_path / "out", source_of(tmp_path, q, SUMS)), random.Random(q)
    for trial in range(40):
        x, p = (
            [chance.choice((0, 1, limit - 1, chance.randrange(limit))) if trial else limit - 1 for _ in range(8)]
            for limit in (q, 2**32)
        )
        expected = [eval(text, {"x": x, "p": p}) % q for text in SUMS]
        assert built.compute({"x": x, "p": p}, ("zeros", "ones", "random")[trial % 3]) == {"y": expected}


def test_each_product_takes_one_instruction_and_the_binary_is_proved(maskc, tmp_path):
    built = Built(tmp_path / "out", source_of(tmp_path, 8380417, [f"refresh({SUMS[1]})"]), order=1)
    code = (built.folder / built.manifest.code).read_text()
    # Each share has its eight products, and one for Montgomery's reduction.
    assert 8 <= code.count("\tumlal") <= 2 * 9
    assert maskc("verify", built.folder).status == 0
