"""The gadgets of the binomial-sampling paper, against plain arithmetic and the errata's counts of random values."""

import random
from itertools import product

import pytest

from maskc.binary.measure import measure
from maskc.errors import ParameterError
from support.builds import MASKS, TARGETS, Built, samples

MODULI = [3329, 12289, 8380417, 2**13]
ADDERS = ["secadd_q.kogge_stone", "secadd_q.sliced"]
A2B = ["a2b_q.cubic", "a2b_q.quadratic", "a2b_q.sliced"]
B2A = ["b2a_q.bitwise", "b2a_q.cubic", "b2a_q.quadratic", "b2a_q.sliced"]
SAMPLERS = ["cbd.bitwise", "cbd.sliced"]
NAMES = ["secmul", "refresh_q", *ADDERS, *A2B, *B2A, *SAMPLERS]


def expected(name, q, x, y=None):
    if name.startswith("cbd"):
        return (bin(x).count("1") - bin(y).count("1")) % q
    return x % q if y is None else x * y % q if name == "secmul" else (x + y) % q


def assert_right(built, name, q, columns, kinds=MASKS):
    inputs = [a.name for a in built.manifest.arguments if a.direction == "in"]
    wanted = [expected(name, q, *values) for values in zip(*columns, strict=True)]
    for masks in kinds:
        assert list(built.compute(dict(zip(inputs, columns, strict=True)), masks).values()) == [wanted], masks


def sampled(built):
    chance = random.Random(built.manifest.entry)
    columns = [samples(a.value_limit, a.count, chance) for a in built.manifest.arguments if a.direction == "in"]
    # The second operand meets the first one's extremes with its own, shifted by one.
    return [column[:1] * number + column[: len(column) - number] for number, column in enumerate(columns)]


def covering():
    """Each gadget meets each order and each modulus on each back end, though not in every combination."""
    for (number, name), order, (side, target) in product(
        enumerate(NAMES), (1, 2, 3, 4), enumerate(["hardened", "host-c"])
    ):
        yield name, order, MODULI[(number + order + side) % 4], target


@pytest.mark.parametrize(("name", "order", "q", "target"), list(covering()))
@pytest.mark.sampled(6)
def test_each_variant_is_right(tmp_path, name, order, q, target):
    built = TARGETS[target](tmp_path, name, order=order, parameters={"q": q, "count": 33})
    assert_right(built, name, q, sampled(built))


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("q", "order"), [(3, 2), (2**31 - 1, 1), (3329, 0)])
@pytest.mark.sampled(2)
def test_the_smallest_and_the_largest_modulus(tmp_path, name, q, order):
    built = Built(tmp_path, name, order=order, parameters={"q": q, "count": 32})
    assert_right(built, name, q, sampled(built))


@pytest.mark.parametrize("name", [*A2B, *B2A])
def test_every_value_mod_3329_converts(tmp_path, name):
    assert_right(Built(tmp_path, name, parameters={"count": 3329}), name, 3329, [list(range(3329))], ["random"])


@pytest.mark.parametrize("name", [*ADDERS, "secmul"])
def test_every_pair_mod_17(tmp_path, name):
    built = Built(tmp_path, name, order=2, parameters={"q": 17, "count": 17**2})
    assert_right(built, name, 17, [list(column) for column in zip(*product(range(17), repeat=2), strict=True)])


@pytest.mark.parametrize("name", A2B)
def test_every_sharing_mod_11(tmp_path, name):
    rows = [list(row) for row in zip(*product(range(11), repeat=3), strict=True)]
    built = Built(tmp_path, name, order=2, parameters={"q": 11, "count": 11**3})
    _, outputs = built.call({"x": rows}, lambda words: random.Random(words).randbytes(4 * words))
    assert [a ^ b ^ c for a, b, c in zip(*outputs["y"], strict=True)] == [sum(x) % 11 for x in zip(*rows, strict=True)]


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize(
    ("kappa", "conversion", "q"),
    [(1, "cubic", 3329), (2, "quadratic", 3), (3, "sliced", 5), (4, "bitwise", 12289), (5, "sliced", 3329)],
)
def test_samplers_on_every_input(tmp_path, name, kappa, conversion, q):
    columns = [list(column) for column in zip(*product(range(2**kappa), repeat=2), strict=True)]
    parameters = {"q": q, "kappa": kappa, "conversion": conversion, "count": 4**kappa}
    assert_right(Built(tmp_path, name, parameters=parameters), name, q, columns, ["random"])


@pytest.mark.parametrize("name", SAMPLERS)
@pytest.mark.parametrize("kappa", [8, 15, 16])
def test_wide_samplers(tmp_path, name, kappa):
    built = Built(tmp_path, name, parameters={"q": 12289, "kappa": kappa, "count": 32})
    assert_right(built, name, 12289, sampled(built))


@pytest.mark.parametrize(
    ("order", "bits", "target"), [(1, 32, "hardened"), (2, 1, "host-c"), (3, 16, "hardened"), (4, 13, "host-c")]
)
@pytest.mark.parametrize("name", ["b2a.bitwise", "a2b.circuit"])
def test_conversions_mod_a_power_of_two(tmp_path, name, order, bits, target):
    built = TARGETS[target](tmp_path, name, order=order, parameters={"bits": bits, "count": 20})
    assert_right(built, name, 2**bits, sampled(built))


def pairs(n):
    return n * (n - 1) // 2


def gate(n):
    """For orders up to 3."""
    return pairs(n) - (n >= 3)


def tree(n, each=gate):
    return 0 if n == 1 else tree(n // 2, each) + tree(n - n // 2, each) + each(n)


RESIDUE, L = 2, 4  # the words of a value mod 3329, and ceil(log2(k - 1)) for its 12 and 13 bits
A = 4  # ceil(log2(k)) for those


def together(residues):
    """The words of the values mod 3329 that one domain draws."""
    return RESIDUE * -(-residues // 2)


def refresh_q(n):
    """Also those of Algorithm 7, for each share but the first."""
    return sum(map(together, range(n)))


EXACT = {
    "secmul": lambda n: RESIDUE * pairs(n),
    "refresh_q": refresh_q,
    "secadd_q.kogge_stone": lambda n: (6 * L + 2) * pairs(n),
    "a2b_q.cubic": lambda n: ((6 * L + 3) * (n - 1) + 1) * pairs(n),
    "b2a_q.bitwise": lambda n: 2 * 12 * refresh_q(n),
    "b2a.bitwise": lambda n: 2 * 16 * pairs(n),
    "cbd.bitwise": lambda n: 4 * 2 * refresh_q(n),
    "secadd.kogge_stone": lambda n: (6 if n == 2 else 5) * gate(n),
    "secadd.sliced": lambda n: 31 * gate(n),
    "a2b.sliced": lambda n: 15 * tree(n),
    "a2b.circuit": lambda n: 15 * tree(n, pairs),
    "b2a.sliced": lambda n: 15 * (tree(n - 1) + gate(n)) + 16 * (n - 1 + pairs(n)),
}
AT_MOST = {
    "secadd_q.sliced": lambda n: 3 * 12 * gate(n) - 1,
    "a2b_q.quadratic": lambda n: 2 * A * tree(n),
    "a2b_q.sliced": lambda n: 2 * 12 * tree(n) - 1,
    "b2a_q.cubic": lambda n: RESIDUE * (n - 1) + 2 * A * (n - 1) * gate(n) + pairs(n),
    "b2a_q.quadratic": lambda n: RESIDUE * (n - 1) + 2 * A * (tree(n - 1) + gate(n)) + pairs(n),
    "b2a_q.sliced": lambda n: RESIDUE * (n - 1) + 2 * 12 * (tree(n - 1) + gate(n)) + 12 * pairs(n) - 1,
}


@pytest.mark.parametrize("name", [*EXACT, *AT_MOST])
@pytest.mark.parametrize("shares", [2, 4])
@pytest.mark.sampled(2)
def test_random_words_are_as_the_reference_page_says(tmp_path, name, shares):
    words = measure(Built(tmp_path, name, order=shares - 1, harden="none").folder).random_words
    assert (
        words == EXACT[name](shares) if name in EXACT else AT_MOST[name](shares) // 2 < words <= AT_MOST[name](shares)
    )


def test_the_sliced_sampler_draws_for_its_full_adders_and_one_conversion(tmp_path):
    parameters = {"kappa": 8, "conversion": "bitwise", "count": 32}
    words = measure(Built(tmp_path, "cbd.sliced", order=2, parameters=parameters).folder).random_words
    assert words == (16 - 1) * 2 + 32 * 2 * 5 * refresh_q(3)


def test_the_manifest_states_the_bias_and_the_assumed_range(tmp_path):
    manifest = Built(tmp_path / "q", "b2a_q.quadratic").manifest
    assert (manifest.residue_bias, manifest.arguments[1].below) == ("2^-40", 3329)
    assert Built(tmp_path / "2k", "b2a.bitwise").manifest.residue_bias is None


def test_more_bits_than_q_has_are_refused(tmp_path):
    with pytest.raises(ParameterError, match=r"at most 12 bits, not 13; leave bits out"):
        Built(tmp_path, "b2a_q.sliced", parameters={"bits": 13})
