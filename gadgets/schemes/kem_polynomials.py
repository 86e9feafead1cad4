"""The sampling, compression and arithmetic of FIPS 203, section 4, on one polynomial at a time.

A gadget on arrays that is called from several places is compiled once.
"""

from collections.abc import Iterator
from typing import Annotated

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    ModQ,
    Public,
    Secret,
    UInt,
    Variable,
    array,
    declassify,
    gadget,
    loop,
)
from maskc.gadgets.binomial import weight
from maskc.gadgets.compress import Part, decode_sliced, fixed_point
from maskc.gadgets.keccak import Sponge
from maskc.gadgets.ntt import N, products
from maskc.gadgets.schemes.bytes import Position, pack, secret_bytes, unpacked
from maskc.gadgets.schemes.kem_parameters import Q
from maskc.gadgets.schemes.sampling import PublicStream, sample

RING = "ml-kem-768"  # all three parameter sets have the same ring
SMALL_BITS = 3
XOF, PRF = Sponge.shake(128), Sponge.shake(256)

Seed = Annotated[Array[Secret], ArrayOf(Bool(8), 32)]
Polynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N)]
NewPolynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N, "out")]
PublicPolynomial = Annotated[Array[Int], ArrayOf(Public(16), N)]
NewPublicPolynomial = Annotated[Array[Int], ArrayOf(Public(16), N, "out")]


def polynomials(count: int = 1) -> Array[Secret]:
    return array(ModQ(Q), count * N, Secret)


def public_polynomial() -> Array[Int]:
    return array(Public(16), N)


@gadget(name="_sample_ntt")
def sample_ntt(a: NewPublicPolynomial, rho: Annotated[Array[Int], ArrayOf(Public(8), 32)], i: Int, j: Int) -> None:
    """Algorithm 7, for the entry (i, j) of the matrix."""
    stream = PublicStream(XOF, rho, 32, j, i)

    def candidates() -> Iterator[tuple[Int, Int]]:
        for at in loop(0, XOF.rate, 3):
            low, middle, high = (stream.block[at + byte] for byte in range(3))
            for d in (low | (middle & 15) << 8, middle >> 4 | high << 4):
                yield d < Q, d

    sample(a, 5, stream.advance, candidates)


@gadget(name="_to_residues", claims=PINI, sliced=True)
def to_residues(f: NewPolynomial, small: Annotated[Array[Secret], ArrayOf(Bool(SMALL_BITS), N)]) -> None:
    for i in loop(N):
        f[i] = small[i].mod(Q)


@gadget(name="_sample_cbd", claims=PINI, sliced=True)
def sample_cbd(f: NewPolynomial, seed: Seed, nonce: Int, *, eta: int = 2) -> None:
    """Algorithm 8, on the bytes of the PRF."""
    stream, coins, weights = secret_bytes(64 * eta), array(Bool(2 * eta), N, Secret), array(Bool(SMALL_BITS), N, Secret)
    PRF.hash(stream, [seed], nonce)
    for i, bits in unpacked(stream, 0, 2 * eta):
        coins[i] = bits.resize(2 * eta)
    # x - y + eta is the weight of the bits of x and the inverted bits of y.
    for i in loop(N):
        weights[i] = weight((coins[i] ^ ((1 << eta) - 1 << eta)).split(1))
    to_residues(f, weights)
    for i in loop(N):
        f[i] -= eta


@gadget(name="_multiply_add", claims=PINI)
def multiply_add(
    total: Annotated[Array[Secret], ArrayOf(ModQ(Q), N, "inout")],
    vector: Annotated[Array[Secret], ArrayOf(ModQ(Q), "length")],
    j: Int,
    p: PublicPolynomial,
    *,
    length: int = N,
) -> None:
    """Algorithm 11: adds the product of p and polynomial j of the vector."""
    for i, product in products(vector, j * N, p, 0, RING):
        total[i] += product


def add(f: Array[Secret], g: Array[Secret]) -> None:
    for i in loop(N):
        f[i] += g[i]


def byte_decode(data: Array[Int], start: Position, d: int) -> Array[Int]:
    """Algorithm 6. Numbers of 12 bits are not reduced, since a product with a secret does that."""
    f = public_polynomial()
    for i, number in unpacked(data, start, d):
        f[i] = number
    return f


def decompress(f: Array[Int], d: int) -> Array[Int]:
    """Equation 4.8, in place."""
    for i in loop(N):
        f[i] = f[i] * Q + (1 << d - 1) >> d
    return f


def add_message(v: Array[Secret], m: Array[Secret]) -> None:
    """Adds Decompress_1(ByteDecode_1(m))."""
    bits, mu = array(Bool(SMALL_BITS), N, Secret), polynomials()
    for i, bit in unpacked(m, 0, 1):
        bits[i] = bit.resize(SMALL_BITS)
    to_residues(mu, bits)
    for i in loop(N):
        v[i] += mu[i] * ((Q + 1) // 2)


def message_of(w: Array[Secret]) -> Array[Secret]:
    """ByteEncode_1(Compress_1(w))."""
    m, bits = secret_bytes(32), array(Bool(1), N, Secret)
    for i in loop(N):
        bits[i] = Secret(decode_sliced(w[i], q=Q))
    pack(m, 0, 1, lambda i: bits[i])
    return m


@gadget(name="_publish_compressed", claims=PINI, sliced=True)
def publish_compressed(c: NewPublicPolynomial, f: Polynomial, *, d: int = 4) -> None:
    """Compress_d(f), equation 4.7. The bits that it drops stay secret."""
    compressed = array(Bool(16), N, Secret)
    for i in loop(N):
        compressed[i] = Secret(fixed_point(f[i].shares(), d))[-d:].resize(16)
    publish_pairs(c, compressed)


@gadget(name="_publish_pairs", claims=PINI, sliced=False)
def publish_pairs(c: NewPublicPolynomial, compressed: Annotated[Array[Secret], ArrayOf(Bool(16), N)]) -> None:
    for i in loop(N // 2):
        pair = declassify(compressed.packed(32)[i])
        c[2 * i], c[2 * i + 1] = pair, pair >> 16


@gadget(name="_compresses_to", claims=PINI, sliced=True)
def compresses_to(f: Polynomial, c: PublicPolynomial, *, d: int = 4) -> Annotated[Secret, UInt(1)]:
    """One secret bit: whether Compress_d(f) is c."""
    equal = Variable(Secret(1, UInt(1)))
    for i in loop(N):
        equal.value &= Secret(Part(N, Q, d).distance(f[i].shares(), c[i]))[-d:] == 0
    return equal.value
