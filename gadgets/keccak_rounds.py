"""Keccak's rounds on words of 32 bits.

Each lane is split into its even and its odd bits, so that a rotation of the lane is one rotation of each half.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce
from itertools import product
from operator import xor
from typing import NamedTuple

from maskc import Array, Int, Packed, Secret, UInt, array, loop, table

LANES, WORDS, COLUMNS = 25, 50, 10
Offsets = Mapping[tuple[int, int], int]
Moves = Mapping[int, tuple[int, int]]
Rounds = Callable[[Array[Secret], Moves, Sequence[int]], None]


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
    """The even halves of all lanes, and then the odd ones. So the words of a row of chi lie side by side."""
    return LANES * half + 5 * y + x % 5


def column_index(x: int, half: int) -> int:
    return 5 * half + x % 5


def column_of(index: int) -> int:
    return column_index(index, index // LANES)


# In this order each sum of theta has a parity in common with the next, so few parities are in registers.
CHAIN = [column_index(2 * step, step % 2) for step in range(COLUMNS)]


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


class Plan:
    """The rotation that each word has deferred between rounds, chosen so that the barrel shifter does them all.

    A sum keeps the rotation of its first term. Lane (0, 0) never has one, and comes first wherever it is added. So
    neither has what theta adds to column 1, and the words that come from there start the other parities.
    """

    def __init__(self, moved: Moves) -> None:
        self.sources = [moved[index][0] for index in range(WORDS)]
        self.columns = [
            sorted(
                (index for index in range(WORDS) if column_of(index) == column),
                key=lambda index: (index % LANES != 0, self.sources[index] % 5 != 1),
            )
            for column in range(COLUMNS)
        ]
        self.rotations_of_sums = [
            moved[self.columns[column_index(x - 1, half)][0]][1] for half, x in product(range(2), range(5))
        ]
        self.rotations = [
            (self.rotations_of_sums[column_of(source)] + moved[index][1]) % 32 if index % LANES else 0
            for index, source in enumerate(self.sources)
        ]


def sums(plan: Plan, read: Callable[[int], Half]) -> Callable[[int], Half]:
    """What theta adds to each column. It is computed when it is first asked for."""

    @cache
    def C(column: int) -> Half:
        return reduce(xor, [read(index) for index in plan.columns[column]])

    @cache
    def D(column: int) -> Half:
        source, rotation = source_of(column // 5, 1)
        return C(column_index(column - 1, column // 5)) ^ C(column_index(column + 1, source)).rotl(rotation)

    return D


def theta(index: int, word: Half, D: Callable[[int], Half]) -> Half:
    return D(column_of(index)) ^ word if index % LANES else word ^ D(column_of(index))


def chi(row: Sequence[Half]) -> Iterator[Half]:
    return (row[x] ^ row[(x + 2) % 5].and_not(row[(x + 1) % 5]) for x in range(5))


def masked_rounds(A: Packed, B: Packed, moved: Moves, constants: Sequence[int]) -> None:
    """The linear steps of a whole round run on one share at a time, and chi is a loop over the gates of one row."""
    iota, plan = table(constants), Plan(moved)
    for i in loop(len(constants) // 2):
        D = sums(plan, lambda index: Half(A[index]))
        for index, (source, rotation) in sorted(moved.items(), key=lambda move: CHAIN.index(column_of(move[1][0]))):
            B[index] = theta(source, Half(A[source]), D).rotl(rotation).unrotated(0)
        for row in loop(WORDS // 5):
            # From the last word down, each gate loads one word, which is also an operand of the next.
            first, second = B[5 * row], B[5 * row + 1]
            for x in reversed(range(5)):
                product = ~first & second
                first, second = B[5 * row + x], first
                A[5 * row + x] = first ^ product
        for half in range(2):
            A[word_index(0, 0, half)] ^= iota[2 * i + half]


def rows_in_order(plan: Plan) -> list[range]:
    """Each needs mostly the same sums of theta as the row before it, so that few of those are spilled."""
    left = [range(first, first + 5) for first in range(0, WORDS, 5)]
    needs = {row: {column_of(plan.sources[index]) for index in row} for row in left}
    rows = [left.pop(0)]
    while left:
        rows.append(max(left, key=lambda row: len(needs[row] & needs[rows[-1]])))
        left.remove(rows[-1])
    return rows


def unmasked_rounds(state: Packed, B: Packed, moved: Moves, constants: Sequence[int]) -> None:
    """With one share, a round is one pass between two arrays. Both are local, so no register holds an address."""
    iota, plan, A = table(constants), Plan(moved), array(UInt(32), WORDS).packed(32)

    def one_round(target: Packed, source: Packed, number: Int, held: dict[int, Half]) -> dict[int, Half]:
        """Returns its last row, which the next round finds `held` in registers."""

        def read(index: int) -> Half:
            return held.pop(index, None) or Half(source[index], plan.rotations[index])

        D = sums(plan, read)
        # The rows need the registers, so no parity may wait for them.
        for column in CHAIN:
            D(column)
        for row in rows_in_order(plan):
            words = {index: read(moved[index][0]) for index in row}
            inputs = [theta(moved[index][0], word, D).rotl(moved[index][1]) for index, word in words.items()]
            last = {}
            for index, result in zip(row, chi(inputs), strict=True):
                last[index] = result if index % LANES else Half(result.word ^ iota[2 * number + index // LANES])
                target[index] = last[index].unrotated(plan.rotations[index])
        return last

    for index, amount in enumerate(plan.rotations):
        A[index] = state[index].rotr(amount)
    for i in loop(len(constants) // 4):
        one_round(A, B, 2 * i + 1, one_round(B, A, 2 * i, {}))
    for index, amount in enumerate(plan.rotations):
        state[index] = A[index].rotl(amount)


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
