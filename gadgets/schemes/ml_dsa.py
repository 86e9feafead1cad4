"""ML-DSA, as in NIST's FIPS 204, section 6. docs/schemes.md says what is declassified, and why that may be."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    ModQ,
    Public,
    Secret,
    Shuffle,
    UInt,
    Variable,
    array,
    declassify,
    gadget,
    loop,
    refresh,
    require,
    unmasked,
    when,
)
from maskc.gadgets.arrays import copy, public_bytes, secret_bytes
from maskc.gadgets.keccak import shake
from maskc.gadgets.ntt import Masks, N, intt_in_place, ntt_in_place
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.bytes import pack, part_of, polynomial_of
from maskc.gadgets.schemes.dsa_parameters import MOST_ATTEMPTS, SETS, D, Parameters, Q, Scheme
from maskc.gadgets.schemes.dsa_polynomials import coefficients, dot_product, polynomials, protection_of, response_row
from maskc.gadgets.schemes.dsa_public import (
    HALF,
    Matrix,
    Rows,
    decode_t,
    encode_t,
    high_part,
    public_intt,
    public_ntt,
    public_polynomials,
    public_unpack,
    reduced,
    require_hash,
    sample_in_ball,
)
from maskc.gadgets.schemes.dsa_rounding import ml_dsa_check_low_bits, ml_dsa_check_norm, ml_dsa_high_bits
from maskc.gadgets.schemes.dsa_sampling import H, bit_unpack, ml_dsa_expand_mask, ml_dsa_expand_s
from maskc.gadgets.schemes.sampling import LIMIT_REACHED, is_less

PK = partial(ArrayOf, Public(8), lambda scheme: SETS[scheme].pk_bytes)
S1_HAT = partial(ArrayOf, ModQ(Q), lambda scheme: SETS[scheme].ell * N)
T0 = partial(ArrayOf, Public(8), lambda scheme: SETS[scheme].t0_bytes)
_SK = partial(ArrayOf, Bool(8), lambda scheme: SETS[scheme].sk_bytes)
Seed = Annotated[Array[Secret], ArrayOf(Bool(8), 32)]
Digest = Annotated[Array[Int], ArrayOf(Public(8), 64)]
NewSignature = Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].signature_bytes, "out")]
Rowwise = Callable[[Int], Array[Int]]
RAM_KIB = 128  # of the default board


def rows_of_t_hat(
    s1_hat: Array[Secret], a_hat: Matrix, small: Callable[[Int], Array[Secret]], protection: dict[str, Any]
) -> Iterator[tuple[Int, Array[Int]]]:
    """Algorithm 6, line 5. Writes s1_hat, and loops over the rows of t_hat. `small` gives those of s1 and s2."""
    p = a_hat.p
    # One loop for both vectors, so that `small` is compiled once.
    for number in loop(p.ell + p.k):
        s = small(number)
        ntt_in_place(s, **protection)
        with when(number < p.ell):
            copy(polynomial_of(s1_hat, number), s)
        with when(number >= p.ell):
            product_hat, t_hat = polynomials(), public_polynomials()
            dot_product(product_hat, s1_hat, a_hat.row(number - p.ell))
            for i in loop(N):
                s[i] += product_hat[i]
            for i in loop(N):
                t_hat[i] = declassify(s[i])
            yield number - p.ell, t_hat


def expanded_seed(pk: Array[Int], seed: Array[Secret], p: Parameters) -> tuple[Array[Secret], Array[Secret]]:
    """Algorithm 6, line 1. Declassifies rho to the start of pk, and gives rho' and K."""
    H.hash(seeds := secret_bytes(128), [seed], p.k, p.ell)
    for i in loop(8):
        pk.packed(32)[i] = declassify(seeds.packed(32)[i])  # rho
    return part_of(seeds, 32, 64), part_of(seeds, 96, 32)


def decoded_s(encoded: Array[Secret], number: Int, p: Parameters) -> Array[Secret]:
    """Algorithm 25, for one polynomial of s1 or s2."""
    s, length = polynomials(), 32 * p.s_bits
    bit_unpack(s, encoded[number * length : (number + 1) * length], bits=p.s_bits, b=p.eta)
    return s


@gadget(name="_encode_s", claims=PINI, sliced=True)
def encode_s(
    encoded: Annotated[Array[Secret], ArrayOf(Bool(8), lambda scheme: 32 * SETS[scheme].s_bits, "out")],
    s: Annotated[Array[Secret], ArrayOf(ModQ(Q), N)],
    *,
    scheme: Scheme = "ml-dsa-65",
) -> None:
    """Algorithm 24, for one polynomial of s1 or s2."""
    p = SETS[scheme]
    numbers = array(Bool(p.s_bits), N, Secret)
    for i in loop(N):
        numbers[i] = (p.eta - s[i]).integer().resize(p.s_bits)
    pack(encoded.packed(32), 0, p.s_bits, lambda i: numbers[i])


@gadget(claims=PINI, reference=dsa_reference.keygen)
def ml_dsa_keygen(
    pk: Annotated[Array[Int], PK("out")],
    sk: Annotated[Array[Secret], _SK("out")],
    seed: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-DSA.KeyGen_internal. sk is the standard's private key, in Boolean shares.

    It declassifies rho, t, and which half-bytes ExpandS rejects.

    NIST, FIPS 204, Algorithm 6. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, t0, tr = SETS[scheme], public_bytes(32 * D), public_bytes(64)
    rho_prime, key = expanded_seed(pk, seed, p)

    def small(number: Int) -> Array[Secret]:
        s, length = polynomials(), 32 * p.s_bits
        ml_dsa_expand_s(s, rho_prime, number, scheme=scheme)
        encode_s(sk[128:][number * length : (number + 1) * length], s, scheme=scheme)
        return s

    for i, t_hat in rows_of_t_hat(polynomials(p.ell), Matrix(pk, p), small, protection_of(masks, shuffle)):
        encode_t(pk, t0, public_intt(t_hat), i, 0)
        copy(sk[p.t0_start :][32 * D * i : 32 * D * (i + 1)], t0)
    unmasked(shake)(tr, pk, out_bytes=64)
    copy(sk, pk[:32])
    copy(sk[32:], key)
    copy(sk[64:], tr)


@dataclass
class Signer:
    """Algorithm 7, from its line 7 on. `t_hat` and `t0` give one row of each."""

    scheme: Scheme
    protection: dict[str, Any]
    a_hat: Matrix
    s1_hat: Array[Secret]
    t_hat: Rowwise
    t0: Rowwise

    @property
    def p(self) -> Parameters:
        return SETS[self.scheme]

    def sign(self, signature: Array[Int], key: Array[Secret], mu: Array[Int], rnd: Array[Secret]) -> None:
        H.hash(seed := secret_bytes(64), [key, rnd, mu])
        is_done: Variable[Int] = Variable(0)
        for kappa in loop(0, MOST_ATTEMPTS * self.p.ell, self.p.ell):
            with when(is_done.value == 0):
                y_hat = self.mask(seed, kappa)
                challenge = self.commit(y_hat, mu)
                c_hat = public_ntt(sample_in_ball(challenge, self.p.tau))
                is_short = declassify(self.respond(y_hat, c_hat))
                with when(is_short):
                    self.encode(signature, challenge, y_hat)
                # Apart from the block above, so that its arrays can take the place of y_hat.
                with when(is_short):
                    is_done.value = self.make_hints(signature, c_hat)
        require(is_done.value, LIMIT_REACHED)

    def mask(self, seed: Array[Secret], kappa: Int) -> Array[Secret]:
        """Line 11."""
        y_hat, y = polynomials(self.p.ell), polynomials()
        for j in loop(self.p.ell):
            ml_dsa_expand_mask(y, seed, kappa + j, scheme=self.scheme)
            ntt_in_place(y, **self.protection)
            copy(polynomial_of(y_hat, j), y)
        return y_hat

    def commit(self, y_hat: Array[Secret], mu: Array[Int]) -> Array[Int]:
        """Lines 12 to 15. w1 is hashed in shares, since that of a rejected attempt must stay secret."""
        p = self.p
        message = secret_bytes(64 + 32 * p.w1_bits * p.k)
        copy(message, mu)
        w, w1 = polynomials(), array(Bool(p.w1_bits), N, Secret)
        for i in loop(p.k):
            dot_product(w, y_hat, self.a_hat.row(i))
            intt_in_place(w, **self.protection)
            ml_dsa_high_bits(w1, w, scheme=self.scheme)
            pack(message.packed(32), 16 + 8 * p.w1_bits * i, p.w1_bits, w1.__getitem__)
        digest, challenge = secret_bytes(p.challenge_bytes), public_bytes(p.challenge_bytes)
        H.hash(digest, [message])
        for i in loop(p.challenge_bytes // 4):
            challenge.packed(32)[i] = declassify(digest.packed(32)[i])
        return challenge

    def respond(self, y_hat: Array[Secret], c_hat: Array[Int]) -> Secret:
        """Lines 18 to 23. Turns y_hat into the transform of z, and says whether both z and r0 are short."""
        p, is_short = self.p, Variable(Secret(1, UInt(1)))
        z, r, c_shares = polynomials(), polynomials(), polynomials()
        for j in loop(p.ell):
            for i in coefficients():
                y_hat[j * N + i] = z[i] = y_hat[j * N + i] + self.s1_hat[j * N + i] * c_hat[i]
            intt_in_place(z, **self.protection)
            is_short.value &= ml_dsa_check_norm(z, bound=p.gamma1 - p.beta, largest=p.gamma1 + p.beta)
        for i in loop(N):
            c_shares[i] = Secret(c_hat[i], ModQ(Q))
        for i in loop(p.k):
            response_row(r, y_hat, self.a_hat.row(i), c_shares, self.t_hat(i))
            intt_in_place(r, **self.protection)
            is_short.value &= ml_dsa_check_low_bits(r, scheme=self.scheme)
        return is_short.value

    def encode(self, signature: Array[Int], challenge: Array[Int], z_hat: Array[Secret]) -> None:
        """Algorithm 26, up to the hints. z may be public only now that both checks have passed."""
        p = self.p
        copy(signature, challenge)
        for j in loop(p.ell):
            z = public_polynomials()
            for i in loop(N):
                z[i] = declassify(z_hat[j * N + i])
            public_intt(z)
            start = p.challenge_bytes + 32 * p.z_bits * j
            pack(signature, start, p.z_bits, lambda i, z=z: reduced(Q + p.gamma1 - z[i]))  # type: ignore[misc]

    def make_hints(self, signature: Array[Int], c_hat: Array[Int]) -> Int:
        """Lines 25 to 28, and Algorithm 20: whether the attempt is accepted. It reads only z, c and t."""
        p, z_hat, positions = self.p, public_polynomials(self.p.ell), public_bytes(128)
        count: Variable[Int] = Variable(0)
        is_long: Variable[Int] = Variable(0)
        for j in loop(p.ell):
            z = public_unpack(signature, p.challenge_bytes + 32 * p.z_bits * j, p.z_bits, p.gamma1)
            copy(polynomial_of(z_hat, j), public_ntt(z))
        for i in loop(p.k):
            unmasked(dot_product)(c_t0 := public_polynomials(), public_ntt(self.t0(i)), c_hat)
            unmasked(response_row)(r := public_polynomials(), z_hat, self.a_hat.row(i), c_hat, self.t_hat(i))
            public_intt(r)
            public_intt(c_t0)
            for at in loop(N):
                if p.tau * HALF >= p.gamma2:
                    is_long.value |= (c_t0[at] >= p.gamma2) & (c_t0[at] <= Q - p.gamma2)
                with when(high_part(r[at], p) != high_part(reduced(r[at] + c_t0[at]), p)):
                    positions[count.value & 127] = at
                    count.value += 1
            signature[p.hints_start + p.omega + i] = count.value
        copy(signature[p.hints_start :], positions[: p.omega])
        return is_less(count.value, p.omega + 1) & ~is_long.value


def rows_that_fit(p: Parameters, secret: Array[Secret], *others: Array[Any]) -> int:
    """How many rows of the matrix leave room for these arrays, for y, and for a generous estimate of all else."""
    shares = len(secret[0].shares())

    def size(own: Array[Any]) -> int:
        element = own.type.element
        return len(own) * (4 if element.bits > 8 else 1) * (1 if isinstance(element, Public) else shares)

    free = RAM_KIB - sum(map(size, (secret, *others))) // 1024 - shares * (p.ell + 3) - 12
    return p.k if free >= p.k * p.ell else max(0, free // p.ell - 1)


@gadget(claims=PINI, reference=dsa_reference.sign, sample=dsa_reference.valid_key)
def ml_dsa_sign(
    signature: NewSignature,
    sk: Annotated[Array[Secret], _SK()],
    mu: Digest,
    rnd: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
    rows: Rows = None,
) -> None:
    """ML-DSA.Sign_internal, on the message representative mu. sk is the standard's private key, in Boolean shares.

    Each call first converts s1 and s2 to shares mod q, and declassifies rho and t. Of a rejected attempt, it
    declassifies the challenge. Its time depends on the number of attempts.

    It keeps up to `rows` rows of the matrix; by default, as many as let it run in 128 KiB.

    NIST, FIPS 204, Algorithm 7. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p, protection, rho = SETS[scheme], protection_of(masks, shuffle), public_bytes(32)
    for i in loop(8):
        rho.packed(32)[i] = declassify(sk.packed(32)[i])
    s1_hat, t_hat = polynomials(p.ell), public_polynomials(p.k)
    a_hat = Matrix(rho, p, rows_that_fit(p, sk, s1_hat, t_hat, signature) if rows is None else rows)
    for i, row in rows_of_t_hat(s1_hat, a_hat, lambda number: decoded_s(sk[128:], number, p), protection):
        copy(polynomial_of(t_hat, i), row)

    def t0(i: Int) -> Array[Int]:
        encoded = public_bytes(32 * D)
        for at in loop(8 * D):
            encoded.packed(32)[at] = declassify(sk.packed(32)[p.t0_start // 4 + 8 * D * i + at])
        return public_unpack(encoded, 0, D, HALF)

    signer = Signer(scheme, protection, a_hat, s1_hat, partial(polynomial_of, t_hat), t0)
    signer.sign(signature, part_of(sk, 32, 32), mu, rnd)


@gadget(claims=PINI, reference=dsa_reference.sign_stored, sample=dsa_reference.valid_stored_key)
def ml_dsa_sign_stored(
    signature: NewSignature,
    s1_hat: Annotated[Array[Secret], S1_HAT("inout", kept=True)],
    key: Annotated[Array[Secret], ArrayOf(Bool(8), 32, "inout", kept=True)],
    pk: Annotated[Array[Int], PK()],
    tr: Digest,
    t0: Annotated[Array[Int], T0()],
    mu: Digest,
    rnd: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
    rows: Rows = None,
) -> None:
    """ml_dsa_sign with the parts of a masked key: the transform of s1, K, pk, tr and t0. Returns -3 unless tr is H(pk).

    It refreshes s1_hat and key in place. Unlike other outputs they are not zeroed if the call fails, so the key
    survives.

    NIST, FIPS 204, Algorithm 7. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of its parts, which `maskc bench` counts.
    """
    p = SETS[scheme]
    require_hash(tr, pk)
    for stored in (s1_hat, key.packed(32)):
        for i in loop(len(stored)):
            stored[i] = refresh(stored[i])
    # The C interface has a copy of the signature, and its caller one of pk.
    rows = rows_that_fit(p, s1_hat, pk, pk, t0, signature, signature) if rows is None else rows
    # The key holds t already. Transforming it for each use saves k KiB.
    signer = Signer(
        scheme,
        protection_of(masks, shuffle),
        Matrix(pk, p, rows),
        s1_hat,
        lambda i: public_ntt(decode_t(pk, t0, i)),
        lambda i: public_unpack(t0, 32 * D * i, D, HALF),
    )
    signer.sign(signature, key, mu, rnd)
