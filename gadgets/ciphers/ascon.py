"""Ascon-AEAD128, as in section 4 of NIST's SP 800-232."""

from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, Public, Secret, gadget, when
from maskc.gadgets.arrays import copy, publish, secret_bytes
from maskc.gadgets.ciphers import ascon_reference
from maskc.gadgets.ciphers.ascon_permutation import STATE_BYTES, ascon_p
from maskc.gadgets.ciphers.ascon_reference import IV, RATE
from maskc.gadgets.ciphers.strings import AssociatedData, NewTag, NewText, Tag, Text, blocks, require_tag, xor_into

Key = Annotated[Array[Secret], ArrayOf(Bool(8), 16)]
Nonce = Annotated[Array[Int], ArrayOf(Public(8), 16)]


def initialize(key: Array[Secret], nonce: Array[Int], ad: Array[Int], a: Int) -> Array[Secret]:
    """The state once the associated data is in it."""
    S = secret_bytes(STATE_BYTES)
    S.packed(64)[0] = IV
    copy(S[8:], key)
    copy(S[24:], nonce)
    ascon_p(S, rounds=12)
    xor_into(S[24:], key)
    for start, length in blocks(a, RATE):
        xor_into(S, ad[start : start + length])
        with when(length == RATE):
            ascon_p(S, rounds=8)
    with when(a > 0):
        S[a % RATE] ^= 1
        ascon_p(S, rounds=8)
    S[-1] ^= 0x80
    return S


def finalize(S: Array[Secret], key: Array[Secret], n: Int) -> Array[Secret]:
    """Pads the last block, and gives the tag."""
    S[n % RATE] ^= 1
    xor_into(S[RATE:], key)
    ascon_p(S, rounds=12)
    xor_into(S[24:], key)
    return S[24:]


@gadget(claims=PINI, reference=ascon_reference.encrypt)
def ascon_encrypt(
    ciphertext: NewText, tag: NewTag, key: Key, nonce: Nonce, ad: AssociatedData, a: Int, message: Text, n: Int
) -> None:
    """Ascon-AEAD128's encryption. It declassifies the ciphertext and the tag.

    NIST, SP 800-232, Algorithm 3. See [Ciphers and hashes](ciphers.md).

    Randomness: that of ascon_p, and P words for each word that is declassified.
    """
    S = initialize(key, nonce, ad, a)
    for start, length in blocks(n, RATE):
        xor_into(S, message[start : start + length])
        publish(ciphertext[start : start + length], S)
        with when(length == RATE):
            ascon_p(S, rounds=8)
    publish(tag, finalize(S, key, n))


@gadget(claims=PINI, reference=ascon_reference.decrypt, sample=ascon_reference.authentic)
def ascon_decrypt(
    message: NewText, key: Key, nonce: Nonce, ad: AssociatedData, a: Int, ciphertext: Text, n: Int, tag: Tag
) -> None:
    """Ascon-AEAD128's decryption. A wrong tag gives the status -3.

    A first pass over the ciphertext only checks the tag. The second computes the message, and declassifies it.

    NIST, SP 800-232, Algorithm 4. See [Ciphers and hashes](ciphers.md).

    Randomness: that of ascon_p, 8 G + P words for the tag, and P words for each word that is declassified.
    """
    S, first = initialize(key, nonce, ad, a), secret_bytes(STATE_BYTES)
    copy(first, S)
    for start, length in blocks(n, RATE):
        copy(first, ciphertext[start : start + length])
        with when(length == RATE):
            ascon_p(first, rounds=8)
    require_tag(finalize(first, key, n), tag)

    for start, length in blocks(n, RATE):
        with when(start > 0):
            ascon_p(S, rounds=8)
        P = secret_bytes(RATE)
        copy(P, S[:RATE])
        xor_into(P, ciphertext[start : start + length])
        copy(S, ciphertext[start : start + length])
        publish(message[start : start + length], P)
