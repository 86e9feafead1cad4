"""The parts of FIPS 204 that handle only public values: the matrix, the challenge, t and the hints."""

from typing import Annotated

from maskc import (
    Array,
    ArrayOf,
    Between,
    Int,
    Public,
    Variable,
    array,
    gadget,
    loop,
    require,
    select,
    unmasked,
    when,
)
from maskc.gadgets.arrays import copy, public_bytes
from maskc.gadgets.keccak import Sponge, shake
from maskc.gadgets.ntt import N, intt_in_place, ntt_in_place
from maskc.gadgets.schemes.bytes import Position, pack, polynomial_of, unpacked
from maskc.gadgets.schemes.dsa_parameters import INVALID_KEY, D, Parameters, Q
from maskc.gadgets.schemes.dsa_polynomials import RING
from maskc.gadgets.schemes.sampling import Stream, blocks, is_less, sample_residues

G, H = Sponge.shake(128), Sponge.shake(256)
HALF = 1 << D - 1  # the largest coefficient of t0

Rows = Annotated[int | None, Between(0, 8)]


def public_polynomials(count: int = 1) -> Array[Int]:
    return array(Public(32), count * N)


def public_ntt(f: Array[Int]) -> Array[Int]:
    """In place."""
    unmasked(ntt_in_place)(f, scheme=RING)
    return f


def public_intt(f: Array[Int]) -> Array[Int]:
    """In place."""
    unmasked(intt_in_place)(f, scheme=RING)
    return f


@gadget(name="_rej_ntt_poly")
def rej_ntt_poly(
    a: Annotated[Array[Int], ArrayOf(Public(32), N, "out")],
    rho: Annotated[Array[Int], ArrayOf(Public(8), 32)],
    i: Int,
    j: Int,
) -> None:
    """Algorithm 30, for the entry (i, j) of the matrix."""
    sample_residues(a, Q, Stream(G, rho, j, i), bits=24, most=6)


class Matrix:
    """Algorithm 32. The first `rows` rows are kept. The others are expanded into one more, for each use."""

    def __init__(self, rho: Array[Int], p: Parameters, rows: int = 0) -> None:
        self.rho, self.p, self.kept = public_bytes(32), p, p.k if rows >= p.k - 1 else rows
        self.entries = public_polynomials(min(self.kept + 1, p.k) * p.ell)
        copy(self.rho, rho[:32])
        if self.kept:
            for i in loop(self.kept):
                self._expand(i, i)

    def row(self, i: Int) -> Array[Int]:
        """Valid until the next call."""
        if self.kept == self.p.k:
            return self._place(i)
        if not self.kept:
            self._expand(0, i)
            return self.entries
        with when(i >= self.kept):
            self._expand(self.kept, i)
        return self._place(select(i < self.kept, i, self.kept))

    def _place(self, place: Position) -> Array[Int]:
        length = self.p.ell * N
        return self.entries[place * length : (place + 1) * length]

    def _expand(self, place: Position, i: Int) -> None:
        for j in loop(self.p.ell):
            rej_ntt_poly(polynomial_of(self._place(place), j), self.rho, i, j)


def sample_in_ball(seed: Array[Int], tau: int) -> Array[Int]:
    """Algorithm 29."""
    c, signs, stream = public_polynomials(), array(Public(32), 2), Stream(H, seed)
    i: Variable[Int] = Variable(N - tau)
    for block in blocks(i, 2, stream.advance):
        is_first = is_less(block, 1)
        for word in range(2):
            signs[word] |= stream.block[word] * is_first
        for at in loop(H.rate):
            j, done = stream.block[at >> 2] >> 8 * (at & 3) & 255, i.value - (N - tau)
            with when(at >= 8 * is_first), when(i.value < N), when(j <= i.value):
                c[i.value & N - 1] = c[j]
                c[j] = 1 + (Q - 2) * (signs[done >> 5 & 1] >> (done & 31) & 1)
                i.value += 1
    return c


def reduced(x: Int) -> Int:
    """x mod q, for an x below 2q."""
    difference = x - Q & 0xFFFFFFFF
    return difference + (difference >> 31) * Q & 2**23 - 1


def high_part(r: Int, p: Parameters) -> Int:
    """Algorithm 37. The division is by a reciprocal, which is rounded up by less than would change a quotient."""
    zeros = (2 * p.gamma2 & -2 * p.gamma2).bit_length() - 1
    r1 = ((r & 2**23 - 1) + (p.gamma2 - 1) >> zeros) * -(-(2**24) // (2 * p.gamma2 >> zeros)) >> 24
    return r1 * (r1 < p.w1_values)


def public_unpack(data: Array[Int], start: Position, bits: int, b: int) -> Array[Int]:
    """Algorithm 19."""
    f = public_polynomials()
    for i, number in unpacked(data, start, bits):
        f[i] = reduced(Q + b - number)
    return f


def encode_t(pk: Array[Int], t0: Array[Int], t: Array[Int], i: Int, t0_start: Position) -> None:
    """Algorithm 35, and the packing of both parts. The low D bits of t + HALF - 1 are the complement of HALF - t0."""
    pack(pk, 32 + 320 * i, 10, lambda at: t[at] + (HALF - 1) >> D & 1023)
    pack(t0, t0_start, D, lambda at: ~(t[at] + (HALF - 1)) & (1 << D) - 1)


def decode_t(pk: Array[Int], t0: Array[Int], i: Int) -> Array[Int]:
    t = public_unpack(t0, 32 * D * i, D, HALF)
    for at, t1 in unpacked(pk, 32 + 320 * i, 10):
        t[at] = reduced(t[at] + (t1 << D))
    return t


def require_equal(data: Array[Int], expected: Array[Int]) -> None:
    for i in loop(len(data)):
        require(data[i] == expected[i], INVALID_KEY)


def require_hash(tr: Array[Int], pk: Array[Int]) -> None:
    digest = public_bytes(64)
    unmasked(shake)(digest, pk, out_bytes=64)
    require_equal(digest, tr)
