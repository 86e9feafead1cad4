"""GHASH, the hash of GCM: NIST SP 800-38D, sections 6.4 and 7.1.

For m blocks it is X_1 H^m + ... + X_m H. The blocks are public, so each term is computed share by share. Horner's rule
would need a product of two secrets for each block; with the first eight powers of H at hand, it needs one for eight.
"""

from collections.abc import Sequence
from typing import Annotated

from maskc import (
    GF,
    PINI,
    Array,
    ArrayOf,
    Bool,
    FieldElement,
    Int,
    Public,
    Secret,
    UInt,
    array,
    gadget,
    loop,
    otherwise,
    when,
)

FIELD = GF(128, 1 << 128 | 0x87)
BLOCK_BYTES, WORDS, POWERS = 16, 4, 8


def _reference(h: Sequence[int], ad: Sequence[int], text: Sequence[int]) -> bytes:
    padded = b"".join(bytes(part) + bytes(-len(part) % BLOCK_BYTES) for part in (ad, text))
    padded += (8 * len(ad)).to_bytes(8) + (8 * len(text)).to_bytes(8)
    y = 0
    for start in range(0, len(padded), BLOCK_BYTES):
        x, v, y = y ^ int.from_bytes(padded[start : start + BLOCK_BYTES]), int.from_bytes(h), 0
        for i in reversed(range(128)):
            y, v = y ^ v * (x >> i & 1), v >> 1 ^ (0xE1 << 120) * (v & 1)
    return y.to_bytes(BLOCK_BYTES)


def _reflected(word: Secret) -> Secret:
    """Each byte with its bits reversed: GCM has the lowest coefficient in the highest bit."""
    for distance, low in ((1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F)):
        word = (word & low) << distance ^ word >> distance & low
    return word


def _read(elements: Array[Secret], index: Int | int) -> FieldElement:
    return FIELD(*(elements[WORDS * index + i] for i in range(WORDS)))


def _write(elements: Array[Secret], index: Int | int, value: FieldElement) -> None:
    for i, word in enumerate(value.split(32)):
        elements[WORDS * index + i] = word


def _powers(h: Array[Secret], blocks: Int) -> Array[Secret]:
    """H, H^2 and so on, as far as so many blocks need them."""
    powers = array(UInt(32), WORDS * POWERS)
    _write(powers, 0, FIELD(*map(_reflected, h.packed(32))))
    for i in loop(1, POWERS):
        with when(i < blocks):
            with when(i & 1):
                _write(powers, i, _read(powers, i >> 1).square())
            with otherwise():
                _write(powers, i, _read(powers, i - 1) * _read(powers, 0))
    return powers


def _fetch(block: Array[Int], string: Array[Int], start: Int) -> None:
    """As little-endian words, padded with zeros. At least one byte is left."""
    left = string.length - start
    with when(left >= BLOCK_BYTES):
        for i, word in enumerate(string[start : start + BLOCK_BYTES].packed(32)):
            block[i] = word
    with otherwise():
        block[0] = string[start]
        for i in range(1, WORDS):
            block[i] = 0
        for j in loop(1, left & 15):
            block[j >> 2] |= string[start + j] << 8 * (j & 3)


def _tabulate(multiples: Array[Secret], power: FieldElement) -> None:
    """Entry v becomes `power` times the nibble v, whose highest bit is its lowest coefficient. Entry 0 stays zero."""
    for bit in (8, 4, 2, 1):
        _write(multiples, bit, power)
        power *= 2
    for i in range(WORDS):  # one word of all entries at a time, so that the terms fit the registers
        basis = [multiples[(WORDS << place) + i] for place in range(4)]
        entry = basis[0]
        for step in range(2, 16):  # in Gray's order, each entry is one sum away from the last
            entry ^= basis[(step & -step).bit_length() - 1]
            if (nibble := step ^ step >> 1).bit_count() > 1:
                multiples[WORDS * nibble + i] = entry


def _add_product(total: Array[Secret], block: Sequence[Int], multiples: Array[Secret]) -> None:
    """Adds the product, unreduced. Each public nibble picks a multiple: the comb method of Lopez and Dahab."""
    sums: dict[int, Secret] = {}

    def add(index: int, term: Secret) -> None:
        sums[index] = sums[index] ^ term if index in sums else term

    for start in (24, 28, 16, 20, 8, 12, 0, 4):  # the same nibble of each word, from the highest degree down
        for i in sorted(sums, reverse=True):
            if i + 1 < 2 * WORDS:
                add(i + 1, sums[i] >> 28)
            sums[i] <<= 4
        for j, word in enumerate(block):
            row = WORDS * (word >> start & 15)
            for i in range(WORDS):
                add(i + j, multiples[row + i])
    for i, own in sums.items():
        total[i] ^= own


@gadget(name="ghash", claims=PINI, reference=_reference)
def ghash(
    y: Annotated[Array[Secret], ArrayOf(Bool(8), BLOCK_BYTES, "out")],
    h: Annotated[Array[Secret], ArrayOf(Bool(8), BLOCK_BYTES)],
    ad: Annotated[Array[Int], ArrayOf(Public(8), "a")],
    a: Int,
    text: Annotated[Array[Int], ArrayOf(Public(8), "n")],
    n: Int,
) -> None:
    """GHASH under the key h of ad and text, each padded with zeros, and of their lengths: S in SP 800-38D, section 7.1.

    Its time depends only on a and n. The addresses that it reads on its stack depend on the public bytes.

    Randomness: 22 P words for each product of secrets. There are up to three, and one more for every eight blocks.
    """
    text_start = (a + BLOCK_BYTES - 1) // BLOCK_BYTES
    last = text_start + (n + BLOCK_BYTES - 1) // BLOCK_BYTES
    powers = _powers(h, last + 1)
    block, multiples, total = array(Public(32), WORDS), array(UInt(32), 16 * WORDS), array(UInt(32), 2 * WORDS)
    for i in loop(last + 1):
        with when(i < text_start):
            _fetch(block, ad, BLOCK_BYTES * i)
        with otherwise():
            with when(i < last):
                _fetch(block, text, BLOCK_BYTES * (i - text_start))
            with otherwise():
                lengths = array(Public(8), BLOCK_BYTES)
                for j, word in enumerate((a >> 29, a << 3, n >> 29, n << 3)):
                    lengths.packed(32, "big")[j] = word
                    block[j] = lengths.packed(32)[j]
        exponent = (last - i) % POWERS  # less one
        words = list(block)
        _tabulate(multiples, _read(powers, exponent))
        _add_product(total, words, multiples)
        with when(exponent == 0):
            _write(total, 0, _read(total, 0) + _read(total, 1) * 0x87)
            _write(total, 1, FIELD(0))
            with when(i < last):
                _write(total, 0, _read(total, 0) * _read(powers, POWERS - 1))
    for j in range(WORDS):
        y.packed(32)[j] = _reflected(total[j])
