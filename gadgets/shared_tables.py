"""Conversion at any order by tables of sharings, which are shifted by each share of the index and refreshed.

Coron, Gerard, Montoya and Zeitoun, "High-order Table-based Conversion Algorithms and Masking Lattice-based Encryption",
TCHES 2022. A lookup is SNI because it has a shift and a refresh for each share: one of those steps has no probe.
"""

import operator
from collections.abc import Callable
from typing import Annotated

from maskc import (
    SNI,
    Bool,
    Mod2k,
    ParameterError,
    Rng,
    Shares,
    Table,
    Variable,
    Word,
    domain,
    embed,
    gadget,
    loop,
    sharewise,
)
from maskc.gadgets.types import Arithmetic, Bits, Boolean, bits_below

RAM_BYTES = 128 * 1024
ENTRY_BYTES = 4  # in hardened code
SPARE_BYTES = 8 * 1024  # for the random words, the rest of the stack and the runtime

Digit = Annotated[Shares, Mod2k("size")]
Operator = Callable[[Word, Word], Word]


def digit_rows(size: int, shares: int) -> list[int]:
    """How many rows the table has after each shift but the last. A digit's index wraps, so that is constant."""
    return [1 << size] * (shares - 1)


def carry_rows(size: int, shares: int) -> list[int]:
    """A carry's index does not wrap, so the table has a row for each sum of the shares that are still to come."""
    return [((1 << size) - 1) * left + 1 for left in range(shares - 1, 0, -1)]


def look_up(
    f: Callable[[Word], Word],
    x: Shares,
    sum_bits: int,
    heights: list[int],
    bits: int,
    plus: Operator,
    minus: Operator,
    rng: Rng,
) -> list[Word]:
    """Shares of f at the sum of the shares of x, which is taken mod 2^sum_bits."""

    def refreshed(T: list[Table], index: Word) -> list[Word]:
        """The first table is (f(u), 0, ..., 0), which needs no memory."""
        with domain():
            rs = [rng.word(bits) for _ in range(len(x) - 1)]
            first = T[0][index] if T else f(index)
            for r in rs:
                first = minus(first, r)
        row = [first]
        for j, r in enumerate(rs, 1):
            with domain():
                row.append(plus(T[j][index], r) if T else r)
        return row

    *shifts, last = x
    T: list[Table] = []
    for share, rows in zip(shifts, heights, strict=True):
        shifted = [Table(bits, 1 << bits_below(rows)) for _ in x]
        for u in loop(rows):
            for column, word in zip(shifted, refreshed(T, share.resize(sum_bits) + u), strict=True):
                column[u] = word
        # No index reaches these rows, but its width would let it.
        if rows < len(shifted[0]):
            for u in loop(rows, len(shifted[0])):
                for column in shifted:
                    column[u] = 0
        T, sum_bits = shifted, bits_below(rows)
    return refreshed(T, last.resize(sum_bits))


@gadget(name="_table_digit", claims=SNI)
def digit(x: Digit, rng: Rng, *, size: int = 2) -> Annotated[Shares, Bool("size")]:
    """Boolean shares of x."""
    return Shares(look_up(lambda u: u, x, size, digit_rows(size, len(x)), size, operator.xor, operator.xor, rng))


@gadget(name="_table_carry", claims=SNI)
def carry(x: Digit, rng: Rng, *, size: int = 2, bits: Bits = 16) -> Arithmetic:
    """Arithmetic shares of the carry out of `size` bits when the shares of x are added."""
    sum_bits = (((1 << size) - 1) * len(x)).bit_length()
    words = look_up(
        lambda u: u.field(size, bits), x, sum_bits, carry_rows(size, len(x)), bits, operator.add, operator.sub, rng
    )
    return Shares(words, Mod2k)


def table_bytes(bits: int, chunk: int, shares: int) -> int:
    """An upper bound. In assembly, tables that are not live at the same time share their memory."""
    lower = (bits - 1) // chunk
    heights = digit_rows(bits - lower * chunk, shares)
    if lower:
        heights += digit_rows(chunk, shares) + carry_rows(chunk, shares)
    return ENTRY_BYTES * shares * sum(1 << bits_below(rows) for rows in heights)


def require_room(bits: int, chunk: int, shares: int) -> None:
    def fits(size: int) -> bool:
        return table_bytes(bits, size, shares) <= RAM_BYTES - SPARE_BYTES

    if not fits(chunk):
        largest = max(filter(fits, range(1, chunk)))
        raise ParameterError(
            f"with {shares} shares, chunks of {chunk} bits take {table_bytes(bits, chunk, shares):,} bytes of tables "
            f"in all, and only {(RAM_BYTES - SPARE_BYTES) // 1024} of the {RAM_BYTES // 1024} KiB of RAM can hold "
            f"tables; take a chunk of at most {largest} bits, or a2b.one_hot"
        )


@gadget(name="a2b.table", claims=SNI, outputs="y", orders=range(16), reference=lambda x: x)
def a2b(x: Arithmetic, *, bits: Bits = 16, chunk: Bits = 2) -> Boolean:
    """Arithmetic shares mod 2^bits to Boolean shares, with a table of sharings for each digit and each carry.

    The optimised conversion of Coron, Gerard, Montoya and Zeitoun, "High-order Table-based Conversion Algorithms and
    Masking Lattice-based Encryption", TCHES 2022, with which the one-hot conversion is compared. x is converted in
    chunks of `chunk` bits. For each chunk, one lookup gives the digit as Boolean shares, and another the carry as
    arithmetic shares. A lookup shifts the table's rows by each share of the index, and refreshes them after each shift.

    Randomness: with n shares, n - 1 values for each row that is refreshed. A digit of k bits takes
    (n - 1) * 2^k + 1 such rows. Its carry takes (2^k - 1) * n(n - 1)/2 + n more, except in the top chunk, which has
    none.
    """
    require_room(bits, chunk, len(x))
    top = (bits - 1) // chunk * chunk
    y, rest = Variable(embed(0, Bool(bits))), Variable(x)
    if top:
        for start in loop(0, top, chunk):
            low = rest.value.resize(chunk)
            y.value ^= digit(low).resize(bits) << start
            rest.value = sharewise(lambda share: share >> chunk, rest.value) + carry(low, bits=bits)
    return y.value ^ digit(rest.value.resize(bits - top)).resize(bits) << top
