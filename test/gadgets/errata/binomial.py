"""Algorithms of "Efficiently Masking Binomial Sampling" (Schneider et al., PKC 2019), sound and flawed.

Most are written on lists of words and without domains, so each value is a probe of its own, as in the errata.
An unreduced value is a word of WIDE bits, which is enough to tell all its values apart.
"""

from itertools import combinations, pairwise
from typing import Annotated, Literal

from maskc import Bool, Mod2k, ModQ, Rng, Shares, embed, gadget, refresh, secmul
from maskc.gadgets.binomial import add_share

WIDE = 8

Bit = Annotated[Shares, Bool(1)]
Boolean = Annotated[Shares, Bool("bits")]
Coins = Annotated[Shares, Bool("kappa")]
Residue = Annotated[Shares, ModQ("q")]
Unreduced = Annotated[Shares, Mod2k(WIDE)]


def wide(word):
    return word.resize(WIDE)


def residues(words, q):
    return Shares(words, ModQ if q & (q - 1) else Mod2k)


def xor(x, y):
    return [a ^ b for a, b in zip(x, y, strict=True)]


def invert(x):
    return [~x[0], *x[1:]]


def planes_of(x):
    return [[share.field(j, 1) for share in x] for j in range(x[0].bits)]


def join(planes):
    words = [share.resize(len(planes)) for share in planes[0]]
    for j, plane in enumerate(planes[1:], 1):
        words = [word | share.resize(len(planes)) << j for word, share in zip(words, plane, strict=True)]
    return words


def sec_and(x, y, rng):
    """Algorithm 18."""
    z = [a & b for a, b in zip(x, y, strict=True)]
    for i, j in combinations(range(len(x)), 2):
        r = rng.word(x[0].bits)
        z[i] ^= r
        z[j] ^= ((x[i] & y[j]) ^ r) ^ (x[j] & y[i])
    return z


def refresh_xor(x, rng, bits=None):
    """Algorithm 20."""
    y = list(x)
    for i, j in combinations(range(len(x)), 2):
        r = rng.word(bits or x[0].bits)
        y[i], y[j] = y[i] ^ r, y[j] ^ r
    return y


@gadget(reference=lambda x: x)
def narrow_refresh(x: Annotated[Shares, Bool(2)], rng: Rng) -> Annotated[Shares, Bool(2)]:
    return Shares(refresh_xor(list(x), rng, bits=1))


@gadget(reference=lambda x: x)
def full_refresh_xor(x: Boolean, rng: Rng, *, bits: int = 2) -> Boolean:
    """Algorithm 21."""
    y = list(x)
    for _ in range(len(x)):
        for j in range(1, len(x)):
            r = rng.word(bits)
            y[0], y[j] = y[0] ^ r, y[j] ^ r
    return Shares(y)


@gadget()
def unreduced_refresh_add(A: Residue, rng: Rng, *, q: int = 5) -> Unreduced:
    """Algorithm 8."""
    B = [wide(share) for share in A]
    for i, j in combinations(range(len(A)), 2):
        r = wide(rng.residue(q))
        B[i], B[j] = B[i] + r, B[j] - r
    return Shares(B, Mod2k)


@gadget(reference=lambda x: x)
def unrefreshed_b2a_bit(x: Bit, rng: Rng, *, q: int = 5) -> Residue:
    """The library's Algorithm 6, without the refresh that follows it there."""
    A = [x[0].mod(q)]
    for x_j in list(x)[1:]:
        A = add_share(A, x_j, q, rng)
    return residues(A, q)


def algorithm_6(x, q, draw, *, wide_B=False, wide_C=False):
    """With Algorithm 7. The flags leave its lines 2, 5 and 6, or its lines 9 and 11, unreduced."""
    C = [x[0].mod(q)]
    for x_n in x[1:]:
        A = [reduced(share, q) for share in C]
        R = [draw() for _ in A]
        if wide_B:
            A, R = map(wide, A), [wide(r) for r in R]
        B = [*(A_j - R_j for A_j, R_j in zip(A, R, strict=True)), sum(R[1:], R[0])]
        if wide_C:
            B = map(wide, B)
        C = [B_j - B_j * x_n * 2 for B_j in B]
        C[0] += x_n
        if wide_B:
            C = [reduced(share, q) for share in C]
    return C


def reduced(word, q):
    """A wide word may stand for a negative number."""
    return (word + 8 * q).mod(q) if word.bits == WIDE else word


@gadget(reference=lambda x: x)
def b2a_bit(x: Bit, rng: Rng, *, q: int = 5, flaw: Literal["none", "wide_B", "wide_C", "biased"] = "none") -> Residue:
    """With `wide_C`, a reducing RefreshADD follows."""

    def draw():
        return rng.word(3).mod(q) if flaw == "biased" else rng.residue(q)

    C = algorithm_6(list(x), q, draw, wide_B=flaw == "wide_B", wide_C=flaw == "wide_C")
    A = residues([reduced(share, q) for share in C], q)
    return refresh(A) if flaw == "wide_C" else A


@gadget()
def b2a_bit_with_wide_output(x: Bit, rng: Rng, *, q: int = 5) -> Unreduced:
    return Shares(algorithm_6(list(x), q, lambda: rng.residue(q), wide_C=True), Mod2k)


@gadget(reference=lambda x: x)
def simple_b2a_bit(x: Bit, *, q: int = 3) -> Residue:
    """Algorithm 4."""
    A = embed(0, ModQ(q))
    for x_j in x:
        B = refresh(Shares([x_j.mod(q), *[0] * (len(x) - 1)]))
        A = A + B - secmul(A, B) * 2
    return A


def sec_add(x, y, rng):
    """Algorithm 17."""
    p, g = xor(x, y), sec_and(x, y, rng)
    W = max(0, (x[0].bits - 2).bit_length() - 1)
    for j in range(W):
        g = xor(g, sec_and([share << 2**j for share in g], p, rng))
        p = sec_and(p, refresh_xor([share << 2**j for share in p], rng), rng)
    g = xor(g, sec_and([share << 2**W for share in g], p, rng))
    return xor(xor(x, y), [share << 1 for share in g])


@gadget(reference=lambda x, y: x + y)
def add(x: Boolean, y: Boolean, rng: Rng, *, bits: int = 3) -> Boolean:
    return Shares(sec_add(list(x), list(y), rng))


def sec_add_mod(x, y, q, rng):
    """Algorithm 16, with the sign of s'."""
    k = x[0].bits
    s = sec_add(x, y, rng)
    less_q = sec_add(s, list(embed(2**k - q, Bool(k)))[: len(x)], rng)
    b = [share.field(k - 1, 1) for share in less_q]
    first, second = (join([refresh_xor(b, rng)] * k) for _ in range(2))
    return xor(sec_and(s, first, rng), sec_and(less_q, invert(second), rng))


@gadget(reference=lambda A: A)
def quadratic_a2b(A: Residue, rng: Rng, *, q: int = 3, bits: int = 3) -> Boolean:
    """Algorithm 3. The library's has PINI gates instead."""
    zero = embed(0, Bool(bits))[0]

    def convert(shares):
        if (n := len(shares)) == 1:
            return [shares[0].resize(bits)]
        halves = convert(shares[: n // 2]), convert(shares[n // 2 :])
        return sec_add_mod(*(refresh_xor(half + [zero] * (n - len(half)), rng) for half in halves), q, rng)

    return Shares(convert(list(A)))


def count_bits(z, planes, rng, *, down=False, refreshes=False):
    """Algorithm 11, or `down` Algorithm 12. A counter of None starts at zero."""
    z = z or [list(embed(0, Bool(1)))] * (len(planes).bit_length() + 1)
    for plane in planes:
        t, w = [xor(z[0], plane)], refresh_xor(plane, rng) if refreshes else plane
        for lower, digit in pairwise(z):
            w = sec_and(w, invert(lower) if down else lower, rng)
            t.append(xor(digit, w))
        z = t
    return z


Count = Annotated[Shares, Bool(lambda kappa: kappa.bit_length() + 1)]


@gadget()
def count_planes(a: Bit, b: Bit, c: Bit, rng: Rng, *, kappa: int = 2, down: bool = False) -> Count:
    return Shares(join(count_bits(None, [list(plane) for plane in (a, b, c)[:kappa]], rng, down=down)))


@gadget(reference=lambda x, down: -x.bit_count() if down else x.bit_count())
def count_word(x: Coins, rng: Rng, *, kappa: int = 2, down: bool = False, refreshes: bool = False) -> Count:
    return Shares(join(count_bits(None, planes_of(list(x)), rng, down=down, refreshes=refreshes)))


@gadget(reference=lambda x: 2 * x)
def count_twice(x: Bit, rng: Rng, *, kappa: int = 2, refreshes: bool = False) -> Count:
    return Shares(join(count_bits(None, [list(x)] * kappa, rng, refreshes=refreshes)))


def sampler(x, y, q, rng, refreshes):
    """Algorithm 15, with Algorithms 13 and 9."""
    kappa = len(x)
    z = join(count_bits(count_bits(None, x, rng, refreshes=refreshes), y, rng, down=True, refreshes=refreshes))
    z = sec_add(z, refresh_xor(list(embed(kappa, Bool(z[0].bits))), rng), rng)
    A = embed(0, ModQ(q))
    for plane in reversed(planes_of(z)):
        A = A * 2 + refresh(residues(algorithm_6(plane, q, lambda: rng.residue(q)), q))
    return A - kappa


@gadget()
def sample_planes(a: Bit, b: Bit, c: Bit, d: Bit, e: Bit, f: Bit, rng: Rng, *, q: int = 3, kappa: int = 2) -> Residue:
    x, y = ([list(plane) for plane in planes[:kappa]] for planes in ((a, b, c), (d, e, f)))
    return sampler(x, y, q, rng, refreshes=False)


@gadget(reference=lambda x, y: x.bit_count() - y.bit_count())
def sample_words(x: Coins, y: Coins, rng: Rng, *, q: int = 3, kappa: int = 2, refreshes: bool = False) -> Residue:
    return sampler(planes_of(list(x)), planes_of(list(y)), q, rng, refreshes)


@gadget(reference=lambda x, y: x.bit_count() - y.bit_count())
def oder(
    x: Coins, y: Coins, rng: Rng, *, q: int = 5, kappa: int = 1, flaw: Literal["none", "wide", "r_last"] = "none"
) -> Residue:
    """Algorithm 23 with its corrections. Unlike the library's, it doubles r."""

    def masked_product(first, second):
        w, z = (wide(w1), wide(z1)) if flaw == "wide" else (w1, z1)
        w2, z2 = first - w, second - z
        products = [reduced(a * b, q) for a, b in ((w, z), (w, z2), (w2, z), (w2, z2))]
        return sum(products[1:], products[0]) + r if flaw == "r_last" else sum(products, r)

    A1, A2 = embed(0, ModQ(q))
    for (x1, x2), (y1, y2) in zip(planes_of(list(x)), planes_of(list(y)), strict=True):
        w1, z1, r = (rng.residue(q) for _ in range(3))
        A1 = A1 + (x1.mod(q) - y1) - masked_product(x1, x2) * 2
        A2 = A2 + (x2.mod(q) - y2) + masked_product(y1, y2) * 2
    return residues([A1, A2], q)
