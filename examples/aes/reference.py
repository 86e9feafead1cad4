"""AES on plain integers, from the library."""

from maskc.gadgets.ciphers.aes_reference import cipher, key_expansion


def aes(key: list[int], plaintext: list[int]) -> list[int]:
    return cipher(plaintext, key_expansion(key))
