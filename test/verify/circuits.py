"""Small gadgets as lists of steps: written as MLIR for the engine, and mutated."""

import json
import re
import subprocess
from dataclasses import dataclass, field, replace
from itertools import groupby

from maskc.resources import MASKC_OPT


@dataclass(frozen=True)
class Step:
    op: str  # share, random, constant, resize, lookup, or a binary word operation
    operands: tuple = ()  # positions of earlier steps; for a lookup, the index and then the entries
    bits: int = 1
    modulus: int = 0
    value: int = 0
    domain: int | None = None


@dataclass
class Circuit:
    """Its first steps are the shares of its inputs."""

    shares: int
    inputs: list  # of (kind, size), such as ("bool", 2)
    steps: list = field(default_factory=list)
    output: tuple = ()
    output_kind: tuple | None = None

    def __post_init__(self):
        for kind, size in self.inputs if not self.steps else ():
            bits, modulus = ((size - 1).bit_length(), size) if kind == "modq" else (size, 0)
            self.steps += [Step("share", (), bits, modulus)] * self.shares

    def add(self, op, *operands, bits=None, **more):
        self.steps.append(Step(op, operands, bits or max(self.steps[o].bits for o in operands), **more))
        return len(self.steps) - 1

    def sharing(self, number):
        return list(range(number * self.shares, (number + 1) * self.shares))

    def mlir(self):
        def type_of(kind, size):
            return f"!mask.{kind}<{size}, {self.shares}>"

        arguments = ", ".join(f"%x{number}: {type_of(*kind)}" for number, kind in enumerate(self.inputs))
        result = type_of(*self.output_kind or self.inputs[0])
        lines = [f"func.func @f({arguments}) -> {result} {{"]
        for number, kind in enumerate(self.inputs):
            lines.append(
                f"{', '.join(f'%v{at}' for at in self.sharing(number))} = mask.unpack %x{number} : {type_of(*kind)}"
            )
        for domain, run in groupby(enumerate(self.steps), lambda pair: pair[1].domain):
            own = [at for at, step in run if step.op != "share"]
            body = [self._line(at, set(own) if domain is not None else ()) for at in own]
            if domain is not None:
                types = ", ".join(self._type(at) for at in own)
                lines.append(f"{', '.join(f'%v{at}' for at in own)} = mask.domain -> {types} {{")
                body.append(f"mask.yield {', '.join(f'%d{at}' for at in own)} : {types} }}")
            lines += body
        lines.append(f"%y = mask.pack {', '.join(f'%v{at}' for at in self.output)} : {result}")
        return "\n".join([*lines, f"return %y : {result} }}"])

    def _type(self, at):
        return f"!mask.word<{self.steps[at].bits}>"

    def _line(self, at, local):
        step, own = self.steps[at], self._type(at)
        name, *operands = (f"%{'d' if position in local else 'v'}{position}" for position in (at, *step.operands))
        types, modulus = (
            [self._type(operand) for operand in step.operands],
            f"mod {step.modulus}" if step.modulus else "",
        )
        if step.op == "random":
            return f"{name} = mask.random {modulus} : {own}"
        if step.op == "constant":
            return f"{name} = mask.word.constant {step.value} : {own}"
        if step.op == "lookup":
            table = f"memref<{len(operands) - 1}x{own}>"
            stores = "".join(
                f"%i{at}_{n} = arith.constant {n} : index\nmemref.store {entry}, %t{at}[%i{at}_{n}] : {table}\n"
                for n, entry in enumerate(operands[1:])
            )
            lookup = f"{name} = mask.lookup %t{at}[{operands[0]}] : {table}, {types[0]} -> {own}"
            return f"%t{at} = mask.table : {table}\n{stores}{lookup}"
        return f"{name} = mask.word.{step.op} {', '.join(operands)} {modulus} : {', '.join(types)} -> {own}"


def optimise(text, *passes):
    finished = subprocess.run([MASKC_OPT, *passes], input=text, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, f"{finished.stderr}\n{text}"
    return finished.stdout


def engine_verdict(circuit, property_, seconds=60):
    prove = f"--mask-prove=property={property_} seconds={seconds}"
    passes = ["--mask-check-source", "--mask-wrap-entry", "--mask-prepare-proof", prove]
    return json.loads(optimise(circuit.mlir(), *passes, "-o", "/dev/null"))


def builtin(operation, inputs, shares, attributes=""):
    """The compiler's own expansion of an operation, with its domains."""
    types = [f"!mask.{kind}<{size}, {shares}>" for kind, size in inputs]
    names = [f"%x{number}" for number in range(len(inputs))]
    signature = ", ".join(f"{name}: {type_}" for name, type_ in zip(names, types, strict=True))
    use = f"mask.{operation} {', '.join(names)} {attributes} : {', '.join(dict.fromkeys(types))}"
    text = f"func.func @f({signature}) -> {types[0]} {{ %y = {use}\n return %y : {types[0]} }}"
    circuit, domain = Circuit(shares, inputs), None
    values = {f"%arg{at}": at for at in range(len(circuit.steps))}
    scopes = []
    for line in optimise(text, "--mask-lower-to-shares").splitlines()[2:]:
        head, _, types_text = line.rpartition(" : ") if " : " in line else (line, "", "")
        used = [
            name if "#" in name or name in values else f"{name}#0"
            for name in re.findall(r"%[\w#-]+", head.split(" = ")[-1])
        ]
        name = re.match(r"\s*(%[\w-]+)?", line)[1]
        if re.search(r"mask\.(leaf|domain)", line):
            scopes.append(name)
            domain = len(circuit.steps) if "domain" in line else None
        elif "mask.yield" in line:
            scope, domain = scopes.pop(), None
            values |= {f"{scope}#{index}": values[value] for index, value in enumerate(used)}
            values.pop(scope, None)
        elif "return" in line:
            circuit.output = tuple(values[value] for value in used)
        elif constant := re.search(r"arith.constant (\d+)", line):
            values[name] = circuit.add("constant", bits=circuit.steps[0].bits, value=int(constant[1]), domain=domain)
        elif op := re.search(r"= mask\.(?:word\.)?(\w+)", head):
            words = re.findall(r"word<(\d+)>", types_text)
            modulus = int(found[1]) if (found := re.search(r"mod (\d+)", head)) else 0
            bits = int(words[-1] if "->" in types_text else words[0])
            values[name] = circuit.add(
                op[1], *(values[value] for value in used), bits=bits, modulus=modulus, domain=domain
            )
    return circuit


def debraize(fixed):
    """Algorithms 5 to 8 of the table paper, for three chunks of one bit."""
    c = Circuit(2, [("mod2k", 3)], output_kind=("bool", 3))
    a, big_r = c.sharing(0)
    one, two = c.add("constant", bits=2, value=1), c.add("constant", bits=2, value=2)
    rho = c.add("random", bits=1)
    masks = [c.add("random", bits=1) for _ in range(3)] if fixed else [c.add("random", bits=1)] * 3

    def joined(parts):
        high = c.add("or", c.add("shl", parts[1], one, bits=3), c.add("shl", parts[2], two, bits=3))
        return c.add("or", high, parts[0])

    repeated = joined(masks)
    a, beta, rest, chunks = c.add("sub", a, repeated), rho, big_r, []
    for i, r in enumerate(masks):
        mask = c.add("or", c.add("shl", rho, one, bits=2), r)
        carries = [rho, c.add("xor", rho, one, bits=1)]
        entries = [
            c.add("xor", c.add("add", c.add("add", r, carry, bits=2), x, bits=2), mask)
            for carry in carries
            for x in (c.add("constant", bits=2), one)
        ]
        low = c.add("resize", rest, bits=1)
        a = c.add("add", a, low, bits=3 - i)
        entry = c.add("lookup", c.add("or", c.add("shl", beta, one, bits=2), c.add("resize", a, bits=1)), *entries)
        beta = c.add("shr", entry, one, bits=1)
        chunks.append(c.add("xor", c.add("resize", entry, bits=1), low))
        a, rest = (c.add("shr", value, one, bits=max(2 - i, 1)) for value in (a, rest))
    c.output = (c.add("xor", joined(chunks), repeated), big_r)
    return c


def random_circuit(chance):
    kind, size = chance.choice([("bool", 1), ("bool", 1), ("bool", 2), ("mod2k", 2), ("modq", 3)])
    shares = chance.choice([2, 3] if size > 1 else [2, 3, 4])
    c = Circuit(shares, [(kind, size)] * (2 if shares * size <= 4 else 1))
    bits, modulus = c.steps[0].bits, c.steps[0].modulus
    sum_ = "xor" if kind == "bool" else "add"
    others = ["sub", "mul"] if modulus else ["and", "or", "xor", "add", "sub", "mul", "shl", "shr", "rotl", "lookup"]
    randoms = [c.add("random", bits=bits, modulus=modulus) for _ in range(chance.randint(1, 5 - size // 2))]
    columns = [[at for at in range(len(c.inputs) * shares) if at % shares == share] for share in range(shares)]
    for number in range(chance.randint(2, 10)):
        # Mostly within one share, or few would be secure.
        column, roll = chance.choice(columns), chance.random()
        other = chance.choice(randoms if roll < 0.5 else column if roll < 0.8 else chance.choice(columns)[-1:])
        op = sum_ if chance.random() < 0.6 else chance.choice(others)
        operands = [column[-1], other] if op != "lookup" else [other, *chance.choices(randoms + column, k=2**bits)]
        domain = number // 2 if number // 2 % 3 == 1 and op != "lookup" else None
        column.append(c.add(op, *operands, bits=bits, modulus=modulus, domain=domain))
    c.output = tuple(column[-1] for column in columns)
    return c


def _inserted(circuit, at, step):
    """A copy with one more step before `at`."""

    def moved(positions):
        return tuple(position + (position >= at) for position in positions)

    steps = [replace(old, operands=moved(old.operands)) for old in circuit.steps]
    steps.insert(at, replace(step, domain=steps[at].domain))
    return replace(circuit, steps=steps, output=moved(circuit.output))


def mutants(circuit, place=None):
    """Every way to drop, reuse or narrow one random word, regroup one sum, or leave out one reduction.

    With `place`, only those at that step.
    """
    steps = circuit.steps

    def changed(base, at, **fields):
        return replace(base, steps=[*base.steps[:at], replace(base.steps[at], **fields), *base.steps[at + 1 :]])

    for at, step in enumerate(steps) if place is None else [(place, steps[place])]:
        if step.op == "random":
            yield "dropped", changed(circuit, at, op="constant", modulus=0)
            for earlier in (e for e in range(at) if replace(steps[e], domain=step.domain) == step):
                yield "reused", changed(circuit, at, op="resize", operands=(earlier,), modulus=0)
            if step.bits > 1:
                narrow = _inserted(circuit, at, Step("random", bits=step.bits - 1))
                yield "narrowed", changed(narrow, at + 1, op="resize", operands=(at,), modulus=0)
        if step.op in ("xor", "add"):
            for inner, outer in (step.operands, step.operands[::-1]):
                for kept, taken in (
                    (steps[inner].operands, steps[inner].operands[::-1]) if steps[inner].op == step.op else ()
                ):
                    regrouped = _inserted(circuit, at, replace(step, operands=(taken, outer)))
                    yield "regrouped", changed(regrouped, at + 1, operands=(kept, at))
        if step.op in ("add", "sub"):
            wide = _inserted(circuit, at, replace(step, bits=step.bits + 2, modulus=0))
            if at not in circuit.output and not step.modulus:
                yield "unreduced", changed(wide, at + 1, op="resize", operands=(at,), bits=step.bits + 2)
            elif step.op == "add":
                yield "unreduced", changed(wide, at + 1, op="resize", operands=(at,), modulus=0)
