"""ML-DSA on plain integers: what `maskc run` compares with."""

from collections.abc import Iterable, Sequence
from hashlib import shake_128, shake_256
from itertools import pairwise
from random import Random
from typing import NamedTuple

from maskc import FailedCall
from maskc.gadgets.ntt import N, interpolation, product_of, remainders
from maskc.gadgets.schemes.dsa_parameters import INVALID_KEY, INVALID_SIGNATURE, MOST_ATTEMPTS, SETS, D, Q
from maskc.gadgets.schemes.plain_polynomials import Polynomial, dot, encoded, numbers_in, split, total, vector_in
from maskc.gadgets.schemes.sampling import LIMIT_REACHED

Bytes = Sequence[int]


class StoredKey(NamedTuple):
    s1_hat: Polynomial
    key: Bytes
    pk: Bytes
    tr: Bytes
    t0: Bytes


def _hash(data: Iterable[int], length: int) -> bytes:
    return shake_256(bytes(data)).digest(length)


def _matrix(rho: Bytes, scheme: str) -> list[list[Polynomial]]:
    def entry(i: int, j: int) -> Polynomial:
        candidates = (z % 2**23 for z in numbers_in(shake_128(bytes([*rho, j, i])).digest(1008), 24))
        return [z for z in candidates if z < Q][:N]

    return [[entry(i, j) for j in range(SETS[scheme].ell)] for i in range(SETS[scheme].k)]


def _seeded(seed: Bytes, nonce: int, length: int) -> bytes:
    return _hash([*seed, nonce & 255, nonce >> 8 & 255], length)


def expand_s(seed: Bytes, nonce: int, scheme: str) -> Polynomial:
    eta = SETS[scheme].eta
    values = 2 * eta + 1
    return [eta - b % values for b in numbers_in(_seeded(seed, nonce, 544), 4) if b < 16 - 16 % values][:N]


def expand_mask(seed: Bytes, nonce: int, scheme: str) -> Polynomial:
    p = SETS[scheme]
    return [(p.gamma1 - v) % Q for v in numbers_in(_seeded(seed, nonce, 32 * p.z_bits), p.z_bits)]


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


def high_bits(w: Polynomial, scheme: str) -> Polynomial:
    return [decompose(x, SETS[scheme].gamma2)[0] for x in w]


def check_low_bits(r: Polynomial, scheme: str) -> bool:
    p = SETS[scheme]
    return all(abs(decompose(x, p.gamma2)[1]) < p.gamma2 - p.beta for x in r)


def check_norm(f: Polynomial, bound: int) -> bool:
    return _norm([f]) < bound


def _products(rho: Bytes, s1_hat: list[Polynomial], scheme: str) -> list[Polynomial]:
    return [interpolation(dot(row, s1_hat, scheme), scheme) for row in _matrix(rho, scheme)]


def _key_pair(rho: Bytes, key: Bytes, s: list[Polynomial], scheme: str) -> tuple[bytes, bytes]:
    p = SETS[scheme]
    products = _products(rho, [remainders(f, scheme) for f in s[: p.ell]], scheme)
    t = [total(pair, scheme) for pair in zip(products, s[p.ell :], strict=True)]
    t0 = [[_centred(x, 1 << D) for x in f] for f in t]
    pk = bytes(rho) + encoded(([x - _centred(x, 1 << D) >> D for x in f] for f in t), 10)
    secrets = encoded(_from(p.eta, s), p.s_bits) + encoded(_from(1 << D - 1, t0), D)
    return pk, bytes([*rho, *key]) + _hash(pk, 64) + secrets


def keygen(seed: Bytes, scheme: str) -> tuple[bytes, bytes]:
    p = SETS[scheme]
    seeds = _hash([*seed, p.k, p.ell], 128)
    s = [expand_s(seeds[32:96], nonce, scheme) for nonce in range(p.ell + p.k)]
    return _key_pair(seeds[:32], seeds[96:], s, scheme)


def _s_in(sk: Bytes, scheme: str) -> list[Polynomial]:
    p = SETS[scheme]
    return _from(p.eta, vector_in(sk[128 : p.t0_start], p.s_bits))


def _stored(pk: Bytes, sk: Bytes, scheme: str) -> StoredKey:
    p = SETS[scheme]
    s1_hat = [x for f in _s_in(sk, scheme)[: p.ell] for x in remainders(f, scheme)]
    return StoredKey(s1_hat, sk[32:64], pk, sk[64:128], sk[p.t0_start :])


def keygen_stored(seed: Bytes, scheme: str) -> StoredKey:
    return _stored(*keygen(seed, scheme), scheme)


def import_key(sk: Bytes, scheme: str) -> StoredKey:
    s = _s_in(sk, scheme)
    if _norm(s) > SETS[scheme].eta:
        raise FailedCall(INVALID_KEY)
    pk, expected = _key_pair(sk[:32], sk[32:64], s, scheme)
    if bytes(sk) != expected:
        raise FailedCall(INVALID_KEY)
    return _stored(pk, sk, scheme)


def _secrets_of(s1_hat: Polynomial, pk: Bytes, tr: Bytes, t0: Bytes, scheme: str) -> list[Polynomial]:
    """s1, and then t - A s1."""
    if bytes(tr) != _hash(pk, 64):
        raise FailedCall(INVALID_KEY)
    high = ([x << D for x in f] for f in vector_in(pk[32:], 10))
    terms = zip(
        high, _from(1 << D - 1, vector_in(t0, D)), _from(0, _products(pk[:32], split(s1_hat), scheme)), strict=True
    )
    return [interpolation(f, scheme) for f in split(s1_hat)] + [total(row, scheme) for row in terms]


def check(s1_hat: Polynomial, pk: Bytes, tr: Bytes, t0: Bytes, scheme: str) -> tuple[()]:
    if _norm(_secrets_of(s1_hat, pk, tr, t0, scheme)) > SETS[scheme].eta:
        raise FailedCall(INVALID_KEY)
    return ()


def sign(sk: Bytes, mu: Bytes, rnd: Bytes, scheme: str) -> bytes:
    return _signature(sk[:32], _s_in(sk, scheme), sk[SETS[scheme].t0_start :], mu, [*sk[32:64], *rnd], scheme)


def sign_stored(
    s1_hat: Polynomial, key: Bytes, pk: Bytes, tr: Bytes, t0: Bytes, mu: Bytes, rnd: Bytes, scheme: str
) -> tuple[bytes, Polynomial, Bytes]:
    return _signature(pk[:32], _secrets_of(s1_hat, pk, tr, t0, scheme), t0, mu, [*key, *rnd], scheme), s1_hat, key


def _signature(rho: Bytes, s: list[Polynomial], t0: Bytes, mu: Bytes, key_rnd: Bytes, scheme: str) -> bytes:
    p = SETS[scheme]
    a_hat, seed = _matrix(rho, scheme), _hash([*key_rnd, *mu], 64)
    secrets_hat = [remainders(f, scheme) for f in s + _from(1 << D - 1, vector_in(t0, D))]

    def parts(vector: Iterable[Polynomial], which: int) -> list[Polynomial]:
        return [[decompose(x, p.gamma2)[which] for x in f] for f in vector]

    def sums(left: Iterable[Polynomial], right: Iterable[Polynomial]) -> list[Polynomial]:
        return [total(pair, scheme) for pair in zip(left, right, strict=True)]

    for kappa in range(0, MOST_ATTEMPTS * p.ell, p.ell):
        y = [expand_mask(seed, kappa + j, scheme) for j in range(p.ell)]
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
    raise FailedCall(LIMIT_REACHED)


def valid_key(chance: Random, scheme: str) -> dict[str, Bytes]:
    return {"sk": keygen(chance.randbytes(32), scheme)[1]}


def valid_stored_key(chance: Random, scheme: str) -> dict[str, Bytes]:
    return keygen_stored(chance.randbytes(32), scheme)._asdict()


def valid_key_without_seed(chance: Random, scheme: str) -> dict[str, Bytes]:
    return {name: part for name, part in valid_stored_key(chance, scheme).items() if name != "key"}


def _nearly_below(chance: Random, bound: int) -> Polynomial:
    """About half of the time, one coefficient reaches the bound."""
    f = [chance.choice((1 - bound, bound - 1, chance.randrange(1 - bound, bound))) for _ in range(N)]
    if chance.random() < 0.5:
        f[chance.randrange(N)] = chance.choice((-bound, bound))
    return f


def nearly_short(chance: Random, bound: int) -> dict[str, Polynomial]:
    return {"f": [x % Q for x in _nearly_below(chance, bound)]}


def nearly_low(chance: Random, scheme: str) -> dict[str, Polynomial]:
    p = SETS[scheme]
    return {
        "r": [(x + 2 * p.gamma2 * chance.randrange(p.w1_values)) % Q for x in _nearly_below(chance, p.gamma2 - p.beta)]
    }


def _hints_in(encoding: Bytes, omega: int) -> list[list[int]]:
    ends = list(encoding[omega:])
    hints = [list(encoding[start:end]) for start, end in pairwise([0, *ends])]
    is_rising = ends == sorted(ends) and all(own == sorted(set(own)) for own in hints)
    if not is_rising or ends[-1] > omega or any(encoding[ends[-1] : omega]):
        raise FailedCall(INVALID_SIGNATURE)
    return hints


def verify(signature: Bytes, pk: Bytes, mu: Bytes, scheme: str) -> tuple[()]:
    p = SETS[scheme]
    challenge, hints = bytes(signature[: p.challenge_bytes]), _hints_in(signature[p.hints_start :], p.omega)
    z = _from(p.gamma1, vector_in(signature[p.challenge_bytes : p.hints_start], p.z_bits))
    products = _products(pk[:32], [remainders(f, scheme) for f in z], scheme)
    c_hat, w1 = remainders(_challenge(challenge, p.tau), scheme), []
    for product, t1, own in zip(products, vector_in(pk[32:], 10), hints, strict=True):
        c_t = interpolation(product_of(remainders([-x << D for x in t1], scheme), c_hat, scheme), scheme)
        parts = enumerate(decompose(x, p.gamma2) for x in total([product, c_t], scheme))
        w1.append([(r1 + (i in own) * (1 if r0 > 0 else -1)) % p.w1_values for i, (r1, r0) in parts])
    if _norm(z) >= p.gamma1 - p.beta or challenge != _hash(bytes(mu) + encoded(w1, p.w1_bits), p.challenge_bytes):
        raise FailedCall(INVALID_SIGNATURE)
    return ()


def valid_signature(chance: Random, scheme: str) -> dict[str, Bytes]:
    (pk, sk), mu = keygen(chance.randbytes(32), scheme), chance.randbytes(64)
    return {"signature": sign(sk, mu, bytes(32), scheme), "pk": pk, "mu": mu}
