"""Sliced adders whose steps run in loops, against Python's integers."""

import os
import random
import re

import pytest

from maskc.binary.measure import measure
from support.builds import MASKS, TARGETS, Built
from support.sources import write_source

SEEDS = int(os.environ.get("MASKC_SEEDS", "1"))
FOLDED = "into a loop"
long = pytest.mark.long


def term(chance, bits, names):
    """An operand that a loop finds in each of its ways: as it is, shifted, inverted in part, narrow, or constant."""
    x, y, mask = chance.choice(names), chance.choice(names), 2**bits - 1
    constant, shift = chance.getrandbits(bits), chance.randrange(1, 4)
    return chance.choice(
        [
            (x, x),
            (x, x),
            (names[-1], names[-1]),
            (f"({x} >> {shift})", f"({x} >> {shift})"),
            (f"({x} << {shift})", f"({x} << {shift} & {mask})"),
            (f"({x} ^ {constant})", f"({x} ^ {constant})"),
            (f"({x} ^ {y}.rotl(1))", f"({x} ^ ({y} << 1 & {mask} | {y} >> {bits - 1}))"),
            (f"{x}[:{shift}].resize({bits})", f"({x} % {2**shift})"),
            (f"({x}[-1].parities([1] * {bits}) & {constant})", f"({x} >> {bits - 1}) * {constant}"),
        ]
    )


def program(chance, bits):
    """Statements on secrets, and the same on integers."""
    names, secret, plain = ["x", "y"], [], []
    for name in "abc":
        (left, plain_left), (right, plain_right) = (term(chance, bits, names) for _ in range(2))
        if chance.random() < 0.2:
            right = plain_right = str(chance.getrandbits(bits))
        operator = chance.choice("++-")
        secret.append(f"{name} = Secret(({left} {operator} {right}).shares(Bool))")
        plain.append(f"{name} = ({plain_left} {operator} {plain_right}) % {2**bits}")
        names.append(name)
    test = chance.choice(["a < y", "b < c", "a == b", "b >> 2 == 0"])
    return [*secret, f"t = {test}"], [*plain, f"t = int({test})"]


@pytest.mark.parametrize(
    ("seed", "order", "target"),
    [
        (0, 4, "hardened"),
        *(pytest.param(seed, 3 + seed % 5, "hardened", marks=long) for seed in range(1, 8 * SEEDS)),
        pytest.param(-1, 5, "arm-c", marks=long),
    ],
)
def test_random_sums(tmp_path, seed, order, target):
    chance = random.Random(seed)
    bits, count = chance.choice([12, 16] if seed == 0 else [9, 16, 32]), chance.choice([64, 40])
    secret, plain = program(chance, bits)
    source = write_source(
        tmp_path,
        f"""
        S = Annotated[Secret, Bool({bits})]

        @gadget(claims=PINI, sliced=True, outputs=["c", "t"])
        def f(x: S, y: S) -> tuple[S, Annotated[Secret, Bool(1)]]:
            {"; ".join(secret)}
            return c, t
        """,
    )
    built = TARGETS[target](tmp_path / "out", source, order=order, parameters={"count": count})
    edges = [0, 1, 2**bits - 1, 2 ** (bits - 1)]
    inputs = {name: [chance.choice([*edges, *[chance.getrandbits(bits)] * 6]) for _ in range(count)] for name in "xy"}
    lanes = [{"x": x, "y": y} for x, y in zip(*inputs.values(), strict=True)]
    for lane in lanes:
        exec("; ".join(plain), lane)
    for masks in MASKS:
        assert built.compute(inputs, masks) == {name: [lane[name] for lane in lanes] for name in "ct"}, secret


@pytest.mark.parametrize(
    ("name", "order", "parameters"),
    [
        ("b2a_q.sliced", 4, {"count": 32, "q": 257}),
        pytest.param("b2a_q.sliced", 3, {"count": 64}, marks=long),
        pytest.param("b2a_q.sliced", 7, {"count": 40}, marks=long),
        pytest.param("b2a.sliced", 6, {"count": 64, "bits": 40}, marks=long),
        pytest.param("a2b_q.sliced", 5, {"count": 32, "q": 8380417}, marks=long),
        pytest.param("a2b.sliced", 4, {"count": 33, "bits": 64}, marks=long),
    ],
)
def test_a_conversion_with_loops_is_right_and_proved(maskc, tmp_path, name, order, parameters):
    words = [word for key, value in parameters.items() for word in ("-p", f"{key}={value}")]
    assert FOLDED in maskc("build", name, "--order", order, *words, "--explain", "-o", "out").out
    assert maskc("run", "out").status == 0
    verdict = maskc("verify", "out", "--json").json
    assert (verdict["source"]["method"], verdict["verdict"]) == ("composition", "proved")


@long
def test_a_loop_of_over_32_steps_tells_them_apart(maskc, tmp_path):
    """Constants invert a sum in some of the steps, and leave a bit out of others."""
    source = write_source(
        tmp_path,
        """
        S = Annotated[Secret, Bool(64)]
        FLIPPED, KEPT = 0x0123456789ABCDEF, 0xFFFDFFF7FFFFEFBF

        @gadget(claims=PINI, sliced=True, reference=lambda x, y: ((x + y) ^ FLIPPED) + (y & 1) * KEPT)
        def f(x: S, y: S) -> S:
            return ((x + y) ^ FLIPPED) + (y[0].parities([1] * 64) & KEPT)
        """,
    )
    remarks = maskc("build", source, "--order", 6, "-p", "count=32", "--explain", "-o", "out").out
    assert int(re.search(r"folded (\d+) bits of 2 adders", remarks)[1]) > 32
    assert maskc("run", "out").status == 0


@long
def test_a_conversion_at_a_high_order_is_small(tmp_path):
    """Straight code takes 60,000 bytes."""
    built = Built(tmp_path, "a2b.sliced", order=7, parameters={"bits": 16, "count": 32})
    assert measure(built.folder).code_bytes < 15_000
