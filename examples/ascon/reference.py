"""Ascon-p on plain integers, with the S-box as the table of NIST SP 800-232."""

SBOX = bytes.fromhex("040b1f141a1509021b0508121d03061c1e13070e000d1118100c0119160a0f17")
CONSTANTS = bytes.fromhex("f0e1d2c3b4a5968778695a4b")
ROTATIONS = [(19, 28), (61, 39), (1, 6), (10, 17), (7, 41)]


def rotr(word: int, amount: int) -> int:
    return (word >> amount | word << 64 - amount) % 2**64


def ascon(state: list[int], rounds: int) -> list[int]:
    for constant in CONSTANTS[-rounds:]:
        state = [*state[:2], state[2] ^ constant, *state[3:]]
        columns = [SBOX[sum((state[i] >> j & 1) << 4 - i for i in range(5))] for j in range(64)]
        state = [sum((columns[j] >> 4 - i & 1) << j for j in range(64)) for i in range(5)]
        state = [word ^ rotr(word, a) ^ rotr(word, b) for word, (a, b) in zip(state, ROTATIONS, strict=True)]
    return state
