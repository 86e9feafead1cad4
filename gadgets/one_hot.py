"""Conversions through a one-hot register. D'Anvers, "One-Hot Conversion", EUROCRYPT 2023.

The register is a Boolean sharing of a word with one bit set. Rotating it by each arithmetic share of a value moves that
bit by the value, and any function of the bit's position is then linear.
"""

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

    Except in the top chunk, the set bit must not wrap around the register, so 2^size * shares <= WIDTH.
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


def groups_by_word(parts: list[tuple[int, int]]) -> list[list[tuple[int, int]]]:
    """Groups consecutive chunks whose Johnson codes, of 2^(size - 1) bits each, fit in one word together."""
    groups: list[list[tuple[int, int]]] = [[]]
    for part in parts:
        if sum(1 << size - 1 for _, size in (*groups[-1], part)) > WIDTH:
            groups.append([])
        groups[-1].append(part)
    return groups


def rotated(register: Shares, x: Shares, start: int, size: int) -> Shares:
    """Moves the set bit, whose position is the carry, up by the sum of this chunk of every share."""
    return rotate_by_share(register, sharewise(partial(chunk_of, start, size), x))


def keep_if(register: Shares, x: Shares, pattern: int, tested: int) -> Shares:
    """Algorithm 3 for one coefficient: bit 0 of the register stays set if x & tested == pattern & tested."""
    for start, size in chunks(x.bits, len(x)):
        register = rotated(register, x, start, size)
        accepted = sum(1 << t for t in range(WIDTH) if not (t ^ pattern >> start) & tested >> start & (1 << size) - 1)
        masks = carry_masks(size, len(x)) if start + size < x.bits else [accepted]
        register = sharewise_parity(register, [mask & accepted for mask in masks]).resize(WIDTH)
    return register


@gadget(name="a2b.one_hot", claims=SNI, outputs="y", orders=ORDERS, reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16, chunk: Chunk = None) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, through a one-hot register.

    x is converted in chunks of a few bits, lowest first. The register is a Boolean sharing of a 32-bit word with one
    bit set. It is rotated by the chunk of each share, so that the bit's position gives the chunk's digit and its
    carry. `chunk` is the size of every chunk, or a list of sizes that starts with the lowest chunk.

    This is Algorithm 1 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023, with three corrections: the digit is read
    from the register after the rotation, it is read once for each chunk, and it is taken mod 2^k for that chunk's own
    size k.

    For speed, the register is decoded differently from the paper:

    1. The set bit starts at the top and moves right, which is the way that the processor rotates. Its position
       therefore gives the complement of the digit.
    2. Shifts and XORs extend the set bit to a run of 2^(k-1) ones. Whether the carry has a given value is then the XOR
       of just two bits of the register.
    3. Folding the register mod 2^k gives the digit as a Johnson code: 2^(k-1) bits, in which the length and the end of
       a run of ones stand for the number. The codes of several chunks are packed into one word and decoded together.

    Randomness: R words for each chunk.
    """
    register, y = embed(1 << WIDTH - 1, Bool(WIDTH)), embed(2**bits - 1, Bool(bits))
    for group in groups_by_word(chunks(bits, len(x), chunk)):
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
    """Boolean shares of table[x], from arithmetic shares of x, for no more than the conversion costs.

    The one-hot register of a2b.one_hot is rotated by x, and each bit of the result is a parity of its bits. This is
    equation 12 of D'Anvers, "One-Hot Conversion", EUROCRYPT 2023. It holds only for a single chunk, so the table has at
    most 32 entries.

    Randomness: R words.
    """
    register = rotated(embed(1, Bool(WIDTH)), x, 0, x.bits)
    bits = range(entry_bits(table))
    return sharewise_parity(register, [sum((table[t % len(table)] >> j & 1) << t for t in range(WIDTH)) for j in bits])
