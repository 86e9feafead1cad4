"""Keccak's rounds on words of 32 bits.

Each lane is split into its even and its odd bits, so that a rotation of the lane is one rotation of each half.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import product
from operator import xor
from typing import NamedTuple

from maskc import Array, Int, Packed, Secret, UInt, array, loop, table

WORDS, PLANE = 50, 10
Offsets = Mapping[tuple[int, int], int]
Moves = Mapping[int, tuple[int, int]]
Rounds = Callable[[Array[Secret], Moves, Sequence[int]], None]
# Each step exchanges the bits `mask` of a lane's high word with those `distance` above them in its low word.
INTERLEAVING = [(16, 0x0000FFFF), (8, 0x00FF00FF), (4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)]


class Half(NamedTuple):
    """Half a lane: `word` rotated left by `rotation`, which is deferred until the barrel shifter does it for free."""

    word: Secret
    rotation: int = 0

    def unrotated(self, rotation: int) -> Secret:
        """The word that gives this half when it is rotated left by `rotation`."""
        return self.word.rotl((self.rotation - rotation) % 32)

    def __xor__(self, other: "Half") -> "Half":
        return Half(self.word ^ other.unrotated(self.rotation), self.rotation)

    def and_not(self, other: "Half") -> "Half":
        return Half(~other.unrotated(self.rotation) & self.word, self.rotation)

    def rotl(self, amount: int) -> "Half":
        return Half(self.word, self.rotation + amount)


def word_index(x: int, y: int, half: int) -> int:
    """The words of a row of chi lie side by side."""
    return PLANE * y + 5 * half + x % 5


def source_of(half: int, amount: int) -> tuple[int, int]:
    """The half that becomes `half` when a lane is rotated by `amount`, and how far that half is rotated."""
    source = (half - amount) % 2
    return source, (source + amount) // 2


def moves(offsets: Offsets) -> Moves:
    """rho and pi: for each word, the word that it comes from and how far that is rotated."""
    found = {}
    for ((x, y), amount), half in product(offsets.items(), range(2)):
        source, rotation = source_of(half, amount)
        found[word_index(y, (2 * x + 3 * y) % 5, half)] = word_index(x, y, source), rotation
    return found


def theta(read: Callable[[int], Half]) -> Callable[[int], Half]:
    """From a function that reads the state's words, one that reads them as they are after theta."""
    C = {
        (x, half): reduce(xor, (read(word_index(x, y, half)) for y in range(5)))
        for x, half in product(range(5), range(2))
    }
    D = {}
    for x, half in C:
        source, rotation = source_of(half, 1)
        D[word_index(x, 0, half)] = Half((C[(x - 1) % 5, half] ^ C[(x + 1) % 5, source].rotl(rotation)).unrotated(0))
    return lambda index: D[index % PLANE] ^ read(index)


def chi(row: Sequence[Half]) -> Iterator[Half]:
    return (row[x] ^ row[(x + 2) % 5].and_not(row[(x + 1) % 5]) for x in range(5))


def masked_rounds(A: Packed, B: Packed, moved: Moves, constants: Sequence[int]) -> None:
    """The linear steps of a whole round run on one share at a time, and chi is a loop over the gates of one row."""
    iota = table(constants)
    for i in loop(len(constants) // 2):
        mixed = theta(lambda index: Half(A[index]))
        for index, (source, rotation) in sorted(moved.items(), key=lambda move: move[1][0] % PLANE):
            B[index] = mixed(source).rotl(rotation).unrotated(0)
        for row in loop(WORDS // 5):
            # From the last word down, each gate loads one word, which is also an operand of the next.
            first, second = B[5 * row], B[5 * row + 1]
            for x in reversed(range(5)):
                product = ~first & second
                first, second = B[5 * row + x], first
                A[5 * row + x] = first ^ product
        for half in range(2):
            A[word_index(0, 0, half)] ^= iota[2 * i + half]


def unmasked_rounds(A: Packed, B: Packed, moved: Moves, constants: Sequence[int]) -> None:
    """With one share, a round is one pass between two arrays. Each word is stored with rho's rotation deferred."""
    iota, amounts = table(constants), [moved[index][1] for index in range(WORDS)]

    def read(words: Packed, index: int) -> Half:
        return Half(words[index], amounts[index])

    for index in filter(amounts.__getitem__, range(WORDS)):
        A[index] = A[index].rotr(amounts[index])
    for i in loop(len(constants) // 4):
        for step, (source, target) in enumerate([(A, B), (B, A)]):
            mixed = theta(partial(read, source))
            for half, y in product(range(2), range(5)):
                indices = [word_index(x, y, half) for x in range(5)]
                row = [mixed(moved[index][0]).rotl(amounts[index]) for index in indices]
                for index, result in zip(indices, chi(row), strict=True):
                    word = result.unrotated(amounts[index])
                    target[index] = word ^ iota[4 * i + 2 * step + half] if index == word_index(0, 0, half) else word
    for index in filter(amounts.__getitem__, range(WORDS)):
        A[index] = A[index].rotl(amounts[index])


def swap_move(low: Secret, high: Secret, steps: Sequence[tuple[int, int]]) -> tuple[Secret, Secret]:
    for distance, mask in steps:
        difference = (high ^ low >> distance) & mask
        low, high = low ^ difference << distance, high ^ difference
    return low, high


def lanes() -> Iterator[tuple[Int, Int]]:
    """A loop over the lanes: where each starts in the state, and where its even half is."""
    return ((PLANE * y + 2 * x, PLANE * y + x) for y in loop(5) for x in range(5))


def permute_interleaved(
    words: Array[Secret], offsets: Offsets, round_constants: Sequence[int], at_order_1: Rounds
) -> None:
    constants = [
        sum((constant >> 2 * bit + half & 1) << bit for bit in range(32))
        for constant in round_constants
        for half in range(2)
    ]
    A, B = words.packed(32), array(UInt(32), WORDS).packed(32)
    if (shares := len(A[0].shares())) == 2:
        at_order_1(words, moves(offsets), constants)
    else:
        (masked_rounds if shares > 1 else unmasked_rounds)(A, B, moves(offsets), constants)


def permute(state: Packed, offsets: Offsets, round_constants: Sequence[int], at_order_1: Rounds) -> None:
    words = array(UInt(32), WORDS)
    A = words.packed(32)
    for lane, even in lanes():
        A[even], A[even + 5] = swap_move(state[lane], state[lane + 1], INTERLEAVING)
    permute_interleaved(words, offsets, round_constants, at_order_1)
    for lane, even in lanes():
        state[lane], state[lane + 1] = swap_move(A[even], A[even + 5], INTERLEAVING[::-1])
