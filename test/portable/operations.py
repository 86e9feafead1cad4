"""Share-level code with each operation that the emitter knows, and what Arm's manual and the dialect say they give."""

import operator
import random

from backend.programs import PREDICATES, rotl, signed
from maskc.programs import run_passes
from portable.subjects import ALL_ONES, Call, Subject, by_hand

WORD = "!mask.word<32>"
EDGES = [0, 1, 15, 16, 31, 32, 0x7FFF, 0x8000, 0xFFFF, 0x1_0000, 2**31 - 1, 2**31, 0x8000_8000, ALL_ONES]


def half(word):
    return signed(word << 16 & ALL_ONES) >> 16


def long_sum(product, low=0, high=0):
    total = product + low + (high << 32)
    return total, total >> 32


def lanes(apply):
    return lambda x, y: [apply(x >> 16, y >> 16) << 16 | apply(x, y) & 0xFFFF]


def dual(x, y, *, crossed=False):
    return half(x) * half(y >> 16 * crossed) + half(x >> 16) * half(y >> 16 * (not crossed))


DSP = {
    "smulwb": lambda x, y: [signed(x) * half(y) >> 16],
    "smulwt": lambda x, y: [signed(x) * half(y >> 16) >> 16],
    "smlawb": lambda x, y, a: [(signed(x) * half(y) >> 16) + a],
    "smlawt": lambda x, y, a: [(signed(x) * half(y >> 16) >> 16) + a],
    "smulbb": lambda x, y: [half(x) * half(y)],
    "smulbt": lambda x, y: [half(x) * half(y >> 16)],
    "smultt": lambda x, y: [half(x >> 16) * half(y >> 16)],
    "smlabb": lambda x, y, a: [half(x) * half(y) + a],
    "smlabt": lambda x, y, a: [half(x) * half(y >> 16) + a],
    "smlatt": lambda x, y, a: [half(x >> 16) * half(y >> 16) + a],
    "smuad": lambda x, y: [dual(x, y)],
    "smuadx": lambda x, y: [dual(x, y, crossed=True)],
    "smlad": lambda x, y, a: [dual(x, y) + a],
    "smladx": lambda x, y, a: [dual(x, y, crossed=True) + a],
    "smlald": lambda x, y, low, high: long_sum(dual(x, y), low, high),
    "smlaldx": lambda x, y, low, high: long_sum(dual(x, y, crossed=True), low, high),
    "pkhtb": lambda x, y: [x & 0xFFFF_0000 | y >> 16],
    "qadd16": lanes(operator.add),  # the compiler uses them only where they do not saturate
    "qsub16": lanes(operator.sub),
    "smmulr": lambda x, y: [signed(x) * signed(y) + 2**31 >> 32],
    "smull": lambda x, y: long_sum(signed(x) * signed(y)),
    "smlal": lambda x, y, low, high: long_sum(signed(x) * signed(y), low, high),
    "umull": lambda x, y: long_sum(x * y),
    "umlal": lambda x, y, low, high: long_sum(x * y, low, high),
}
ARITHMETIC = {
    **{"and": operator.and_, "or": operator.or_, "xor": operator.xor, "add": operator.add, "sub": operator.sub},
    **{"mul": operator.mul, "mulhi": lambda x, y: x * y >> 32},
}
SHIFTS = {"shl": lambda x, n: x << n % 32, "shr": lambda x, n: x >> n % 32, "sar": lambda x, n: signed(x) >> n % 32}


class Operations:
    """A function from four words to one word for each operation. A value is its name, type, width and meaning."""

    def __init__(self):
        self.lines, self.outputs = [], []
        self.words = [
            self.define(f"memref.load %x[{self.index(at)}] : memref<4x{WORD}>", WORD, 32, operator.itemgetter(at))
            for at in range(4)
        ]

    def define(self, text, type_, bits, compute):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", type_, bits, lambda x: int(compute(x)) % 2**bits

    def index(self, number):
        return self.define(f"arith.constant {number} : index", "index", 32, None)[0]

    def constant(self, number):
        return self.define(f"arith.constant {signed(number)} : i32", "i32", 32, lambda _: number)

    def resized(self, value, bits):
        type_ = f"!mask.word<{bits}>"
        return self.define(f"mask.word.resize {value[0]} : {value[1]} -> {type_}", type_, bits, value[3])

    def output(self, value):
        name, *_, compute = self.resized(value, 32)
        self.lines.append(f"memref.store {name}, %y[{self.index(len(self.outputs))}] : !outputs")
        self.outputs.append(compute)

    def binary(self, name, meaning, lhs, rhs, bits):
        type_ = f"!mask.word<{bits}>"
        text = f"mask.word.{name} {lhs[0]}, {rhs[0]} : {lhs[1]}, {rhs[1]} -> {type_}"
        self.output(self.define(text, type_, bits, lambda x: meaning(lhs[3](x), rhs[3](x))))

    def arithmetic(self, widths):
        for given, bits in widths:
            lhs, rhs = (self.resized(word, given) for word in self.words[:2])
            for name, meaning in ARITHMETIC.items():
                self.binary(name, meaning, lhs, rhs, bits)

    def shifts(self, widths, amounts):
        for given, bits in widths:
            lhs = self.resized(self.words[0], given)
            for rhs in [self.words[1], *map(self.constant, amounts)]:
                for name, meaning in SHIFTS.items():
                    self.binary(name, meaning, lhs, rhs, bits)
                if given == bits and (bits.bit_count() == 1 or rhs[1] == "i32"):
                    self.binary("rotl", lambda x, n, bits=bits: rotl(x, n, bits), lhs, rhs, bits)

    def dsp(self):
        for name, meaning in DSP.items():
            count, results = meaning.__code__.co_argcount, len(meaning(*[0] * meaning.__code__.co_argcount))
            operands, defined = ", ".join(word[0] for word in self.words[:count]), f"%v{len(self.lines)}"
            types = f"({', '.join([WORD] * count)}) -> ({', '.join([WORD] * results)})"
            self.lines.append(f"{defined}:{results} = mask.word.dsp {name} {operands} : {types}")
            for at in range(results):
                self.output((f"{defined}#{at}", WORD, 32, lambda x, m=meaning, n=count, at=at: m(*x[:n])[at]))

    def comparisons(self):
        """The index of a shuffle is public to the IR, so these may not branch either."""
        x, y, z = (self.define(f"mask.word.reveal {w[0]} : {WORD}", "i32", 32, w[3]) for w in self.words[:3])
        for name, meaning in PREDICATES.items():
            for rhs in (y, self.constant(0)):
                text = f"arith.cmpi {name}, {x[0]}, {rhs[0]} : i32"
                bit = self.define(text, "i1", 1, lambda v, m=meaning, rhs=rhs: m(x[3](v), rhs[3](v)))
                text = f"arith.select {bit[0]}, {z[0]}, {x[0]} : i32"
                self.output(self.define(text, "i32", 32, lambda v, bit=bit: (z if bit[3](v) else x)[3](v)))

    def subject(self, folder):
        text = "\n".join(
            [
                f"!outputs = memref<{len(self.outputs)}x{WORD}>",
                f"func.func @operations(%y: !outputs, %x: memref<4x{WORD}>) -> i32 attributes {{mask.entry}} {{",
                *self.lines,
                "%success = arith.constant 0 : i32\nreturn %success : i32\n}",
            ]
        )
        run_passes(text, ["--mask-to-emitc", "--mask-print-c=output=operations.c"], folder, None)
        manifest = by_hand(folder, "operations", 4, y=("out", len(self.outputs)), x=("in", 4))
        return Subject(folder, manifest, lambda values: {"y": [compute(values["x"]) for compute in self.outputs]})


def calls(count):
    chance = random.Random(0)
    mixed = [[chance.choice([chance.getrandbits(32), chance.choice(EDGES)]) for _ in range(4)] for _ in range(count)]
    return [Call({"x": [words]}) for words in [*([edge] * 4 for edge in EDGES), *mixed]]
