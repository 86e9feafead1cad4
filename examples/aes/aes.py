"""AES-128, as FIPS 197 reads. Byte r + 4c of the state is in row r and column c."""

from typing import Annotated

from maskc import PINI, Array, ArrayOf, Int, Secret, UInt, array, gadget, loop, table, when
from maskc.gadgets.ciphers.aes_reference import RCON, SBOX

Bytes = Array[Secret]
Block = Annotated[Bytes, ArrayOf(UInt(8), 16)]
ROUNDS = 10


def xtime(b: Secret) -> Secret:
    return b << 1 ^ (b >> 7) * 0x1B


def sub_bytes(state: Bytes) -> None:
    for i in loop(16):
        state[i] = table(SBOX)[state[i]]


def shift_rows(state: Bytes) -> None:
    for r in range(1, 4):
        row = [state[r + 4 * c] for c in range(4)]
        for c in range(4):
            state[r + 4 * c] = row[(c + r) % 4]


def mix_columns(state: Bytes) -> None:
    for c in loop(4):
        s = [state[r + 4 * c] for r in range(4)]
        for r in range(4):
            s0, s1, s2, s3 = s[r:] + s[:r]
            state[r + 4 * c] = xtime(s0) ^ xtime(s1) ^ s1 ^ s2 ^ s3


def add_round_key(state: Bytes, w: Bytes, round_: Int | int) -> None:
    for i in loop(16):
        state[i] ^= w[16 * round_ + i]


def key_expansion(key: Bytes) -> Bytes:
    w = array(UInt(8), 16 * (ROUNDS + 1))
    for i in loop(16):
        w[i] = key[i]
    for round_ in loop(1, ROUNDS + 1):
        temp = [table(SBOX)[w[16 * round_ - 4 + (r + 1) % 4]] for r in range(4)]
        temp[0] ^= table(RCON)[round_ - 1]
        for c in range(4):
            for r in range(4):
                temp[r] ^= w[16 * round_ - 16 + r + 4 * c]
                w[16 * round_ + r + 4 * c] = temp[r]
    return w


@gadget(claims=PINI)
def aes128(ciphertext: Annotated[Bytes, ArrayOf(UInt(8), 16, "out")], key: Block, plaintext: Block) -> None:
    w, state = key_expansion(key), array(UInt(8), 16)
    for i in loop(16):
        state[i] = plaintext[i]
    add_round_key(state, w, 0)
    for round_ in loop(1, ROUNDS + 1):
        sub_bytes(state)
        shift_rows(state)
        with when(round_ < ROUNDS):
            mix_columns(state)
        add_round_key(state, w, round_)
    for i in loop(16):
        ciphertext[i] = state[i]
