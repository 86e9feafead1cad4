"""First-order conversions from arithmetic to Boolean shares, by tables.

Van Beirendonck, D'Anvers and Verbauwhede, "Analysis and Comparison of Table-based Arithmetic to Boolean Masking",
TCHES 2021. The algorithm numbers and the names are that paper's: x = A + R becomes x = B ^ R, in chunks of k bits.

Every word is exactly as wide as the paper's modulus, since a carry that stays in a spare bit leaks. No domain holds
the index of a conversion table together with its entry or with r: any two of those reveal a chunk of x. The tables
are made without x, so all of that work is one domain.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Annotated

from maskc import PROBING, Array, ArrayOf, Between, Bool, Int, Mod2k, Rng, Shares, Table, Word, domain, gadget, loop

Bits = Annotated[int, Between(1, 64)]
Chunk = Annotated[int, Between(1, 8)]  # so the tables of 64 bits take at most 16 KiB
Count = Annotated[int, Between(1, 2**22)]
Outputs = Annotated[Array[Shares], ArrayOf(Bool("bits"), "count", "out")]
Inputs = Annotated[Array[Shares], ArrayOf(Mod2k("bits"), "count")]

Conversion = Callable[[Word, Word], Word]  # from A and R to B


table_gadget = partial(
    gadget,
    claims=PROBING,
    orders=range(1, 2),
    reference=lambda x: x,
    assumes="share 1 of each x is uniform on all its bits; it is not refreshed, and becomes share 1 of y",
)


def chunk_sizes(bits: int, k: int) -> list[int]:
    """Lowest first. Only the top one may be short."""
    return [min(k, bits - start) for start in range(0, bits, k)]


def chunks_of(R: Word, k: int) -> Iterator[tuple[int, Word]]:
    """Each chunk's first bit, and R_l. That is extracted here, since no domain may read both A and all of R."""
    for start in range(0, R.bits, k):
        yield start, R.field(start, min(k, R.bits - start))


def placed(word: Word | None, part: Word, start: int, bits: int) -> Word:
    """`word`, or zero, with `part` from bit `start` on."""
    moved = part.resize(bits) << start
    return moved if word is None else word | moved


def concatenated(parts: list[Word], bits: int) -> Word:
    """The low `bits` bits of the parts side by side, lowest first."""
    word, start = parts[0].resize(bits), parts[0].bits
    for part in parts[1:]:
        word, start = placed(word, part, start, bits), start + part.bits
    return word


def split(A: Word, k: int) -> tuple[Word, Word]:
    """A_h and A_l. Above the top chunk there is nothing, so its A_h is not to be used."""
    return (A.field(k, A.bits - k), A.resize(k)) if A.bits > k else (A, A)


class Entries:
    """A conversion table. If `compact`, it leaves out bit 0 of each entry, which the index gives: the LSB trick."""

    def __init__(self, bits: int, length: int, compact: bool) -> None:
        self.bits, self.compact = bits, compact
        self.stored = Table(max(bits - compact, 1), length)

    def __len__(self) -> int:
        return len(self.stored)

    def __setitem__(self, index: Int, entry: Word) -> None:
        self.stored[index] = entry.field(1, self.stored.bits) if self.compact else entry

    def __getitem__(self, A_l: Word) -> Word:
        """For a table with no carry in, where r cancels in bit 0 of (A_l + r) ^ r."""
        return self.completed(self.stored[A_l], A_l.resize(1)) if self.compact else self.stored[A_l]

    def completed(self, stored: Word, lsb: Word) -> Word:
        with domain():
            return concatenated([lsb, stored], self.bits)


def conversion_table(r: Word, above: Word | None = None, *, compact: bool) -> Entries:
    """G[A] = (A + r) ^ r (Algorithm 1). With gamma `above` r, it is T of Algorithm 3: gamma takes the carry."""
    mask = r if above is None else concatenated([r, above], r.bits + above.bits)
    G = Entries(mask.bits, 1 << r.bits, compact)
    with domain():
        for A in loop(len(G)):
            G[A] = (mask + A) ^ r
    return G


def for_each_chunk(sizes: list[int], r: Word, full: Entries, short: Callable[[Word], Entries]) -> list[Entries]:
    """A short top chunk needs a table of its own: in a longer entry its carry would have no mask."""
    return [full if size == r.bits else short(r.resize(size)) for size in sizes]


def convert_all(y: Array[Shares], x: Array[Shares], convert: Conversion) -> None:
    for j in loop(len(x)):
        A, R = x[j]
        y[j] = Shares([convert(A, R), R])


def coron_tchulkine(bits: int, k: int, gamma_bits: int, rng: Rng, *, compact: bool) -> Conversion:
    """Algorithms 1 and 2, and the loop of section 3.1."""
    r, gamma = rng.word(k), rng.word(gamma_bits)
    make_table = partial(conversion_table, compact=compact)
    Gs = for_each_chunk(chunk_sizes(bits, k), r, make_table(r), make_table)
    C = Table(gamma_bits, 1 << k)
    with domain():
        for A in loop(len(C)):
            C[A] = gamma + (r.resize(k + 1) + A).field(k, 1)

    def convert(A: Word, R: Word) -> Word:
        B = None
        for (start, R_l), G in zip(chunks_of(R, k), Gs, strict=True):
            with domain():
                if start:
                    A -= gamma.resize(A.bits)
                A -= r.resize(R_l.bits)
            with domain():
                A_h, A_l = split(A + R_l, k)
                if start + k < bits:
                    A = A_h + C[A_l].resize(A_h.bits)
            entry = G[A_l]
            with domain():
                remasked = entry ^ R_l
            with domain():
                B = placed(B, remasked ^ r.resize(R_l.bits), start, bits)
        assert B is not None
        return B

    return convert


def premasks(r: Word, gamma: Word, bits: int) -> tuple[Word, Word]:
    """r || ... || r, and that plus Gamma: what lines 1 to 3 of Algorithms 4 and 11 subtract from A."""
    with domain():
        repeated = total = concatenated([r] * len(chunk_sizes(bits, r.bits)), bits)
        for start in range(r.bits, bits, r.bits):
            total += gamma.resize(bits) << start
    return repeated, total


def with_premask(premask: Word, repeated: Word, convert_chunks: Conversion) -> Conversion:
    """The lines before and after the loop of Algorithms 4, 6, 8 and 11."""

    def convert(A: Word, R: Word) -> Word:
        with domain():
            A -= premask
        B = convert_chunks(A, R)
        with domain():
            B ^= repeated
        return B

    return convert


def carry_table(r: Word, rho: Word, *, compact: bool = False) -> Entries:
    """Algorithm 5, at the index beta || A. beta is the carry in, masked by rho."""
    k = r.bits
    T = Entries(k + 1, 2 << k, compact)
    with domain():
        mask = concatenated([r, rho], k + 1)
        addends = [r.resize(k + 1) + (rho ^ beta) for beta in (0, 1)]
        for A in loop(1 << k):
            for beta, addend in enumerate(addends):
                T[A + (beta << k)] = (addend + A) ^ mask
    return T


def carry_to_arithmetic(rho: Word, gamma: Word) -> Table:
    """C of Algorithm 10, from a carry that is masked by rho to one that is masked by gamma."""
    C = Table(gamma.bits, 2)
    with domain():
        for beta in (0, 1):
            C[beta] = gamma + (rho ^ beta)
    return C


def debraize_loop(Ts: list[Entries], rs: list[Word], rho: Word, bits: int) -> Conversion:
    """Algorithms 6 and 8, which differ only in whether the chunks share r and T."""
    k = rs[0].bits
    with domain():
        repeated = concatenated(rs, bits)

    def convert_chunks(A: Word, R: Word) -> Word:
        B, beta = None, rho
        for (start, R_l), T in zip(chunks_of(R, k), Ts, strict=True):
            with domain():
                A, A_l = split(A + R_l, k)
                index = concatenated([A_l, beta], A_l.bits + 1)
                # Bit 0 of the entry is that of A_l plus the carry. beta ^ rho is the bare carry, so rho comes last.
                blinded = A_l.resize(1) ^ beta if T.compact else None
            entry = T.stored[index]
            if blinded is not None:
                entry = T.completed(entry, blinded ^ rho)
            with domain():
                beta, B_i = split(entry, R_l.bits)
                B = placed(B, B_i ^ R_l, start, bits)
        assert B is not None
        return B

    return with_premask(repeated, repeated, convert_chunks)


@table_gadget(name="a2b.ct_fixed")
def ct_fixed(
    y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, compact: bool = False, count: Count = 1
) -> None:
    """Arithmetic shares mod 2^bits to Boolean shares, with one table for the chunks and one for their carries.

    x is converted in chunks of `chunk` bits. The tables are made once in each call, from fresh masks, and serve all
    `count` values. The mask r hides each chunk, and the mask gamma each carry.

    Coron and Tchulkine, CHES 2003, with Debraize's correction: gamma is as wide as the value that it is added to.
    Algorithms 1 and 2 of Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021.

    `compact` omits bit 0 from each entry of the first table, since the index gives that bit. With chunks of at most 8
    bits this saves no memory, and it costs cycles.

    Randomness: 2 values for each call, whatever `count` is: r of `chunk` bits, and gamma of `bits - chunk` bits.
    """
    k = min(chunk, bits)
    convert_all(y, x, coron_tchulkine(bits, k, max(bits - k, 1), rng, compact=compact))


@table_gadget(
    name="a2b.ct_original",
    flawed="its carry mask has only one chunk's bits, so from three chunks on a carry is lost, which gives wrong "
    "results and biases the next index",
)
def ct_original(y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, count: Count = 1) -> None:
    """Coron and Tchulkine's conversion as it was published, which is wrong and leaks. Use a2b.ct_fixed.

    Coron and Tchulkine, CHES 2003.

    Randomness: 2 values of `chunk` bits for each call, whatever `count` is.
    """
    k = min(chunk, bits)
    convert_all(y, x, coron_tchulkine(bits, k, k, rng, compact=False))


@table_gadget(name="a2b.ct_improved")
def ct_improved(
    y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, compact: bool = False, count: Count = 1
) -> None:
    """Arithmetic shares mod 2^bits to Boolean shares, with one table whose entries are as wide as x.

    Debraize, CHES 2012; Algorithms 3 and 4 of Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021. An entry holds
    both the converted chunk and its carry, with the masks r and gamma of a2b.ct_fixed.

    `compact` omits bit 0 from each entry. That halves the table if `bits` is 33, and without hardening also if it is 9
    or 17.

    Randomness: 2 values for each call, whatever `count` is: r of `chunk` bits, and gamma of `bits - chunk` bits.
    """
    k = min(chunk, bits)
    r, gamma = rng.word(k), rng.word(max(bits - k, 1))
    make_table = partial(conversion_table, compact=compact)
    Ts = for_each_chunk(chunk_sizes(bits, k), r, make_table(r, gamma), make_table)
    repeated, premask = premasks(r, gamma, bits)

    def convert_chunks(A: Word, R: Word) -> Word:
        B = None
        for (start, R_l), T in zip(chunks_of(R, k), Ts, strict=True):
            with domain():
                A += R_l
                A_l, above = A.resize(R_l.bits), A & -(1 << R_l.bits)
            entry = T[A_l]
            with domain():
                A = entry.resize(A.bits)
                A, A_l = split(above + A if start + k < bits else A, k)
                B = placed(B, A_l ^ R_l, start, bits)
        assert B is not None
        return B

    convert_all(y, x, with_premask(premask, repeated, convert_chunks))


@table_gadget(
    name="a2b.debraize",
    flawed="all chunks share one mask r, and the carry that is added to it depends on r and on x, so every index "
    "after the first is biased",
)
def debraize(y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, count: Count = 1) -> None:
    """Debraize's conversion as it was published, which leaks. Use a2b.debraize_fixed.

    Debraize, CHES 2012; Algorithms 5 and 6 of Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021.

    Randomness: 2 values for each call, whatever `count` is: r of `chunk` bits, and the bit rho.
    """
    sizes = chunk_sizes(bits, chunk)
    r, rho = rng.word(sizes[0]), rng.word(1)
    Ts = for_each_chunk(sizes, r, carry_table(r, rho), partial(carry_table, rho=rho))
    convert_all(y, x, debraize_loop(Ts, [r] * len(sizes), rho, bits))


@table_gadget(name="a2b.debraize_fixed")
def debraize_fixed(
    y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, compact: bool = False, count: Count = 1
) -> None:
    """Arithmetic shares mod 2^bits to Boolean shares, with a mask and a table for each chunk.

    Algorithms 7 and 8 of Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021. Each chunk has its own mask r. Its
    table is indexed by the chunk and by the carry in, which is masked by the bit rho.

    `compact` omits bit 0 from each entry, which halves the tables if `chunk` is 8. Hardened code gains nothing, since
    it gives each entry a word of its own.

    Randomness: ceil(bits / chunk) + 1 values for each call, whatever `count` is: an r for each chunk, and the bit rho.
    """
    rs, rho = [rng.word(size) for size in chunk_sizes(bits, chunk)], rng.word(1)
    convert_all(y, x, debraize_loop([carry_table(r, rho, compact=compact) for r in rs], rs, rho, bits))


@table_gadget(name="a2b.dual_lookup")
def dual_lookup(
    y: Outputs, x: Inputs, rng: Rng, *, bits: Bits = 16, chunk: Chunk = 4, compact: bool = False, count: Count = 1
) -> None:
    """Arithmetic shares mod 2^bits to Boolean shares, with one small table and another of two entries.

    Algorithms 9 to 11 of Van Beirendonck, D'Anvers and Verbauwhede, TCHES 2021. The first table converts a chunk that
    is masked by r, and gives its carry masked by the bit rho. The second turns that into a carry with the arithmetic
    mask gamma.

    `compact` omits bit 0 from each entry, which halves the table if `chunk` is 8. Hardened code gains nothing, since
    it gives each entry a word of its own.

    Randomness: 3 values for each call, whatever `count` is: r of `chunk` bits, the bit rho, and gamma of
    `bits - chunk` bits.
    """
    k = min(chunk, bits)
    r, rho, gamma = rng.word(k), rng.word(1), rng.word(max(bits - k, 1))
    G, C = Entries(k + 1, 1 << k, compact), carry_to_arithmetic(rho, gamma)
    with domain():
        addend, mask = r.resize(k + 1), concatenated([r, rho], k + 1)
        for A in loop(len(G)):
            G[A] = (addend + A) ^ mask
    Gs = for_each_chunk(chunk_sizes(bits, k), r, G, partial(conversion_table, compact=compact))
    repeated, premask = premasks(r, gamma, bits)

    def convert_chunks(A: Word, R: Word) -> Word:
        B = None
        for (start, R_l), G in zip(chunks_of(R, k), Gs, strict=True):
            with domain():
                A_h, A_l = split(A + R_l, k)
            entry = G[A_l]
            with domain():
                beta, B_i = split(entry, k)
                B = placed(B, B_i ^ R_l, start, bits)
                if start + k < bits:
                    A = A_h + C[beta].resize(A_h.bits)
        assert B is not None
        return B

    convert_all(y, x, with_premask(premask, repeated, convert_chunks))
