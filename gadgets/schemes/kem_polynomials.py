"""The matrix, compression and arithmetic of FIPS 203, section 4, on one polynomial at a time.

A gadget on arrays that is called from several places is compiled once.
"""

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
    array,
    declassify,
    gadget,
    loop,
    table,
)
from maskc.gadgets.arrays import secret_bytes
from maskc.gadgets.compress import decode_sliced, fixed_point
from maskc.gadgets.keccak import Sponge
from maskc.gadgets.ntt import N, ring_of
from maskc.gadgets.schemes.bytes import Position, pack, unpacked
from maskc.gadgets.schemes.kem_parameters import Q
from maskc.gadgets.schemes.sampling import Stream, sample_residues

RING = "ml-kem-768"  # all three parameter sets have the same ring
UNROLLED = 4
XOF = Sponge.shake(128)

Seed = Annotated[Array[Secret], ArrayOf(Bool(8), 32)]
Polynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N)]
NewPolynomial = Annotated[Array[Secret], ArrayOf(ModQ(Q), N, "out")]
PublicPolynomial = Annotated[Array[Int], ArrayOf(Public(16), N)]
NewPublicPolynomial = Annotated[Array[Int], ArrayOf(Public(16), N, "out")]


def polynomials(count: int = 1) -> Array[Secret]:
    return array(ModQ(Q), count * N, Secret)


def public_polynomials(count: int = 1) -> Array[Int]:
    return array(Public(16), count * N)


@gadget(name="_sample_ntt")
def sample_ntt(a: NewPublicPolynomial, rho: Annotated[Array[Int], ArrayOf(Public(8), 32)], i: Int, j: Int) -> None:
    """Algorithm 7, for the entry (i, j) of the matrix."""
    sample_residues(a, Q, Stream(XOF, rho, j, i), bits=12, most=5)


@gadget(name="_inner_product", claims=PINI)
def inner_product(
    f: NewPolynomial,
    vector: Annotated[Array[Secret], ArrayOf(ModQ(Q), "length")],
    row: Annotated[Array[Int], ArrayOf(Public(16), "length")],
    *,
    length: int = N,
) -> None:
    """The sum of Algorithm 11 over all polynomials. Each coefficient is reduced once, and each root used once.

    The numbers of `row` have 12 bits.
    """
    roots = table(ring_of(RING).roots)
    # The parts of one iteration share the constants of their reductions.
    for part in (first + own for first in loop(0, N // 2, UNROLLED) for own in range(UNROLLED)):
        sums: list[Secret] = []
        for start in range(0, length, N):
            i = start + 2 * part
            # The ANDs change nothing, but let two products share an instruction, which takes signed factors.
            x0, x1, p0, p1 = vector[i], vector[i + 1], row[i] & 0xFFF, row[i + 1] & 0xFFF
            terms = [x0 * p0, x0 * p1, x1 * p1]
            sums = [total + term for total, term in zip(sums, terms, strict=True)] if sums else terms
            sums[1] += x1 * p0
        f[2 * part], f[2 * part + 1] = sums[0] + sums[2] * roots[part], sums[1]


def times_matrix(vector: Array[Secret], rho: Array[Int], i: Int, *, transposed: bool = False) -> Array[Secret]:
    """Polynomial i of the product of the matrix and the vector."""
    f, row = polynomials(), array(Public(16), len(vector))
    for j in loop(len(vector) // N):
        sample_ntt(row[j * N : (j + 1) * N], rho, *((j, i) if transposed else (i, j)))
    inner_product(f, vector, row)
    return f


def add(f: Array[Secret], g: Array[Secret]) -> None:
    for i in loop(N):
        f[i] += g[i]


def decompress(c: Array[Int], start: Position, d: int) -> Array[Int]:
    """Algorithm 6, and then equation 4.8."""
    f = public_polynomials()
    for i, number in unpacked(c, start, d):
        f[i] = number * Q + (1 << d - 1) >> d
    return f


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
