"""ML-DSA, as in NIST's FIPS 204, section 6. It is not masked: only its secret transforms can be protected."""

from functools import partial
from typing import Annotated, Any

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Bool,
    Int,
    Public,
    Secret,
    Shuffle,
    UInt,
    Variable,
    declassify,
    gadget,
    loop,
    require,
    unmasked,
    when,
)
from maskc.gadgets.keccak import shake
from maskc.gadgets.ntt import Masks, N, intt, ntt
from maskc.gadgets.schemes import dsa_reference
from maskc.gadgets.schemes.bytes import copy, pack, part_of, public_bytes, publish, secret_bytes
from maskc.gadgets.schemes.dsa_parameters import MOST_ATTEMPTS, SETS, D, Parameters, Scheme
from maskc.gadgets.schemes.dsa_polynomials import (
    H,
    bit_unpack,
    bounded,
    high_bits,
    is_below,
    mask,
    matrix_entry,
    multiply_add,
    polynomials,
    public_polynomials,
    residue,
    sample_in_ball,
)
from maskc.gadgets.schemes.sampling import LIMIT_REACHED

_SK = partial(ArrayOf, Bool(8), lambda scheme: SETS[scheme].sk_bytes)
Seed = Annotated[Array[Secret], ArrayOf(Bool(8), 32)]

unmasked_scheme = partial(
    gadget,
    claims=PINI,
    orders=range(1),
    other_orders="ML-DSA is not masked yet; give --order 0, where masks and shuffle protect its NTTs",
    sliced=False,
)


def transformed(f: Array[Secret], protection: dict[str, Any], direction: Any = ntt) -> Array[Secret]:
    result = polynomials()
    direction(result, f, **protection)
    return result


@unmasked_scheme(reference=dsa_reference.keygen)
def ml_dsa_keygen(
    pk: Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].pk_bytes, "out")],
    sk: Annotated[Array[Secret], _SK("out")],
    seed: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-DSA.KeyGen_internal.

    NIST, FIPS 204, Algorithm 6. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of one transform for each polynomial of s1 and of s2.
    """
    p, protection = SETS[scheme], {"scheme": scheme, "masks": masks, "shuffle": shuffle}
    seeds, s1_hat, tr = secret_bytes(128), polynomials(p.ell), public_bytes(64)
    H.hash(seeds, [seed], p.k, p.ell)
    publish(pk, seeds, 0, 32)
    rho_prime = part_of(seeds, 32, 64)

    def small(number: Int) -> Array[Secret]:
        s = bounded(rho_prime, number, p.eta)
        pack(sk, 128 + 32 * p.s_bits * number, p.s_bits, lambda i: (p.eta - s[i]).integer())
        return s

    def make_t(i: Int) -> None:
        product_hat = polynomials()
        for j in loop(p.ell):
            multiply_add(product_hat, s1_hat, j, matrix_entry(pk, i, j), 0)
        t, s2 = transformed(product_hat, protection, intt), small(p.ell + i)

        def rounded(at: Int) -> Secret:
            """Algorithm 35. The low D bits are 2^(D-1) - 1 + t0, and the rest is t1."""
            return (t[at] + s2[at]).integer() + ((1 << D - 1) - 1)

        pack(pk, 32 + 320 * i, 10, lambda at: declassify(rounded(at)[D:]))
        pack(sk, p.t0_start + 32 * D * i, D, lambda at: ~rounded(at)[:D])

    for j in loop(p.ell):
        copy(s1_hat, j * N, transformed(small(j), protection), 0, N)
    for i in loop(p.k):
        make_t(i)
    unmasked(shake)(tr, pk, out_bytes=64)
    copy(sk, 0, seeds, 0, 32)
    copy(sk, 32, seeds, 96, 32)
    copy(sk, 64, tr, 0, 64)


class Signer:
    """Algorithm 7, from its line 2 on."""

    def __init__(self, sk: Array[Secret], p: Parameters, protection: dict[str, Any]) -> None:
        self.p, self.protection, rho = p, protection, public_bytes(32)
        # s1, s2 and t0, one after the other.
        self.secrets_hat, self.a_hat = polynomials(p.ell + 2 * p.k), public_polynomials(p.k * p.ell)
        for j in loop(p.ell + p.k):
            s = bit_unpack(sk, 128 + 32 * p.s_bits * j, p.s_bits, p.eta)
            copy(self.secrets_hat, j * N, transformed(s, protection), 0, N)
        for i in loop(p.k):
            t0 = bit_unpack(sk, p.t0_start + 32 * D * i, D, 1 << D - 1)
            copy(self.secrets_hat, (p.ell + p.k + i) * N, transformed(t0, protection), 0, N)
        publish(rho, sk, 0, 32)
        for i in loop(p.k):
            for j in loop(p.ell):
                copy(self.a_hat, (i * p.ell + j) * N, matrix_entry(rho, i, j), 0, N)

    def attempt(self, signature: Array[Int], seed: Array[Secret], kappa: Int, mu: Array[Int]) -> Int:
        """Whether it wrote a signature. Of a rejected attempt, only the challenge becomes public."""
        p, y_hat, w, c_hat = self.p, polynomials(self.p.ell), polynomials(self.p.k), public_polynomials()
        for j in loop(p.ell):
            copy(y_hat, j * N, transformed(mask(seed, kappa + j, p), self.protection), 0, N)
        challenge = self._commit(w, y_hat, mu)
        unmasked(ntt)(c_hat, sample_in_ball(challenge, p.tau), scheme=self.protection["scheme"])

        def plus_c_times(total_hat: Array[Secret], which: Int) -> Array[Secret]:
            multiply_add(total_hat, self.secrets_hat, which, c_hat, 0)
            return transformed(total_hat, self.protection, intt)

        is_good, hint_count = Variable(Secret(1, UInt(1))), Variable(Secret(0, UInt(32)))
        z, hints = y_hat, w  # each overwrites what it is computed from
        for j in loop(p.ell):
            copy(total_hat := polynomials(), 0, y_hat, j * N, N)
            z_j = plus_c_times(total_hat, j)
            for i in loop(N):
                is_good.value &= is_below(z_j[i], p.gamma1 - p.beta)
                z[j * N + i] = z_j[i]
        for j in loop(p.k):
            c_s2, c_t0 = plus_c_times(polynomials(), p.ell + j), plus_c_times(polynomials(), p.ell + p.k + j)
            for i in loop(N):
                r = w[j * N + i] - c_s2[i]
                r1 = high_bits(r, p)
                is_good.value &= is_below(r - residue(r1) * (2 * p.gamma2), p.gamma2 - p.beta)
                is_good.value &= is_below(c_t0[i], p.gamma2)
                hint = (high_bits(r + c_t0[i], p) ^ r1) > 0
                hint_count.value += hint.resize(32)
                hints[j * N + i] = residue(hint)
        is_accepted = declassify(is_good.value & (hint_count.value <= p.omega))
        with when(is_accepted):
            self._encode(signature, challenge, z, hints)
        return is_accepted

    def _commit(self, w: Array[Secret], y_hat: Array[Secret], mu: Array[Int]) -> Array[Int]:
        p = self.p
        w1, digest, challenge = (
            secret_bytes(32 * p.w1_bits * p.k),
            secret_bytes(p.challenge_bytes),
            public_bytes(p.challenge_bytes),
        )
        for i in loop(p.k):
            w_hat = polynomials()
            for j in loop(p.ell):
                multiply_add(w_hat, y_hat, j, self.a_hat, i * p.ell + j)
            w_i = transformed(w_hat, self.protection, intt)
            copy(w, i * N, w_i, 0, N)
            pack(w1, 32 * p.w1_bits * i, p.w1_bits, lambda at, w_i=w_i: high_bits(w_i[at], p))  # type: ignore[misc]
        H.hash(digest, [mu, w1])
        publish(challenge, digest, 0, p.challenge_bytes)
        return challenge

    def _encode(self, signature: Array[Int], challenge: Array[Int], z: Array[Secret], hints: Array[Secret]) -> None:
        """Algorithms 20 and 26."""
        p, positions = self.p, public_bytes(128)
        count: Variable[Int] = Variable(0)
        copy(signature, 0, challenge, 0, p.challenge_bytes)
        for j in loop(p.ell):
            start = p.challenge_bytes + 32 * p.z_bits * j
            pack(signature, start, p.z_bits, lambda i, j=j: declassify(p.gamma1 - z[j * N + i]))  # type: ignore[misc]
        for j in loop(p.k):
            for i in loop(N):
                with when(declassify(hints[j * N + i])):
                    positions[count.value & 127] = i
                    count.value += 1
            signature[p.hints_start + p.omega + j] = count.value
        copy(signature, p.hints_start, positions, 0, p.omega)


@unmasked_scheme(reference=dsa_reference.sign, sample=dsa_reference.valid_key)
def ml_dsa_sign(
    signature: Annotated[Array[Int], ArrayOf(Public(8), lambda scheme: SETS[scheme].signature_bytes, "out")],
    sk: Annotated[Array[Secret], _SK()],
    mu: Annotated[Array[Int], ArrayOf(Public(8), 64)],
    rnd: Seed,
    *,
    scheme: Scheme = "ml-dsa-65",
    masks: Masks = "none",
    shuffle: Shuffle = "none",
) -> None:
    """ML-DSA.Sign_internal, on the message representative mu. Its time depends on the number of attempts.

    NIST, FIPS 204, Algorithm 7. See [ML-KEM and ML-DSA](schemes.md).

    Randomness: that of one transform for each polynomial of s1, s2 and t0, and of 2l + 3k for each attempt.
    """
    p, seed = SETS[scheme], secret_bytes(64)
    signer = Signer(sk, p, {"scheme": scheme, "masks": masks, "shuffle": shuffle})
    H.hash(seed, [part_of(sk, 32, 32), rnd, mu])
    is_done: Variable[Int] = Variable(0)
    for kappa in loop(0, MOST_ATTEMPTS * p.ell, p.ell):
        with when(is_done.value == 0):
            is_done.value = signer.attempt(signature, seed, kappa, mu)
    require(is_done.value, LIMIT_REACHED)
