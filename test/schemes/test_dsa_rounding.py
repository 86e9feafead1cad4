"""ML-DSA's HighBits and checks: their constants on every input and for any sharing, and their code at the borders."""

import random
from functools import cache

import numpy as np
import pytest
from dilithium_py.utilities.utils import decompose

from maskc.gadgets.schemes.dsa_parameters import SETS
from maskc.gadgets.schemes.dsa_public import high_part
from maskc.gadgets.schemes.dsa_rounding import Scaling, Window, rounding_of
from maskc.limits import MAX_ORDER
from schemes.oracles import DSAS
from support.builds import TARGETS

Q, N, LONG = 8380417, 256, pytest.mark.long
SHARES = [2, *(pytest.param(n, marks=LONG) for n in range(1, MAX_ORDER + 2) if n != 2)]


def in_chunks():
    """Every residue, in parts that stay in the cache."""
    return (np.arange(start, min(start + 2**14, Q), dtype=np.int64) for start in range(0, Q, 2**14))


def decomposed(r, gamma2):
    """FIPS 204, Algorithm 36."""
    r1 = (r + gamma2 - 1) // (2 * gamma2)
    r0 = r - r1 * 2 * gamma2
    wraps = r - r0 == Q - 1
    return np.where(wraps, 0, r1), r0 - wraps


@cache
def errors_of(whole, fraction, numerator):
    """q times the least and the greatest error of one scaled share, over every value of that share."""
    errors = ((a * whole + (a * fraction >> 32)) * Q - a * numerator for a in in_chunks())
    ends = [end for own in errors for end in (own.min(), own.max())]
    return int(min(ends)), int(max(ends))


def extremes(scaling, x):
    """The least and the most that any sharing of x is scaled to, before the top bits are dropped."""
    numerator = scaling.factor << scaling.m
    least, most = errors_of(*scaling.multiplier, numerator)
    exact = x * numerator
    return -(-(exact + scaling.shares * least) // Q) + scaling.offset, (
        exact + scaling.shares * most
    ) // Q + scaling.offset


def mistakes(window, expected, largest=Q):
    """Shares that add up to x + jq only add a multiple of 2^m, which a window drops."""
    assert window.scaling.bits <= window.scaling.m
    count = 0
    for x in in_chunks():
        x = x[np.minimum(x, Q - x) <= largest]
        truth = expected(x)
        for total in extremes(window.scaling, x):
            count += np.count_nonzero((total & (1 << window.scaling.bits) - 1 < window.width) != truth)
    return count


def is_short(bound):
    return lambda x: np.minimum(x, Q - x) < bound


def is_low(oracle):
    return lambda r: abs(decomposed(r, oracle.gamma_2)[1]) < oracle.gamma_2 - oracle.beta


@pytest.mark.parametrize("scheme", DSAS)
def test_the_definition_here_is_that_of_dilithium_py(scheme):
    gamma2 = DSAS[scheme].gamma_2
    r = np.array([(border + step) % Q for border in range(0, Q, gamma2) for step in range(-3, 4)])
    assert list(zip(*decomposed(r, gamma2), strict=True)) == [decompose(int(x), 2 * gamma2, Q) for x in r]


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize("scheme", ["ml-dsa-44", "ml-dsa-65"])
def test_high_bits_of_every_input(scheme, shares):
    p, scaling = SETS[scheme], rounding_of(shares, SETS[scheme])
    assert scaling.factor == p.w1_values
    for w in in_chunks():
        expected = decomposed(w, DSAS[scheme].gamma_2)[0]
        for total in extremes(scaling, w):
            high = total >> scaling.m
            assert np.array_equal(np.where(high == p.w1_values, 0, high), expected)
    # Shares that add up to w + jq add j times w1_values to that, which must either fit or be dropped whole.
    room = 1 << scaling.bits - scaling.m
    assert room > shares * p.w1_values or room == p.w1_values


@pytest.mark.parametrize("scheme", ["ml-dsa-44", "ml-dsa-65"])
def test_public_high_bits_of_every_input(scheme):
    class Word(np.ndarray):
        def __mul__(self, other):
            return np.multiply(self, other) & 0xFFFFFFFF

    for r in in_chunks():
        assert np.array_equal(high_part(r.view(Word), SETS[scheme]), decomposed(r, DSAS[scheme].gamma_2)[0])


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize("scheme", DSAS)
def test_the_checks_of_signing_on_every_input(scheme, shares):
    oracle = DSAS[scheme]
    assert mistakes(Window.of_low_bits(shares, SETS[scheme]), is_low(oracle)) == 0
    bound, largest = oracle.gamma_1 - oracle.beta, oracle.gamma_1 + oracle.beta
    # A malformed key of the standard has coefficients of up to 3 eta.
    assert mistakes(Window.of_norm(shares, bound, largest), is_short(bound), largest + 2 * oracle.beta) == 0


@pytest.mark.parametrize("shares", SHARES)
@pytest.mark.parametrize(("bound", "largest"), [(3, Q // 2), (3, 8), (5, 16), (Q // 2, Q // 2)])
def test_other_norms_on_every_input(bound, largest, shares):
    assert mistakes(Window.of_norm(shares, bound, largest), is_short(bound), largest) == 0


def test_a_scaling_with_one_bit_less_is_found(monkeypatch):
    monkeypatch.setattr(Scaling, "m", 23)
    assert mistakes(Window.of_low_bits(2, SETS["ml-dsa-65"]), is_low(DSAS["ml-dsa-65"])) > 0


BUILDS = [
    ("ml-dsa-44", 2, "host-c"),
    pytest.param("ml-dsa-44", 0, "hardened", marks=LONG),
    pytest.param("ml-dsa-44", 3, "hardened", marks=LONG),
    pytest.param("ml-dsa-44", 8, "host-c", marks=LONG),  # a scaled share has over 32 bits
    pytest.param("ml-dsa-65", 1, "hardened", marks=LONG),
    pytest.param("ml-dsa-87", 4, "arm-c", marks=LONG),
]


@pytest.mark.parametrize(("scheme", "order", "target"), BUILDS)
def test_compiled_high_bits_at_every_border(tmp_path, scheme, order, target):
    built = TARGETS[target](tmp_path, "ml_dsa_high_bits", order=order, parameters={"scheme": scheme})
    gamma2 = DSAS[scheme].gamma_2
    borders = [(border + step) % Q for border in (0, *range(gamma2, Q, 2 * gamma2)) for step in range(-2, 3)]
    w = (borders * 4)[:N]
    for masks in ("random", "ones", "zeros"):
        assert built.compute({"w": w}, masks) == {"w1": [decompose(x, 2 * gamma2, Q)[0] for x in w]}


@pytest.mark.parametrize(("scheme", "order", "target"), BUILDS)
def test_compiled_checks_see_one_coefficient_at_the_border(tmp_path, scheme, order, target):
    oracle, chance = DSAS[scheme], random.Random(order)
    z_bound = {"bound": oracle.gamma_1 - oracle.beta, "largest": oracle.gamma_1 + oracle.beta}
    checks = [
        ("ml_dsa_check_norm", "f", z_bound, z_bound["bound"], [0]),
        (
            "ml_dsa_check_low_bits",
            "r",
            {"scheme": scheme},
            oracle.gamma_2 - oracle.beta,
            range(0, Q - 1, 2 * oracle.gamma_2),
        ),
    ]
    for name, argument, parameters, bound, middles in checks:
        built = TARGETS[target](tmp_path / name, name, order=order, parameters=parameters)
        for seed, (low, holds) in enumerate([(bound - 1, 1), (1 - bound, 1), (bound, 0), (-bound, 0)] * 3):
            f = [(chance.choice(middles) + chance.choice((bound - 1, 1 - bound))) % Q for _ in range(N)]
            f[chance.randrange(N)] = (chance.choice(middles) + low) % Q
            assert built.compute({argument: f}, ("random", "ones", "zeros")[seed % 3], seed) == {"holds": [holds]}


@pytest.mark.long
@pytest.mark.parametrize("part", ["expand_mask", "expand_s", "high_bits", "check_norm", "check_low_bits"])
def test_each_part_equals_its_reference(maskc, part):
    assert maskc("run", f"ml_dsa_{part}").status == 0
