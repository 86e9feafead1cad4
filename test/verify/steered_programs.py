"""Seeded random gadgets that public values steer. Each is sound, and comes with the same program in plain Python.

An expression or a statement is a pair of texts: for the gadget, and for the reference.
"""

import random
from contextlib import contextmanager
from dataclasses import dataclass

HEAD = """\
from itertools import combinations
from typing import Annotated
from maskc import *

class Failed(Exception):
    pass

def insist(condition):
    if not condition:
        raise Failed

def rotl(value, amount, bits):
    return (value << amount | value >> bits - amount) % 2**bits

def masked_again(shares, draw, join, split):
    c = list(shares)
    for i, j in combinations(range(len(c)), 2):
        r = draw()
        c[i], c[j] = join(c[i], r), split(c[j], r)
    return Shares(c)

def isw(a, b, draw):
    c = [a[i] & b[i] for i in range(len(a))]
    for i, j in combinations(range(len(a)), 2):
        r = draw()
        c[i] ^= r
        c[j] ^= (r ^ (a[i] & b[j])) ^ (a[j] & b[i])
    return Shares(c)
"""
BY_HAND = """
def stirred_{name}(a, rng):
    return masked_again(a, lambda: {draw}, lambda x, r: x {plus} r, lambda x, r: x {minus} r)

@gadget(claims=SNI)
def refresh_{name}(a: {name}, rng: Rng) -> {name}:
    return stirred_{name}(a, rng)

@gadget(claims=PINI)
def refresh_some_{name}(a: {name}s, n: Int, p: Int, rng: Rng) -> None:
    for i in loop(n):
        with when((p >> (i & 7)) & 1):
            a[i] = stirred_{name}(a[i], rng)
"""
BOOLEAN_BY_HAND = """
@gadget(claims=SNI)
def and_{name}(a: {name}, b: {name}, rng: Rng) -> {name}:
    return isw(a, b, lambda: rng.word({bits}))

@gadget(claims=PINI)
def and_or_xor_{name}(a: {name}, b: {name}, p: Int, rng: Rng) -> {name}:
    c = Variable(a ^ b)
    with when(p):
        c.value = isw(a, stirred_{name}(b, rng), lambda: rng.word({bits}))
    return c.value
"""
MOST_DEPTH = 3


@dataclass(frozen=True)
class Kind:
    name: str
    modulus: int
    length: int

    @property
    def bits(self):
        return (self.modulus - 1).bit_length()

    @property
    def is_residue(self):
        return self.modulus % 2 == 1


def same(text):
    return text, text


def both(pattern, *pairs):
    return tuple(pattern.format(*(pair[side] for pair in pairs)) for side in (0, 1))


class SteeredProgram:
    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.is_plain = seed % 2 == 0
        moduli = [2 ** chance.choice([5, 8, 13, 16]), 2**32, 2**64, chance.choice([3329, 8380417])]
        self.kinds = [
            Kind(name, modulus, chance.choice([4, 8, 8, 16, 512]))
            for name, modulus in zip("UV", chance.sample(moduli, chance.choice([1, 2])), strict=False)
        ]
        self.names = 0
        self.text = HEAD + "".join(map(self.declarations, self.kinds))
        self.has_callee = False
        if chance.random() < 0.4:
            self.function("callee", 2)
            self.has_callee = True
        self.function("steered", chance.choice([2, 3, 5]))

    def inputs(self, chance):
        """Mostly with public values that pass the checks."""
        values = {"p": [chance.getrandbits(32)], "n": [chance.choice([0, 1, 2, 3, 3, 4, 7, 16, 600])]}
        values["t"] = [chance.randrange(256) for _ in range(8)]
        for kind in self.kinds:
            for name in f"x{kind.name}", f"y{kind.name}":
                values[name] = [chance.randrange(kind.modulus) for _ in range(kind.length)]
        return values

    def evaluate(self, values):
        """The outputs, or None if the call must fail."""
        exec(self.text, scope := {"__name__": "reference"})
        given = {name: row[0] if name in "pn" else list(row) for name, row in values.items()}
        try:
            scope["plain_steered"](**given)
        except (scope["Failed"], IndexError):
            return None
        return {f"x{kind.name}": given[f"x{kind.name}"] for kind in self.kinds}

    def element(self, kind):
        return f"ModQ({kind.modulus})" if kind.is_residue else f"{'UInt' if self.is_plain else 'Bool'}({kind.bits})"

    def declarations(self, kind):
        style, element = "Secret" if self.is_plain else "Shares", self.element(kind)
        text = f"\n{kind.name} = Annotated[{style}, {element}]\n"
        for suffix, way in ("s", "inout"), ("In", "in"):
            text += f"{kind.name}{suffix} = Annotated[Array[{style}], ArrayOf({element}, {kind.length}, '{way}')]\n"
        if self.is_plain:
            return text
        if kind.is_residue:
            return text + BY_HAND.format(name=kind.name, draw=f"rng.residue({kind.modulus})", plus="+", minus="-")
        return text + (BY_HAND + BOOLEAN_BY_HAND).format(
            name=kind.name, bits=kind.bits, draw=f"rng.word({kind.bits})", plus="^", minus="^"
        )

    def function(self, name, statements):
        self.lines, self.depth, self.iterations = [], 0, 1
        self.counters = {}  # each with a bound that it is below, if it has one
        self.publics = [same("p"), same("n")]
        self.arrays = {kind: [(f"x{kind.name}", kind.length)] for kind in self.kinds}
        self.emit(("at = Variable(0)", "at = 0"))
        for kind in self.kinds:
            self.emit((f"v{kind.name} = Variable(y{kind.name}[0])", f"v{kind.name} = y{kind.name}[0]"))
        for _ in range(statements):
            self.statement()
        for kind in self.kinds:
            self.emit(both("{} = {}", same(f"x{kind.name}[1]"), self.mixed(kind, same(f"x{kind.name}[1]"))))
        arrays = {
            f"{array}{k.name}": k.name + suffix for k in self.kinds for array, suffix in (("x", "s"), ("y", "In"))
        }
        arguments = arrays | {"t": "Annotated[Array[Int], ArrayOf(Public(8), 8)]", "p": "Int", "n": "Int"}
        declared = ", ".join(f"{own}: {type_}" for own, type_ in arguments.items())
        gadget, plain = ("\n".join(side) for side in zip(*self.lines, strict=True))
        self.text += f"\n@gadget(claims=PINI)\ndef {name}({declared}) -> None:\n{gadget}\n"
        self.text += f"\ndef plain_{name}({', '.join(arguments)}):\n{plain}\n"

    def emit(self, pair):
        self.lines.append(both("    " * (self.depth + 1) + "{}", pair))

    def fresh(self, letter):
        self.names += 1
        return f"{letter}{self.names}"

    def one_of(self, *makers):
        return self.chance.choice(makers)()

    def public(self):
        counters = [same(name) for name in self.counters]
        plain = self.chance.choice([*self.publics, *counters, *counters, ("at.value", "at")])
        return self.one_of(
            lambda: plain,
            lambda: plain,
            lambda: same(f"(p >> {self.chance.randrange(1, 28)})"),
            lambda: both("({} {} {})", plain, same(self.chance.choice("+^")), self.chance.choice(self.publics)),
            lambda: both(f"({{}} * {self.chance.choice([2, 3, 5])} + 1)", plain),
            lambda: both("t[{} & 7]", plain),
        )

    def below(self, limit):
        return both(f"({{}} & {limit - 1})", self.public())

    def condition(self):
        def simple():
            relation = same(self.chance.choice(["<", "<=", "==", "!=", ">", ">="]))
            return self.one_of(
                lambda: both("({} != 0)", self.below(2)),
                lambda: both("({} {} {})", self.below(8), relation, same(str(self.chance.randrange(1, 7)))),
                lambda: both("({} {} {})", self.below(4), relation, self.below(8)),
                lambda: same(f"(n < {self.chance.randrange(1, 4)})"),
            )

        return self.one_of(simple, simple, lambda: both("{} {} {}", simple(), same(self.chance.choice("&|")), simple()))

    def index(self, length):
        fitting = [name for name, bound in self.counters.items() if bound is None or bound <= length]
        if fitting and self.chance.random() < 0.6:
            name = self.chance.choice(fitting)
            return same(f"{length - 1} - {name}" if self.counters[name] and self.chance.random() < 0.2 else name)
        entries = [self.chance.randrange(length) for _ in range(4)]
        position = self.below(4)
        return self.one_of(
            lambda: same(str(self.chance.randrange(length))),
            lambda: self.below(length),
            lambda: self.below(length),
            lambda: both("2 * {} + 1", self.below(length // 2)),
            lambda: (f"table({entries})[{position[0]}]", f"{entries}[{position[1]}]"),
            lambda: self.one_of(lambda: same("n"), lambda: both("{} + (t[0] >> 7)", self.below(length))),
        )

    def place(self, kind, *more):
        if self.chance.random() < 0.25:
            return f"v{kind.name}.value", f"v{kind.name}"
        name, length = self.chance.choice([*self.arrays[kind], *more])
        return both(f"{name}[{{}}]", self.index(length))

    def operand(self, kind):
        return self.place(kind, (f"y{kind.name}", kind.length))

    def mixed(self, kind, a):
        b = f"v{kind.name}.value", f"v{kind.name}"
        if kind.is_residue:
            return f"{a[0]} + {b[0]}", f"({a[1]} + {b[1]}) % {kind.modulus}"
        return both("{} ^ {}", a, b)

    def secret(self, kind):
        (a, plain_a), (b, plain_b) = self.operand(kind), self.operand(kind)
        constant, amount = self.chance.randrange(1, kind.modulus), self.chance.randrange(1, kind.bits)
        condition, public = self.condition(), self.below(16)
        forms = [(a, plain_a), (f"refresh({a})", plain_a)]
        picked = f"{plain_a} if {condition[1]} else {plain_b}"
        if self.is_plain:
            # Both sides of a select are read, and so have their indices checked.
            forms.append((f"select({condition[0]}, {a}, {b})", f"[{plain_a}, {plain_b}, {picked}][2]"))
        else:
            forms.append((f"refresh_{kind.name}({a})", plain_a))
        if kind.is_residue:
            product = f"{a} * {b}" if self.is_plain else f"secmul(refresh({a}), refresh({b}))"
            forms += [both(pattern, (a, plain_a), (b, plain_b)) for pattern in ("{} + {}", "{} - {}")]
            forms += [both(f"{{}} * {constant} + {{}}", (a, plain_a), public), (product, f"{plain_a} * {plain_b}")]
        else:
            forms += [
                both(pattern, (a, plain_a), (b, plain_b)) for pattern in ("{} ^ {}", f"~{{}} ^ ({{}} >> {amount})")
            ]
            forms += [both(f"({{}} & {constant}) ^ {{}}", (a, plain_a), public)]
            forms += [(f"{a}.rotl({amount})", f"rotl({plain_a}, {amount}, {kind.bits})")]
            forms += self.gates(kind, (a, plain_a), (b, plain_b), condition)
        gadget, plain = self.chance.choice(forms)
        return gadget, f"({plain}) % {kind.modulus}"

    def gates(self, kind, a, b, condition):
        conjunction = f"{a[1]} & {b[1]}"
        if self.is_plain:
            return [both(f"{{}} {operator} {{}}", a, b) for operator in "&&|+"]
        return [
            (f"secand({a[0]}, {b[0]})", conjunction),
            (f"and_{kind.name}(refresh({a[0]}), refresh_{kind.name}({b[0]}))", conjunction),
            (
                f"and_or_xor_{kind.name}({a[0]}, {b[0]}, {condition[0]})",
                f"{conjunction} if {condition[1]} else {a[1]} ^ {b[1]}",
            ),
        ]

    def statement(self):
        blocks = [self.loop, self.loop, self.branch] if self.depth < MOST_DEPTH else []
        others = [self.requirement, self.local_array, self.declassification, self.count, self.call]
        self.one_of(*blocks * (2 if self.depth == 0 else 1), self.store, self.store, self.chance.choice(others))

    @contextmanager
    def block(self, opening):
        outer = dict(self.counters), list(self.publics), {k: list(v) for k, v in self.arrays.items()}, self.iterations
        self.emit(opening)
        self.depth += 1
        yield
        for _ in range(self.chance.choice([0, 1, 1, 2])):
            self.statement()
        self.store()
        self.depth -= 1
        self.counters, self.publics, self.arrays, self.iterations = outer

    def store(self):
        kind = self.chance.choice(self.kinds)
        self.emit(both("{} = {}", self.place(kind), self.secret(kind)))

    def branch(self):
        condition = self.condition()
        with self.block((f"with when({condition[0]}):", f"if {condition[1]}:")):
            pass
        if self.chance.random() < 0.5:
            with self.block(("with otherwise():", "else:")):
                pass

    def loop(self):
        bound = self.chance.choice(self.kinds).length if self.iterations <= 4 else 4
        outer = [name for name, own in self.counters.items() if own and own <= 16]
        shape = self.chance.choice(
            ["constant", "masked", "masked", "required", "checked", *["triangular"] * len(outer)]
        )
        if shape == "triangular":
            name = self.chance.choice(outer)
            bound = self.counters[name]
            limits = same(self.chance.choice([name, f"{name} + 1", f"{name}, {bound}"]))
        elif shape == "constant":
            limits = same(self.chance.choice([f"{bound}", f"1, {bound}", f"0, {bound}, 3"]))
        elif shape == "masked":
            limits = both(self.chance.choice(["{}", "{} + 1", f"{{}}, {bound}", "0, {}, 2"]), self.below(bound))
        else:
            limits = same("n")
            if shape == "required" or self.depth:
                self.emit((f"require(n <= {bound})", f"insist(n <= {bound})"))
            else:
                bound = None
        counter = self.fresh("i")
        with self.block((f"for {counter} in loop({limits[0]}):", f"for {counter} in range({limits[1]}):")):
            self.counters[counter] = bound
            self.iterations *= bound or 512

    def requirement(self):
        condition = both("{} != 5", self.below(16))
        self.emit((f"require({condition[0]})", f"insist({condition[1]})"))

    def local_array(self):
        kind, name = self.chance.choice(self.kinds), self.fresh("a")
        style = ", Secret" * self.is_plain
        self.emit((f"{name} = array({self.element(kind)}, 4{style})", f"{name} = [0] * 4"))
        self.emit(both(f"{name}[{{}}] = {{}}", self.index(4), self.secret(kind)))
        self.arrays[kind].append((name, 4))

    def declassification(self):
        kind, name = self.chance.choice(self.kinds), self.fresh("d")
        if kind.is_residue:
            gadget, plain = self.operand(kind)
            self.emit((f"{name} = declassify({gadget}) & 1", f"{name} = {plain} & 1"))
        else:
            gadget, plain = self.operand(kind)
            self.emit((f"{name} = declassify({gadget}.resize(1))", f"{name} = {plain} & 1"))
        self.emit((f"at.value = (at.value + {name}) & 0xFFFF", f"at = (at + {name}) & 0xFFFF"))
        self.publics.append(same(name))

    def count(self):
        step = self.below(4)
        self.emit((f"at.value = (at.value + {step[0]}) & 0xFFFF", f"at = (at + {step[1]}) & 0xFFFF"))

    def call(self):
        kind = self.chance.choice(self.kinds)
        if self.has_callee and self.iterations <= 16:
            arrays = ", ".join(f"x{own.name}, y{own.name}" for own in self.kinds)
            (p, plain_p), (n, plain_n) = self.below(2**16), self.one_of(lambda: same("n"), lambda: self.below(4))
            self.emit((f"callee({arrays}, t, {p}, {n})", f"plain_callee({arrays}, t, {plain_p}, {plain_n})"))
        elif not self.is_plain and self.iterations <= 16:
            length = self.below(kind.length)
            self.emit((f"refresh_some_{kind.name}(x{kind.name}, {length[0]}, p)", "pass"))
        else:
            self.store()
