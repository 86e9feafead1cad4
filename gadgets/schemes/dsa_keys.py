"""The masked key of ML-DSA: generating it, importing the standard's private key, and checking it."""

from typing import Annotated

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    Mod2k,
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
from maskc.gadgets.arrays import copy, secret_bytes
from maskc.gadgets.keccak import shake
from maskc.gadgets.ntt import Masks, N, intt_in_place
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.bytes import polynomial_of
from maskc.gadgets.schemes.dsa_parameters import INVALID_KEY, SETS, D, Q, Scheme
from maskc.gadgets.schemes.dsa_polynomials import dot_product, polynomials, protection_of
from maskc.gadgets.schemes.dsa_public import (
    Matrix,
    decode_t,
    encode_t,
    public_intt,
    public_ntt,
    require_equal,
    require_hash,
)
from maskc.gadgets.schemes.dsa_rounding import ml_dsa_check_norm
from maskc.gadgets.schemes.dsa_sampling import ml_dsa_expand_s
from maskc.gadgets.schemes.ml_dsa import PK, S1_HAT, T0, Digest, Seed, decoded_s, expanded_seed, rows_of_t_hat

NewVector = Annotated[Array[Secret], S1_HAT("out")]
NewKey = Annotated[Array[Secret], ArrayOf(Bool(8), 32, "out")]
NewPublicKey = Annotated[Array[Int], PK("out")]
NewDigest = Annotated[Array[Int], ArrayOf(Public(8), 64, "out")]
NewT0 = Annotated[Array[Int], T0("out")]


@gadget(claims=PINI, reference=dsa_reference.keygen_stored)
def ml_dsa_keygen_stored(
    s1_hat: NewVector,
    key: NewKey,
    pk: NewPublicKey,
    tr: NewDigest,
    t0: NewT0,
    seed: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ml_dsa_keygen, into the parts of the masked key that ml_dsa_sign_stored takes.

    NIST, FIPS 204, Algorithm 6. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p = SETS[scheme]
    rho_prime, own_key = expanded_seed(pk, seed, p)
    copy(key, own_key)

    def small(number: Int) -> Array[Secret]:
        ml_dsa_expand_s(s := polynomials(), rho_prime, number, scheme=scheme)
        return s

    for i, t_hat in rows_of_t_hat(s1_hat, Matrix(pk, p), small, protection_of(masks, shuffle)):
        encode_t(pk, t0, public_intt(t_hat), i, 32 * D * i)
    unmasked(shake)(tr, pk, out_bytes=64)


@gadget(claims=PINI, reference=dsa_reference.import_key, sample=dsa_reference.valid_key)
def ml_dsa_import(
    s1_hat: NewVector,
    key: NewKey,
    pk: NewPublicKey,
    tr: NewDigest,
    t0: NewT0,
    sk: Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].sk_bytes)],
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """The masked key for a private key of the standard. sk is not masked, so run this where nobody measures.

    Returns -3 if a coefficient of s1 or s2 is beyond eta, or if t0 or tr does not belong to them.

    NIST, FIPS 204, Algorithms 6 and 25. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, is_small = SETS[scheme], Variable(Secret(1, UInt(1)))
    # Masked before anything else, since only secret arrays are wiped.
    encoded = secret_bytes(p.t0_start - 128)
    for masked, start in ((key, 32), (encoded, 128)):
        for i in loop(len(masked) // 4):
            masked.packed(32)[i] = refresh(Secret(sk.packed(32)[start // 4 + i], UInt(32)))
    copy(pk, sk[:32])

    def small(number: Int) -> Array[Secret]:
        s = decoded_s(encoded, number, p)
        is_small.value &= ml_dsa_check_norm(s, bound=p.eta + 1, largest=1 << p.s_bits)
        return s

    for i, t_hat in rows_of_t_hat(s1_hat, Matrix(sk, p), small, protection_of(masks, shuffle)):
        encode_t(pk, t0, public_intt(t_hat), i, 32 * D * i)
    require(declassify(is_small.value), INVALID_KEY)
    unmasked(shake)(tr, pk, out_bytes=64)
    require_equal(tr, sk[64:128])
    require_equal(t0, sk[p.t0_start :])


def is_unreduced(share: Word) -> Word:
    """Whether the 32 bits that store it hold q or more, as erased flash does."""
    word = share.resize(32)
    return ((word | word + (2**31 - Q)) >> 31).resize(16)


@gadget(claims=PINI, reference=dsa_reference.check, sample=dsa_reference.valid_key_without_seed)
def ml_dsa_check(
    s1_hat: Annotated[Array[Secret], S1_HAT()],
    pk: Annotated[Array[Int], PK()],
    tr: Digest,
    t0: Annotated[Array[Int], T0()],
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """Returns -3 unless tr is the hash of pk, and s1_hat and t0 belong to pk. It declassifies only that one bit.

    They belong to it if no coefficient of s1 or of s2 = t - A s1 is beyond eta. A share that is not below q is refused
    too.

    NIST, FIPS 204, Algorithm 6. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p = SETS[scheme]
    require_hash(tr, pk)
    unreduced = Variable(embed(0, Mod2k(16)))
    for i in loop(p.ell * N):
        unreduced.value += sharewise(is_unreduced, s1_hat[i].shares(), kind=Mod2k)
    valid = Variable(Secret(unreduced.value) == 0)
    # A stored key has the same shares in every call.
    fresh, a_hat = polynomials(p.ell), Matrix(pk, p)
    for i in loop(p.ell * N):
        fresh[i] = refresh(s1_hat[i])
    # One loop for the rows of -s2 and of s1, so that the comparison is compiled once.
    for row in loop(p.k + p.ell):
        f = polynomials()
        with when(row < p.k):
            dot_product(f, fresh, a_hat.row(row))
            t_hat = public_ntt(decode_t(pk, t0, row))
            for i in loop(N):
                f[i] -= t_hat[i]
        with otherwise():
            copy(f, polynomial_of(fresh, row - p.k))
        intt_in_place(f, **protection_of(masks, shuffle))
        valid.value &= ml_dsa_check_norm(f, bound=p.eta + 1)
    require(declassify(valid.value), INVALID_KEY)
