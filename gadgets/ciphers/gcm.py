"""AES-GCM with nonces of 96 bits and tags of 128, as in NIST's SP 800-38D."""

from collections.abc import Sequence
from random import Random
from typing import Annotated, NamedTuple

from maskc import PINI, Array, ArrayOf, FailedCall, Int, Public, Secret, gadget, loop
from maskc.gadgets.arrays import public_bytes, publish, secret_bytes
from maskc.gadgets.ciphers.aes import BLOCK_BYTES, KeyBits
from maskc.gadgets.ciphers.ctr import PAIR_BYTES, Key, counter_mode, ctr_bytes, encrypted_pair, expanded
from maskc.gadgets.ciphers.ghash import ghash
from maskc.gadgets.ciphers.strings import (
    WRONG_TAG,
    AssociatedData,
    NewTag,
    NewText,
    Tag,
    Text,
    require_tag,
    sample_lengths,
    xor_into,
)

NONCE_BYTES = 12
Nonce = Annotated[Array[Int], ArrayOf(Public(8), NONCE_BYTES)]
Bytes = Sequence[int]


class Gcm(NamedTuple):
    """The steps that both directions have."""

    round_keys: Array[Secret]
    nonce: Array[Int]
    key_bits: int

    def write_counter(self, block: Array[Int], number: int) -> None:
        for i in loop(NONCE_BYTES):
            block[i] = self.nonce[i]
        block[-1] = number

    def gctr(self, y: Array[Int], x: Array[Int], n: Int) -> None:
        """No length is long enough for the counter to carry into the nonce."""
        first = public_bytes(BLOCK_BYTES)
        self.write_counter(first, 2)
        counter_mode(y, self.round_keys, first, x, n, key_bits=self.key_bits)

    def tag_of(self, ad: Array[Int], a: Int, ciphertext: Array[Int], n: Int) -> Array[Secret]:
        """The hash key H is the encryption of zeros, and that of J0 hides the hash S."""
        zeros_J0, S = public_bytes(PAIR_BYTES), secret_bytes(BLOCK_BYTES)
        self.write_counter(zeros_J0[BLOCK_BYTES:], 1)
        both = encrypted_pair(self.round_keys, zeros_J0, self.key_bits)
        ghash(S, both[:BLOCK_BYTES], ad, a, ciphertext, n)
        xor_into(S, both[BLOCK_BYTES:])
        return S


def tag_bytes(key: Bytes, nonce: Bytes, ad: Bytes, ciphertext: Bytes) -> list[int]:
    assert ghash.reference
    H = ctr_bytes(key, bytes(BLOCK_BYTES), bytes(BLOCK_BYTES))
    return ctr_bytes(key, [*nonce, 0, 0, 0, 1], ghash.reference(h=H, ad=ad, text=ciphertext))


def encrypt_bytes(key: Bytes, nonce: Bytes, ad: Bytes, message: Bytes) -> tuple[list[int], list[int]]:
    ciphertext = ctr_bytes(key, [*nonce, 0, 0, 0, 2], message)
    return ciphertext, tag_bytes(key, nonce, ad, ciphertext)


def decrypt_bytes(key: Bytes, nonce: Bytes, ad: Bytes, ciphertext: Bytes, tag: Bytes) -> list[int]:
    if list(tag) != tag_bytes(key, nonce, ad, ciphertext):
        raise FailedCall(WRONG_TAG)
    return ctr_bytes(key, [*nonce, 0, 0, 0, 2], ciphertext)


def authentic(chance: Random, key_bits: int) -> dict[str, Bytes]:
    key, nonce, ad, message = map(chance.randbytes, (key_bits // 8, NONCE_BYTES, *sample_lengths(chance)))
    ciphertext, tag = encrypt_bytes(key, nonce, ad, message)
    return {"key": key, "nonce": nonce, "ad": ad, "ciphertext": ciphertext, "tag": tag}


@gadget(claims=PINI, reference=encrypt_bytes)
def aes_gcm_encrypt(
    ciphertext: NewText,
    tag: NewTag,
    key: Key,
    nonce: Nonce,
    ad: AssociatedData,
    a: Int,
    message: Text,
    n: Int,
    *,
    key_bits: KeyBits = 128,
) -> None:
    """AES-GCM's encryption. It declassifies the ciphertext and the tag. The hash key stays masked.

    NIST, SP 800-38D, Algorithm 4. See [Ciphers and hashes](ciphers.md).

    Randomness: that of aes_ctr and ghash, that of two more blocks of AES, and 4P words for the tag.
    """
    gcm = Gcm(expanded(key, key_bits), nonce, key_bits)
    gcm.gctr(ciphertext, message, n)
    publish(tag, gcm.tag_of(ad, a, ciphertext, n))


@gadget(claims=PINI, reference=decrypt_bytes, sample=authentic)
def aes_gcm_decrypt(
    message: NewText,
    key: Key,
    nonce: Nonce,
    ad: AssociatedData,
    a: Int,
    ciphertext: Text,
    n: Int,
    tag: Tag,
    *,
    key_bits: KeyBits = 128,
) -> None:
    """AES-GCM's decryption. It checks the tag before it computes the message. A wrong tag gives the status -3.

    NIST, SP 800-38D, Algorithm 5. See [Ciphers and hashes](ciphers.md).

    Randomness: that of aes_ctr and ghash, that of two more blocks of AES, and 8 G + P words for the tag.
    """
    gcm = Gcm(expanded(key, key_bits), nonce, key_bits)
    require_tag(gcm.tag_of(ad, a, ciphertext, n), tag)
    gcm.gctr(message, ciphertext, n)
