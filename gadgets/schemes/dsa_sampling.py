"""From secret bytes to polynomials in shares mod q: ExpandS, ExpandMask and BitUnpack of FIPS 204."""

from collections.abc import Iterator
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, Secret, array, declassify, gadget, loop, table
from maskc.gadgets.arrays import secret_bytes
from maskc.gadgets.keccak import Sponge
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.bytes import unpacked
from maskc.gadgets.schemes.dsa_parameters import SETS, Q, Scheme
from maskc.gadgets.schemes.dsa_polynomials import NewPolynomial
from maskc.gadgets.schemes.sampling import Stream, sample

H = Sponge.shake(256)
LANES = 32
LOWEST_BITS = 0x11111111  # of the half-bytes of a word

LongSeed = Annotated[Array[Secret], ArrayOf(Bool(8), 64)]


@gadget(name="_bit_unpack", claims=PINI, sliced=True)
def bit_unpack(
    f: NewPolynomial,
    data: Annotated[Array[Secret], ArrayOf(Bool(8), lambda bits: 32 * bits)],
    *,
    bits: int = 4,
    b: int = 4,
) -> None:
    """Algorithm 19."""
    numbers = array(Bool(bits), LANES, Secret)
    for strip in loop(N // LANES):
        for lane, number in unpacked(data.packed(32), strip * bits, bits, LANES):
            numbers[lane] = number.resize(bits)
        for lane in loop(LANES):
            f[strip * LANES + lane] = b - numbers[lane].mod(Q)


@gadget(claims=PINI, reference=dsa_reference.expand_mask)
def ml_dsa_expand_mask(y: NewPolynomial, seed: LongSeed, nonce: Int, *, scheme: Scheme = "ml-dsa-65") -> None:
    """One polynomial of ExpandMask, in shares mod q. The low 16 bits of `nonce` are kappa plus its number.

    NIST, FIPS 204, Algorithm 34.

    Randomness: that of five calls of keccak_f1600, and of b2a_q.sliced for 256 values.
    """
    p = SETS[scheme]
    H.hash(stream := secret_bytes(32 * p.z_bits), [seed], nonce, nonce >> 8)
    bit_unpack(y, stream, bits=p.z_bits, b=p.gamma1)


def rejected_halves(word: Secret, eta: int) -> Secret:
    """The lowest bit of each half-byte says whether it is 15, or for eta = 4 whether it is above 8."""
    if eta == 2:
        pairs = word & word >> 1
        return pairs & pairs >> 2 & LOWEST_BITS
    return (word | word >> 1 | word >> 2) & word >> 3 & LOWEST_BITS


@gadget(name="_from_half_bytes", claims=PINI, sliced=True)
def from_half_bytes(s: NewPolynomial, halves: Annotated[Array[Secret], ArrayOf(Bool(4), N)], *, eta: int = 4) -> None:
    """Algorithm 15, for half-bytes that it accepts."""
    for i in loop(N):
        b = table([half % 5 for half in range(16)])[halves[i]] if eta == 2 else halves[i]
        s[i] = eta - b.mod(Q)


@gadget(claims=PINI, reference=dsa_reference.expand_s)
def ml_dsa_expand_s(s: NewPolynomial, seed: LongSeed, nonce: Int, *, scheme: Scheme = "ml-dsa-65") -> None:
    """One polynomial of ExpandS, in shares mod q. The low 16 bits of `nonce` are its number.

    It declassifies which half-bytes are rejected. The accepted ones are independent of that.

    NIST, FIPS 204, Algorithms 31 and 33.

    Randomness: for each block of SHAKE256, that of keccak_f1600 and at most 34(3G + P) words; and that of b2a_q.sliced
    for 256 values.
    """
    eta, halves = SETS[scheme].eta, array(Bool(4), N, Secret)
    stream = Stream(H, seed, nonce, nonce >> 8)

    def candidates() -> Iterator[tuple[Int, Secret]]:
        for at in loop(H.rate // 4):
            rejected = declassify(rejected_halves(stream.block[at], eta))
            for shift in loop(0, 32, 4):
                yield ~rejected >> shift & 1, (stream.block[at] >> shift).resize(4)

    sample(halves, 4, stream.advance, candidates)
    from_half_bytes(s, halves, eta=eta)
