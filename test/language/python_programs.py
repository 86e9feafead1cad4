"""Seeded random Python round when(), loop(), helpers, containers and constants of any size and sign.

A program is rendered twice: as a gadget, and as plain Python with `if` and `range`, on the classes below.
"""

import operator
import random
import re

LENGTH, Q = 8, 3329
MODULI = {"b": 2**8, "w": 2**64, "r": Q}

HEAD = f"""\
from typing import Annotated
from maskc import *

B, W, R = Annotated[Secret, UInt(8)], Annotated[Secret, UInt(64)], Annotated[Secret, ModQ({Q})]
Row = Annotated[Array[Secret], ArrayOf(UInt(8), {LENGTH}, "inout")]

@gadget()
def pick(a: Row, at: Int) -> B:
    return a[at]

@gadget()
def scale(x: R, by: Int) -> R:
    return x * by
"""
PLAIN_HEAD = """\
def pick(a, at):
    return a[at]

def scale(x, by):
    return x * by
"""
HELPERS = """
class Box:
    count = 1

def bump(box):
    box.count += 1
    return box.count

def twice(x):
    parts = [x]
    parts.append(x)
    return parts[0] + parts[1]
"""
BODY = """\
    b, w, r, v = Variable(x), Variable(y), Variable(z), Variable(q & 3)
    n, items, names, box, steps = 1, [2, 3], {"k": 5}, Box(), iter(range(1000))
"""
RETURN = "return b.value, w.value, r.value"


class CallFailedError(Exception):
    def __init__(self, status):
        self.status = status


class Residue:
    """A secret: Python's own result, reduced."""

    def __init__(self, value, modulus):
        self.number, self.modulus = value % modulus, modulus


def _define(name):
    def apply(self, other):
        return Residue(getattr(operator, f"__{name}__")(self.number, getattr(other, "number", other)), self.modulus)

    setattr(Residue, f"__{name}__", apply)


for _name in ("add", "sub", "mul", "xor", "and", "lshift", "rshift"):
    _define(_name)


class Holder:
    def __init__(self, value):
        self.value = value


class Checked(list):
    """An index that is known only at run time does not count from the end."""

    def _checked(self, index):
        if not 0 <= index < len(self):
            raise CallFailedError(-4)
        return index

    def __getitem__(self, index):
        return super().__getitem__(self._checked(index))

    def __setitem__(self, index, value):
        super().__setitem__(self._checked(index), value)


def _require(condition):
    if not condition:
        raise CallFailedError(-1)


class Program:
    """Most statements are harmless, so that a program's one or two risky ones decide whether it builds."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.lines, self.names = [], 0
        self.risk = self.either(0.0, 0.05, 0.15, 0.3)
        self.block(1, [], self.chance.randint(2, 5))
        self.lines.append("    b.value += n + sum(items) + names['k']" if self.either(True, False) else "    pass")
        self.lines.append("    b.value += box.count + next(steps)" if self.either(True, False) else "    pass")

    def text(self):
        body = "\n".join(self.lines)
        signature = "def f(a: Row, x: B, y: W, z: R, p: Int, q: Int) -> tuple[B, W, R]:"
        return f"{HEAD}{HELPERS}\n@gadget()\n{signature}\n{BODY}{body}\n    {RETURN}\n"

    def plain(self, values):
        """The outputs, unless it raises CallFailedError."""
        body = re.sub(r"with when\((.*)\):", r"if \1:", "\n".join(self.lines))
        body = re.sub(r"with otherwise\(\):  # not (\w+)", r"if not \1:", body).replace("with otherwise():", "else:")
        scope = {"loop": range, "Variable": Holder, "table": Checked, "require": _require}
        scope["select"] = lambda condition, first, second: first if condition else second
        exec(f"{PLAIN_HEAD}{HELPERS}\ndef f(a, x, y, z, p, q):\n{BODY}{body}\n    {RETURN}\n", scope)
        row = Checked(Residue(element, 256) for element in values["a"])
        secrets = [Residue(values[name][0], modulus) for name, modulus in zip("xyz", MODULI.values(), strict=True)]
        results = scope["f"](row, *secrets, values["p"][0], values["q"][0])
        outputs = {f"out{index}": [result.number] for index, result in enumerate(results)}
        return outputs | {"a": [element.number for element in row]}

    def either(self, *choices):
        return self.chance.choice(choices)

    def dares(self):
        return self.chance.random() < self.risk

    def fresh(self):
        self.names += 1
        return f"t{self.names}"

    def small(self, known, depth=2):
        """A public value far from 2^32, where the language has public code wrap."""
        leaves = [f"(p & {self.either(1, 3, 7, 15)})", f"(q >> {self.either(28, 29, 30)})", "v.value", *known, *known]
        if depth == 0 or self.chance.random() < 0.35:
            return self.either(*leaves)
        first, second = self.small(known, depth - 1), self.either(self.small(known, 0), self.chance.randint(1, 5))
        if self.dares():
            return self.either("((p & 7) - 3)", "((q >> 30) + -2)", "(~(p & 3) >> 1)", "(-(p & 15))")
        return self.either(
            f"({first} {self.either('+', '*', '&', '|', '^')} {second})",
            f"({first} >> 1)",
            f"(({first} - {second}) & 7)",
            f"select({self.condition(known, 0)}, {first}, {second})",
            f"table([3, 1, 4, 1, 5, 9, 2, 6])[{first} & 7]",
        )

    def condition(self, known, depth=1):
        value = self.small(known, depth)
        other = self.either(self.small(known, 0), self.chance.randint(1, 9))
        return self.either(value, *(f"({value} {sign} {other})" for sign in ("<", "<=", ">", ">=", "==", "!=")))

    def constant(self):
        return self.either(-1, -17, -1044, -(2**31), 2**31, 2**32 - 1, 2**32, 2**40 + 3, 2**63 + 9, -(2**35), 77)

    def operand(self, known):
        """What a secret takes."""
        small = self.small(known)
        if not self.dares():
            return self.either(small, small, "p", "(p ^ q)", f"(q >> ({small} & 63))", "n", "items[-1]", "names['k']")
        return self.either(
            f"({self.either(small, 'p')} {self.either('+', '-', '*', '^', '&', '|')} {self.constant()})",
            f"select({self.condition(known)}, {self.constant()}, 1)",
            f"Variable({self.constant()}).value",
            f"~(1 << ({small} & 7))",
            f"(1 << ({small} & 63))",
            f"(p {self.either('+', '-', '*')} q)",
            f"((p + q) >> {self.either(1, 24, 25)})",
            f"((p * q) & {self.either(255, 2**32 - 1, 2**40 - 1)})",
        )

    def index(self, known):
        small = self.small(known)
        return self.either(small, f"({small} & 7)", f"({small} & 7)")

    def update(self, known):
        return self.either(
            f"b.value {self.either('+', '-', '^', '*')}= {self.operand(known)}",
            f"w.value {self.either('+', '-', '^', '&')}= {self.operand(known)}",
            f"r.value {self.either('+', '-', '*')}= {self.operand(known)}",
            f"{self.either('b', 'w', 'r')}.value += {self.constant()}",
            f"r.value = scale(r.value, {self.operand(known)})",
            f"b.value += x {self.either('<<', '>>')} ({self.small(known)} * 5 & 63)",
            f"b.value += a[{self.index(known)}]",
            f"b.value ^= pick(a, {self.index(known)})",
            f"a[{self.index(known)}] = b.value",
            f"v.value = {self.small(known)} & {self.either(3, 7, 15)}",
            f"v.value = select(v.value < {self.either(5, 7, 8)}, v.value + 1, 0)",
            "b.value = twice(b.value)",
            "b.value += bump(Box())",
        )

    def change_of_state(self, in_loop):
        changes = ["n += 1", "n = 7", "items.append(4)", "items[0] += 1", "items.reverse()", "names['k'] = 9"]
        changes += ["box.count += 2", "b.value += bump(box)", "b.value += next(steps)", "x, b.value = b.value, x"]
        return self.either(*changes, RETURN, *(["break", "continue"] * 2 if in_loop else []))

    def block(self, depth, known, length, in_loop=False):
        known = list(known)

        def line(text):
            self.lines.append("    " * depth + text)

        def inner(more=(), *, loops=False):
            self.block(depth + 1, [*known, *more], self.chance.randint(1, 3), in_loop or loops)

        for _ in range(length):
            roll, name = self.chance.random() + (depth > 2) * 0.4, self.fresh()
            if depth > 1 and self.dares():
                line(self.change_of_state(in_loop))
            elif roll < 0.2:
                self.branch(line, inner, known, name)
            elif roll < 0.4:
                self.loop(line, inner, known, name)
            elif roll < 0.44:
                line(f"require({self.small(known)} < {self.either(4, 8, 12)})")
            elif roll < 0.55:
                line(f"{name} = {self.small(known)}")
                known.append(name)
            else:
                line(self.update(known))

    def branch(self, line, inner, known, name):
        line(f"{name} = {self.condition(known)}")
        line(f"with when({name}):")
        inner()
        if self.dares():
            line(f"b.value += select({self.condition(known)}, 1, 2)")
            line(f"with otherwise():  # not {name}")
            inner()
        elif self.either(True, False):
            line("with otherwise():")
            inner()

    def loop(self, line, inner, known, name):
        start, stop = self.small(known, 0), self.either(self.chance.randint(0, 9), f"{self.small(known, 1)} & 15")
        bounds = self.either(stop, stop, f"{start}, {stop}", f"1, {stop}, 2", f"{start}, {start} + 3")
        if not self.dares():
            line(f"for {name} in {self.either(f'loop({bounds})', f'loop({bounds})', 'range(2)')}:")
            if self.lines[-1].endswith("range(2):"):
                return inner(loops=True)
        elif self.either(True, False):
            line(f"for {name}, n in zip(loop(4), [1, 1, 2, 2]):")
        else:
            line(f"{name}s = loop({bounds})")
            line(f"for {name} in {name}s:")
            inner([name], loops=True)
            line(f"for {name} in {name}s:")
        return inner([name], loops=True)
