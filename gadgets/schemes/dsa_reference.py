"""ML-DSA on plain integers: what `maskc run` compares with."""

from collections.abc import Iterable, Sequence
from hashlib import shake_128, shake_256
from random import Random

from maskc.gadgets.ntt import N, interpolation, product_of, remainders
from maskc.gadgets.schemes.dsa_parameters import MOST_ATTEMPTS, SETS, D, Q
from maskc.gadgets.schemes.plain_polynomials import Polynomial, dot, encoded, numbers_in, total, vector_in

Bytes = Sequence[int]


def _hash(data: Iterable[int], length: int) -> bytes:
    return shake_256(bytes(data)).digest(length)


def _matrix(rho: Bytes, scheme: str) -> list[list[Polynomial]]:
    def entry(i: int, j: int) -> Polynomial:
        candidates = (z % 2**23 for z in numbers_in(shake_128(bytes([*rho, j, i])).digest(1008), 24))
        return [z for z in candidates if z < Q][:N]

    return [[entry(i, j) for j in range(SETS[scheme].ell)] for i in range(SETS[scheme].k)]


def _bounded(seed: Bytes, nonce: int, eta: int) -> Polynomial:
    values = 2 * eta + 1
    return [eta - b % values for b in numbers_in(_hash([*seed, nonce, 0], 544), 4) if b < 16 - 16 % values][:N]


def _challenge(seed: Bytes, tau: int) -> Polynomial:
    stream, c = _hash(seed, 272), [0] * N
    positions = iter(stream[8:])
    for i, sign in zip(range(N - tau, N), numbers_in(stream[:8], 1), strict=False):
        j = next(j for j in positions if j <= i)
        c[i], c[j] = c[j], 1 - 2 * sign
    return c


def _from(b: int, vector: Iterable[Polynomial]) -> list[Polynomial]:
    return [[(b - x) % Q for x in f] for f in vector]


def _centred(x: int, modulus: int) -> int:
    return x % modulus - modulus * (x % modulus > modulus // 2)


def _norm(vector: Iterable[Polynomial]) -> int:
    return max(abs(_centred(x, Q)) for f in vector for x in f)


def decompose(r: int, gamma2: int) -> tuple[int, int]:
    r0 = _centred(r, 2 * gamma2)
    return (0, r0 - 1) if r - r0 == Q - 1 else ((r - r0) // (2 * gamma2), r0)


def keygen(seed: Bytes, scheme: str) -> tuple[bytes, bytes]:
    p = SETS[scheme]
    seeds = _hash([*seed, p.k, p.ell], 128)
    s = [_bounded(seeds[32:96], nonce, p.eta) for nonce in range(p.ell + p.k)]
    s1_hat = [remainders(f, scheme) for f in s[: p.ell]]
    rows = zip(_matrix(seeds[:32], scheme), s[p.ell :], strict=True)
    t = [total([interpolation(dot(row, s1_hat, scheme), scheme), s2], scheme) for row, s2 in rows]
    t0 = [[_centred(x, 1 << D) for x in f] for f in t]
    pk = seeds[:32] + encoded(([x - _centred(x, 1 << D) >> D for x in f] for f in t), 10)
    secrets = encoded(_from(p.eta, s), p.s_bits) + encoded(_from(1 << D - 1, t0), D)
    return pk, seeds[:32] + seeds[96:] + _hash(pk, 64) + secrets


def sign(sk: Bytes, mu: Bytes, rnd: Bytes, scheme: str) -> bytes:
    p = SETS[scheme]
    a_hat, seed = _matrix(sk[:32], scheme), _hash([*sk[32:64], *rnd, *mu], 64)
    secrets = _from(p.eta, vector_in(sk[128 : p.t0_start], p.s_bits)) + _from(
        1 << D - 1, vector_in(sk[p.t0_start :], D)
    )
    secrets_hat = [remainders(f, scheme) for f in secrets]

    def parts(vector: Iterable[Polynomial], which: int) -> list[Polynomial]:
        return [[decompose(x, p.gamma2)[which] for x in f] for f in vector]

    def sums(left: Iterable[Polynomial], right: Iterable[Polynomial]) -> list[Polynomial]:
        return [total(pair, scheme) for pair in zip(left, right, strict=True)]

    for kappa in range(0, MOST_ATTEMPTS * p.ell, p.ell):
        streams = (_hash(seed + (kappa + j).to_bytes(2, "little"), 32 * p.z_bits) for j in range(p.ell))
        y = _from(p.gamma1, vector_in(b"".join(streams), p.z_bits))
        y_hat = [remainders(f, scheme) for f in y]
        w = [interpolation(dot(row, y_hat, scheme), scheme) for row in a_hat]
        challenge = _hash(bytes(mu) + encoded(parts(w, 0), p.w1_bits), p.challenge_bytes)
        c_hat = remainders(_challenge(challenge, p.tau), scheme)
        c_times = [interpolation(product_of(f, c_hat, scheme), scheme) for f in secrets_hat]
        z, r, c_t0 = sums(y, c_times[: p.ell]), sums(w, _from(0, c_times[p.ell : -p.k])), c_times[-p.k :]
        pairs = zip(parts(r, 0), parts(sums(r, c_t0), 0), strict=True)
        hints = [[i for i in range(N) if f[i] != g[i]] for f, g in pairs]
        positions = bytes(i for own in hints for i in own)
        is_short = _norm(z) < p.gamma1 - p.beta and _norm(parts(r, 1)) < p.gamma2 - p.beta and _norm(c_t0) < p.gamma2
        if is_short and len(positions) <= p.omega:
            ends = bytes(sum(map(len, hints[: j + 1])) for j in range(p.k))
            return challenge + encoded(_from(p.gamma1, z), p.z_bits) + positions.ljust(p.omega, b"\0") + ends
    raise ValueError("this key gives no signature")


def valid_key(chance: Random, scheme: str) -> dict[str, Bytes]:
    return {"sk": keygen(chance.randbytes(32), scheme)[1]}
