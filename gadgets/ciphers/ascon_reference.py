"""Ascon-AEAD128 on plain bytes, one at a time."""

from collections.abc import Sequence
from random import Random

from maskc import FailedCall
from maskc.gadgets.ciphers.ascon_permutation import permute_bytes
from maskc.gadgets.ciphers.strings import WRONG_TAG, sample_lengths

IV, RATE = 0x00001000808C0001, 16
Bytes = Sequence[int]


def _plus(S: list[int], at: int, data: Bytes) -> list[int]:
    return [*S[:at], *(a ^ b for a, b in zip(S[at:], data, strict=False)), *S[at + len(data) :]]


def _duplex(key: Bytes, nonce: Bytes, ad: Bytes, text: Bytes, *, decrypts: bool) -> tuple[list[int], list[int]]:
    """The other text, and the tag."""
    S = _plus(permute_bytes([*IV.to_bytes(8, "little"), *key, *nonce], 12), 24, key)
    for start in range(0, len(ad) + 1, RATE) if ad else ():
        S = permute_bytes(_plus(S, 0, [*ad, 1][start : start + RATE]), 8)
    S[-1] ^= 0x80
    other = []
    for i, byte in enumerate(text):
        other.append(S[i % RATE] ^ byte)
        S[i % RATE] = byte if decrypts else other[-1]
        if i % RATE == RATE - 1:
            S = permute_bytes(S, 8)
    S[len(text) % RATE] ^= 1
    return other, _plus(permute_bytes(_plus(S, RATE, key), 12), 24, key)[24:]


def encrypt(key: Bytes, nonce: Bytes, ad: Bytes, message: Bytes) -> tuple[list[int], list[int]]:
    return _duplex(key, nonce, ad, message, decrypts=False)


def decrypt(key: Bytes, nonce: Bytes, ad: Bytes, ciphertext: Bytes, tag: Bytes) -> list[int]:
    message, expected = _duplex(key, nonce, ad, ciphertext, decrypts=True)
    if list(tag) != expected:
        raise FailedCall(WRONG_TAG)
    return message


def authentic(chance: Random) -> dict[str, Bytes]:
    key, nonce, ad, message = map(chance.randbytes, (16, 16, *sample_lengths(chance)))
    ciphertext, tag = encrypt(key, nonce, ad, message)
    return {"key": key, "nonce": nonce, "ad": ad, "ciphertext": ciphertext, "tag": tag}
