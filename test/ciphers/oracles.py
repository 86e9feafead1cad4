"""Authenticated encryption by other people's code. Each function gives the ciphertext and the tag."""

import struct

from ascon._ascon import ascon_permutation
from cryptography.hazmat.primitives.ciphers.aead import AESGCM


def aes_gcm(key, nonce, ad, message):
    sealed = AESGCM(key).encrypt(nonce, message, ad)
    return sealed[:-16], sealed[-16:]


def _padded_blocks(data):
    return list(struct.iter_unpack("<2Q", data + b"\x01" + bytes(15 - len(data) % 16)))


def ascon(key, nonce, ad, message):
    """The package has the mode from before SP 800-232, so only the permutation is its own."""

    def add(at, words):
        S[at : at + 2] = S[at] ^ words[0], S[at + 1] ^ words[1]

    K, ciphertext = struct.unpack("<2Q", key), b""
    S = [0x00001000808C0001, *K, *struct.unpack("<2Q", nonce)]
    ascon_permutation(S, 12)
    add(3, K)
    for block in _padded_blocks(ad) if ad else ():
        add(0, block)
        ascon_permutation(S, 8)
    S[4] ^= 1 << 63
    for block in _padded_blocks(message):
        if ciphertext:
            ascon_permutation(S, 8)
        add(0, block)
        ciphertext += struct.pack("<2Q", *S[:2])
    add(2, K)
    ascon_permutation(S, 12)
    add(3, K)
    return ciphertext[: len(message)], struct.pack("<2Q", *S[3:])
