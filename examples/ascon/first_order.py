"""The Ascon permutation at order 1, with Toffoli gates: it draws randomness only before its first round."""

from typing import Annotated

from maskc import SNI, Array, ArrayOf, Between, Bool, OneShare, Shares, UniformState, Word, gadget, loop

State = Annotated[Array[Shares], ArrayOf(Bool(64), 5, "inout")]
ROTATIONS = [(19, 28), (61, 39), (1, 6), (10, 17), (7, 41)]


def before_chi(words: OneShare) -> list[Word]:
    x = list(words)
    return [x[0] ^ x[4], x[1], x[2] ^ x[1], x[3], x[4] ^ x[3]]


def after_chi(words: OneShare, *x: Word) -> None:
    for j, word in enumerate([x[0] ^ x[4], x[1] ^ x[0], x[2], x[3] ^ x[2], x[4]]):
        first, second = ROTATIONS[j]
        words[j] = word ^ word.rotl(-first) ^ word.rotl(-second)


@gadget(claims=SNI, orders=range(1, 2))
def ascon(state: State, *, rounds: Annotated[int, Between(1, 12)] = 12) -> None:
    uniform = UniformState(state)
    for i in loop(12 - rounds, 12):
        x = uniform.sharewise(before_chi)
        x[2] ^= (15 - i) << 4 | i
        x = uniform.chi(x)
        x[2], x[3] = ~x[2], ~x[3]
        uniform.sharewise(after_chi, *x)
    uniform.copy_to(state)
