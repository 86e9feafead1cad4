"""AES in counter mode, as in section 6.5 of NIST's SP 800-38A."""

from collections.abc import Sequence
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, Public, Secret, Variable, gadget, loop
from maskc.gadgets.arrays import copy, public_bytes, publish, secret_bytes
from maskc.gadgets.ciphers.aes import BLOCK_BYTES, KeyBits, aes_encrypt, aes_expand, round_key_bytes
from maskc.gadgets.ciphers.aes_reference import cipher, key_expansion
from maskc.gadgets.ciphers.strings import NewText, Text, blocks, xor_into

# Two blocks of AES cost as much as one.
PAIR_BYTES = 2 * BLOCK_BYTES
Key = Annotated[Array[Secret], ArrayOf(Bool(8), lambda key_bits: key_bits // 8)]
Counter = Annotated[Array[Int], ArrayOf(Public(8), BLOCK_BYTES)]


def expanded(key: Array[Secret], key_bits: int) -> Array[Secret]:
    round_keys = secret_bytes(round_key_bytes(key_bits))
    aes_expand(round_keys, key, key_bits=key_bits)
    return round_keys


def encrypted_pair(round_keys: Array[Secret], pair: Array[Int], key_bits: int) -> Array[Secret]:
    x, y = secret_bytes(PAIR_BYTES), secret_bytes(PAIR_BYTES)
    copy(x, pair)
    aes_encrypt(y, round_keys, x, key_bits=key_bits, blocks=2)
    return y


def add_to_counter(total: Array[Int], counter: Array[Int], amount: Int) -> None:
    """Big-endian and mod 2^128. Words of 16 bits leave room for the carry."""
    carry = Variable(amount)
    for i in loop(8):
        word = counter.packed(16, "big")[7 - i] + carry.value
        total.packed(16, "big")[7 - i], carry.value = word & 0xFFFF, word >> 16


@gadget(name="_counter_mode", claims=PINI)
def counter_mode(
    y: NewText,
    round_keys: Annotated[Array[Secret], ArrayOf(Bool(8), round_key_bytes)],
    counter: Counter,
    x: Text,
    n: Int,
    *,
    key_bits: KeyBits = 128,
) -> None:
    for start, length in blocks(n, PAIR_BYTES):
        T = public_bytes(PAIR_BYTES)
        for j in loop(2):
            add_to_counter(T[BLOCK_BYTES * j : BLOCK_BYTES * (j + 1)], counter, start // BLOCK_BYTES + j)
        stream = encrypted_pair(round_keys, T, key_bits)
        xor_into(stream, x[start : start + length])
        publish(y[start : start + length], stream)


def ctr_bytes(key: Sequence[int], counter: Sequence[int], x: Sequence[int]) -> list[int]:
    """The reference."""
    w, first = key_expansion(key), int.from_bytes(counter)
    counters = (((first + j) % 2**128).to_bytes(BLOCK_BYTES) for j in range(len(x) // BLOCK_BYTES + 1))
    return [a ^ b for a, b in zip(x, (byte for T in counters for byte in cipher(T, w)), strict=False)]


@gadget(claims=PINI, reference=ctr_bytes)
def aes_ctr(y: NewText, key: Key, counter: Counter, x: Text, n: Int, *, key_bits: KeyBits = 128) -> None:
    """Encrypts or decrypts x with AES in counter mode, and declassifies the result. The counter is big-endian.

    NIST, SP 800-38A, section 6.5. See [Ciphers and hashes](ciphers.md).

    Randomness: that of aes_expand and aes_encrypt, and P words for each word that is declassified.
    """
    counter_mode(y, expanded(key, key_bits), counter, x, n, key_bits=key_bits)
