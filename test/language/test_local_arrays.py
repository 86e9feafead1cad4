"""Local arrays start as zeros and copies are copies, whichever wipes, stores and copies the compiler leaves out."""

import os
import random
import re

import pytest

from support.builds import TARGETS
from support.plain_sources import outcome_of, write_gadget

SEEDS = range(int(os.environ.get("MASKC_SEEDS", "1")))
BLOCKS = 16
SIGNATURE = (
    f'(y: Annotated[Array[Secret], ArrayOf(UInt(32), {4 * BLOCKS}, "out")], x: Words, w: Public4, p: Int) -> None'
)
CALLEES = """
Words = Annotated[Array[Secret], ArrayOf(UInt(32), 4)]
Public4 = Annotated[Array[Int], ArrayOf(Public(32), 4)]

@gadget()
def fill_x(a: Annotated[Array[Secret], ArrayOf(UInt(32), 4, "inout")], x: Words, at: Int) -> None:
    a[at], a[at + 1] = x[0], x[1]

@gadget()
def fill_w(a: Annotated[Array[Int], ArrayOf(Public(32), 4, "inout")], w: Public4, at: Int) -> None:
    a[at], a[at + 1] = w[0], w[1]
"""
STEPS = [
    "for i in loop(4):\n    {a}[i] = {x}[3 - i]",
    "for i in loop(4):\n    {a}[i] = {x}[i]",
    "for i in loop(4):\n    {a}[i] = {b}[i]",
    "for i in loop(4):\n    {a}[i] = {b}[i]",
    "for i in loop({j}, 4, 2):\n    {a}[i] = {x}[i]",
    "for i in loop(4):\n    {a}[i] = {x}[i] ^ {a}[3 - i]",
    "for i in loop(p & 3):\n    {a}[i] = {x}[i]",
    "with when(p & 1):\n    for i in loop(4):\n        {a}[i] = {x}[i]",
    "fill_{x}({a}, {x}, 0)\nfill_{x}({a}, {x}, {j} + 1)",
    "{a}[p & 3] = {x}[{j}]\n{a}[{j}] = {x}[2]\n{a}[{j}] = {a}[p & 3]",
    "{a}[{j}] = {x}[3]\n{a}[{j}] = {x}[2]\n{a}[3] = {a}[3]",
]


def program(chance):
    """Each block has two new arrays, in memory that the blocks before it have filled."""
    for block in range(BLOCKS):
        x, element = chance.choice([("x", "UInt(32)"), ("w", "Public(32)")])
        names = [f"a{block}", f"b{block}"]
        yield from (f"{name} = array({element}, 4)" for name in names)
        for step in chance.choices(STEPS, k=3):
            if chance.randrange(4):
                names.reverse()
            yield step.format(a=names[0], b=names[1], x=x, j=chance.randrange(2))
        yield f"for i in loop(4):\n    y[{4 * block} + i] = {names[0]}[i]{chance.choice(['', f' ^ {names[1]}[3 - i]'])}"


def in_python(body, **inputs):
    def fill(a, x, at):
        a[at : at + 2] = x[:2]

    names = {"loop": range, "fill_x": fill, "fill_w": fill, "y": [None] * 4 * BLOCKS, **inputs}
    exec(re.sub(r"array\(.*", "[0] * 4", body).replace("with when", "if "), names)
    return names["y"]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("order", "target"), [(0, "hardened"), (1, "hardened"), (0, "host-c")])
def test_a_random_program_means_what_it_does_in_python(tmp_path, order, target, seed):
    chance = random.Random(f"{order} {target} {seed}")
    body = "\n".join(program(chance))
    path = write_gadget(tmp_path, SIGNATURE, body, before=CALLEES)
    built = TARGETS[target](tmp_path / "out", f"{path}:f", order=order)
    for p in range(4):
        inputs = {name: [chance.getrandbits(32) for _ in range(4)] for name in "xw"} | {"p": p}
        assert outcome_of(built, **inputs) == (0, {"y": in_python(body, **inputs)})
