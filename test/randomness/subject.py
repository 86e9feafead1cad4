"""A gadget with all that a failing generator must respect: an output, a declassified value and a kept key."""

from support.builds import Built

SOURCE = """\
from typing import Annotated
from maskc import PINI, Array, ArrayOf, Bool, Public, declassify, gadget, loop, refresh, secand

@gadget(claims=PINI)
def step(
    y: Annotated[Array, ArrayOf(Bool(32), "length", "out")],
    opened: Annotated[Array, ArrayOf(Public(32), 1, "out")],
    x: Annotated[Array, ArrayOf(Bool(32), "length", "in")],
    key: Annotated[Array, ArrayOf(Bool(32), 2, "inout", kept=True)],
    *,
    length: int = 6,
) -> None:
    for i in loop(length):
        y[i] = secand(secand(x[i], key[0]), key[1])
    opened[0] = declassify(y[0])
    for i in loop(2):
        key[i] = refresh(key[i])
    y[1] = secand(y[1], x[0])
"""
KEY = [0xF3F5_F7F9, 0x7EFD_BF7F]


def built_in(folder, **options):
    (folder / "step.py").write_text(SOURCE)
    return Built(folder / "out", folder / "step.py", **options)


def values_for(built):
    return {"x": [0xDEAD_BEEF - index for index in range(built.arguments["x"].count)], "key": KEY}


def expected_of(values):
    y = [x & KEY[0] & KEY[1] for x in values["x"]]
    return {"y": [y[0], y[1] & values["x"][0], *y[2:]], "opened": y[:1], "key": KEY}
