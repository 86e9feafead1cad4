"""Sums and tables are decided at their real size, and as brute force decides them. MASKC_SEEDS widens the search."""

import os
import random
from bisect import bisect_left
from dataclasses import replace
from itertools import product

import pytest

from support.files import ROOT
from support.sources import write_source
from verify.brute_force import BruteForce
from verify.carry_circuits import FAMILIES, leaks_unless_it_is_the_carry, mutated, with_a_domain
from verify.circuits import engine_verdict

SEEDS = int(os.environ.get("MASKC_SEEDS", "3"))


def leaks(circuit):
    return "probing" in BruteForce(circuit).failures()


def compare(circuit):
    failures = BruteForce(circuit).failures()
    for property_ in ("probing", "ni"):
        expected = "leak" if property_ in failures else "proved"
        assert engine_verdict(circuit, property_)["verdict"] == expected, f"{property_}\n{circuit.mlir()}"
    return "probing" in failures


def around_the_first_leak(circuit):
    """The code before that step, and with it. A second leak would hide it if the prover missed the first."""
    prefixes = [replace(circuit, steps=circuit.steps[:length]) for length in range(2, len(circuit.steps) + 1)]
    first = bisect_left(prefixes, True, key=leaks)
    return prefixes[first - 1 : first + 1]


@pytest.mark.parametrize("family", FAMILIES)
def test_changed_conversions_against_brute_force(family):
    assert not compare(family(random.Random(0)))
    outcomes = []
    for seed in range(SEEDS):
        chance = random.Random(f"{family.__name__} {seed}")
        secure, *leaking = around_the_first_leak(mutated(family(chance), chance))
        outcomes += map(compare, [*leaking, with_a_domain(secure, chance)])
    assert any(outcomes)


def test_only_a_right_formula_is_taken_for_a_carry():
    formulas = product(("and", "or", "xor"), repeat=3)
    right = {ops for ops in formulas if not compare(leaks_unless_it_is_the_carry(*ops))}
    assert right == {("and", "or", "or"), ("and", "xor", "or"), ("and", "xor", "xor")}


GOUBIN_A2B = """
@gadget(claims=PROBING)
def f(x: Annotated[Shares, Mod2k(32)], rng: Rng) -> Annotated[Shares, Bool(32)]:
    (A, r), gamma = x, rng.word(32)
    T = gamma << 1
    masked = T ^ A
    omega = ((gamma & (gamma ^ r)) ^ ((gamma ^ masked) & r)) ^ (T & A)
    for _ in range(31):
        T = (((T & r) ^ omega) ^ (T & A)) << 1
    return Shares([masked ^ T, r])
"""


def test_goubins_a2b(maskc, tmp_path):
    assert maskc("verify", write_source(tmp_path, GOUBIN_A2B)).status == 0


def test_a_leak_that_is_too_rare_to_sample(maskc, tmp_path):
    """The low 30 bits of the mask are all ones once in 2^30 runs, and only then does its top bit stay 0."""
    text = """
    @gadget(claims=PROBING)
    def f(x: Annotated[Shares, Bool(32)], rng: Rng) -> Annotated[Shares, Bool(32)]:
        low, top = rng.word(30), rng.word(1)
        mask = top.resize(31) << 30 & ~(low.resize(31) + 1)
        return Shares([(x[0] & 1 << 30 ^ mask) ^ x[1] & 1 << 30, 0])
    """
    [part] = maskc("verify", write_source(tmp_path, text), "--source-only", "--json").json["source"]["parts"]
    assert (part["verdict"], part["runs"]) == ("leak", 0)
    assert part["witness"]["first"]["x"] ^ part["witness"]["second"]["x"] == 1 << 30


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("ct_fixed", "rng.word(gamma_bits)", "rng.word(gamma_bits - 1).resize(gamma_bits)"),
        ("ct_improved", "r, gamma = rng.word(k),", "r, gamma = rng.word(k - 1).resize(k),"),
        (
            "debraize_fixed",
            "for size in chunk_sizes(bits, chunk)], rng.word(1)",
            "for size in [4] * 4] * 2, rng.word(1)",
        ),
        ("dual_lookup", "rng.word(k), rng.word(1), rng", "rng.word(k), rng.word(1) & 0, rng"),
        ("dual_lookup", "    repeated, premask = p", "    G[5] = r.resize(k + 1)\n    repeated, premask = p"),
    ],
    ids=["a short carry mask", "a short chunk mask", "a reused mask", "a dropped mask", "one wrong entry"],
)
def test_mutants_of_the_tables_leak_at_32_bits(maskc, tmp_path, name, old, new):
    head, found, tail = (ROOT / "gadgets/tables.py").read_text().rpartition(old)
    assert found
    (tmp_path / "mutant.py").write_text(head + new + tail)
    outcome = maskc("verify", f"mutant.py:{name}", "-p", "bits=32", "--source-only", "--time-limit", 5, "--json")
    assert (outcome.status, outcome.json["verdict"]) == (1, "leak")
    assert outcome.json["source"]["parts"][0]["witness"]["depends_on"] == ["x"]


@pytest.mark.parametrize(
    "words",
    [
        "a2b.ct_improved -p bits=45 -p chunk=7 -p compact=true",
        "a2b.dual_lookup -p bits=36 -p chunk=1",
        pytest.param("a2b.ct_fixed -p bits=64 -p chunk=8 -p count=20", marks=pytest.mark.long),
        pytest.param("a2b.debraize_fixed -p bits=64 -p chunk=1", marks=pytest.mark.long),
        pytest.param("a2b.table --order 3 -p bits=32 -p chunk=3", marks=pytest.mark.long),
    ],
)
def test_wide_words_in_the_binary(maskc, words):
    assert maskc("verify", *words.split(), "--json").json["verdict"] == "proved"
