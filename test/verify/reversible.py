"""Circuits of Toffoli gates on three shared bits, with and without mistakes."""

from dataclasses import replace

from verify.circuits import Circuit, mutants

WORDS = 3


def reversible_circuit(chance):
    """A refresh, and then Toffoli gates and XORs. Each step of a gate is a domain."""
    c = Circuit(2, [("bool", 1)] * WORDS)
    state = []
    for number in range(WORDS):
        mask = c.add("random", bits=1)
        state.append([c.add("xor", share, mask) for share in c.sharing(number)])
    for number in range(chance.randint(3, 6)):
        target, x, y = chance.sample(state, 3)
        if number % 2 and chance.random() < 0.7:
            target[:] = [c.add("xor", *shares) for shares in zip(target, x, strict=True)]
            continue
        for i, j in (0, 0), (0, 1), (1, 1), (1, 0):
            domain = len(c.steps)
            target[i] = c.add("xor", target[i], c.add("and", x[i], y[j], domain=domain), domain=domain)
    c.output = tuple(chance.choice(state))
    return c


def with_a_probe(circuit, chance):
    """One more domain, which reads some values that are near each other."""
    c = replace(circuit, steps=list(circuit.steps))
    start, domain = chance.randrange(len(c.steps) - 8), len(c.steps)
    for value in chance.sample(range(start, min(start + 14, domain)), chance.randint(2, 3)):
        c.add("and", value, value, domain=domain)
    return c


def with_another_operand(circuit, chance):
    steps = list(circuit.steps)
    at = chance.choice([at for at, step in enumerate(steps) if step.operands])
    steps[at] = replace(steps[at], operands=(steps[at].operands[0], chance.randrange(max(at - 16, 0), at)))
    return replace(circuit, steps=steps)


def with_a_mutation(circuit, chance):
    return chance.choice([mutant for _, mutant in mutants(circuit)])
