"""The prover against the exact verdicts of the papers' errata, which were found by enumeration in another program.

A row is a gadget, its numbers of shares, its sizes and its verdict. The library stands for the sound algorithms that
it has as printed; the others, and every flawed form, are in the folder errata/.

The prover leaves two kinds of row open, and must then find no leak:
- Algorithm 1 of the binomial paper, which the errata could not decide either;
- the tables at four chunks of two bits, whose shares and masks have more bits than it enumerates by default.

These cannot be expressed:
- a share R that is not uniform, since every input of a proof is shared uniformly;
- the numbers of pairs that leak when one value overwrites another, since a proof ends at its first witness. One pair of
  each kind stands for them;
- the distributions of Debraize's mask, and the shares of wrong outputs, which are no verdicts. test_tables.py counts
  the wrong outputs.
"""

from pathlib import Path

import pytest

# What the prover must say of each property for a verdict. A property implies those after it: SNI, NI, probing.
SNI = {"sni": "proved"}
ONLY_NI = {"ni": "proved", "sni": "leak"}
NI = {"ni": "proved"}
ONLY_PROBING = {"probing": "proved", "ni": "leak"}
SECURE = {"probing": "proved"}
LEAKS = {"probing": "leak"}
OPEN_SNI = {"sni": "proved undecided"}


def rows(*table):
    """Each row has a source, numbers of shares, a verdict, and one or more sets of parameters."""
    return pytest.mark.parametrize(
        ("source", "shares", "verdict", "size"),
        [
            pytest.param(source, n, verdict, size, id=f"{source} {n} {size}".strip())
            for source, shares, verdict, *sizes in table
            for n in shares
            for size in sizes or [""]
        ],
    )


def path_of(source):
    return Path(__file__).parent / "errata" / source.replace(":", ".py:") if ":" in source else source


def options(shares, size):
    return ["--order", shares - 1, *(word for parameter in size.split() for word in ("-p", parameter)), "--json"]


def check(maskc, source, shares, verdict, size):
    for property_, expected in verdict.items():
        outcome = maskc("verify", path_of(source), *options(shares, size), "--property", property_, "--source-only")
        assert outcome.json["verdict"] in expected.split(), (property_, outcome.out)


@rows(
    ("one_hot:secure_rotate", (2, 3, 4), SNI, "w=2", "w=4"),
    ("a2b.one_hot", (2, 3), SNI, "bits=3 chunk=1"),
    ("a2b.one_hot", (4,), SNI, "bits=2 chunk=1"),
    ("one_hot:to_one_bit", (2, 3), SNI),
    ("one_hot:combine", (2, 3), SNI),
    ("one_hot:four_positions", (2, 3), SNI, "u_bits=4"),
    ("one_hot:four_positions", (2, 3), LEAKS, "u_bits=3"),
)
def test_one_hot(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


@rows(
    ("secand.isw", (2, 3, 4), SNI, "bits=2"),
    ("refresh.sni", (2, 3, 4), SNI, "bits=2"),
    ("binomial:full_refresh_xor", (2, 3, 4), SNI, "bits=2"),
    ("refresh_q", (2, 3, 4), SNI, "q=3"),
    ("binomial:narrow_refresh", (2, 3), ONLY_NI),
    ("refresh.linear", (2,), SNI, "bits=2"),
    ("refresh.linear", (3, 4), ONLY_NI, "bits=2"),
    ("binomial:unreduced_refresh_add", (2, 3, 4), ONLY_NI, "q=5"),
    ("secmul", (2, 3), SNI, "q=3"),
)
def test_refreshes_and_products(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


@rows(
    ("binomial:unrefreshed_b2a_bit", (2, 3, 4), SNI, "q=3", "q=4", "q=5", "q=7"),
    ("binomial:unrefreshed_b2a_bit", (5,), SNI, "q=3"),
    # A probe on an operation mod q reveals both operands, so q = 5 is also the row with probes before each reduction.
    ("b2a_q.bitwise", (2, 3, 4), SNI, "q=3 bits=1", "q=4 bits=1", "q=5 bits=1"),
    ("b2a_q.bitwise", (2, 3), SNI, "q=3 bits=2", "q=4 bits=2", "q=5 bits=2"),
    ("binomial:b2a_bit", (2, 3), SNI, "flaw=none"),
    ("binomial:b2a_bit_with_wide_output", (2, 3), ONLY_NI),
    ("binomial:b2a_bit", (2, 3), SNI, "flaw=wide_C"),
    ("binomial:b2a_bit", (2, 3), LEAKS, "flaw=wide_B"),
    ("binomial:b2a_bit", (2,), LEAKS, "flaw=biased"),
    ("binomial:simple_b2a_bit", (2, 3), SNI, "q=3"),
)
def test_conversions_of_bits(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


@rows(
    ("binomial:add", (2, 3), ONLY_NI, "bits=3", "bits=4"),
    ("secadd_q.kogge_stone", (2, 3), SNI, "q=3"),
    ("a2b_q.cubic", (2, 3), SNI, "q=3"),
    ("binomial:quadratic_a2b", (2, 3), SNI, "q=3"),
    ("b2a_q.cubic", (2,), OPEN_SNI, "q=3"),
)
def test_adders(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


@pytest.mark.long
def test_the_open_row_that_takes_the_whole_time_limit(maskc):
    check(maskc, "b2a_q.cubic", 3, OPEN_SNI, "q=3")


COUNTERS = [f"kappa={kappa} down={down}" for kappa in (2, 3) for down in (False, True)]


@rows(
    ("cbd.bitwise", (2, 3), SNI, "q=3 kappa=2"),
    ("binomial:count_planes", (2, 3), ONLY_NI, *COUNTERS),
    ("binomial:sample_planes", (2, 3), SNI, "kappa=2", "kappa=3"),
    ("binomial:count_word", (2, 3), ONLY_PROBING, *COUNTERS),
    ("binomial:sample_words", (2, 3), ONLY_PROBING, "kappa=2", "kappa=3"),
    ("binomial:count_twice", (2, 3), LEAKS),
    ("binomial:count_twice", (2, 3), NI, "refreshes=1"),
    ("binomial:count_word", (2, 3), NI, *(f"{size} refreshes=1" for size in COUNTERS)),
    ("binomial:sample_words", (2, 3), SNI, "kappa=2 refreshes=1", "kappa=3 refreshes=1"),
    ("binomial:oder", (2,), SNI, "q=3 kappa=1", "q=3 kappa=2", "q=5 kappa=1", "q=5 kappa=2"),
    ("binomial:oder", (2,), ONLY_NI, "q=4 kappa=1", "q=4 kappa=2"),
    ("binomial:oder", (2,), LEAKS, "flaw=wide", "flaw=r_last"),
)
@pytest.mark.sampled(2)
def test_samplers(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


TWO_CHUNKS, THREE_CHUNKS, FOUR_CHUNKS = ["bits=4 chunk=2", "bits=6 chunk=3"], "bits=6 chunk=2", "bits=8 chunk=2"
SIZES = [*TWO_CHUNKS, THREE_CHUNKS]
SOUND = ["a2b.ct_fixed", "a2b.ct_improved", "a2b.debraize_fixed", "a2b.dual_lookup"]
DECODERS = ["decode.debraize_fixed", "decode.dual_lookup"]
FLAWS = ["spare_bits", "rho_first", "kept_tables", "index_over_entry", "carry_over_carry", "r_over_entry"]


@rows(
    ("a2b.ct_original", (2,), SECURE, *TWO_CHUNKS),
    ("a2b.ct_original", (2,), LEAKS, THREE_CHUNKS, FOUR_CHUNKS),
    ("a2b.debraize", (2,), LEAKS, *SIZES, FOUR_CHUNKS),
    *((name, (2,), SECURE, *SIZES, *(f"{size} compact=1" for size in SIZES)) for name in SOUND),
    *((name, (2,), SECURE, FOUR_CHUNKS, f"{FOUR_CHUNKS} compact=1") for name in SOUND),
    *((name, (2,), SECURE, "q=16 chunk=2", "q=64 chunk=3", "q=64 chunk=2") for name in DECODERS),
    *((name, (2,), SECURE, "q=256 chunk=2") for name in DECODERS),
    ("tables:debraize_fixed", (2,), SECURE),
    ("tables:debraize_fixed", (2,), LEAKS, *(f"flaw={flaw}" for flaw in FLAWS)),
)
def test_first_order_tables(maskc, source, shares, verdict, size):
    check(maskc, source, shares, verdict, size)


@pytest.mark.parametrize(
    ("source", "shares", "size", "expected"),
    [
        ("one_hot:four_positions", 3, "u_bits=3", "share.rotl(D_i)"),
        ("binomial:b2a_bit", 2, "flaw=wide_B", "B_j * x_n"),
        ("binomial:b2a_bit", 2, "flaw=biased", "B_j * x_n"),
        ("binomial:count_twice", 2, "", "x[i] & y[j]"),
        ("binomial:oder", 2, "flaw=wide", "a * b"),
        ("binomial:oder", 2, "flaw=r_last", "sum(products[1:], products[0])"),
        ("tables:debraize_fixed", 2, "flaw=rho_first", "beta ^ rho"),
    ],
)
def test_a_flawed_form_is_right_and_leaks_at_the_one_probe_of_the_errata(maskc, source, shares, size, expected):
    assert maskc("run", path_of(source), *options(shares, size), "--allow-insecure").status == 0
    found = maskc("verify", path_of(source), *options(shares, size), "--property", "probing", "--source-only").json
    [probe] = found["source"]["parts"][0]["witness"]["probes"]
    assert expected in probe.values()
