"""SHA-256, as in NIST's FIPS 180-4, and its HMAC, as in FIPS 198-1."""

import hashlib
import hmac
from math import isqrt
from typing import Annotated, Any

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Between,
    Bool,
    Int,
    Public,
    Secret,
    array,
    gadget,
    loop,
    table,
    unmasked,
    when,
)
from maskc.gadgets.arrays import copy, public_bytes, secret_bytes
from maskc.gadgets.ciphers.strings import SecretText, Text, at_most

BLOCK_BYTES, DIGEST_BYTES, ROUNDS = 64, 32, 64
IPAD, OPAD = 0x36363636, 0x5C5C5C5C
Digest = Annotated[Array[Secret], ArrayOf(Bool(8), DIGEST_BYTES, "out")]


def cube_root(number: int) -> int:
    """Rounded down."""
    root = 0
    for bit in reversed(range(number.bit_length() // 3 + 1)):
        root |= ((root | 1 << bit) ** 3 <= number) << bit
    return root


# Sections 4.2.2 and 5.3.3: the first 32 bits of the fractional parts of roots.
PRIMES = [p for p in range(2, 312) if all(p % factor for factor in range(2, p))]
K = [cube_root(p << 96) % 2**32 for p in PRIMES]
H0 = [isqrt(p << 64) % 2**32 for p in PRIMES[:8]]


@gadget(name="_sha256_schedule", claims=PINI)
def schedule(W: Annotated[Array[Secret], ArrayOf(Bool(32), ROUNDS, "inout")]) -> None:
    """Section 6.2.2, step 1."""
    for t in loop(16, ROUNDS):
        x, y = W[t - 15], W[t - 2]
        sigma0, sigma1 = x.rotr(7) ^ x.rotr(18) ^ x >> 3, y.rotr(17) ^ y.rotr(19) ^ y >> 10
        W[t] = sigma1 + W[t - 7] + sigma0 + W[t - 16]


@gadget(name="_sha256_rounds", claims=PINI)
def rounds(
    H: Annotated[Array[Secret], ArrayOf(Bool(32), 8, "inout")], W: Annotated[Array[Secret], ArrayOf(Bool(32), ROUNDS)]
) -> None:
    """Section 6.2.2, steps 2 to 4. Ch and Maj each take one AND."""
    working = array(Bool(32), 8, Secret)
    for i in loop(8):
        working[i] = H[i]
    for t in loop(ROUNDS):
        a, b, c, d, e, f, g, h = working
        T1 = h + (e.rotr(6) ^ e.rotr(11) ^ e.rotr(25)) + (g ^ e & (f ^ g)) + table(K)[t] + W[t]
        T2 = (a.rotr(2) ^ a.rotr(13) ^ a.rotr(22)) + (b ^ (a ^ b) & (b ^ c))
        for j, word in enumerate([T1 + T2, a, b, c, d + T1, e, f, g]):
            working[j] = word
    for i in loop(8):
        H[i] += working[i]


def is_public(data: Array[Any]) -> bool:
    return isinstance(data.type.element, Public)


def compress(H: Array[Secret], block: Array[Any]) -> None:
    """The schedule of a public block needs no masks."""
    W = array(Bool(32), ROUNDS, Secret)
    own: Array[Any] = array(Public(32), ROUNDS) if is_public(block) else W
    for t in loop(16):
        own[t] = block.packed(32, "big")[t]
    if is_public(block):
        unmasked(schedule)(own)
        for t in loop(ROUNDS):
            W[t] = own[t]
    else:
        schedule(W)
    rounds(H, W)


def initial_value() -> Array[Secret]:
    H = array(Bool(32), 8, Secret)
    for i in loop(8):
        H[i] = table(H0)[i]
    return H


def finish(digest: Array[Secret], H: Array[Secret], message: Array[Any], hashed_bytes: int = 0) -> None:
    """Hashes the rest of a message, with the padding of section 5.1.1. Its length in bits is below 2^32."""
    n = message.length
    for start in loop(0, n + 9, BLOCK_BYTES):
        block: Array[Any] = public_bytes(BLOCK_BYTES) if is_public(message) else secret_bytes(BLOCK_BYTES)
        with when(start <= n):
            length = at_most(BLOCK_BYTES, n - start)
            for i in loop(length):
                block[i] = message[start + i]
            with when(length < BLOCK_BYTES):
                block[length] = 0x80
        with when(start + BLOCK_BYTES >= n + 9):
            block.packed(32, "big")[-1] = 8 * (hashed_bytes + n)
        compress(H, block)
    for i in loop(8):
        digest.packed(32, "big")[i] = H[i]


@gadget(claims=PINI, reference=lambda message: hashlib.sha256(bytes(message)).digest())
def sha256(digest: Digest, message: SecretText, n: Int) -> None:
    """The hash SHA-256 of a secret message.

    NIST, FIPS 180-4, section 6.2. See [Ciphers and hashes](ciphers.md).

    Randomness: 2,448 G words for each block.
    """
    finish(digest, initial_value(), message)


@gadget(claims=PINI, reference=lambda key, message: hmac.digest(bytes(key), bytes(message), "sha256"))
def hmac_sha256(
    tag: Digest,
    key: Annotated[Array[Secret], ArrayOf(Bool(8), "key_bytes")],
    message: Text,
    n: Int,
    *,
    key_bytes: Annotated[int, Between(1, 2**20)] = 32,
) -> None:
    """HMAC-SHA-256 of a public message. The tag stays in shares, so it can serve as a key.

    NIST, FIPS 198-1, section 4. See [Ciphers and hashes](ciphers.md).

    Randomness: 1,872 G words for each block of the message, and that of sha256 for three more blocks and a long key.
    """
    K0, inner = secret_bytes(BLOCK_BYTES), secret_bytes(DIGEST_BYTES)
    if key_bytes > BLOCK_BYTES:
        sha256(K0[:DIGEST_BYTES], key, key_bytes)
    else:
        copy(K0, key)
    for digest, pad, text in (inner, IPAD, message), (tag, OPAD, inner):
        H, block = initial_value(), secret_bytes(BLOCK_BYTES)
        for i in loop(BLOCK_BYTES // 4):
            block.packed(32)[i] = K0.packed(32)[i] ^ pad
        compress(H, block)
        finish(digest, H, text, BLOCK_BYTES)
