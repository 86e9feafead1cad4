"""Seeded random assembly on public words, which ends in a leak that one known input reaches.

The leak is guarded by a test that every register and every word of a local array has the value which it has for that
input. So the checker misses it if any range, constraint or loop invariant leaves out a value that can occur.
"""

import operator
import random

WORD = 2**32
REGISTERS, COUNTERS, SCRATCH = ["r2", "r3", "r5", "r6"], ["r8", "r9"], "r12"
LOCAL_BYTES, MOST_STEPS = 32, 20_000
LEAK = "ldr r2, [r1]; cmp r2, #0; beq .Lend; nop"  # a branch on a share


def signed(value, bits=32):
    value %= 2**bits
    return value - (value >> bits - 1 << bits)


BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "rsb": lambda a, b: b - a,
    "and": operator.and_,
    "orr": operator.or_,
    "eor": operator.xor,
    "bic": lambda a, b: a & ~b,
}
SHIFTS = {"lsl": operator.lshift, "lsr": operator.rshift, "asr": lambda a, b: signed(a) >> b}
UNARY = {
    "mov": int,
    "mvn": operator.invert,
    "uxtb": lambda a: a % 2**8,
    "uxth": lambda a: a % 2**16,
}
CONDITIONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lo": operator.lt,
    "ls": operator.le,
    "hi": operator.gt,
    "hs": operator.ge,
    **{name: lambda a, b, n=name: getattr(operator, n)(signed(a), signed(b)) for name in ("lt", "le", "gt", "ge")},
    "mi": lambda a, b: signed(a - b) < 0,
    "pl": lambda a, b: signed(a - b) >= 0,
}


class TooLongError(Exception):
    pass


class GuardedLeak:
    """Each method writes instructions, and returns a function that does the same to a dictionary of values."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        while True:
            self.lines, self.labels, self.counters = [], 0, []
            run = self.block(chance.choice([3, 5, 8]))
            self.inputs = [
                chance.choice([chance.randrange(40), chance.getrandbits(32), -chance.randrange(9) % WORD]) for _ in "pq"
            ]
            self.state = dict(zip(REGISTERS, [*self.inputs, 0, 1], strict=True))
            self.state |= {"local": bytearray(LOCAL_BYTES), "steps": 0}
            try:
                run(self.state)
                return
            except TooLongError:
                continue

    def text(self, leak=LEAK):
        """For `written_by_hand`, with the two public words at r4."""
        start = ["push {r5, r6, r8, r9}", f"sub sp, #{LOCAL_BYTES}", "ldr r2, [r4]", "ldr r3, [r4, #4]"]
        start += ["mov r5, #0", "mov r6, #1", *(f"str r7, [sp, #{at}]" for at in range(0, LOCAL_BYTES, 4))]
        guard = [self.unless_equal(name, self.state[name]) for name in REGISTERS]
        for at in range(0, LOCAL_BYTES, 4):
            value = int.from_bytes(self.state["local"][at : at + 4], "little")
            guard += [f"ldr r2, [sp, #{at}]", self.unless_equal("r2", value)]
        end = [".Lend:", f"add sp, #{LOCAL_BYTES}", "pop {r5, r6, r8, r9}"]
        return "; ".join([*start, *self.lines, *guard, leak, *end])

    @staticmethod
    def unless_equal(name, value):
        return f"movw {SCRATCH}, #{value % 2**16}; movt {SCRATCH}, #{value >> 16}; cmp {name}, {SCRATCH}; bne .Lend"

    def label(self):
        self.labels += 1
        return f".L{self.labels}"

    def source(self):
        return self.chance.choice(REGISTERS + 2 * self.counters)

    def operand(self):
        name, kind, amount = self.source(), self.chance.choice(list(SHIFTS)), self.chance.choice([1, 2, 3, 28, 31])
        number = self.chance.choice([0, 1, 1, 2, 3, 4, 7, 15, 31, 252, 255, 2**31, WORD - 1])
        return self.chance.choices(
            [
                (f"#{number}", lambda _: number),
                (name, lambda state: state[name]),
                (f"{name}, {kind} #{amount}", lambda state: SHIFTS[kind](state[name], amount) % WORD),
            ],
            [4, 2, 1],
        )[0]

    def assign(self, target, text, compute):
        self.lines.append(text)
        return lambda state: state.__setitem__(target, compute(state) % WORD)

    def arithmetic(self):
        chance, target, other, (text, operand) = (
            self.chance,
            self.chance.choice(REGISTERS),
            self.source(),
            self.operand(),
        )
        first = chance.choice([target, self.source()])
        binary = chance.choice([*BINARY, "add", "add", "sub", "and"])
        shift, unary, amount = chance.choice(list(SHIFTS)), chance.choice(list(UNARY)), chance.randrange(1, 28)
        forms = [
            (f"{binary} {target}, {first}, {text}", lambda s: BINARY[binary](s[first], operand(s))),
            (f"{shift} {target}, {first}, #{amount}", lambda s: SHIFTS[shift](s[first], amount)),
            (f"{shift} {target}, {first}, {other}", lambda s: SHIFTS[shift](s[first], s[other] % 256)),
            (f"{unary} {target}, {first}", lambda s: UNARY[unary](s[first])),
            (f"mul {target}, {first}, {other}", lambda s: s[first] * s[other]),
            (f"ubfx {target}, {first}, #{amount % 4}, #3", lambda s: s[first] >> amount % 4 & 7),
        ]
        return self.assign(target, *chance.choices(forms, [10, 2, 1, 2, 1, 1])[0])

    def access(self):
        (suffix, width), name = self.chance.choice([("b", 1), ("h", 2), ("", 4), ("", 4)]), self.source()
        mask = self.chance.choice([LOCAL_BYTES // width - 1, 3, 1])
        offset = width * self.chance.randrange(LOCAL_BYTES // width - mask)
        self.lines.append(f"and {SCRATCH}, {name}, #{mask}; add {SCRATCH}, sp, {SCRATCH}, lsl #{width // 2}")

        def place(state):
            start = offset + width * (state[name] & mask)
            return slice(start, start + width)

        if self.chance.random() < 0.4:
            target = self.chance.choice(REGISTERS)
            text = f"ldr{suffix} {target}, [{SCRATCH}, #{offset}]"
            return self.assign(target, text, lambda s: int.from_bytes(s["local"][place(s)], "little"))
        value = self.source()
        self.lines.append(f"str{suffix} {value}, [{SCRATCH}, #{offset}]")
        return lambda s: s["local"].__setitem__(place(s), s[value].to_bytes(4, "little")[:width])

    def jump_if(self, label):
        name, (text, operand), condition = self.source(), self.operand(), self.chance.choice(list(CONDITIONS))
        if self.chance.random() < 0.2:
            self.lines.append(f"tst {name}, {text}; beq {label}")
            return lambda state: not state[name] & operand(state)
        self.lines.append(f"cmp {name}, {text}; b{condition} {label}")
        return lambda state: CONDITIONS[condition](state[name], operand(state))

    def branch(self):
        otherwise, end = self.label(), self.label()
        jumps, first = self.jump_if(otherwise), self.block(self.chance.choice([1, 2]))
        self.lines.append(f"b {end}; {otherwise}:")
        second = self.block(self.chance.choice([0, 1]))
        self.lines.append(f"{end}:")
        return lambda state: (second if jumps(state) else first)(state)

    def loop(self):
        chance, counter, head, end = self.chance, COUNTERS[len(self.counters)], self.label(), self.label()
        bound, mask, step = self.source(), chance.choice([3, 15, 255, 1020]), chance.choice([1, 1, 2, 4])
        counts_down = chance.random() < 0.5
        condition = chance.choice(["ne", "hi", "hs", "gt", "pl"] if counts_down else ["ne", "lo", "ls", "lt"])
        if counts_down:
            start = self.assign(counter, f"and {counter}, {bound}, #{mask}", lambda state: state[bound] & mask)
        else:
            start = self.assign(counter, f"mov {counter}, #0", lambda _: 0)
        self.lines.append(f"{head}:")
        self.counters.append(counter)
        body = self.block(chance.choice([1, 2, 4]))
        breaks = self.jump_if(end) if chance.random() < 0.3 else lambda _: False
        self.counters.pop()
        if counts_down:
            self.lines.append(f"subs {counter}, #{step}")
        else:
            self.lines.append(f"add {counter}, #{step}; and {SCRATCH}, {bound}, #{mask}; cmp {counter}, {SCRATCH}")
        self.lines.append(f"b{condition} {head}; {end}:")

        def run(state):
            start(state)
            while True:
                state["steps"] += 1
                if state["steps"] > MOST_STEPS:
                    raise TooLongError
                body(state)
                if breaks(state):
                    return
                before, state[counter] = state[counter], (state[counter] + (-step if counts_down else step)) % WORD
                sides = (before, step) if counts_down else (state[counter], state[bound] & mask)
                if not CONDITIONS[condition](*sides):
                    return

        return run

    def block(self, length):
        weights = [6, 3, 2 * (self.labels < 8), 3 * (self.labels < 8 and len(self.counters) < len(COUNTERS))]
        steps = [
            make()
            for make in self.chance.choices([self.arithmetic, self.access, self.branch, self.loop], weights, k=length)
        ]
        return lambda state: [step(state) for step in steps]
