"""Random ciphers. One text is both a gadget and, with other meanings for its names, a function on integers."""

import random

HEAD = """
from typing import Annotated
from maskc import *
Text = Annotated[Array[Secret], ArrayOf(UInt({bits}), {cells})]
Keys = Annotated[Array[Secret], ArrayOf(UInt({bits}), {keys})]
State = Annotated[Array[Secret], ArrayOf(UInt({bits}), {cells}, "inout")]
Output = Annotated[Array[Secret], ArrayOf(UInt({bits}), {cells}, "out")]
"""


class CipherProgram:
    """Rounds of random steps on a state `s`, with a second array `t` and a Variable `v`."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        self.order = chance.choice([0, 1, 1, 1, 2])
        self.bits = chance.choice([3, 4, 4, 8, 8, 8])
        self.cells = chance.choice([4, 5, 8, 8, 12, 16, 36 if self.bits < 8 else 16])
        self.rounds = chance.randint(2, 3)
        self.claim = chance.choice(["PINI", "PINI", "SNI"])
        self.boxes = [self.box() for _ in range(chance.choice([1, 1, 2]))]
        self.helpers = []
        local, part = f"array(UInt({self.bits}), {self.cells})", f"4 * n, 4 * n + {self.cells}"
        places = [local, local, f"part(array(UInt({self.bits}), 200), {part})"] + ["z"] * (self.claim == "PINI")
        self.body = [
            f"s = {chance.choice(places)}",
            f"t, v = array(UInt({self.bits}), {self.cells}), Variable(x[0])",
            *self.each("s[i] ^= x[i]"),
            *self.steps(0, chance.randint(0, 1)),
            f"for r in {chance.choice([f'loop({self.rounds})'] * 3 + [f'range({self.rounds})', 'loop(n)'])}:",
            *indented([*self.steps("r", chance.randint(0, 2)), *self.substitute("r"), *self.steps("r", 3)]),
            *self.steps(self.rounds - 1, chance.randint(0, 2)),
            *self.each("z[i] = s[i] ^ v.value"),
        ]

    def box(self):
        size = 1 << self.bits
        if self.bits < 8:
            return [self.chance.randrange(size) for _ in range(size)]
        # Random tables of 8 bits are slow to build, so these have few ANDs.
        values = list(range(size))
        for _ in range(4):
            a, b, c = self.chance.sample(range(8), 3)
            values = [x ^ (x >> a & ~x >> b & 1) << c for x in values]
        return values

    def each(self, statement, count=None):
        return [f"for i in {self.chance.choice(['loop', 'loop', 'range'])}({count or self.cells}):", f"    {statement}"]

    def cell(self):
        return self.chance.randrange(self.cells)

    def steps(self, r, count):
        kinds = [self.substitute, self.permute, self.permute, self.mix, self.mix, self.add_key, self.add_key]
        kinds += [self.branch, self.single, self.single, self.call, self.words]
        return [line for _ in range(count) for line in self.chance.choice(kinds)(r)]

    def substitute(self, r):
        box = f"table({self.chance.choice(self.boxes)})"
        source = self.chance.choice(["s[i]", "s[i]", f"s[i] ^ k[{self.cells} * {r} + i]", "s[i] ^ t[i]"])
        count = self.chance.choice([self.cells, self.cells, self.cells // 2])
        return self.each(f"{self.chance.choice(['s[i] =', 's[i] =', 't[i] ^='])} fit({box}[{source}])", count)

    def permute(self, r):
        order = self.chance.sample(range(self.cells), self.cells)
        return [*self.each(f"t[table({order})[i]] = s[i]"), *self.each("s[i] = t[i]")]

    def linear(self, x):
        top, constant = self.bits - 1, self.chance.randrange(1, 1 << self.bits)
        return self.chance.choice(
            [
                x,
                f"rotl({x}, {self.chance.randrange(self.bits)})",
                f"cut({x} << 1 ^ ({x} >> {top}) * {constant})",
                f"cut({x} << 1 ^ -({x} >> {top}) & {constant})",
                f"({x} & {constant} | {x} >> 1 & {~constant % (1 << self.bits)})",
                f"cut(~{x})",
            ]
        )

    def mix(self, r):
        step = self.chance.choice([1, 2, self.cells // 2])
        terms = [
            self.linear(f"t[table({[(i + j * step) % self.cells for i in range(self.cells)]})[i]]") for j in range(3)
        ]
        return [*self.each("t[i] = s[i]"), *self.each(f"s[i] = {' ^ '.join(terms)}")]

    def add_key(self, r):
        return self.each(f"s[i] ^= k[{self.cells} * {r} + i]", self.chance.choice([self.cells, self.cells - 1]))

    def branch(self, r):
        condition = self.chance.choice(["n > 1", f"(n ^ {r}) & 1"])
        lines = [f"WHEN {condition}:", *indented(self.steps(r, 1))]
        return lines + (["OTHERWISE:", *indented(self.steps(r, 1))] if self.chance.random() < 0.3 else [])

    def single(self, r):
        """What planes cannot do, or what needs the state in memory."""
        a, b = f"s[{self.cell()}]", f"t[{self.cell()}]"
        return [
            self.chance.choice(
                [
                    f"{a} = cut({a} + v.value)",
                    f"{a} ^= {b} & v.value",
                    f"v.value ^= {self.linear(a)}",
                    f"v.value = fit(table({self.boxes[0]})[v.value ^ {a}])",
                    f"{a} ^= (n + {r}) & 3",
                    f"s[(n + {r}) & 3] ^= {b}",
                    f"{b} = s[n & 3]",
                    f"{a} = refresh({a})",
                    "require(n < 9)",
                ]
            )
        ]

    def call(self, r):
        if not self.helpers or self.chance.random() < 0.5:
            body = self.chance.choice([self.permute, self.mix])(r)
            body += self.each(f"s[i] = fit(table({self.boxes[0]})[s[i]])") * self.chance.randrange(2)
            self.helpers.append(
                ["@gadget()", f"def step{len(self.helpers)}(s: State, t: State) -> None:", *indented(body)]
            )
        return [f"step{self.chance.randrange(len(self.helpers))}(s, t)"]

    def words(self, r):
        if self.bits != 8:
            return self.mix(r)
        first, second = (self.chance.randrange(self.cells // 4) for _ in range(2))
        return [
            f"words(s)[{first}] ^= rotl32(words({self.chance.choice('stx')})[{second}], {self.chance.randrange(32)})"
        ]

    def text(self, sliced=None):
        lines = [
            HEAD.format(bits=self.bits, cells=self.cells, keys=self.cells * self.rounds),
            f"fit, cut, words = lambda x: x.resize({self.bits}), lambda x: x, lambda a: a.packed(32)",
            "rotl = rotl32 = Secret.rotl",
            "part = lambda a, start, stop: a[start:stop]",
            *(line.replace("@gadget(", f"@gadget(sliced={sliced}") for helper in self.helpers for line in helper),
            f"@gadget(claims={self.claim}, sliced={sliced})",
            f"def f(z: {'State' if self.claim == 'PINI' else 'Output'}, x: Text, k: Keys, n: Int) -> None:",
            f"    require(n <= {self.rounds})",
            *indented(self.body),
        ]
        return "\n".join(_conditions(line, "with when({}):", "with otherwise():") for line in lines) + "\n"

    def expected(self, z, x, k, n):
        ones = (1 << self.bits) - 1
        names = {
            "loop": range,
            "table": list,
            "UInt": int,
            "Variable": _Variable,
            "words": _Words,
            "array": lambda _, length: [0] * length,
            "rotl": lambda x, amount: (x << amount | x >> self.bits - amount) & ones,
            "rotl32": lambda x, amount: (x << amount | x >> 32 - amount) & 0xFFFFFFFF,
            "part": lambda a, start, stop: a[start:stop],
            "cut": lambda x: x & ones,
            **dict.fromkeys(("fit", "refresh", "require", "State"), int),
        }
        lines = [*(line for helper in self.helpers for line in helper[1:]), "def f(z, x, k, n):", *indented(self.body)]
        exec("\n".join(_conditions(line, "if {}:", "else:") for line in lines), names)
        names["f"](z := list(z), x, k, n)
        return z


def indented(lines):
    return [f"    {line}" for line in lines]


def _conditions(line, when, otherwise):
    margin, found, condition = line.partition("WHEN ")
    return margin + when.format(condition[:-1]) if found else line.replace("OTHERWISE:", otherwise)


class _Variable:
    def __init__(self, value):
        self.value = value


class _Words:
    def __init__(self, bytes_):
        self.bytes = bytes_

    def __getitem__(self, index):
        return int.from_bytes(self.bytes[4 * index : 4 * index + 4], "little")

    def __setitem__(self, index, word):
        self.bytes[4 * index : 4 * index + 4] = word.to_bytes(4, "little")
