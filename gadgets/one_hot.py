"""Conversions through a one-hot register. D'Anvers, "One-Hot Conversion", EUROCRYPT 2023."""

from functools import partial
from typing import Annotated

from maskc import (
    SNI,
    Between,
    Bool,
    ParameterError,
    Word,
    embed,
    gadget,
    rotate_by_share,
    sharewise,
    sharewise_parity,
)
from maskc.gadgets.types import Arithmetic, Bits, Boolean

POSITION_BITS = 5
WIDTH = 1 << POSITION_BITS


def digit_masks(size: int) -> list[int]:
    """Mask j picks the positions whose bit j is set (Algorithm 6)."""
    return [sum(1 << t for t in range(WIDTH) if t >> j & 1) for j in range(size)]


def carry_masks(size: int, shares: int) -> list[int]:
    """Mask c picks the positions that stand for a carry of c (equation 11)."""
    return [sum(1 << t for t in range(WIDTH) if t >> size == c) for c in range(shares)]


def chunks(bits: int, shares: int, chunk: int | None) -> list[tuple[int, int]]:
    """The first bit and the size of each chunk, lowest first.

    Below the top chunk the one must not wrap round the register, which takes 2^size * shares <= WIDTH.
    """
    largest = (WIDTH // shares).bit_length() - 1
    size, top = chunk or largest, chunk or POSITION_BITS
    if size > largest and bits > top:
        raise ParameterError(
            f"with {shares} shares, a chunk of the {WIDTH}-bit register has at most {largest} bits, not {size}; "
            "leave chunk out to get the largest"
        )
    lower = [(start, size) for start in range(0, bits - top, size)]
    return [*lower, (len(lower) * size, bits - len(lower) * size)]


def chunk_of(start: int, size: int, share: Word) -> Word:
    return share.field(start, size).resize(POSITION_BITS)


@gadget(name="a2b.one_hot", claims=SNI, outputs="y", orders=range(16), reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16, chunk: Annotated[int | None, Between(1, POSITION_BITS)] = None) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, through a one-hot register.

    Algorithm 1 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023, with three corrections: the digit is read from
    the rotated register, once for each chunk, and mod the chunk's own radix.
    """
    register = embed(1, Bool(WIDTH))
    y = embed(0, Bool(bits))
    for start, size in chunks(bits, len(x), chunk):
        # The one moves to the carry plus the sum of this chunk of every share.
        register = rotate_by_share(register, sharewise(partial(chunk_of, start, size), x))
        y ^= sharewise_parity(register, digit_masks(size)).resize(bits) << start
        if start + size < bits:
            register = sharewise_parity(register, carry_masks(size, len(x))).resize(WIDTH)
    return y
