"""One block of ChaCha20's key stream: RFC 8439, section 2.3."""

from typing import Annotated

from maskc import PINI, Array, ArrayOf, Int, Public, Secret, UInt, array, gadget, loop, table

Block = Annotated[Array[Secret], ArrayOf(UInt(8), 64, "out")]
Key = Annotated[Array[Secret], ArrayOf(UInt(8), 32)]
Nonce = Annotated[Array[Int], ArrayOf(Public(32), 3)]

CONSTANTS = [0x61707865, 0x3320646E, 0x79622D32, 0x6B206574]
COLUMNS = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15]
DIAGONALS = [0, 5, 10, 15, 1, 6, 11, 12, 2, 7, 8, 13, 3, 4, 9, 14]


def quarter_round(a: Secret, b: Secret, c: Secret, d: Secret) -> list[Secret]:
    for first, second in (16, 12), (8, 7):
        a += b
        d = (d ^ a).rotl(first)
        c += d
        b = (b ^ c).rotl(second)
    return [a, b, c, d]


@gadget(claims=PINI)
def chacha20(block: Block, key: Key, counter: Int, nonce: Nonce) -> None:
    start, state = array(UInt(32), 16), array(UInt(32), 16)
    for i, word in enumerate([*CONSTANTS, *key.packed(32), counter, *nonce]):
        start[i] = state[i] = word

    positions = table(COLUMNS + DIAGONALS)
    for _ in loop(10):
        for quarter in loop(8):
            places = [positions[4 * quarter + row] for row in range(4)]
            for place, word in zip(places, quarter_round(*(state[place] for place in places)), strict=True):
                state[place] = word

    for j in loop(16):
        block.packed(32)[j] = state[j] + start[j]
