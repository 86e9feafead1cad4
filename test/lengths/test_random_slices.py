"""Random indices and slices against Python. No access that the analysis lets through may leave its array."""

import random

import pytest

from lengths.calls import Gadget
from maskc.errors import MaskcError

CALLEE = """
@gadget()
def _sum(t: Annotated[Array, ArrayOf(Public(32), 1, "inout")], x: P, n: Int):
    for i in loop(n):
        t[0] = t[0] * 3 + x[i] & 0xFFFF
"""


def expression(chance, names, depth=2):
    if not depth or chance.random() < 0.3:
        return chance.choice(names)
    one, other = (expression(chance, names, depth - 1) for _ in range(2))
    power, small = chance.choice([2, 4, 8]), chance.randrange(1, 5)
    name, second = chance.choice(names), chance.choice(names)
    forms = [f"{one} + {other}", f"n - {one}", f"{one} - {small}", f"{one} + {small}", f"{power} * {one}"]
    forms += [f"{name} >> {small}", f"{name} & {power - 1}", f"{name} & ~{power - 1}"]
    forms += [f"select({name} < {second}, {name}, {second})", f"select({name} > {small}, {name}, {small})"]
    return f"({chance.choice(forms)})"


def program(chance):
    lines, names = [], ["n", "(p & 7)"]
    for depth, counter in enumerate("ij"[: chance.randrange(3)]):
        start = chance.choice(["0", "0", "1", "(n & ~3)"])
        lines.append(
            " " * depth
            + f"for {counter} in loop({start}, {expression(chance, names, 1)}, {chance.choice([1, 1, 2, 4])}):"
        )
        names += [counter] * 2
    if chance.random() < 0.4:
        lines.append(" " * len(lines) + f"with when({chance.choice(names)} + {chance.randrange(4)} < n):")
    first = expression(chance, names)
    bounds = f"{first} : {chance.choice(['n', f'{first} + 2', expression(chance, names, 1)])}"
    use = chance.choice([f"t[0] = t[0] * 3 + x[{first}] & 0xFFFF", f"part = x[{bounds}]; _sum(t, part, part.length)"])
    return [*lines, " " * len(lines) + use]


class Bounded(list):
    length = property(len)

    def __getitem__(self, index):
        start, stop = (index.start, index.stop) if isinstance(index, slice) else (index, index + 1)
        if not 0 <= start <= stop <= len(self):
            raise IndexError
        return Bounded(super().__getitem__(index)) if isinstance(index, slice) else super().__getitem__(index)


def in_python(lines, x, p):
    def add_up(t, part, _):
        for byte in part:
            t[0] = t[0] * 3 + byte & 0xFFFF

    names = {"x": Bounded(x), "n": len(x), "p": p, "t": [1], "loop": range, "_sum": add_up}
    try:
        exec("\n".join(lines).replace("with when", "if"), names | {"select": lambda c, a, b: a if c else b})
    except IndexError:
        return -4
    return names["t"]


@pytest.mark.sampled(25)
@pytest.mark.parametrize("seed", range(100))
def test_a_random_program(tmp_path, seed):
    lines = program(chance := random.Random(seed))
    head = '@gadget()\ndef f(t: Annotated[Array, ArrayOf(Public(32), 1, "inout")], x: P, n: Int, p: Int):\n'
    cases = [(list(chance.randbytes(n)), p) for n in (0, 1, 2, 3, 4, 7, 8, 13, 21) for p in (0, 1, 6)]
    try:
        f = Gadget(tmp_path, CALLEE + head + "".join(f"    {line}\n" for line in lines), order=0, harden="none")
    except MaskcError as refusal:
        if "always empty" in refusal.message or all(in_python(lines, *case) in (-4, [1]) for case in cases):
            return  # no call would get past the access
        raise
    for x, p in cases:
        assert f(t=[1], x=x, p=p) == in_python(lines, x, p), (lines, len(x), p)
