"""AES, as in NIST's FIPS 197, on two blocks at once.

Plane i is a word with bit i of all 32 bytes. Bit 8r + 2c + b of it belongs to row r and column c of block b. So a
rotation by 8 bits moves every column by one row, and ShiftRows stays within each byte.
"""

from collections.abc import Sequence
from functools import reduce
from operator import xor
from typing import Annotated, Literal

from maskc import (
    PINI,
    Array,
    ArrayOf,
    Between,
    Bool,
    Int,
    Secret,
    UInt,
    Variable,
    array,
    concat,
    gadget,
    loop,
    table,
    when,
)
from maskc.gadgets.ciphers import aes_reference
from maskc.gadgets.ciphers.aes_reference import RCON, SBOX, rounds_of

BLOCK_BYTES = 16
KeyBits = Literal[128, 192, 256]
Planes = list[Secret]


def round_key_bytes(key_bits: int) -> int:
    """The size of what `aes_expand` writes: eight planes for each round key."""
    return 32 * (rounds_of(key_bits) + 1)


def swap(low: Secret, high: Secret, distance: int, positions: int) -> tuple[Secret, Secret]:
    """Exchanges the bits of `high` at `positions` with those of `low` that are `distance` further up."""
    difference = (high ^ low >> distance) & positions
    return low ^ difference << distance, high ^ difference


def transpose(words: Sequence[Secret]) -> Planes:
    """From columns to planes, or back. Word 2c + b is column c of block b."""
    w = list(words)
    for distance, positions in (1, 0x55555555), (2, 0x33333333), (4, 0x0F0F0F0F):
        for i in range(8):
            if not i & distance:
                w[i], w[i + distance] = swap(w[i], w[i + distance], distance, positions)
    return w


def sub_bytes(planes: Planes, blocks: int) -> Planes:
    if blocks > 1:
        return table(SBOX).bitsliced(planes)
    # The compiler slices these lookups itself, and puts two of their ANDs into each word.
    lanes = [8 * row + 2 * column for column in range(4) for row in range(4)]
    entries = {lane: table(SBOX)[concat(*(plane[lane] for plane in planes))] for lane in lanes}
    return [reduce(xor, (entry[i].resize(32) << lane for lane, entry in entries.items())) for i in range(8)]


def shift_rows(plane: Secret) -> Secret:
    """Rows 1 and 3 exchange neighbouring columns. Then the columns that are still two places off are exchanged."""
    for distance, positions in (2, 0x33003300), (4, 0x030F0C00):
        difference = (plane ^ plane >> distance) & positions
        plane ^= difference ^ difference << distance
    return plane


def mix_columns(s: Planes) -> Planes:
    """Row r becomes 2 t[r] + s[r + 1] + t[r + 2], where t[r] is s[r] + s[r + 1]."""
    t = [plane ^ plane.rotr(8) for plane in s]
    doubled = [t[i - 1] ^ t[7] if i and 0x1B >> i & 1 else t[i - 1] for i in range(8)]
    return [doubled[i] ^ s[i].rotr(8) ^ t[i].rotr(16) for i in range(8)]


def cipher(planes: Planes, round_keys: Array[Secret], rounds: int, blocks: int) -> Planes:
    state = array(UInt(32), 8)

    def add_round_key(planes: Planes, number: Int | int) -> None:
        for i, plane in enumerate(planes):
            state[i] = plane ^ round_keys.packed(32)[8 * number + i]

    add_round_key(planes, 0)
    for number in loop(1, rounds + 1):
        shifted = [Variable(shift_rows(plane)) for plane in sub_bytes(list(state), blocks)]
        with when(number < rounds):
            for variable, plane in zip(shifted, mix_columns([plane.value for plane in shifted]), strict=True):
                variable.value = plane
        add_round_key([plane.value for plane in shifted], number)
    return list(state)


def sub_word(word: Secret) -> Secret:
    return concat(*(table(SBOX)[byte] for byte in word.split(8)))


@gadget(claims=PINI, reference=aes_reference.expand)
def aes_expand(
    round_keys: Annotated[Array[Secret], ArrayOf(Bool(8), round_key_bytes, "out")],
    key: Annotated[Array[Secret], ArrayOf(Bool(8), lambda key_bits: key_bits // 8)],
    *,
    key_bits: KeyBits = 128,
) -> None:
    """The round keys of AES, for `aes_encrypt`.

    NIST, FIPS 197, section 5.2. Each round key is stored as eight bit planes, in 32 bytes.

    Randomness: 7 G words for each SubWord, of which there are 10, 8 and 13 for the three lengths of key.
    """
    length, words = key_bits // 32, 4 * rounds_of(key_bits) + 4
    rcon = table([RCON[i // length - 1] if i % length == 0 else 0 for i in range(words)])
    rotation = table([8 * (i % length == 0) for i in range(words)])
    is_substituted = table([i % length == 0 or (length == 8 and i % 4 == 0) for i in range(words)])
    w = array(UInt(32), words)
    for i in loop(length):
        w[i] = key.packed(32)[i]
    for i in loop(length, words):
        temp = Variable(w[i - 1])
        with when(is_substituted[i]):
            temp.value = sub_word(temp.value.rotr(rotation[i])) ^ rcon[i]
        w[i] = w[i - length] ^ temp.value
    for i in loop(words // 4):
        for bit, plane in enumerate(transpose([w[4 * i + column] for column in range(4) for _ in range(2)])):
            round_keys.packed(32)[8 * i + bit] = plane


@gadget(claims=PINI, reference=aes_reference.encrypt)
def aes_encrypt(
    y: Annotated[Array[Secret], ArrayOf(Bool(8), lambda blocks: BLOCK_BYTES * blocks, "out")],
    round_keys: Annotated[Array[Secret], ArrayOf(Bool(8), round_key_bytes)],
    x: Annotated[Array[Secret], ArrayOf(Bool(8), lambda blocks: BLOCK_BYTES * blocks)],
    *,
    key_bits: KeyBits = 128,
    blocks: Annotated[int, Between(1, 2**16)] = 1,
) -> None:
    """AES on each block of 16 bytes, with the round keys from `aes_expand`.

    NIST, FIPS 197, section 5.1. Two blocks are bitsliced together, so an even number is cheapest.

    Randomness: 32 G words for each round of each two blocks; 17 G if there is only one block.
    """
    for first in loop(0, blocks, 2):
        # An odd block at the end fills both halves, and the first half is stored last.
        second = first + 1 if blocks % 2 == 0 else first + (first + 1 < blocks)
        columns = [4 * block + column for column in range(4) for block in (first, second)]
        planes = cipher(transpose([x.packed(32)[i] for i in columns]), round_keys, rounds_of(key_bits), blocks)
        for i, word in reversed(list(zip(columns, transpose(planes), strict=True))):
            y.packed(32)[i] = word
