"""The gate that saves a random word is PINI by brute force, and no mutant of it is proved that is not."""

import os
import random
from dataclasses import replace
from functools import cache

import pytest

from verify.brute_force import BruteForce
from verify.circuits import builtin, engine_verdict
from verify.pairwise import MUTATIONS, as_request, mutated
from verify.test_against_brute_force import compare
from verify.test_certificates import BIT, TWO_BITS, ask

SEEDS = int(os.environ.get("MASKC_SEEDS", "24"))


@cache
def gate(shares, kind=BIT):
    return builtin("secand pini", [kind] * 2, shares, "{mask.plain}")


@pytest.mark.parametrize(("shares", "words"), [(3, 2), pytest.param(4, 5, marks=pytest.mark.long)])
def test_the_gate_is_pini(shares, words):
    assert sum(step.op == "random" for step in gate(shares).steps) == words
    assert compare(gate(shares)) == {"sni"}


@pytest.mark.parametrize("mutation", MUTATIONS)
def test_mutants_get_the_verdict_of_brute_force(mutation):
    leaks = 0
    for seed in range(SEEDS // 4):
        mutant = mutated(gate(3, TWO_BITS if mutation == "narrowed" else BIT), mutation, random.Random(seed))
        if mutation == "narrowed":
            (answers,) = ask([as_request(mutant) | {"properties": ["pini"], "seconds": 9}])
            is_leaking = answers["pini"]["search"] == "leak"
        else:
            is_leaking = "pini" in BruteForce(mutant).failures()
        assert engine_verdict(mutant, "pini")["verdict"] == ("leak" if is_leaking else "proved"), mutant.mlir()
        leaks += is_leaking
    assert leaks


@pytest.mark.parametrize("shares", [3, 4])
def test_the_halves_of_a_multiplexer_may_not_share_a_domain(shares):
    """The two halves together show the mask, and a share of y under it."""
    whole = gate(shares)
    first, second = [step.domain for step in whole.steps if step.op == "and"][:2]
    steps = [replace(step, domain=first) if step.domain == second else step for step in whole.steps]
    assert engine_verdict(whole, "pini")["verdict"] == "proved"
    assert engine_verdict(replace(whole, steps=steps), "pini")["verdict"] == "leak"
