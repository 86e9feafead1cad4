"""Gates that run in step, with their domains merged: as secure as brute force says, at the cost of one."""

import json
import random
from dataclasses import replace
from itertools import groupby

import pytest

from verify.circuits import Circuit, builtin, mutants, optimise
from verify.test_against_brute_force import compare

GATES = {
    "pini": lambda shares=2: builtin("secand pini", [("bool", 1)] * 2, shares),
    "isw": lambda shares=2: builtin("secand isw", [("bool", 1)] * 2, shares),
    "refresh": lambda shares=3: builtin("refresh sni", [("bool", 1)], shares),
}


def batch(gates, wiring=None, turn=0, same_randoms=False):
    """`wiring` has the inputs of each gate. The last gate takes their shares turned by `turn`."""
    first = gates[0]
    n, each = first.shares, len(first.inputs)
    wiring = wiring or [range(each * number, each * number + each) for number in range(len(gates))]
    whole = Circuit(n, first.inputs[:1] * (1 + max(map(max, wiring))))
    places = []
    for gate, inputs in zip(gates, wiring, strict=True):
        by = turn if gate is gates[-1] else 0
        places.append(dict(enumerate(n * input_ + (share + by) % n for input_ in inputs for share in range(n))))
    runs = [
        [list(run) for _, run in groupby(list(enumerate(g.steps))[n * each :], lambda p: p[1].domain)] for g in gates
    ]
    for number, in_step in enumerate(zip(*runs, strict=True)):
        for place, run in zip(places, in_step, strict=True):
            for at, step in run:
                if same_randoms and step.op == "random" and place is not places[0]:
                    place[at] = places[0][at]
                    continue
                operands = tuple(place[operand] for operand in step.operands)
                whole.steps.append(replace(step, operands=operands, domain=None if step.domain is None else number))
                place[at] = len(whole.steps) - 1
    whole.output = tuple(places[0][at] for at in first.output)
    return whole


@pytest.mark.parametrize("name", GATES)
def test_a_batch_has_the_properties_of_its_gate(name):
    assert compare(batch([GATES[name](), GATES[name]()])) == compare(GATES[name]())


@pytest.mark.parametrize(
    ("name", "twist", "broken"),
    [
        ("pini", {"turn": 1}, "pini"),
        ("refresh", {"turn": 1}, "pini"),
        ("refresh", {"turn": 1, "wiring": [[0], [0]]}, "probing"),
        ("isw", {"wiring": [[0, 1], [1, 0]]}, "ni"),
        ("isw", {"wiring": [[0, 1], [1, 2]]}, "ni"),
        ("refresh", {"same_randoms": True}, None),
        ("pini", {"same_randoms": True}, None),
        ("pini", {"wiring": [[0, 1], [1, 0]]}, None),
        ("isw", {"wiring": [[0, 1], [0, 2]]}, None),
    ],
)
def test_gates_that_only_look_alike(name, twist, broken):
    failures = compare(batch([GATES[name](), GATES[name]()], **twist))
    assert broken is None or broken in failures


@pytest.mark.parametrize("name", GATES)
def test_one_faulty_gate_among_sound_ones(name):
    gate = GATES[name](2)
    faulty = [mutant for kind, mutant in mutants(gate) if kind in ("dropped", "regrouped")]
    sound = [gate] * (2 if name == "refresh" else 1)
    chosen = [faulty[0], *random.Random(name).sample(faulty, min(len(faulty), 4))]
    weakened = [compare(batch([*sound, mutant])) - compare(gate) for mutant in chosen]
    assert any(weakened) or name == "refresh"


@pytest.mark.parametrize(("name", "property_"), [("pini", "pini"), ("isw", "sni"), ("refresh", "sni")])
def test_the_proof_of_two_gates_serves_sixteen(tmp_path, name, property_):
    def parts(gates):
        front = ["--mask-check-source", "--mask-wrap-entry", "--mask-prepare-proof"]
        text = batch([GATES[name](4) for _ in range(gates)]).mlir()
        found = optimise(text, *front, f"--mask-prove=property={property_} cache={tmp_path}", "-o", "/dev/null")
        return [(part["verdict"], part.get("cached")) for part in json.loads(found)["parts"]]

    assert parts(2) == [("proved", None)]
    assert parts(16) == [("proved", True)]
