"""Certificates prove the sound gadgets at high orders, and nothing that leaks. MASKC_SEEDS widens the campaign."""

import json
import os
import random
import subprocess
from collections import Counter
from functools import cache
from pathlib import Path
from typing import get_args

import pytest

from maskc.resources import MASKC_OPT
from verify.brute_force import BruteForce
from verify.circuits import builtin, engine_verdict, random_circuit
from verify.multiplications import Sums
from verify.pairwise import MUTATIONS, Writer, as_request, gadget, mutated

SEEDS = int(os.environ.get("MASKC_SEEDS", "24"))
CERTIFY = MASKC_OPT.resolve().parents[1] / "test" / "certify"
BY_HAND = Path(__file__).with_name("multiplications.py")
PROPERTIES = ("ni", "sni", "pini")
BIT, TWO_BITS = ("bool", 1), ("bool", 2)

ALWAYS_WRONG = (
    *("gate", "wire", "rule", "premise", "identity", "selection", "one way only"),
    *("no premise", "no last step", "no derivation", "no part", "no term"),
)

# Each has its property, and the kinds of sharing that it is tried on.
GADGETS = {
    "secand pini": ("pini", [BIT, TWO_BITS]),
    "secand isw": ("sni", [BIT, TWO_BITS]),
    "secmul": ("sni", [("modq", 3), ("mod2k", 2)]),
    "refresh sni": ("sni", [TWO_BITS, ("modq", 3)]),
    "rotate_by_share": ("sni", [TWO_BITS]),
    "hpc2": ("pini", [BIT, TWO_BITS]),
    "hpc3": ("pini", [BIT, TWO_BITS]),
    "dom": ("sni", [BIT, TWO_BITS, ("modq", 3)]),
    "isw": ("sni", [BIT, TWO_BITS, ("mod2k", 2)]),
    "refresh": ("sni", [BIT, TWO_BITS, ("mod2k", 2)]),
    "bit_to_residue": ("pini", [BIT]),
}


@cache
def expansion(name, kind, shares):
    inputs = [kind] if "refresh" in name else [kind, ("mod2k", 1)] if "rotate" in name else [kind] * 2
    return builtin(name, inputs, shares)


def sound(name, shares, chance, kind=None):
    kind = kind or chance.choice(GADGETS[name][1])
    is_builtin = name in list(GADGETS)[:5]
    return expansion(name, kind, shares) if is_builtin else gadget(name, chance, shares, kind)


def ask(requests):
    text = "".join(json.dumps(request) + "\n" for request in requests)
    finished = subprocess.run([CERTIFY], input=text, capture_output=True, text=True, check=True)
    return [json.loads(line) for line in finished.stdout.splitlines()]


def is_accepted(answer):
    """By any certificate: its own, its original's, or one of those corrupted."""
    return answer["accepted"] or answer["borrowed"] or any(map(any, answer["corrupted"].values()))


def campaign(shares, count):
    """Mutants with their originals, and random gadgets."""
    for seed in range(count):
        chance = random.Random(f"{shares} {seed}")
        name = chance.choice([*GADGETS, "sparse_refresh", "random"])
        if name == "random":
            while (circuit := random_circuit(chance)).shares != min(shares, 4):
                pass
            yield circuit, circuit
        elif name == "sparse_refresh":
            circuit = gadget(name, chance, shares, chance.choice([BIT, ("modq", 3)]))
            yield circuit, circuit
        else:
            original = sound(name, shares, chance)
            yield mutated(original, chance.choice(MUTATIONS), chance) or original, original


def requests_of(cases, **fields):
    """A certificate for one property must not pass for another either."""
    common = {"properties": PROPERTIES, "corruptions": 8, **fields}
    return [
        as_request(circuit) | common | {"original": as_request(original), "shown": PROPERTIES[number % 3]}
        for number, (circuit, original) in enumerate(cases)
    ]


@pytest.mark.parametrize(("order", "share"), [(2, 4), (3, 1), pytest.param(4, 2, marks=pytest.mark.long)])
def test_nothing_is_accepted_that_the_search_finds_leaking(order, share):
    cases = list(campaign(order + 1, share * SEEDS))
    seconds = 0.03 if SEEDS <= 24 else 0.3
    outcomes = Counter()
    for (circuit, _), answers in zip(cases, ask(requests_of(cases, seconds=seconds)), strict=True):
        for property_, answer in answers.items():
            outcomes[is_accepted(answer), answer["search"]] += 1
            assert not (is_accepted(answer) and answer["search"] == "leak"), f"{property_}\n{circuit.mlir()}"
    assert outcomes[True, "proved"]
    assert outcomes[False, "leak"]


@pytest.mark.parametrize(("order", "outcomes"), [(2, 2**11), pytest.param(3, 2**11, marks=pytest.mark.long)])
def test_nothing_is_accepted_that_brute_force_finds_leaking(order, outcomes):
    def is_small(circuit):
        sizes = [step.modulus or 2**step.bits for step in circuit.steps if step.op in ("share", "random")]
        return sum(size.bit_length() - 1 for size in sizes) < outcomes.bit_length() and len(circuit.steps) < 50

    cases = [case for case in campaign(order + 1, 2 * SEEDS) if is_small(case[0])]
    seen = set()
    for (circuit, _), answers in zip(cases, ask(requests_of(cases)), strict=True):
        failures = BruteForce(circuit).failures()
        seen |= {(is_accepted(answer), property_ in failures) for property_, answer in answers.items()}
        assert (True, True) not in seen, circuit.mlir()
    assert seen >= {(True, False), (False, True)}


def must_leak(name, mutation):
    """Where a pair of shares has one mask, two probes see a product or a third index without it."""
    if name in ("secand pini", "hpc2"):
        return mutation in ("dropped", "reused", "narrowed")
    return name in ("secand isw", "secmul", "dom", "isw") and mutation in ("dropped", "narrowed")


@pytest.mark.parametrize("order", [7, pytest.param(15, marks=pytest.mark.long)])
@pytest.mark.parametrize("name", GADGETS)
def test_a_gadget_is_accepted_and_its_leaking_mutants_are_not(name, order):
    chance, (property_, kinds) = random.Random(f"{name} {order}"), GADGETS[name]
    original = sound(name, order + 1, chance, kinds[-1])
    common = {"properties": [property_], "original": as_request(original)}
    assert ask([as_request(original) | common])[0][property_]["accepted"]
    for mutation in MUTATIONS * max(SEEDS // 96, 1):
        if mutant := mutated(original, mutation, chance):
            request = as_request(mutant) | common
            # Many sums may be regrouped, and many domains merged, without harm.
            if is_accepted(ask([request])[0][property_]):
                assert not must_leak(name, mutation), mutant.mlir()
                assert ask([request | {"seconds": SEEDS / 1000}])[0][property_]["search"] != "leak", mutant.mlir()


@pytest.mark.parametrize(
    ("mutation", "order"),
    [("dropped", 15), ("reused", 7), ("narrowed", 7), pytest.param("reused", 15, marks=pytest.mark.long)],
)
def test_the_compiler_proves_no_gate_with_a_bad_mask(mutation, order):
    mutant = mutated(expansion("secand pini", TWO_BITS, order + 1), mutation, random.Random(order))
    assert engine_verdict(mutant, "pini", seconds=0.2)["verdict"] in ("leak", "undecided")


def selected(w, r, times):
    """r, less `times` r if bit 0 of the first share is set."""
    product = w("mul", r, w.circuit.add("resize", w.x[0], bits=1), domain=r)
    return w("sub", r, w("mul", product, w("constant", value=times, domain=r), domain=r), domain=r)


@pytest.mark.parametrize(
    ("kind", "mask", "is_uniform"),
    [
        (("mod2k", 2), lambda w, r: w("mul", r, w("constant", value=3)), True),
        (("mod2k", 2), lambda w, r: w("mul", r, w("constant", value=2)), False),
        (("mod2k", 2), lambda w, r: w("shl", r, w("constant", value=1)), False),
        (("mod2k", 2), lambda w, r: w("add", r, r), False),
        (("modq", 9), lambda w, r: w("mul", r, w("constant", value=2)), True),
        (("modq", 9), lambda w, r: w("mul", r, w("constant", value=3)), False),
        (("modq", 3), lambda w, r: w("mul", r, w.x[0]), False),
        (("modq", 3), lambda w, r: selected(w, r, 2), True),
        (("modq", 3), lambda w, r: selected(w, r, 1), False),
        (TWO_BITS, lambda w, r: w("rotl", r, w.x[0]), True),
        (TWO_BITS, lambda w, r: w("rotl", w.x[0], r), False),
        (TWO_BITS, lambda w, r: w("and", r, w.x[0]), False),
        (TWO_BITS, lambda w, r: w("or", r, w("constant", value=1)), False),
    ],
)
def test_a_mask_hides_only_through_a_bijection(kind, mask, is_uniform):
    """The only probe sees share 2, and share 1 under the mask."""
    w = Writer(None, 3, [kind])
    masked = w(w.plus, w.x[1], mask(w, w("random")))
    request = as_request(w.circuit) | {"probes": [[masked, w.x[2]]], "output": [], "properties": ["ni"], "seconds": 1}
    answer = ask([request])[0]["ni"]
    assert (answer["accepted"], answer["search"]) == ((True, "proved") if is_uniform else (False, "leak"))


def opened(shares, refreshes=True, left_out=0):
    """A leaf that adds up a sharing in one domain, and may know the sum."""
    circuit = expansion("refresh sni", BIT, shares)
    request = as_request(circuit)
    request["probes"].append((request["output"] if refreshes else circuit.sharing(0))[left_out:])
    return request | {"output": [], "opens": True, "properties": ["pini"]}


@pytest.mark.parametrize("shares", [3, 4, 5])
def test_a_sum_must_be_refreshed_and_known(shares):
    right, fields = opened(shares), {"seconds": 1, "corruptions": 50}
    secret = {key: value for key, value in right.items() if key != "opens"}
    answers = ask(own | fields | {"original": right} for own in (right, opened(shares, refreshes=False), secret))
    outcomes = [(is_accepted(answer["pini"]), answer["pini"]["search"]) for answer in answers]
    assert outcomes == [(True, "proved"), (False, "leak"), (False, "leak")]


def test_corrupted_certificates_are_refused():
    chance, verdicts = random.Random(1), {}
    requests = [
        as_request(sound(name, 4, chance)) | {"properties": [property_]} for name, (property_, _) in GADGETS.items()
    ]
    for answers in ask(request | {"corruptions": 400} for request in [*requests, opened(4)]):
        (answer,) = answers.values()
        assert answer["accepted"]
        for kind, accepted in answer["corrupted"].items():
            verdicts.setdefault(kind, []).extend(accepted)
    # Most prices leave room for a change, and a condition that a step adds needlessly does no harm.
    assert not any(all(verdicts.pop(kind)) for kind in ("owner", "partner", "rank", "probe"))
    assert {kind: any(accepted) for kind, accepted in verdicts.items()} == dict.fromkeys(ALWAYS_WRONG, False)


def require_certified(outcome):
    assert outcome.status == 0, outcome.out
    for proof in (outcome.json["source"], outcome.json["binary"]["entry"]):
        assert proof["verdict"] == "proved"
        assert {"certificate_steps" in part for part in proof["parts"]} == {True}


@pytest.mark.parametrize(
    "words",
    [
        "secand.pini --order 15",
        "secand.isw --order 15",
        "refresh.sni --order 31",
        "secmul --order 7",
        "apply.one_hot --order 7",
        "b2a_q.bitwise --order 7",
        "a2b.sliced --order 5 -p bits=4",
        "ml_kem_unmask --order 7",
        *(
            pytest.param(f"{name} --order {order}", marks=pytest.mark.long)
            for name in ("a2b.circuit", "a2b.one_hot", "b2a.bitwise", "cbd.bitwise")
            for order in (7, 15)
        ),
        *(pytest.param(f"{name} --order 31", marks=pytest.mark.long) for name in ("secand.pini", "secand.isw")),
    ],
)
def test_the_library_at_high_orders(maskc, words):
    require_certified(maskc("verify", *words.split(), "--json"))


@pytest.mark.long
@pytest.mark.parametrize("order", [7, 15])
@pytest.mark.parametrize("name", ["a2b_q.cubic", "a2b_q.quadratic"])
def test_the_search_proves_the_small_leaves_that_have_no_certificate(maskc, name, order):
    assert maskc("verify", name, "--order", order, "--json").json["verdict"] == "proved"


@pytest.mark.parametrize(
    "words",
    [
        "hpc2 -p sums=halves -p bits=8 -p domains=true",
        "hpc3 -p sums=flat -p inverts=false",
        "dom -p domains=true --property probing",
        "isw_2k",
        "rotation -p bits=8",
        *(
            pytest.param(f"{name} -p sums={sums} -p bits={bits}", marks=pytest.mark.sampled(12))
            for name in ("hpc2", "hpc3", "dom", "isw")
            for sums, bits in zip(get_args(Sums), (32, 1, 64, 16, 13, 8), strict=True)
        ),
        *(pytest.param(name, marks=pytest.mark.long) for name in ("isw_q", "refresh", "rotation -p bits=16")),
    ],
)
def test_gadgets_by_hand(maskc, words):
    name, *options = words.split()
    require_certified(maskc("verify", f"{BY_HAND}:{name}", "--order", 6, "--json", *options))


def test_a_binary_needs_its_own_certificate(maskc):
    outcome = maskc("verify", "secand.pini", "--order", 7, "--harden", "none", "--time-limit", 2)
    assert outcome.status == 1
    source, binary = outcome.out.split("binary")[:2]
    assert ("by a certificate" in source, "by a certificate" in binary) == (True, False)
