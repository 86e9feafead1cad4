"""What ML-DSA does without a secret: it hashes messages, and verifies signatures."""

from hashlib import shake_256
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Int, Public, Variable, gadget, loop, require, select, unmasked, when
from maskc.gadgets.arrays import copy, public_bytes
from maskc.gadgets.ciphers.sponge import Context, sponge_absorb_public, sponge_init, sponge_squeeze
from maskc.gadgets.keccak import STATE_BYTES, shake
from maskc.gadgets.ntt import N
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.bytes import pack, polynomial_of, unpacked
from maskc.gadgets.schemes.dsa_parameters import INVALID_SIGNATURE, SETS, D, Parameters, Q, Scheme
from maskc.gadgets.schemes.dsa_polynomials import response_row
from maskc.gadgets.schemes.dsa_public import (
    Matrix,
    high_part,
    public_intt,
    public_ntt,
    public_polynomials,
    public_unpack,
    sample_in_ball,
)
from maskc.gadgets.schemes.ml_dsa import PK, Digest


@gadget(name="_hash_joined", claims=PINI, reference=lambda head, tail: shake_256(bytes([*head, *tail])).digest(64))
def hash_joined(
    digest: Annotated[Array[Int], ArrayOf(Public(8), 64, "out")],
    head: Annotated[Array[Int], ArrayOf(Public(8), "h")],
    h: Int,
    tail: Annotated[Array[Int], ArrayOf(Public(8), "n")],
    n: Int,
) -> None:
    """SHAKE256 of two strings, one after the other, so that a message need not be copied."""
    context = Context(public_bytes(STATE_BYTES), public_bytes(1), public_bytes(1))  # type: ignore[arg-type]
    unmasked(sponge_init)(context)
    unmasked(sponge_absorb_public)(context, head, h)
    unmasked(sponge_absorb_public)(context, tail, n)
    unmasked(sponge_squeeze)(digest, context, len(digest))


def hints_in(signature: Array[Int], i: Int, start: Variable[Int], p: Parameters) -> Array[Int]:
    """Algorithm 21, for polynomial i. `start` is the number of hints before it, and afterwards includes its own."""
    hints, end = public_bytes(N), signature[p.hints_start + p.omega + i]
    least: Variable[Int] = Variable(0)
    require((start.value <= end) & (end <= p.omega), INVALID_SIGNATURE)
    for at in loop(p.omega):
        with when((start.value <= at) & (at < end)):
            position = signature[p.hints_start + at]
            require(position >= least.value, INVALID_SIGNATURE)
            hints[position], least.value = 1, position + 1
    start.value = end
    return hints


def use_hint(hint: Int, r: Int, p: Parameters) -> Int:
    """Algorithm 40. Where r1 wraps to 0, r0 is negative, and the difference below is large too."""
    r1 = Variable(high_part(r, p))
    with when(hint):
        is_positive = (r - 2 * p.gamma2 * r1.value - 1 & 0xFFFFFFFF) < p.gamma2
        moved = r1.value + select(is_positive, 1, p.w1_values - 1)
        r1.value = select(moved < p.w1_values, moved, moved - p.w1_values)
    return r1.value


@gadget(claims=PINI, reference=dsa_reference.verify, sample=dsa_reference.valid_signature)
def ml_dsa_verify(
    signature: Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].signature_bytes)],
    pk: Annotated[Array[Int], PK()],
    mu: Digest,
    *,
    scheme: Scheme = "ml-dsa-65",
) -> None:
    """ML-DSA.Verify_internal, on the message representative mu. Returns -1 unless the signature is valid.

    It handles no secret, so nothing is masked at any order. It holds one row of the matrix at a time.

    NIST, FIPS 204, Algorithm 8. See [Signatures](signatures.md).

    Randomness: none.
    """
    p = SETS[scheme]
    z_hat, a_hat, challenge = public_polynomials(p.ell), Matrix(pk, p), public_bytes(p.challenge_bytes)
    for j in loop(p.ell):
        z = public_unpack(signature, p.challenge_bytes + 32 * p.z_bits * j, p.z_bits, p.gamma1)
        for i in loop(N):
            require((z[i] < p.gamma1 - p.beta) | (z[i] > Q - (p.gamma1 - p.beta)), INVALID_SIGNATURE)
        copy(polynomial_of(z_hat, j), public_ntt(z))
    copy(challenge, signature[: p.challenge_bytes])
    c_hat = public_ntt(sample_in_ball(challenge, p.tau))

    commitment, digest = public_bytes(64 + 32 * p.w1_bits * p.k), public_bytes(p.challenge_bytes)
    count: Variable[Int] = Variable(0)
    copy(commitment, mu)
    for i in loop(p.k):
        hints, t, w = hints_in(signature, i, count, p), public_polynomials(), public_polynomials()
        for at, t1 in unpacked(pk, 32 + 320 * i, 10):
            t[at] = t1 << D
        unmasked(response_row)(w, z_hat, a_hat.row(i), c_hat, public_ntt(t))
        public_intt(w)
        for at in loop(N):
            w[at] = use_hint(hints[at], w[at], p)
        pack(commitment, 64 + 32 * p.w1_bits * i, p.w1_bits, w.__getitem__)
    for at in loop(p.omega):
        require((at < count.value) | (signature[p.hints_start + at] == 0), INVALID_SIGNATURE)
    unmasked(shake)(digest, commitment, out_bytes=p.challenge_bytes)
    for at in loop(p.challenge_bytes):
        require(digest[at] == challenge[at], INVALID_SIGNATURE)
