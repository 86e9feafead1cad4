"""Seeded random programs in the plain style.

Each is one source file, which holds the gadget `f` and, line for line, its `reference` on Python's integers. So
`maskc run` on the file reproduces a failure.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass

WORD = 2**32
PRIMES = [3, 5, 17, 251, 3329, 3329, 8380417, 2**31 - 1]
COUNTS = [1, 5, 32, 33, 64, 70]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">="]

PRELUDE = """\
from typing import Annotated
from maskc import *

def rotl(x, amount, bits):
    return (x << amount % bits | x >> -amount % bits) % 2**bits

def load(row, size, bits, index):
    return sum(x << size * i for i, x in enumerate(row)) >> bits * index & 2**bits - 1

def store(row, size, bits, index, value):
    whole = sum(x << size * i for i, x in enumerate(row)) ^ (load(row, size, bits, index) ^ value) << bits * index
    row[:] = [whole >> size * i & 2**size - 1 for i in range(len(row))]

S, B = Annotated[Secret, UInt("bits")], Annotated[Shares, Bool("bits")]

@gadget(claims=PINI)
def majority(x: S, y: S, z: S, *, bits: int = 8) -> S:
    return (x ^ y) & (y ^ z) ^ y

@gadget(claims=PINI)
def and_not(x: B, y: B, *, bits: int = 8) -> B:
    return secand(x, ~y)

@gadget(claims=SNI)
def isw(x: B, y: B, *, bits: int = 8) -> B:
    return secand(x, y, "isw")
"""


def is_residue(modulus):
    return bool(modulus & modulus - 1)


def bits_of(modulus):
    return (modulus - 1).bit_length()


def open_type(modulus):
    return f"ModQ({modulus})" if is_residue(modulus) else f"UInt({bits_of(modulus)})"


@dataclass(frozen=True)
class Term:
    code: str
    plain: str
    modulus: int = WORD

    def apply(self, code, plain=None, *others, modulus=None):
        """Fills both patterns with this term and the others, and reduces the plain result."""
        terms, modulus = (self, *others), modulus or self.modulus
        plain = (plain or code).format(*(term.plain for term in terms))
        return Term(f"({code.format(*(term.code for term in terms))})", f"(({plain}) % {modulus})", modulus)


def same(text, modulus=WORD):
    return Term(str(text), str(text), modulus)


@dataclass(frozen=True)
class Row:
    name: str
    type: str
    modulus: int
    length: int
    direction: str  # or "local"

    def at(self, index):
        return same(f"{self.name}[{index}]", self.modulus)

    @property
    def annotation(self):
        return f'Annotated[Array[Secret], ArrayOf({self.type}, {self.length}, "{self.direction}")]'

    @property
    def can_pack(self):
        return self.modulus in (2**8, 2**16, 2**32, 2**64) and not self.type.startswith("Mod2k")


class Program:
    """Expressions, branches and loops. A subclass declares the arguments and the results."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.order = chance.choice([0, 1, 1, 1, 2, 2, 3])
        self.claim = chance.choice(["PINI", "PINI", "SNI"])
        self.sliced = chance.choice([None, True, True, False])
        self.count = chance.choice(COUNTS)
        self.moduli = [self.new_modulus() for _ in range(chance.choice([1, 1, 2, 3]))]
        self.code, self.plain, self.helpers = [], [], []
        self.pool, self.publics, self.variables = [], [same("p")], []
        self.names, self.depth = 0, 1
        self.arguments, self.results, self.parameters = {}, [], {}
        self.generate()

    def text(self):
        declared = ", ".join(f"{name}: {annotation}" for name, annotation in self.arguments.items())
        inputs = ", ".join(name for name, annotation in self.arguments.items() if '"out"' not in annotation)
        results = f"tuple[{', '.join(self.results)}]" if self.results else "None"
        head = f"@gadget(claims={self.claim}, sliced={self.sliced}, reference=reference)"
        reference, gadget = [f"def reference({inputs}):", *self.plain], [f"def f({declared}) -> {results}:", *self.code]
        return "\n".join([PRELUDE, *self.helpers, *reference, "", head, *gadget, ""])

    def either(self, *choices):
        return self.chance.choice(choices)

    def fresh(self):
        self.names += 1
        return f"v{self.names}"

    def new_modulus(self):
        if self.chance.random() < 0.15:
            return self.either(*PRIMES)
        return 2 ** self.either(self.chance.randint(1, 8), self.chance.randint(1, 64), self.either(8, 16, 32, 64))

    def modulus(self):
        return self.either(*self.moduli)

    def declared_type(self, modulus):
        kind = self.either("UInt", "UInt", "Bool", "Bool", "Mod2k")
        return open_type(modulus).replace("UInt", kind)

    def constant(self, modulus):
        return same(self.either(0, 1, modulus - 1, modulus // 2, *(self.chance.randrange(modulus) for _ in range(3))))

    def constant_for(self, operator, modulus):
        """A comparison that an extreme constant decides is refused."""
        constant = self.constant(modulus)
        if operator in COMPARISONS[2:] and int(constant.code) in (0, modulus - 1):
            return same(1) if modulus > 2 else same("p")
        return constant

    # Expressions

    def public(self):
        value = self.either(*self.publics)
        if self.chance.random() < 0.5:
            return value
        operator = self.either("+", "-", "*", "&", "|", "^", *COMPARISONS)
        other = self.either(self.constant_for(operator, WORD), *self.publics)
        return value.apply(f"({{}} {operator} {{}}) & {WORD - 1}", None, other)

    def convert(self, term, modulus):
        if term.modulus == modulus:
            return term
        if is_residue(modulus):
            promise = ", reduced=True" if term.modulus < modulus and self.either(True, False) else ""
            return term.apply(f"{{}}.mod({modulus}{promise})", "{}", modulus=modulus)
        whole = ".integer()" if is_residue(term.modulus) else ""
        return term.apply(f"{{}}{whole}.resize({bits_of(modulus)})", "{}", modulus=modulus)

    def secret(self, modulus, depth):
        if depth <= 0:
            alike = [term for term in self.pool if term.modulus == modulus]
            return self.convert(self.either(*(alike if alike and self.chance.random() < 0.8 else self.pool)), modulus)
        makers = [self.arithmetic, self.arithmetic, self.selection, self.conversion]
        if not is_residue(modulus):
            makers += [self.logic, self.logic, self.logic, self.move, self.parts, self.call]
            makers += [self.comparison, self.lookup]
        return self.convert(self.either(*makers)(modulus, lambda m=modulus: self.secret(m, depth - 1)), modulus)

    def binary(self, operator, modulus, operand, result=None):
        other = self.either(operand, operand, operand, self.public, lambda: self.constant_for(operator, modulus))()
        return operand().apply(
            self.either(f"{{0}} {operator} {{1}}", f"{{1}} {operator} {{0}}"), None, other, modulus=result
        )

    def arithmetic(self, modulus, operand):
        if self.chance.random() < 0.1:
            return operand().apply("-{}")
        return self.binary(self.either("+", "+", "-", "*" if modulus <= WORD else "-"), modulus, operand)

    def logic(self, modulus, operand):
        if self.chance.random() < 0.1:
            return operand().apply("~{}")
        return self.binary(self.either("&", "&", "|", "^"), modulus, operand)

    def comparison(self, _, operand):
        modulus = self.modulus()
        return self.binary(self.either(*COMPARISONS), modulus, lambda: operand(modulus), 2)

    def selection(self, modulus, operand):
        condition = self.either(self.public, lambda: operand(2), lambda: self.comparison(2, operand))()
        sides = [operand(), self.either(operand, operand, self.public, lambda: self.constant(modulus))()]
        self.chance.shuffle(sides)
        return condition.apply("select({0}, {1}, {2})", "{1} if {0} else {2}", *sides, modulus=modulus)

    def conversion(self, modulus, operand):
        if self.chance.random() < 0.2:
            value = self.either(self.public(), self.constant(modulus))
            return value.apply(f"Secret({{}}, {open_type(modulus)})", "{}", modulus=modulus)
        return operand(self.either(self.modulus, self.new_modulus)())

    def move(self, modulus, operand):
        bits, name = bits_of(modulus), self.either("<<", ">>", "rotl", "rotr")
        amount = self.either(same(self.chance.randrange(bits + 2)), same(self.chance.randrange(bits)), None)
        if amount is None and bits in (1, 2, 4, 8, 16, 32) and self.either(True, False):
            amount = self.public().apply("{} & 31")
        amount = amount or operand(self.either(2, 4, 8))
        if name.startswith("rot"):
            sign = "-" if name == "rotr" else ""
            return operand().apply(f"{{}}.{name}({{}})", f"rotl({{}}, {sign}{{}}, {bits})", amount)
        return operand().apply(f"{{}} {name} {{}}", None, amount)

    def parts(self, modulus, operand):
        bits = bits_of(modulus)
        start = self.chance.randrange(bits)
        stop = self.chance.randint(start + 1, bits)
        match self.chance.randrange(4):
            case 0 if start:
                low, high = operand(2**start), operand(2 ** (bits - start))
                return low.apply("concat({}, {})", f"{{}} | {{}} << {start}", high, modulus=modulus)
            case 1:
                size = self.either(*(size for size in range(1, bits + 1) if bits % size == 0))
                part = start // size
                return operand().apply(f"{{}}.split({size})[{part}]", f"{{}} >> {part * size}", modulus=2**size)
            case 2 if bits <= 32:
                masks = [self.chance.randrange(modulus) for _ in range(stop)]
                plain = f"sum(({{}} & m).bit_count() % 2 << j for j, m in enumerate({masks}))"
                return operand().apply(f"{{}}.parities({masks})", plain, modulus=2**stop)
        return operand().apply(f"{{}}[{start}:{stop}]", f"{{}} >> {start}", modulus=2 ** (stop - start))

    def lookup(self, modulus, operand):
        length = self.either(2, 3, 4, 5, 8, 16, 16, 64)
        values = [self.chance.randrange(min(modulus, WORD)) for _ in range(length)]
        width = max(max(values).bit_length(), 1)
        return operand(length).apply(f"table({values})[{{}}]", f"{values}[{{}}]", modulus=2**width)

    def call(self, _, operand):
        code, plain, *terms = self.either(
            ("majority({0}, {1}, {2})", "{0} & {1} | {0} & {2} | {1} & {2}", operand(), operand()),
            ("Secret(and_not({}, {}))", "{} & ~{}", operand()),
            ("Secret(isw({}, {}))", "{} & {}", operand()),
            ("Secret(secand({}.shares(), {}.shares()))", "{} & {}", operand()),
            ("Secret({}.shares(Mod2k) + 1)", "{} + 1"),
            ("refresh({})", "{}"),
        )
        return operand().apply(code, plain, *terms)

    # Statements

    def line(self, code, plain=None):
        for lines, text in (self.code, code), (self.plain, code if plain is None else plain):
            lines += ["    " * self.depth + text] if text else []

    @contextmanager
    def block(self, code, plain):
        self.line(code, plain)
        outer = self.pool, self.publics, self.variables
        self.pool, self.publics, self.variables = map(list, outer)
        self.depth += 1
        yield
        self.depth -= 1
        self.pool, self.publics, self.variables = outer

    @contextmanager
    def loop(self, *bounds):
        name, bounds = self.fresh(), ", ".join(map(str, bounds))
        with self.block(f"for {name} in loop({bounds}):", f"for {name} in range({bounds}):"):
            self.publics.append(same(name))
            yield name

    def assign(self, target, depth):
        value = self.secret(target.modulus, depth)
        self.line(f"{target.code} = {value.code}", f"{target.plain} = {value.plain}")

    def define(self):
        target = same(self.fresh(), self.modulus())
        self.assign(target, self.either(1, 1, 2))
        self.pool += [target] * 2

    def variable(self):
        name, first = self.fresh(), self.secret(self.modulus(), 0)
        self.line(f"{name} = Variable({first.code})", f"{name} = {first.plain}")
        self.variables.append(Term(f"{name}.value", name, first.modulus))
        self.pool += self.variables[-1:] * 2
        return self.variables[-1]

    def branch(self, body):
        condition = self.public()
        with self.block(f"with when({condition.code}):", f"if {condition.plain}:"):
            body()
        if self.either(True, False):
            with self.block("with otherwise():", "else:"):
                body()


class ScalarProgram(Program):
    """A function of single values, which `count` makes into a loop."""

    def generate(self):
        self.parameters = {"count": self.count}
        for name in "xyz"[: self.chance.randint(1, 3)]:
            self.pool.append(same(name, self.modulus()))
            self.arguments[name] = f"Annotated[Secret, {self.declared_type(self.pool[-1].modulus)}]"
        self.arguments["p"] = "Int"
        for _ in range(self.chance.randint(0, 2)):
            self.either(*[self.define] * 5, self.carry, self.choose, self.local_array, self.reveal)()
        results = [self.secret(self.modulus(), 1) for _ in range(self.either(1, 1, 2))]
        results += self.pool[-1:] if self.names else []
        self.results = [f"Annotated[Secret, {self.declared_type(term.modulus)}]" for term in results]
        self.line(*(f"return {', '.join(getattr(term, side) for term in results)}" for side in ("code", "plain")))

    def carry(self):
        variable = self.variable()
        with self.loop(*self.either([3], [1, 3], [0, 5, 2], ["p & 3"])):
            if self.chance.random() < 0.3:
                self.branch(lambda: self.assign(variable, 1))
            else:
                self.assign(variable, self.either(1, 2))

    def choose(self):
        variable = self.variable()
        self.branch(lambda: self.assign(variable, 1))

    def local_array(self):
        name, modulus = self.fresh(), self.modulus()
        self.line(f"{name} = array({self.declared_type(modulus)}, 4, Secret)", f"{name} = [0] * 4")
        with self.loop(self.either(0, 1), 4) as counter:
            self.assign(same(f"{name}[{counter}]", modulus), 1)
        self.pool += [same(f"{name}[{index}]", modulus) for index in (0, "p & 3")]

    def reveal(self):
        name, value = self.fresh(), self.secret(self.either(2, 16, min(self.modulus(), WORD)), 1)
        self.line(f"{name} = declassify({value.code})", f"{name} = {value.plain}")
        self.publics += [same(name)] * 2


class ArrayProgram(Program):
    """Loops of `count` turns over arrays, some of which may be sliced, and some of which must not be."""

    def new_modulus(self):
        return 2 ** self.either(8, 8, 16, 32, 64) if self.chance.random() < 0.7 else super().new_modulus()

    def generate(self):
        self.start, self.count = self.either(0, 0, 0, 1, 2, 4, 7), self.either(self.count, 32, 64)
        self.sliced = self.either(self.sliced, True)
        # An element that is left as it was is no SNI output.
        writable = ["local"] if self.claim == "SNI" else ["inout", "inout", "local"]
        directions = ["in", self.either("in", *writable), *(self.either(*writable) for _ in range(self.either(1, 2)))]
        self.rows = [self.new_row(f"a{index}", direction) for index, direction in enumerate(directions)]
        self.arguments["p"] = "Int"
        self.pool = [self.rows[0].at(0)]
        if self.chance.random() < 0.2:
            self.define()
        for _ in range(self.either(1, 1, 2, 2, 3)):
            self.either(*[self.sweep] * 3, self.joined, self.fold, self.nested, self.pass_rows, self.packed)()
        for row in [row for row in self.rows if row.direction == "local"]:
            length = self.either(row.length, self.start + self.count) if self.claim == "PINI" else row.length
            copy = Row(f"{row.name}_copy", self.declared_type(row.modulus), row.modulus, length, "out")
            self.declare(copy)
            with self.loop(length) as counter:
                self.line(f"{copy.name}[{counter}] = {row.name}[{counter}]")
        outputs = [name for kind in ('"out"', '"inout"') for name, text in self.arguments.items() if kind in text]
        self.line("", f"return {', '.join(outputs)}")

    def declare(self, row):
        if row.direction == "local":
            self.line(f"{row.name} = array({row.type}, {row.length}, Secret)", "")
        else:
            self.arguments[row.name] = row.annotation
        if row.direction in ("local", "out"):
            self.line("", f"{row.name} = [0] * {row.length}")

    def new_row(self, name, direction):
        modulus, end = self.modulus(), self.start + self.count
        length = self.either(end, end + 1, end + 8, 2 * end + 3)
        self.declare(row := Row(name, self.declared_type(modulus), modulus, length, direction))
        return row

    def target(self):
        return self.either(*(row for row in self.rows if row.direction != "in"))

    def index(self, row, counter):
        """One that stays inside the row in every turn."""
        last, offset = self.start + self.count - 1, self.either(1, 2, 3, 4, 8, 32)
        patterns = ["{0}"] * 20 + [f"{{0}} + {offset}"] * 4 + [f"{{0}} - {offset}", f"{{0}} - {self.start}"] * 2
        patterns += ["2 * {0}", "2 * {0} + 1", f"{last} - {{0}}", "{0} >> 1", "{0} ^ 1", "{0} + (p & 1)", str(offset)]
        turns = [(turn, p) for turn in range(self.start, last + 1) for p in (0, 1)]
        while True:
            pattern = self.either(*patterns)
            if all(0 <= eval(pattern.format(turn), {"p": p}) < row.length for turn, p in turns):
                return pattern.format(counter)

    @contextmanager
    def over_rows(self, step=1):
        with self.loop(self.start, self.start + self.count, step) as counter:
            self.pool += [row.at(self.index(row, counter)) for row in self.rows for _ in range(2)]
            yield counter

    def write(self, row, counter):
        """Mostly with a gate, without which there is nothing to slice."""
        value, target = self.secret(row.modulus, self.either(0, 1, 1)), row.at(self.index(row, counter))
        operator = "+" if is_residue(row.modulus) else self.either("+", "-", "&", "&", "|", "^")
        value = value.apply(f"{{}} {operator} {{}}", None, self.secret(row.modulus, 0))
        self.line(f"{target.code} = {value.code}", f"{target.plain} = {value.plain}")

    def sweep(self):
        total = self.variable() if self.chance.random() < 0.08 else None
        with self.over_rows(self.either(*[1] * 9, 2)) as counter:
            if self.chance.random() < 0.2:
                self.define()
            if total:
                self.assign(total, 1)
            if self.chance.random() < 0.08:
                self.branch(lambda: self.write(self.target(), counter))
            for _ in range(self.either(1, 1, 2)):
                self.write(self.target(), counter)

    def joined(self):
        between = self.new_row(self.fresh(), "local")
        with self.over_rows() as counter:
            self.write(between, counter)
        with self.over_rows() as counter:
            self.pool += [between.at(self.index(between, counter))] * len(self.pool)
            self.write(self.target(), counter)

    def fold(self):
        """Only the fold reads the total, so the turns may come in any order."""
        target, total = self.target(), self.variable()
        del self.pool[-2:]
        operator = "+" if is_residue(total.modulus) else self.either("&", "^", "^", "|", "+")
        with self.over_rows() as counter:
            value = self.secret(total.modulus, 1)
            if operator == "&":  # so that some bits of the total survive
                value = value.apply("{} | {}", None, self.constant(total.modulus))
            value = total.apply(f"{{}} {operator} {{}}", None, value)
            self.line(f"{total.code} = {value.code}", f"{total.plain} = {value.plain}")
            if self.either(True, False):
                self.write(self.target(), counter)
        value = self.convert(total, target.modulus)
        self.line(f"{target.name}[0] = {value.code}", f"{target.name}[0] = {value.plain}")

    def nested(self):
        with self.loop(2):
            self.sweep()

    def pass_rows(self):
        """Often one array as both arguments."""
        target, name = self.target(), self.fresh()
        source = self.either(target, *(row for row in self.rows if row.modulus == target.modulus))
        operator = "+" if is_residue(target.modulus) else self.either("+", "&")
        left, right = f"to[{self.index(target, 'i')}]", f"of[{self.index(source, 'i')}]"
        bounds = f"{self.start}, {self.start + self.count}"
        self.helpers += [
            f"@gadget(claims=PINI, sliced={self.either(None, True)})",
            f"def {name}(to: {target.annotation.replace('local', 'inout')},"
            f" of: {source.annotation.replace('local', 'in').replace('inout', 'in')}, p: Int) -> None:",
            f"    for i in loop({bounds}):\n        {left} = {left} {operator} {right}\n",
            f"def {name}_plain(to, of, p):",
            f"    for i in range({bounds}):\n        {left} = ({left} {operator} {right}) % {target.modulus}\n",
        ]
        self.line(f"{name}({target.name}, {source.name}, p)", f"{name}_plain({target.name}, {source.name}, p)")

    def packed(self):
        target, source, bits = self.target(), self.either(*self.rows), self.either(32, 64)
        turns = min(row.length * bits_of(row.modulus) // bits for row in (target, source))
        if not (target.can_pack and source.can_pack and turns):
            self.sweep()
            return
        with self.loop(min(turns, self.count)) as counter:
            places = [f"{row.name}, {bits_of(row.modulus)}, {bits}, {counter}" for row in (target, source)]
            words = [
                Term(f"{row.name}.packed({bits})[{counter}]", f"load({place})", 2**bits)
                for row, place in zip((target, source), places, strict=True)
            ]
            self.pool += words * 4
            value = self.secret(2**bits, 1)
            self.line(f"{words[0].code} = {value.code}", f"store({places[0]}, {value.plain})")
