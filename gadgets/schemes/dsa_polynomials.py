"""The sampling, rounding and arithmetic of FIPS 204, section 7, on one polynomial at a time."""

from collections.abc import Iterator
from functools import cache
from typing import Annotated

from maskc import (
    Array,
    ArrayOf,
    Int,
    ModQ,
    Public,
    Secret,
    Variable,
    array,
    declassify,
    gadget,
    loop,
    select,
    when,
)
from maskc.gadgets.keccak import Sponge, absorbed, keccak_f1600
from maskc.gadgets.ntt import N, products
from maskc.gadgets.schemes.bytes import Position, copy, public_bytes, secret_bytes, unpacked
from maskc.gadgets.schemes.dsa_parameters import Parameters, Q
from maskc.gadgets.schemes.sampling import PublicStream, blocks, sample

RING = "ml-dsa-65"  # all three parameter sets have the same ring
G, H = Sponge.shake(128), Sponge.shake(256)


def polynomials(count: int = 1) -> Array[Secret]:
    return array(ModQ(Q), count * N, Secret)


def public_polynomials(count: int = 1) -> Array[Int]:
    return array(Public(32), count * N)


def matrix_entry(rho: Array[Int], i: Position, j: Position) -> Array[Int]:
    """Algorithms 30 and 32."""
    a, stream = public_polynomials(), PublicStream(G, rho, 32, j, i)

    def candidates() -> Iterator[tuple[Int, Int]]:
        for at in loop(0, G.rate, 3):
            z = stream.block[at] | stream.block[at + 1] << 8 | (stream.block[at + 2] & 127) << 16
            yield z < Q, z

    sample(a, 6, stream.advance, candidates)
    return a


def bounded(seed: Array[Secret], nonce: Position, eta: int) -> Array[Secret]:
    """Algorithms 15 and 31. Which half-bytes are rejected becomes public, and says nothing of the others."""
    s, state = polynomials(), absorbed([seed], *H, nonce, 0)

    def candidates() -> Iterator[tuple[Int, Secret]]:
        for at in loop(H.rate):
            for half in state[at].split(4):
                b = half.resize(32)
                small = b - 5 * quotient(b, 5, 16) if eta == 2 else b
                yield declassify(half < (15 if eta == 2 else 9)), eta - residue(small)

    sample(s, 4, lambda: keccak_f1600(state), candidates)
    return s


def mask(seed: Array[Secret], nonce: Int, p: Parameters) -> Array[Secret]:
    """Algorithm 34, for one polynomial."""
    stream = secret_bytes(32 * p.z_bits)
    H.hash(stream, [seed], nonce & 255, nonce >> 8)
    return bit_unpack(stream, 0, p.z_bits, p.gamma1)


def sample_in_ball(seed: Array[Int], tau: int) -> Array[Int]:
    """Algorithm 29."""
    c, signs, stream = public_polynomials(), public_bytes(8), PublicStream(H, seed, len(seed))
    i: Variable[Int] = Variable(N - tau)
    for block in blocks(i, 2, stream.advance):
        with when(block == 0):
            copy(signs, 0, stream.block, 0, 8)
        for at in loop(H.rate):
            j, done = stream.block[at], i.value - (N - tau)
            with when((block > 0) | (at >= 8)), when(i.value < N), when(j <= i.value):
                c[i.value & N - 1] = c[j]
                c[j] = 1 + (Q - 2) * (signs[done >> 3 & 7] >> (done & 7) & 1)
                i.value += 1
    return c


def bit_unpack(data: Array[Secret], start: Position, bits: int, b: int) -> Array[Secret]:
    """Algorithm 19."""
    f = polynomials()
    for i, number in unpacked(data, start, bits):
        f[i] = b - residue(number)
    return f


def residue(x: Secret) -> Secret:
    """x mod Q, for an x that is below 2^22."""
    return x.resize(22).mod(Q)


def quotient(x: Secret, divisor: int, limit: int) -> Secret:
    """x // divisor, for an x of 32 bits that is below `limit`."""
    zeros = (divisor & -divisor).bit_length() - 1
    factor, shift = _reciprocal(divisor >> zeros, (limit - 1 >> zeros) + 1)
    return (x >> zeros) * factor >> shift


@cache
def _reciprocal(divisor: int, limit: int) -> tuple[int, int]:
    """Rounding the factor up adds less than 1 / divisor to any quotient."""
    factors = ((-(-(1 << shift) // divisor), shift) for shift in range(32))
    return next((f, s) for f, s in factors if (f * divisor - (1 << s)) * limit < 1 << s and f * limit < 2**32)


def high_bits(r: Secret, p: Parameters) -> Secret:
    """Algorithms 36 and 37. The low bits are r - 2 gamma2 r1 mod q, also where r1 wraps to 0."""
    r1 = quotient(r.integer().resize(32) + (p.gamma2 - 1), 2 * p.gamma2, Q + p.gamma2)
    return select(r1 < p.w1_values, r1, 0)


def is_below(x: Secret, bound: int) -> Secret:
    """Whether |x| < bound."""
    return (x + (bound - 1)).integer() < 2 * bound - 1


@gadget(name="_dsa_multiply_add", sliced=False)
def multiply_add(
    total: Annotated[Array[Secret], ArrayOf(ModQ(Q), N, "inout")],
    vector: Annotated[Array[Secret], ArrayOf(ModQ(Q), "length")],
    j: Int,
    factors: Annotated[Array[Int], ArrayOf(Public(32), "factor_length")],
    which: Int,
    *,
    length: int = N,
    factor_length: int = N,
) -> None:
    """Algorithm 45: adds the product of polynomial j of the vector and one of the public factors."""
    for i, product in products(vector, j * N, factors, which * N, RING):
        total[i] += product
