"""Conversions with carries and tables, just small enough for brute force, and random changes to them."""

from dataclasses import replace

from verify.circuits import Circuit

OPERATIONS = ("and", "or", "xor", "add", "sub")


class Builder:
    def __init__(self, kind, bits):
        self.circuit = Circuit(2, [(kind, bits)], output=(0, 1))
        self.step = self.circuit.add

    def constant(self, value, bits=None):
        return self.step("constant", bits=bits or max(value.bit_length(), 1), value=value)

    def cut(self, op, *operands, bits=None):
        """In a domain of its own, where no probe sees the carry out of the word."""
        return self.step(op, *operands, bits=bits, domain=len(self.circuit.steps))

    def field(self, word, start, bits):
        return self.step("shr", word, self.constant(start), bits=bits)

    def shifted(self, word, start, bits):
        return self.step("shl", word, self.constant(start), bits=bits)


def goubin_b2a(_chance):
    b = Builder("bool", 5)
    masked, r, gamma = 0, 1, b.step("random", bits=5)
    first = b.step("xor", b.cut("sub", b.step("xor", masked, gamma), gamma), masked)
    gamma = b.step("xor", gamma, r)
    b.step("xor", b.cut("sub", b.step("xor", masked, gamma), gamma), first)
    return b.circuit


def goubin_a2b(_chance, looks_up=False):
    b = Builder("mod2k", 5)
    a, r, gamma = 0, 1, b.step("random", bits=5)
    if looks_up:
        gamma = b.step("lookup", b.step("resize", r, bits=1), gamma, gamma)
    t = b.shifted(gamma, 1, 5)
    omega, masked = b.step("and", gamma, b.step("xor", gamma, r)), b.step("xor", t, a)
    omega = b.step("xor", omega, b.step("and", b.step("xor", gamma, masked), r))
    omega = b.step("xor", omega, b.step("and", t, a))
    for _ in range(4):
        t = b.shifted(b.step("xor", b.step("xor", b.step("and", t, r), omega), b.step("and", t, a)), 1, 5)
    b.step("xor", masked, t)
    return b.circuit


def a2b_with_a_table(chance):
    """The lookup changes nothing, but makes the prover build its automaton from the carry forms."""
    return goubin_a2b(chance, looks_up=True)


def dual_lookup(chance):
    bits, k = chance.choice([(3, 1), (4, 1), (4, 2)])
    b = Builder("mod2k", bits)
    r, rho, gamma = (b.step("random", bits=size) for size in (k, 1, bits - k))
    mask = b.step("or", b.shifted(rho, k, k + 1), r)
    digits = [b.step("xor", b.step("add", r, b.constant(u), bits=k + 1), mask) for u in range(1 << k)]
    carries = [b.step("add", gamma, b.step("xor", rho, b.constant(u))) for u in (0, 1)]
    premask = r
    for start in range(k, bits, k):
        premask = b.step("add", premask, b.shifted(b.step("add", r, gamma, bits=bits), start, bits))
    a = b.cut("sub", 0, premask)
    for start in range(0, bits - k + 1, k):
        left, low = bits - start, b.field(1, start, k)
        a = b.cut("add", a, low, bits=left)
        entry = b.step("lookup", b.step("resize", a, bits=k), *digits, bits=k + 1)
        b.step("xor", b.step("resize", entry, bits=k), low)
        if left > k:
            carry = b.step("lookup", b.field(entry, k, 1), *carries, bits=bits - k)
            a = b.cut("add", b.field(a, k, left - k), carry, bits=left - k)
    return b.circuit


def in_halves(_chance):
    """Adds the shares under a mask, with the carry between two halves from their top bits, as a processor does."""
    b = Builder("mod2k", 4)
    total, ones = b.step("random", bits=4), b.constant(3)
    for share in (0, 1):
        x, y = b.step("resize", total, bits=2), b.step("resize", share, bits=2)
        low = b.cut("add", x, y)
        passed = b.step("and", b.step("or", x, y), b.step("xor", low, ones))
        carry = b.field(b.step("or", b.step("and", x, y), passed), 1, 1)
        high = b.cut("add", b.cut("add", b.field(total, 2, 2), b.field(share, 2, 2)), carry)
        total = b.step("or", b.shifted(high, 2, 4), low)
    return b.circuit


def masked_box(chance):
    b = Builder("bool", 3)
    r, s = b.step("random", bits=3), b.step("random", bits=3)
    box = [b.constant(value, 3) for value in chance.choices(range(8), k=8)]
    entries = [b.step("xor", b.step("lookup", b.step("xor", r, b.constant(u, 3)), *box), s) for u in range(8)]
    b.step("xor", b.step("lookup", b.step("xor", b.step("xor", 0, r), 1), *entries), 1)
    return b.circuit


def leaks_unless_it_is_the_carry(both, either, joined):
    """Unmasks its input wherever a formula in the top bits of a sum differs from that sum's carry."""
    b = Builder("bool", 1)
    x, y = b.step("random", bits=2), b.step("random", bits=2)
    passed = b.step("and", b.step(either, x, y), b.step("xor", b.step("add", x, y), b.constant(3)))
    formula = b.field(b.step(joined, b.step(both, x, y), passed), 1, 1)
    wrong = b.step("xor", formula, b.field(b.step("add", x, y, bits=3), 2, 1))
    b.step("xor", b.step("and", 0, wrong), b.step("and", 1, wrong))
    return b.circuit


FAMILIES = (goubin_b2a, goubin_a2b, a2b_with_a_table, dual_lookup, in_halves, masked_box)


def mutated(circuit, chance):
    """With another operation, operand or constant in one step. An operand may be a narrower word."""
    steps = list(circuit.steps)
    at = chance.choice([at for at, step in enumerate(steps) if step.op in (*OPERATIONS, "lookup", "constant")])
    step = steps[at]
    if step.op == "constant":
        steps[at] = replace(step, value=chance.randrange(1 << step.bits))
    elif step.op != "lookup" and chance.random() < 0.4:
        steps[at] = replace(step, op=chance.choice(OPERATIONS))
    else:
        operands, which = list(step.operands), chance.randrange(step.op == "lookup", len(step.operands))
        alike = [own for own in range(at) if step.op != "lookup" or steps[own].bits == step.bits]
        operands[which] = chance.choice(alike)
        steps[at] = replace(step, operands=tuple(operands))
    return replace(circuit, steps=steps)


def with_a_domain(circuit, chance):
    """One more probe, which sees a few of its values together."""
    more = replace(circuit, steps=list(circuit.steps))
    values = [at for at, step in enumerate(circuit.steps) if step.op != "constant"]
    total = chance.choice(values[-4:])
    for _ in range(chance.randint(1, 3)):
        total = more.add("xor", total, chance.choice(values), domain=len(circuit.steps))
    return more
