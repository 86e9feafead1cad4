"""Between the plain byte strings of FIPS 203 and shares."""

from hashlib import sha3_256
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Int, ModQ, Public, Secret, UInt, gadget, loop, refresh, unmasked
from maskc.gadgets.arrays import publish
from maskc.gadgets.keccak import sha3
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes.bytes import unpacked
from maskc.gadgets.schemes.kem_parameters import SETS, Q, Scheme
from maskc.gadgets.schemes.kem_polynomials import Seed
from maskc.gadgets.schemes.ml_kem import EncapsulationKey, NewKey, NewVector
from maskc.gadgets.schemes.plain_polynomials import numbers_in


@gadget(claims=PINI, reference=lambda dk, scheme: (numbers_in(dk[: 384 * SETS[scheme].k], 12), dk[-32:]))
def ml_kem_import(
    s_hat: NewVector,
    z: NewKey,
    dk: Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].dk_bytes)],
    *,
    scheme: Scheme = "ml-kem-768",
) -> None:
    """Fresh shares of the secret parts of a decapsulation key. dk is not masked, so run this where nobody measures.

    NIST, FIPS 203, Algorithm 18, lines 1 and 4.

    Randomness: P values mod q for each coefficient, and 8P words.
    """
    for j in loop(SETS[scheme].k):
        for i, number in unpacked(dk, 384 * j, 12):
            s_hat[j * N + i] = refresh(Secret(number, ModQ(Q)))
    for i in loop(8):
        z.packed(32)[i] = refresh(Secret(dk.packed(32)[len(dk) // 4 - 8 + i], UInt(32)))


@gadget(claims=PINI, reference=lambda key: key)
def ml_kem_unmask(plain: Annotated[Array[Int], ArrayOf(Public(8), 32, "out")], key: Seed) -> None:
    """Declassifies a shared key, for a caller that cannot take shares.

    Randomness: 8P words.
    """
    publish(plain, key)


@gadget(name="_hash_ek", claims=PINI, reference=lambda ek: sha3_256(bytes(ek)).digest())
def hash_ek(
    h: Annotated[Array[Int], ArrayOf(Public(8), 32, "out")], ek: EncapsulationKey, *, scheme: Scheme = "ml-kem-768"
) -> None:
    """H(ek), which a decapsulation key holds."""
    unmasked(sha3)(h, ek, strength=256, in_bytes=SETS[scheme].ek_bytes)
