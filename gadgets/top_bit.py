"""The top bit of arithmetic shares, at the first order, by tables whose entries are single bits.

The names and the rules for domains are those of tables.py. Below the top chunk only the masked carry is stored.
"""

from collections.abc import Sequence
from functools import partial
from typing import Annotated

from maskc import Array, ArrayOf, Between, Bool, ModQ, ParameterError, Rng, Shares, Table, Word, domain, loop
from maskc.gadgets.tables import (
    Chunk,
    Conversion,
    Count,
    carry_to_arithmetic,
    chunk_sizes,
    chunks_of,
    concatenated,
    premasks,
    split,
    table_gadget,
)

Modulus = Annotated[int, Between(2, 2**31 - 1)]
Outputs = Annotated[Array[Shares], ArrayOf(Bool(1), "count", "out")]
Inputs = Annotated[Array[Shares], ArrayOf(ModQ("q"), "count")]


def bits_of(q: int) -> int:
    if q & (q - 1):
        raise ParameterError(f"these tables need q to be a power of two, not {q}; decode.sliced takes any q")
    return q.bit_length() - 1


top_bit_gadget = partial(
    table_gadget,
    reference=lambda x, q: [value // (q // 2) for value in x],
    assumes="share 1 of each x is uniform on all its bits; it is not refreshed, and its top bit becomes share 1 of bit",
)


def top_bit(word: Word) -> Word:
    return word.field(word.bits - 1, 1)


def bit_table(r: Word, carries: Sequence[Word | int], rho: Word | None) -> Table:
    """The carry out of A + r, masked by `rho`. Without `rho`, the top bit of that sum, masked by the top bit of r.

    The table has one part for each carry in.
    """
    k = r.bits
    T = Table(1, len(carries) << k)
    with domain():
        addends = [r.resize(k + 1) + carry for carry in carries]
        position, mask = (k - 1, top_bit(r)) if rho is None else (k, rho)
        for A in loop(1 << k):
            for beta, addend in enumerate(addends):
                T[A + (beta << k)] = (addend + A).field(position, 1) ^ mask
    return T


def decode_all(bit: Array[Shares], x: Array[Shares], premask: Word, r: Word, last_entry: Conversion) -> None:
    """`last_entry` gives the top bit of x, masked by that of `r`, from the premasked A and from R."""
    r_top = top_bit(r)
    for j in loop(len(x)):
        A, R = x[j]
        with domain():
            A -= premask
        entry, R_top = last_entry(A, R), top_bit(R)
        with domain():
            remasked = entry ^ R_top
        with domain():
            B = remasked ^ r_top
        bit[j] = Shares([B, R_top])


@top_bit_gadget(name="decode.debraize_fixed")
def debraize_fixed(bit: Outputs, x: Inputs, rng: Rng, *, q: Modulus = 8192, chunk: Chunk = 4, count: Count = 1) -> None:
    """The top bit of arithmetic shares mod q = 2^k, with a mask and a table of bits for each chunk.

    This is a2b.debraize_fixed with smaller tables, since only the top bit is wanted. An entry holds just the masked
    carry, or in the top chunk's table the masked top bit. Algorithms 7 and 8 of Van Beirendonck, D'Anvers and
    Verbauwhede, TCHES 2021, who also describe the smaller tables.

    Randomness: ceil(k / chunk) + 1 values for each call, whatever `count` is: an r for each chunk, and the bit rho.
    """
    bits = bits_of(q)
    rs, rho = [rng.word(size) for size in chunk_sizes(bits, chunk)], rng.word(1)
    Ts = [bit_table(r, [rho, ~rho], None if r is rs[-1] else rho) for r in rs]
    with domain():
        premask = concatenated(rs, bits)

    def last_entry(A: Word, R: Word) -> Word:
        beta = rho
        for (_, R_l), T in zip(chunks_of(R, chunk), Ts, strict=True):
            with domain():
                A, A_l = split(A + R_l, chunk)
                index = concatenated([A_l, beta], A_l.bits + 1)
            beta = T[index]
        return beta

    decode_all(bit, x, premask, rs[-1], last_entry)


@top_bit_gadget(name="decode.dual_lookup")
def dual_lookup(bit: Outputs, x: Inputs, rng: Rng, *, q: Modulus = 8192, chunk: Chunk = 4, count: Count = 1) -> None:
    """The top bit of arithmetic shares mod q = 2^k, with two tables of bits and another of two entries.

    This is a2b.dual_lookup with smaller tables, since only the top bit is wanted. An entry of the first table, G, holds
    just the masked carry. The top chunk needs a second table, of the masked top bit. Algorithms 9 to 11 of Van
    Beirendonck, D'Anvers and Verbauwhede, TCHES 2021, who also describe the smaller G.

    Randomness: 3 values for each call, whatever `count` is: r of `chunk` bits, the bit rho, and gamma of
    `k - chunk` bits.
    """
    bits = bits_of(q)
    sizes = chunk_sizes(bits, chunk)
    k = sizes[0]
    r, rho, gamma = rng.word(k), rng.word(1), rng.word(max(bits - k, 1))
    r_last = r.resize(sizes[-1])
    G, C, G_top = bit_table(r, [0], rho), carry_to_arithmetic(rho, gamma), bit_table(r_last, [0], None)
    _, premask = premasks(r, gamma, bits)

    def last_entry(A: Word, R: Word) -> Word:
        for start, R_l in chunks_of(R, k):
            with domain():
                A_h, A_l = split(A + R_l, k)
            if start + k < bits:
                beta = G[A_l]
                with domain():
                    A = A_h + C[beta].resize(A_h.bits)
        return G_top[A_l]

    decode_all(bit, x, premask, r_last, last_entry)
