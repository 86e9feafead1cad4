"""Gadgets with a mask for each pair of shares, as circuits: with sums in random orders, and mutated."""

from dataclasses import replace
from itertools import combinations, islice, permutations

from verify.circuits import Circuit, mutants

MUTATIONS = ("dropped", "reused", "narrowed", "merged", "regrouped", "rewired")


class Writer:
    def __init__(self, chance, shares, inputs):
        self.chance, self.circuit, self.n = chance, Circuit(shares, inputs), shares
        kind = inputs[0][0]
        self.plus, self.minus, self.times = ("xor", "xor", "and") if kind == "bool" else ("add", "sub", "mul")
        self.bits, self.modulus = self.circuit.steps[0].bits, self.circuit.steps[0].modulus
        self.x, self.y = self.circuit.sharing(0), self.circuit.sharing(1)

    def __call__(self, op, *operands, **more):
        return self.circuit.add(op, *operands, bits=self.bits, modulus=self.modulus, **more)

    def masks(self):
        r = {}
        for i, j in combinations(range(self.n), 2):
            r[i, j] = r[j, i] = self("random")
        return r

    def total(self, own, terms):
        """A chain or a tree, in any order."""
        self.chance.shuffle(terms)
        words, is_chain = [own, *terms], self.chance.random() < 0.7
        while len(words) > 1:
            at = 0 if is_chain else self.chance.randrange(len(words) - 1)
            words[at : at + 2] = [self(self.plus, *words[at : at + 2])]
        return words[0]

    def finish(self, own, terms):
        """Share i is `own(i)` plus all `terms(i, j)`."""
        self.circuit.output = tuple(
            self.total(own(i), [word for j in range(self.n) if j != i for word in terms(i, j)]) for i in range(self.n)
        )
        return self.circuit

    def product(self, terms):
        return self.finish(lambda i: self(self.times, self.x[i], self.y[i]), terms)


def isw(w):
    r = w.masks()
    for i, j in combinations(range(w.n), 2):
        half = w(w.minus, w(w.times, w.x[i], w.y[j]), r[i, j])
        r[j, i] = w(w.plus, half, w(w.times, w.x[j], w.y[i]))
    return w.product(lambda i, j: [r[i, j]])


def dom(w):
    r = w.masks()
    return w.product(lambda i, j: [w(w.plus if i < j else w.minus, w(w.times, w.x[i], w.y[j]), r[i, j])])


def hpc(w, second_mask):
    r, s = w.masks(), w.masks() if second_mask else None
    ones, in_pairs = w("constant", value=2**w.bits - 1), w.chance.random() < 0.5

    def terms(i, j):
        kept = w("and", w("xor", w.x[i], ones), r[i, j])
        halves = [w("xor", kept, s[i, j]) if s else kept, w("and", w.x[i], w("xor", w.y[j], r[i, j]))]
        return [w("xor", *halves)] if in_pairs else halves

    return w.product(terms)


def refresh(w):
    r, y, pairs = w.masks(), list(w.x), list(combinations(range(w.n), 2))
    w.chance.shuffle(pairs)
    for i, j in pairs:
        y[i], y[j] = w(w.plus, y[i], r[i, j]), w(w.minus, y[j], r[i, j])
    w.circuit.output = tuple(y)
    return w.circuit


def bit_to_residue(chance, shares):
    """Algorithms 5 to 7 of Schneider, Paglialonga, Oder and Gueneysu, PKC 2019, mod 3 and without the last refresh."""
    w = Writer(chance, shares, [("bool", 1)])
    w.bits, w.modulus, w.circuit.output_kind = 2, 3, ("modq", 3)
    words = [w.circuit.add("resize", w.x[0], bits=2)]
    for bit in w.x[1:]:
        masks, total = [w("random") for _ in words], None
        words = [w("sub", word, mask, domain=len(w.circuit.steps)) for word, mask in zip(words, masks, strict=True)]
        domain = len(w.circuit.steps)
        for mask in masks:
            total = mask if total is None else w("add", total, mask, domain=domain)
        words.append(total)
        for j, word in enumerate(words):
            domain = len(w.circuit.steps)
            product = w("mul", word, bit, domain=domain)
            words[j] = w("sub", word, w("add", product, product, domain=domain), domain=domain)
            words[j] = words[j] if j else w("add", words[j], bit, domain=domain)
    w.circuit.output = tuple(words)
    return w.circuit


def sparse_refresh(w):
    """Masks between random pairs of shares, of which there may be too few."""
    y = list(w.x)
    for i, j in w.chance.choices(list(permutations(range(w.n), 2)), k=w.chance.randint(w.n - 1, w.n * w.n // 2 + 1)):
        r = w("random")
        y[i], y[j] = w(w.plus, y[i], r), w(w.minus, y[j], r)
    w.circuit.output = tuple(y)
    return w.circuit


def gadget(name, chance, shares, kind=("bool", 1)):
    if name == "bit_to_residue":
        return bit_to_residue(chance, shares)
    w = Writer(chance, shares, [kind] * (1 if "refresh" in name else 2))
    if name in ("hpc2", "hpc3"):
        return hpc(w, second_mask=name == "hpc3")
    return {"isw": isw, "dom": dom, "refresh": refresh, "sparse_refresh": sparse_refresh}[name](w)


def mutated(circuit, mutation, chance):
    """None if the circuit has no place for it."""
    steps = circuit.steps
    places = [at for at, step in enumerate(steps) if step.op != "share"]
    for at in chance.sample(places, len(places)):
        step, before = steps[at], steps[at - 1]
        if mutation == "merged" and before.op != "share" and (step.domain is None or step.domain != before.domain):
            own = {at, at - 1} | {
                other for other in places if steps[other].domain in {step.domain, before.domain} - {None}
            }
            return replace(circuit, steps=[replace(s, domain=-at) if n in own else s for n, s in enumerate(steps)])
        if mutation == "rewired" and step.operands:
            operands = list(step.operands)
            side = chance.randrange(len(operands))
            old = steps[operands[side]]
            operands[side] = chance.choice(
                [n for n, new in enumerate(steps[:at]) if (new.bits, new.modulus) == (old.bits, old.modulus)]
            )
            return replace(circuit, steps=[*steps[:at], replace(step, operands=tuple(operands)), *steps[at + 1 :]])
        if (step.op == "random") == (mutation in MUTATIONS[:3]) and mutation not in ("merged", "rewired"):
            found = (mutant for kind, mutant in mutants(circuit, at) if kind == mutation)
            if some := list(islice(found, 8)):
                return chance.choice(some)
    return None


def as_request(circuit):
    """The steps and the probes that brute_force.py gives them, for certify.cpp."""
    steps = [[s.op, s.bits, s.modulus, s.value, list(s.operands)] for s in circuit.steps]
    probes, domains = [], {}
    for at, step in enumerate(circuit.steps):
        if step.domain is not None:
            outer = [other for other in step.operands if circuit.steps[other].domain != step.domain]
            domains.setdefault(step.domain, set()).update([at] if step.op == "random" else outer)
        elif step.modulus and step.operands:
            probes.append(sorted(set(step.operands)))
        elif step.op in ("add", "sub", "mul", "shl"):
            steps.append([step.op, 32, 0, 0, list(step.operands)])
            probes.append([len(steps) - 1])
        elif step.op not in ("constant", "resize"):
            probes.append([at])
    probes += [sorted(sources) for sources in domains.values() if sources]
    return {"shares": circuit.shares, "steps": steps, "probes": probes, "output": list(circuit.output)}
