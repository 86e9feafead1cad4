"""Conversions through a one-hot register. D'Anvers, "One-Hot Conversion", EUROCRYPT 2023."""

from functools import partial
from itertools import accumulate
from typing import Annotated

from maskc import (
    SNI,
    Between,
    Bool,
    Mod2k,
    ParameterError,
    Shares,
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
ORDERS = range(WIDTH // 2)
Chunk = Annotated[int | tuple[int, ...] | None, Between(1, POSITION_BITS)]


def carry_masks(size: int, shares: int) -> list[int]:
    """Mask c picks the positions that stand for a carry of c (equation 11)."""
    return [sum(1 << t for t in range(WIDTH) if t >> size == c) for c in range(shares)]


def residue_masks(modulus: int) -> list[int]:
    """Mask j picks the positions that are j mod `modulus`."""
    return [sum(1 << t for t in range(j, WIDTH, modulus)) for j in range(modulus)]


def chunks(bits: int, shares: int, chunk: int | tuple[int, ...] | None = None) -> list[tuple[int, int]]:
    """The first bit and the size of each chunk, lowest first.

    Below the top chunk the one must not wrap round the register, which takes 2^size * shares <= WIDTH.
    """
    largest = (WIDTH // shares).bit_length() - 1
    if isinstance(chunk, tuple):
        if sum(chunk) != bits:
            raise ParameterError(
                f"the chunks have {sum(chunk)} bits together, not {bits}; give one size for all, or none"
            )
        sizes = list(chunk)
    else:
        size, top = chunk or largest, chunk or POSITION_BITS
        sizes = [size] * len(range(0, bits - top, size))
        sizes.append(bits - sum(sizes))
    if (size := max(sizes[:-1], default=0)) > largest:
        raise ParameterError(
            f"with {shares} shares, a chunk of the {WIDTH}-bit register has at most {largest} bits, not {size}; "
            "leave chunk out to get the largest"
        )
    return list(zip(accumulate(sizes, initial=0), sizes, strict=False))


def chunk_of(start: int, size: int, share: Word) -> Word:
    return share.field(start, size).resize(POSITION_BITS)


def negated_chunk_of(start: int, size: int, share: Word) -> Word:
    return -chunk_of(start, size, share)


def sharing_a_word(parts: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    """Runs of chunks whose Johnson codes, of 2^(size - 1) bits each, fit one word."""
    groups: list[list[tuple[int, int]]] = [[]]
    for part in parts:
        if sum(1 << size - 1 for _, size in (*groups[-1], part)) > WIDTH:
            groups.append([])
        groups[-1].append(part)
    return groups


def rotated(register: Shares, x: Shares, start: int, size: int) -> Shares:
    """The one moves to the carry plus the sum of this chunk of every share."""
    return rotate_by_share(register, sharewise(partial(chunk_of, start, size), x))


def keep_if(register: Shares, x: Shares, pattern: int, cared: int) -> Shares:
    """Algorithm 3 for one coefficient: the one in bit 0 survives if the bits `cared` of x are those of `pattern`."""
    for start, size in chunks(x.bits, len(x)):
        register = rotated(register, x, start, size)
        accepted = sum(1 << t for t in range(WIDTH) if not (t ^ pattern >> start) & cared >> start & (1 << size) - 1)
        masks = carry_masks(size, len(x)) if start + size < x.bits else [accepted]
        register = sharewise_parity(register, [mask & accepted for mask in masks]).resize(WIDTH)
    return register


@gadget(name="a2b.one_hot", claims=SNI, outputs="y", orders=ORDERS, reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16, chunk: Chunk = None) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, through a one-hot register.

    Algorithm 1 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023, with three corrections: the digit is read from
    the rotated register, once for each chunk, and mod the chunk's own radix. A list of chunk sizes starts with the
    lowest.

    The one starts in the top bit and moves right, as the processor rotates, so its position spells the digit's
    complement. It is then widened to half a radix of ones. The carry is two bits of that, and the digit is in it as a
    Johnson code. The codes of several chunks are packed into one word, and read together.

    Randomness: 2P words for each chunk.
    """
    register, y = embed(1 << WIDTH - 1, Bool(WIDTH)), embed(2**bits - 1, Bool(bits))
    for group in sharing_a_word(chunks(bits, len(x), chunk)):
        packed, used, masks = embed(0, Bool(WIDTH)), 0, []
        for start, size in group:
            register = rotate_by_share(register, sharewise(partial(negated_chunk_of, start, size), x))
            for step in range(size - 1):
                register ^= register << (1 << step)
            half = 1 << size - 1
            packed ^= sharewise_parity(register, residue_masks(2 * half)[half:]).resize(WIDTH) << used
            masks += [residue_masks(1 << j)[-1] % 2**half << used for j in range(size)]
            used += half
            if start + size < bits:
                carries = [(1 << half | 1) << WIDTH - 1 - half - 2 * half * c for c in reversed(range(len(x)))]
                register = sharewise_parity(register, [0] * (WIDTH - len(x)) + carries)
        y ^= sharewise_parity(packed, masks).resize(bits) << group[0][0]
    return y


def index_bits(table: tuple[int, ...]) -> int:
    if len(table) not in (2, 4, 8, 16, 32):
        raise ParameterError(
            f"the table must have 2, 4, 8, 16 or 32 entries, to fit the register, but has {len(table)}; "
            "for up to 256, index a table() by a Secret"
        )
    return len(table).bit_length() - 1


def entry_bits(table: tuple[int, ...]) -> int:
    if not all(0 <= entry < 2**WIDTH for entry in table):
        raise ParameterError(f"each entry of the table must be from 0 to 2^{WIDTH} - 1")
    return max(1, *(entry.bit_length() for entry in table))


@gadget(name="apply.one_hot", claims=SNI, outputs="y", orders=ORDERS, reference=lambda x, table: table[x])
def apply(
    x: Annotated[Shares, Mod2k(index_bits)], *, table: tuple[int, ...] = (0, 1, 1, 2, 1, 2, 2, 3)
) -> Annotated[Shares, Bool(entry_bits)]:
    """Boolean shares of table[x], from arithmetic shares of x, at the price of the conversion alone.

    Equation 12 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023, which holds for a single chunk.

    Randomness: 2P words.
    """
    register = rotated(embed(1, Bool(WIDTH)), x, 0, x.bits)
    bits = range(entry_bits(table))
    return sharewise_parity(register, [sum((table[t % len(table)] >> j & 1) << t for t in range(WIDTH)) for j in bits])
