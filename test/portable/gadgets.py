"""Gadgets for what the library leaves out."""

from typing import Annotated

from maskc import (
    Array,
    ArrayOf,
    Bool,
    Int,
    ModQ,
    Public,
    Secret,
    Shares,
    UInt,
    Variable,
    concat,
    gadget,
    loop,
    require,
    select,
    sharewise,
    table,
)
from maskc.gadgets.compress import fixed_point
from maskc.gadgets.schemes.dsa_parameters import SETS, Q
from maskc.gadgets.schemes.dsa_rounding import high_bits

Coefficient = Annotated[Secret, ModQ(3329)]
Bit = Annotated[Secret, UInt(1)]
PRESENT = [12, 5, 6, 11, 9, 0, 10, 13, 3, 14, 15, 8, 4, 7, 1, 2]


@gadget(reference=lambda x: round(16 * x / 3329) % 16, sliced=False)
def compress(x: Annotated[Shares, ModQ(3329)]) -> Annotated[Secret, UInt(4)]:
    return Secret(fixed_point(x, 4))[-4:]


@gadget(reference=lambda m: [1665 * (m[i // 8] >> i % 8 & 1) for i in range(16)])
def expand_message(
    y: Annotated[Array[Shares], ArrayOf(Bool(16), 16, "out")], m: Annotated[Array[Shares], ArrayOf(Bool(8), 2)]
) -> None:
    """The loop that Clang turned into a branch, on each share."""
    for i in loop(2):
        for j in loop(8):
            y[8 * i + j] = sharewise(lambda w, j=j: (0 - (w.resize(16) >> j & 1)) & 1665, m[i])


@gadget(reference=lambda bit, x: (1665 * bit, 833 <= x < 2497), sliced=False)
def code_message(bit: Bit, x: Coefficient) -> tuple[Annotated[Secret, UInt(16)], Bit]:
    return -bit.resize(16) & 1665, (x - 833).integer() < 1664


@gadget(sliced=False)
def decompose(
    r: Annotated[Secret, ModQ(Q)], *, scheme: str = "ml-dsa-44"
) -> tuple[Annotated[Secret, UInt(32)], Annotated[Secret, ModQ(Q)]]:
    """As signing has it."""
    r1 = high_bits(r, SETS[scheme])
    return r1.resize(32), r - r1.mod(Q) * (2 * SETS[scheme].gamma2)


@gadget(reference=lambda x: x % 3329, sliced=False)
def reduced(x: Annotated[Secret, UInt(16)]) -> Coefficient:
    return x.mod(3329)


def plain_reference(x, y, k):
    return max(x * y % 256, PRESENT[x & 15] << 4 | y >> 4) << min(k, 8) & 255, (x << 40 | y) + 2**47 + 2**32 - 1


@gadget(reference=plain_reference, sliced=False)
def plain(
    x: Annotated[Secret, UInt(8)], y: Annotated[Secret, UInt(8)], k: Int
) -> tuple[Annotated[Secret, UInt(8)], Annotated[Secret, UInt(48)]]:
    product, looked_up = x * y, concat(y[4:], table(PRESENT)[x[:4]])
    return select(product < looked_up, looked_up, product) << k, concat(y.resize(40), x) + (2**47 + 2**32 - 1)


def packed_reference(data):
    def elements(size):
        return [int.from_bytes(bytes(data[at : at + size]), "little") for at in range(0, 16, size)]

    return elements(2), elements(8), data


@gadget(reference=packed_reference)
def packed(
    halves: Annotated[Array[Secret], ArrayOf(UInt(16), 8, "out")],
    wide: Annotated[Array[Secret], ArrayOf(UInt(64), 2, "out")],
    back: Annotated[Array[Secret], ArrayOf(UInt(8), 16, "out")],
    data: Annotated[Array[Secret], ArrayOf(UInt(8), 16)],
) -> None:
    for i in loop(4):
        halves.packed(32)[i] = data.packed(32)[i]
    for i in loop(4):
        wide.packed(32)[3 - i] = halves.packed(32)[3 - i]
    for i in loop(4):
        back.packed(32)[i] = wide.packed(32)[i]


@gadget()
def turns(
    count: Annotated[Array[Int], ArrayOf(Public(32), 2, "out")], bounds: Annotated[Array[Int], ArrayOf(Public(32), 2)]
) -> None:
    """How often a loop runs between its bounds, in steps of 1 and of 7."""
    for at, step in enumerate((1, 7)):
        total = Variable(0)
        for _ in loop(bounds[0], bounds[1], step):
            total.value += 1
        count[at] = total.value


@gadget()
def fails(x: Bit, k: Int) -> Bit:
    require(k == 0, -32767)
    return x
