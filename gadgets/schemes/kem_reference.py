"""ML-KEM on plain integers: what `maskc run` compares with."""

from collections.abc import Sequence
from hashlib import sha3_256, sha3_512, shake_128, shake_256
from random import Random

from maskc import FailedCall
from maskc.gadgets.compress import compress
from maskc.gadgets.ntt import N, interpolation, remainders
from maskc.gadgets.schemes.kem_parameters import INVALID_KEY, SETS, Q
from maskc.gadgets.schemes.plain_polynomials import Polynomial, dot, encoded, numbers_in, split, total, vector_in

Bytes = Sequence[int]


def _entry(rho: Bytes, i: int, j: int) -> Polynomial:
    return [d for d in numbers_in(shake_128(bytes([*rho, j, i])).digest(840), 12) if d < Q][:N]


def _noise(seed: Bytes, nonce: int, eta: int) -> Polynomial:
    weights = [coins.bit_count() for coins in numbers_in(shake_256(bytes([*seed, nonce])).digest(64 * eta), eta)]
    return [(x - y) % Q for x, y in zip(weights[::2], weights[1::2], strict=True)]


def _compressed(vector: list[Polynomial], d: int) -> bytes:
    return encoded(([compress(x, Q, d) for x in f] for f in vector), d)


def _decompressed(data: Bytes, d: int) -> list[Polynomial]:
    return split([x * Q + (1 << d - 1) >> d for x in numbers_in(data, d)])


def _encrypt(ek: Bytes, m: Bytes, r: Bytes, scheme: str) -> bytes:
    k, eta1, eta2, du, dv = SETS[scheme]
    y_hat = [remainders(_noise(r, i, eta1), scheme) for i in range(k)]
    rows = [*([_entry(ek[-32:], j, i) for j in range(k)] for i in range(k)), vector_in(ek[:-32], 12)]
    *u, v = (
        total([interpolation(dot(row, y_hat, scheme), scheme), _noise(r, k + i, eta2)], scheme)
        for i, row in enumerate(rows)
    )
    return _compressed(u, du) + _compressed([total([v, *_decompressed(m, 1)], scheme)], dv)


def keygen(d: Bytes, scheme: str) -> tuple[bytes, list[int]]:
    k, eta1, *_ = SETS[scheme]
    seeds = sha3_512(bytes([*d, k])).digest()
    noise = [remainders(_noise(seeds[32:], nonce, eta1), scheme) for nonce in range(2 * k)]
    rows = ([_entry(seeds[:32], i, j) for j in range(k)] for i in range(k))
    t_hat = (total([dot(row, noise[:k], scheme), e], scheme) for row, e in zip(rows, noise[k:], strict=True))
    return encoded(t_hat, 12) + seeds[:32], [x for f in noise[:k] for x in f]


def encaps(ek: Bytes, m: Bytes, scheme: str) -> tuple[bytes, bytes]:
    key_r = sha3_512(bytes(m) + sha3_256(bytes(ek)).digest()).digest()
    return key_r[:32], _encrypt(ek, m, key_r[32:], scheme)


def decaps(
    ciphertext: Bytes, s_hat: list[int], z: Bytes, ek: Bytes, h: Bytes, scheme: str
) -> tuple[bytes, list[int], Bytes]:
    _, _, _, du, dv = SETS[scheme]
    u_hat = [remainders(u, scheme) for u in _decompressed(ciphertext[: -32 * dv], du)]
    product = interpolation(dot(split(s_hat), u_hat, scheme), scheme)
    m = _compressed([total([*_decompressed(ciphertext[-32 * dv :], dv), [-x for x in product]], scheme)], 1)
    key_r = sha3_512(m + bytes(h)).digest()
    is_valid = _encrypt(ek, m, key_r[32:], scheme) == bytes(ciphertext)
    return key_r[:32] if is_valid else shake_256(bytes([*z, *ciphertext])).digest(32), s_hat, z


def valid_decapsulation(chance: Random, scheme: str) -> dict[str, Bytes]:
    ek, s_hat = keygen(chance.randbytes(32), scheme)
    _, ciphertext = encaps(ek, chance.randbytes(32), scheme)
    return {"ciphertext": ciphertext, "s_hat": s_hat, "ek": ek, "h": sha3_256(ek).digest()}


def check_ek(ek: Bytes) -> tuple[()]:
    if max(numbers_in(ek[:-32], 12)) >= Q:
        raise FailedCall(INVALID_KEY)
    return ()


def check(s_hat: list[int], ek: Bytes, h: Bytes, scheme: str) -> tuple[()]:
    k, eta1, *_ = SETS[scheme]
    rows = ([_entry(ek[-32:], i, j) for j in range(k)] for i in range(k))
    products = ([-x for x in dot(row, split(s_hat), scheme)] for row in rows)
    e_hat = [total(pair, scheme) for pair in zip(vector_in(ek[:-32], 12), products, strict=True)]
    is_small = all((x + eta1) % Q <= 2 * eta1 for f in (*split(s_hat), *e_hat) for x in interpolation(f, scheme))
    if not is_small or sha3_256(bytes(ek)).digest() != bytes(h):
        raise FailedCall(INVALID_KEY)
    return check_ek(ek)


def valid_key(chance: Random, scheme: str) -> dict[str, Bytes]:
    ek, s_hat = keygen(chance.randbytes(32), scheme)
    return {"s_hat": s_hat, "ek": ek, "h": sha3_256(ek).digest()}


def valid_ek(chance: Random, scheme: str) -> dict[str, Bytes]:
    return {"ek": valid_key(chance, scheme)["ek"]}
