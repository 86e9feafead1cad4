"""The input checks of FIPS 203, section 7, and whether a masked secret belongs to its public key."""

from typing import Annotated

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Int,
    Mod2k,
    ModQ,
    Public,
    Secret,
    Shuffle,
    UInt,
    Variable,
    Word,
    declassify,
    embed,
    gadget,
    loop,
    otherwise,
    refresh,
    require,
    sharewise,
    unmasked,
    when,
)
from maskc.gadgets.arrays import copy, public_bytes
from maskc.gadgets.keccak import sha3
from maskc.gadgets.ntt import Masks, N, intt
from maskc.gadgets.schemes import kem_reference
from maskc.gadgets.schemes.bytes import polynomial_of, unpacked
from maskc.gadgets.schemes.kem_parameters import INVALID_KEY, SETS, Q, Scheme
from maskc.gadgets.schemes.kem_polynomials import Polynomial, polynomials, times_matrix
from maskc.gadgets.schemes.ml_kem import EncapsulationKey


@gadget(name="_check_ek", claims=PINI, reference=kem_reference.check_ek, sample=kem_reference.valid_ek)
def check_ek(ek: EncapsulationKey, *, scheme: Scheme = "ml-kem-768") -> None:
    """The modulus check of section 7.2."""
    for j in loop(SETS[scheme].k):
        for _, number in unpacked(ek, 384 * j, 12):
            require(number < Q, INVALID_KEY)


def is_unreduced(share: Word) -> Word:
    """Whether the 16 bits that store it hold q or more, as erased flash does."""
    return ((share.resize(32) + (2**16 - Q)) >> 16).resize(16)


@gadget(name="_is_small", claims=PINI, sliced=True)
def is_small(f: Polynomial, *, eta: int = 2) -> Annotated[Secret, UInt(1)]:
    """One secret bit: whether every coefficient is from -eta to eta."""
    small = Variable(Secret(1, UInt(1)))
    for i in loop(N):
        small.value &= (f[i] + eta).integer() <= 2 * eta
    return small.value


@gadget(claims=PINI, reference=kem_reference.check, sample=kem_reference.valid_key)
def ml_kem_check(
    s_hat: Annotated[Array[Secret], ArrayOf(ModQ(Q), lambda scheme: SETS[scheme].k * N)],
    ek: EncapsulationKey,
    h: Annotated[Array[Int], ArrayOf(Public(8), 32)],
    *,
    scheme: Scheme = "ml-kem-768",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """Returns -3 unless ek is well formed, h is its hash, and s_hat is its secret. It declassifies only that one bit.

    The secret belongs to ek if s and e = t - As are as small as key generation makes them. A share that is not below q
    is refused too.

    NIST, FIPS 203, sections 7.2 and 7.3, and Algorithm 13. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, digest, rho = SETS[scheme], public_bytes(32), public_bytes(32)
    check_ek(ek, scheme=scheme)
    unmasked(sha3)(digest, ek, strength=256)
    for i in loop(32):
        require(digest[i] == h[i], INVALID_KEY)
    copy(rho, ek[-32:])

    unreduced = Variable(embed(0, Mod2k(16)))
    for i in loop(p.k * N):
        unreduced.value += sharewise(is_unreduced, s_hat[i].shares(), kind=Mod2k)
    valid = Variable(Secret(unreduced.value) == 0)
    # A stored key has the same shares in every call.
    fresh = polynomials(p.k)
    for i in loop(p.k * N):
        fresh[i] = refresh(s_hat[i])
    # One loop for the rows of -e and of s, so that the comparison is compiled once.
    for row in loop(2 * p.k):
        f_hat, f = polynomials(), polynomials()
        with when(row < p.k):
            product = times_matrix(fresh, rho, row)
            for i, t in unpacked(ek, 384 * row, 12):
                f_hat[i] = product[i] - t
        with otherwise():
            copy(f_hat, polynomial_of(fresh, row - p.k))
        intt(f, f_hat, masks=masks, shuffle=shuffle)
        valid.value &= is_small(f, eta=p.eta1)
    require(declassify(valid.value), INVALID_KEY)
