"""Seeded random programs, each as MLIR text and as Python closures that evaluate it.

A step takes the environment: a dictionary from SSA names to values, with the random stream under "rng".
"""

import operator
import random
from contextlib import contextmanager
from dataclasses import dataclass

PUBLIC = "i32"
LENGTH = 8
ARITH = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "xori": operator.xor, "andi": operator.and_}


def signed(value):
    return value - (value >> 31 << 32)


def rotl(value, amount, bits):
    amount %= bits
    return (value << amount | value >> (bits - amount)) % 2**bits


PREDICATES = {
    "eq": operator.eq,
    "ne": operator.ne,
    **{f"u{name}": getattr(operator, name) for name in ("lt", "le", "gt", "ge")},
    **{f"s{n}": lambda a, b, n=n: getattr(operator, n)(signed(a), signed(b)) for n in ("lt", "le", "gt", "ge")},
}


@dataclass(frozen=True)
class Value:
    name: str
    type: str
    bits: int = 32


def run(steps, env):
    for step in steps:
        step(env)


class Program:
    """Control flow and public values. A subclass adds the operations on secrets."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.lines, self.steps, self.pool = [], [], []
        self.names = 0
        self.depth = 0

    def fresh(self, type_, bits=32):
        self.names += 1
        return Value(f"%v{self.names}", type_, bits)

    def define(self, type_, bits, text, compute, *operands, pooled=True):
        result = self.fresh(type_, bits)
        self.lines.append(f"{result.name} = {text}")
        self.steps.append(lambda env: env.__setitem__(result.name, compute(*(env[o.name] for o in operands))))
        if pooled:
            self.pool.append(result)
        return result

    def pick(self, wanted):
        return self.chance.choice([value for value in self.pool if wanted(value)])

    def constant(self, number=None):
        if number is None:
            byte = self.chance.randrange(256)
            shapes = [0, 1, byte, byte << 13, byte * 0x01010101, ~byte, 4095, 0xFFFF, self.chance.getrandbits(32)]
            number = self.chance.choice(shapes) % 2**32
        return self.define(PUBLIC, 32, f"arith.constant {signed(number)} : i32", lambda: number, pooled=False)

    def public(self):
        return self.constant() if self.chance.random() < 0.4 else self.pick(lambda value: value.type == PUBLIC)

    def arith(self, name, a, b):
        text = f"arith.{name} {a.name}, {b.name} : i32"
        return self.define(PUBLIC, 32, text, lambda x, y: ARITH[name](x, y) % 2**32, a, b)

    def public_operation(self):
        if self.chance.random() < 0.8:
            self.arith(self.chance.choice(list(ARITH)), self.public(), self.public())
        elif self.chance.random() < 0.5:
            condition = self.condition()
            self.define(PUBLIC, 32, f"arith.extui {condition.name} : i1 to i32", int, condition)
        else:
            operands = self.condition(), self.public(), self.public()
            text = f"arith.select {', '.join(o.name for o in operands)} : i32"
            self.define(PUBLIC, 32, text, lambda c, a, b: a if c else b, *operands)

    def condition(self):
        name, a, b = self.chance.choice(list(PREDICATES)), self.public(), self.public()
        return self.define(
            "i1", 1, f"arith.cmpi {name}, {a.name}, {b.name} : i32", PREDICATES[name], a, b, pooled=False
        )

    def index(self, start=0):
        """Inside an array of LENGTH elements from `start` on."""
        counters = [value for value in self.pool if value.name.startswith("%i")]
        if counters and self.chance.random() < 0.6:
            offset = self.chance.choice(counters)
            if self.chance.random() < 0.3:
                offset = self.arith("subi", self.constant(LENGTH - 1), offset)
        else:
            offset = self.arith("andi", self.public(), self.constant(LENGTH - 1))
        return self.as_index(self.arith("addi", offset, self.constant(start)))

    def as_index(self, value):
        return self.define("index", 32, f"arith.index_cast {value.name} : i32 to index", int, value, pooled=False)

    def load(self, array, type_, bits, index):
        text = f"memref.load {array.name}[{index.name}] : {array.type}"
        return self.define(type_, bits, text, operator.getitem, array, index, pooled=type_ not in ("i8", "i16"))

    def store(self, value, array, index):
        self.lines.append(f"memref.store {value.name}, {array.name}[{index.name}] : {array.type}")
        self.steps.append(lambda env: env[array.name].__setitem__(env[index.name], env[value.name]))

    @contextmanager
    def region(self, arguments=()):
        outer, self.steps, self.pool = (self.steps, self.pool), [], [*self.pool, *arguments]
        self.depth += 1
        yield self.steps
        self.depth -= 1
        self.steps, self.pool = outer

    def results_like(self, values):
        results = [self.fresh(value.type, value.bits) for value in values]
        assignment = f"{', '.join(r.name for r in results)} = " if results else ""
        return results, assignment, f"-> ({', '.join(r.type for r in results)})" if results else ""

    def yield_like(self, values, terminator="scf.yield"):
        yielded = [self.pick(lambda other, value=value: other.type == value.type) for value in values]
        operands = f"{', '.join(y.name for y in yielded)} : {', '.join(y.type for y in yielded)}" if yielded else ""
        self.lines.append(f"{terminator} {operands}")
        return lambda env: [env[y.name] for y in yielded]

    def some_values(self):
        return self.chance.choices(self.pool, k=self.chance.choice([0, 1, 2, 4, 18]))

    def loop(self):
        start = self.constant(self.chance.choice([0, 0, 2]))
        limit = self.chance.choice([1, 3, 7] if self.depth < 2 else [1, 3])
        stop = (
            self.constant(limit + 1)
            if self.chance.random() < 0.7
            else self.arith("andi", self.public(), self.constant(limit))
        )
        step = self.constant(self.chance.choice([1, 1, 3]))
        inits = self.some_values()
        results, assignment, arrow = self.results_like(inits)
        carried = self.results_like(inits)[0]
        counter = Value(self.fresh(PUBLIC).name.replace("v", "i"), PUBLIC)
        pairs = (
            f"iter_args({', '.join(f'{c.name} = {i.name}' for c, i in zip(carried, inits, strict=True))})"
            if inits
            else ""
        )
        self.lines.append(
            f"{assignment}scf.for {counter.name} = {start.name} to {stop.name} "
            f"step {step.name} {pairs} {arrow} : i32 {{"
        )
        with self.region([counter, *carried]) as body:
            self.block(self.chance.choice([2, 6, 20]))
            yielded = self.yield_like(inits)
        self.lines.append("}")

        def evaluate(env):
            values = [env[init.name] for init in inits]
            for turn in range(env[start.name], env[stop.name], env[step.name]):
                env[counter.name] = turn
                env.update(zip((c.name for c in carried), values, strict=True))
                run(body, env)
                values = yielded(env)
            env.update(zip((r.name for r in results), values, strict=True))

        self.steps.append(evaluate)
        self.pool += results

    def choice(self):
        condition, models = self.condition(), self.some_values()
        results, assignment, arrow = self.results_like(models)
        sides = []
        for opening in (f"{assignment}scf.if {condition.name} {arrow} {{", "} else {"):
            self.lines.append(opening)
            with self.region() as body:
                self.block(self.chance.choice([0, 3, 10]))
                sides.append((body, self.yield_like(models)))
        self.lines.append("}")

        def evaluate(env):
            body, yielded = sides[not env[condition.name]]
            run(body, env)
            env.update(zip((r.name for r in results), yielded(env), strict=True))

        self.steps.append(evaluate)
        self.pool += results

    def block(self, length):
        for _ in range(length):
            roll = self.chance.random()
            if roll < 0.1 and self.depth < 3:
                (self.loop if roll < 0.07 else self.choice)()
            elif roll < 0.2:
                self.public_operation()
            else:
                self.secret_operation()

    def secret_operation(self):
        raise AssertionError("a subclass says what is done with secrets")


def word(bits):
    return f"!mask.word<{bits}>"


class WordProgram(Program):
    """On single shares, so that every output word is known exactly, given the random stream."""

    WIDTHS = (32, 32, 32, 16, 13, 8, 5)
    OPERATIONS = {  # noqa: RUF012
        **{name: getattr(operator, name) for name in ("xor", "add", "sub", "mul")},
        "and": operator.and_,
        "or": operator.or_,
        "mulhi": lambda a, b: a * b >> 32,
        "shl": lambda a, b: a << b % 32,
        "shr": lambda a, b: a >> b % 32,
        "sar": lambda a, b: signed(a) >> b % 32,
    }
    # Six arguments, so that two go on the stack. Where it draws randomness, its caller draws none: each
    # function fills its own buffer, so the two would not take the stream in program order.
    HELPER = """
        func.func private @stir(%a: i32, %b: i32, %c: i32, %row: memref<8x!mask.word<32>>, %d: i32, %at: index) {
          %old = memref.load %row[%at] : memref<8x!mask.word<32>>
          %r = DRAW : !mask.word<32>
          %0 = mask.word.add %old, %r : !mask.word<32>
          %1 = mask.word.xor %0, %a : !mask.word<32>, i32
          %2 = mask.word.sub %1, %b : !mask.word<32>, i32
          %3 = mask.word.xor %2, %c : !mask.word<32>, i32
          %4 = mask.word.add %3, %d : !mask.word<32>, i32
          memref.store %4, %row[%at] : memref<8x!mask.word<32>>
          return
        }"""

    def __init__(self, seed):
        super().__init__(seed)
        self.helper_draws = seed % 3 == 0
        self.table = [self.chance.getrandbits(16) for _ in range(LENGTH)]
        self.pool.append(self.load(Value("%p", "memref<8xi32>"), PUBLIC, 32, self.as_index(self.constant(0))))
        rows = {(name, share): self.row(name, share) for name in "xy" for share in range(2)}
        self.arrays = [(rows["y", 0], 32, 0), (rows["y", 1], 32, 0)]
        for bits, length in ((32, 9), (20, self.chance.choice([8, 1030, 20_000]))):
            type_ = f"memref<{length}x{word(bits)}>"
            array = self.define(type_, bits, f"memref.alloca() : {type_}", lambda n=length: [0] * n, pooled=False)
            self.arrays.append((array, bits, length - LENGTH))
        for position in range(self.chance.choice([2, 16])):
            self.load(rows["x", position % 2], word(32), 32, self.as_index(self.constant(position // 2)))
        self.block(self.chance.choice([10, 40, 60]))
        total = self.any_word()
        for value in [value for value in self.pool if value.type != PUBLIC]:
            total = self.binary("add", self.binary("mul", total, self.constant(3), 32), value, 32)
        self.store(self.resized(total, 32), rows["y", 0], self.as_index(self.constant(0)))

    def text(self):
        array = "memref<8x!mask.bool<32, 2>>"
        return f"""
            memref.global "private" constant @table : memref<8xi16> = dense<{self.table}>
            {self.HELPER.replace("DRAW", "mask.random" if self.helper_draws else "mask.word.constant 7")}
            func.func @program(%y: {array} {{mask.name = "y", mask.direction = "inout"}},
                               %x: {array} {{mask.name = "x"}}, %p: memref<8xi32> {{mask.name = "p"}}) {{
              {chr(10).join(self.lines)}
              return
            }}"""

    def evaluate(self, rows, stream):
        env = {"%x": rows["x"], "%y": [list(row) for row in rows["y"]], "%p": rows["p"][0], "rng": stream}
        run(self.steps, env)
        return env["%y"]

    def row(self, name, share):
        index, array = self.as_index(self.constant(share)), Value(f"%{name}", "")
        text = f"mask.row %{name}[{index.name}] : memref<8x!mask.bool<32, 2>>"
        return self.define(f"memref<8x{word(32)}>", 32, text, operator.getitem, array, index, pooled=False)

    def any_word(self):
        return self.pick(lambda value: value.type != PUBLIC)

    def resized(self, value, bits):
        text = f"mask.word.resize {value.name} : {value.type} -> {word(bits)}"
        return self.define(word(bits), bits, text, lambda x: x % 2**bits, value)

    def binary(self, name, a, b, bits, modulus=None):
        compute = (lambda x, y: rotl(x, y, bits)) if name == "rotl" else self.OPERATIONS[name]
        suffix = f"mod {modulus}" if modulus else ""
        text = f"mask.word.{name} {a.name}, {b.name} {suffix} : {a.type}, {b.type} -> {word(bits)}"
        return self.define(word(bits), bits, text, lambda x, y: compute(x, y) % (modulus or 2**bits), a, b)

    def secret_operation(self):
        kinds = [
            self.arithmetic,
            self.rotation,
            self.modular,
            self.access,
            self.draw,
            self.domain,
            self.call,
            self.look_up,
        ]
        self.chance.choices(kinds, [12, 2, 1, 4, 0 if self.helper_draws else 2, 2, 0.5, 0.5])[0]()

    def arithmetic(self):
        operands = [self.any_word(), self.any_word() if self.chance.random() < 0.6 else self.public()]
        if self.chance.random() < 0.2:
            operands.reverse()
        self.binary(self.chance.choice(list(self.OPERATIONS)), *operands, self.chance.choice(self.WIDTHS))

    def rotation(self):
        value = self.any_word()
        variable = value.bits & (value.bits - 1) == 0 and self.chance.random() < 0.5
        self.binary("rotl", value, self.any_word() if variable else self.constant(), value.bits)

    def modular(self):
        q = self.chance.choice([3, 3329, 8380417, 2**31 - 1])
        a, b = (
            self.binary("mul", self.any_word(), other, q.bit_length(), q) for other in (self.any_word(), self.public())
        )
        self.binary(self.chance.choice(["add", "sub", "mul"]), a, b, q.bit_length(), q)

    def access(self):
        array, bits, start = self.chance.choice(self.arrays)
        if self.chance.random() < 0.5:
            self.load(array, word(bits), bits, self.index(start))
        else:
            self.store(self.resized(self.any_word(), bits), array, self.index(start))

    def draw(self):
        bits = self.chance.choice(self.WIDTHS)
        self.define(word(bits), bits, f"mask.random : {word(bits)}", lambda rng: next(rng) % 2**bits, Value("rng", ""))

    def domain(self):
        results, assignment, arrow = self.results_like([self.any_word(), self.any_word()])
        self.lines.append(f"{assignment}mask.domain {arrow.replace('(', '').replace(')', '')} {{")
        with self.region() as body:
            self.block(self.chance.choice([1, 4]))
            yielded = self.yield_like(results, "mask.yield")
        self.lines.append("}")
        self.steps += [*body, lambda env: env.update(zip((r.name for r in results), yielded(env), strict=True))]
        self.pool += results

    def call(self):
        operands = [self.public(), self.public(), self.public(), self.arrays[1][0], self.public(), self.index()]
        self.lines.append(
            f"func.call @stir({', '.join(o.name for o in operands)}) : ({', '.join(o.type for o in operands)}) -> ()"
        )

        def evaluate(env):
            a, b, c, row, d, at = (env[operand.name] for operand in operands)
            r = next(env["rng"]) if self.helper_draws else 7
            row[at] = ((((row[at] + r) ^ a) - b ^ c) + d) % 2**32

        self.steps.append(evaluate)

    def look_up(self):
        table = self.define(
            "memref<8xi16>", 16, "memref.get_global @table : memref<8xi16>", lambda: self.table, pooled=False
        )
        entry = self.load(table, "i16", 16, self.index())
        self.define(PUBLIC, 32, f"arith.extui {entry.name} : i16 to i32", int, entry)


class SharingProgram(Program):
    """On whole sharings, and evaluated on their plain values."""

    def __init__(self, seed):
        super().__init__(seed)
        bits, self.q = self.chance.choice([8, 16, 32]), self.chance.choice([3329, 8380417])
        self.kinds = {
            "b": (f"!mask.bool<{bits}>", bits, 2**bits),
            "k": ("!mask.mod2k<13>", 13, 2**13),
            "q": (f"!mask.modq<{self.q}>", self.q.bit_length(), self.q),
        }
        self.load(Value("%p", "memref<8xi32>"), PUBLIC, 32, self.as_index(self.constant(0)))
        for name in self.kinds:
            self.access(name, store=False)
        self.block(self.chance.choice([10, 30]))
        for name in self.kinds:
            self.access(name, store=True)

    def array(self, name):
        return Value(f"%{name}", f"memref<8x{self.kinds[name][0]}>")

    def text(self):
        arguments = ", ".join(f'%{name}: {self.array(name).type} {{mask.name = "{name}"}}' for name in self.kinds)
        body = "\n".join(self.lines)
        return f'func.func @program({arguments}, %p: memref<8xi32> {{mask.name = "p"}}) {{\n{body}\nreturn\n}}'

    def evaluate(self, values):
        env = {f"%{name}": list(row) for name, row in values.items()}
        run(self.steps, env)
        return {name: env[f"%{name}"] for name in self.kinds}

    def shared(self, name):
        return self.pick(lambda value: value.type == self.kinds[name][0])

    def access(self, name, store):
        if store:
            self.store(self.shared(name), self.array(name), self.index())
        else:
            self.load(self.array(name), *self.kinds[name][:2], self.index())

    def secret_operation(self):
        name = self.chance.choice("bbkq")
        (type_, bits, modulus), x, y, roll = (
            self.kinds[name],
            self.shared(name),
            self.shared(name),
            self.chance.random(),
        )

        def define(text, compute, *operands):
            self.define(type_, bits, f"mask.{text}", lambda *values: compute(*values) % modulus, *operands)

        if roll < 0.3:
            self.access(name, store=roll < 0.15)
        elif roll < 0.35:
            p = self.public()
            define(f"embed {p.name} : {type_}", int, p)
        elif roll < 0.42 and name != "q":
            define(f"refresh {self.chance.choice(['sni', 'linear'])} {x.name} : {type_}", int, x)
        elif roll < 0.5 and name == "b":
            define(f"secand {self.chance.choice(['isw', 'pini'])} {x.name}, {y.name} : {type_}", operator.and_, x, y)
        elif roll < 0.55 and name == "b":
            by = self.shared("k")
            define(f"rotate_by_share {x.name}, {by.name} : {type_}, {by.type}", lambda v, n: rotl(v, n, bits), x, by)
        elif roll < 0.62 and name == "b":
            masks = [self.chance.choice([self.chance.getrandbits(bits), 0xAAAAAAAA % modulus, 0]) for _ in range(bits)]
            text = f"sharewise_parity {x.name} masks {masks} : {type_} -> {type_}"
            define(text, lambda v: sum((v & mask).bit_count() % 2 << j for j, mask in enumerate(masks)), x)
        else:
            operation = self.chance.choice(
                ["xor", "xor", "and", "shl", "shr", "rotl"] if name == "b" else ["add", "sub", "mul"]
            )
            other = y if operation in ("xor", "add", "sub") and self.chance.random() < 0.6 else self.public()
            compute = (lambda v, n: rotl(v, n, bits)) if operation == "rotl" else WordProgram.OPERATIONS[operation]
            define(f"{operation} {x.name}, {other.name} : {type_}, {other.type}", compute, x, other)
