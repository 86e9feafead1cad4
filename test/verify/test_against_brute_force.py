"""The engine must agree with brute force. MASKC_SEEDS widens the search."""

import os
import random
from dataclasses import replace

import pytest

from verify.brute_force import BruteForce
from verify.circuits import Circuit, builtin, debraize, engine_verdict, mutants, random_circuit

SEEDS = int(os.environ.get("MASKC_SEEDS", "24"))
PROPERTIES = ("probing", "ni", "sni", "pini")

LIBRARY = {
    "isw": lambda: builtin("secand isw", [("bool", 1)] * 2, 3),
    "isw-wide": lambda: builtin("secand isw", [("bool", 2)] * 2, 2),
    "pini": lambda: builtin("secand pini", [("bool", 1)] * 2, 3),
    "refresh": lambda: builtin("refresh sni", [("bool", 1)], 4),
    "refresh-mod-4": lambda: builtin("refresh sni", [("mod2k", 2)], 3),
    "refresh-mod-5": lambda: builtin("refresh sni", [("modq", 5)], 3),
    "linear": lambda: builtin("refresh linear", [("bool", 2)], 3),
    "rotate": lambda: builtin("rotate_by_share", [("bool", 2), ("mod2k", 1)], 2),
    "debraize-fixed": lambda: debraize(fixed=True),
}


def compare(circuit):
    """Returns the properties that fail."""
    failures = BruteForce(circuit).failures()
    for property_ in PROPERTIES:
        verdict = engine_verdict(circuit, property_)
        if "may not be reduced" not in str(verdict):
            assert verdict["verdict"] == ("leak" if property_ in failures else "proved"), (
                f"{property_}\n{circuit.mlir()}"
            )
    return failures


@pytest.mark.parametrize(
    ("name", "failures"),
    [("isw", {"pini"}), ("pini", set()), ("refresh", set()), ("refresh-mod-5", set()), ("linear", {"sni"})],
)
def test_known_gadgets(name, failures):
    assert compare(LIBRARY[name]()) == failures


def small_rotation(shares):
    """That of a 32-bit word, which leaves out the last refresh, on two bits."""
    whole = builtin("rotate_by_share", [("bool", 32), ("mod2k", 5)], shares)
    steps = [replace(step, bits=2 if step.bits == 32 else 1) for step in whole.steps]
    return replace(whole, inputs=[("bool", 2), ("mod2k", 1)], steps=steps)


@pytest.mark.parametrize("shares", [2, pytest.param(3, marks=pytest.mark.long)])
def test_a_rotation_needs_no_last_refresh(shares):
    rotation = small_rotation(shares)
    assert sum(step.op == "random" for step in rotation.steps) == (shares - 1) ** 2
    assert "sni" not in compare(rotation)


def test_then_the_refresh_before_may_not_see_an_amount():
    """With an output, that domain would show the last two amounts."""
    rotation = small_rotation(3)
    assert engine_verdict(rotation, "sni")["verdict"] == "proved"
    steps = list(rotation.steps)
    at = max(at for at, step in enumerate(steps) if step.op == "random" and steps[at - 1].domain != step.domain)
    assert steps[at - 1].op == "rotl"
    steps[at - 1] = replace(steps[at - 1], domain=steps[at].domain)
    assert engine_verdict(replace(rotation, steps=steps), "sni")["verdict"] == "leak"


def test_the_published_flaw():
    assert "probing" in compare(debraize(fixed=False))
    assert "probing" not in compare(debraize(fixed=True))


@pytest.mark.parametrize("constant", range(8))
@pytest.mark.parametrize("mask_bits", [1, 2, 3])
def test_a_leak_in_any_one_position(mask_bits, constant):
    """The shares meet wherever the constant has a 1, and the mask covers only the low positions."""
    c = Circuit(2, [("bool", 3)])
    first, second = c.sharing(0)
    masked = c.add("xor", first, c.add("random", bits=mask_bits))
    c.add("and", c.add("and", masked, c.add("constant", bits=3, value=constant)), second)
    c.output = (first, second)
    assert ("ni" in compare(c)) == (constant >> mask_bits != 0)


@pytest.mark.parametrize("batch", range(4))
def test_random_gadgets(batch):
    outcomes = [compare(random_circuit(random.Random(f"{batch} {seed}"))) for seed in range(2 * SEEDS)]
    for property_ in PROPERTIES:
        assert {property_ in failures for failures in outcomes} == {True, False}


@pytest.mark.parametrize("name", LIBRARY)
def test_mutants(name):
    original = LIBRARY[name]()
    by_kind = {}
    for kind, mutant in mutants(original):
        by_kind.setdefault(kind, []).append(mutant)
    chance = random.Random(name)
    chosen = [mutant for group in by_kind.values() for mutant in chance.sample(group, min(len(group), SEEDS // 8))]
    known = compare(original)
    weakened = [mutant for mutant in chosen if compare(mutant) - known]
    # A linear refresh that has lost a random word is still NI and PINI.
    assert weakened or name == "linear"
