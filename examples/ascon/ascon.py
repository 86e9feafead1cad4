"""The Ascon permutation: NIST SP 800-232, section 3."""

from typing import Annotated

from maskc import PINI, Array, ArrayOf, Between, Secret, UInt, gadget, loop

State = Annotated[Array[Secret], ArrayOf(UInt(64), 5, "inout")]
ROTATIONS = [(19, 28), (61, 39), (1, 6), (10, 17), (7, 41)]


@gadget(claims=PINI)
def ascon(state: State, *, rounds: Annotated[int, Between(1, 12)] = 12) -> None:
    for i in loop(12 - rounds, 12):
        x = list(state)
        x[2] ^= (15 - i) << 4 | i

        x[0] ^= x[4]
        x[4] ^= x[3]
        x[2] ^= x[1]
        x = [x[j] ^ ~x[(j + 1) % 5] & x[(j + 2) % 5] for j in range(5)]
        x[1] ^= x[0]
        x[0] ^= x[4]
        x[3] ^= x[2]
        x[2] = ~x[2]

        for j, (first, second) in enumerate(ROTATIONS):
            state[j] = x[j] ^ x[j].rotr(first) ^ x[j].rotr(second)
