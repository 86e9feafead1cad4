"""Keccak's rounds at order 1: chi is made of Toffoli gates, so only the first refresh draws randomness.

A round is one pass between two copies of the state. Each word stands for itself rotated left by a constant, which is
left to the barrel shifter of the instruction that reads it.
"""

from collections.abc import Sequence
from functools import cache, partial, reduce
from itertools import product
from operator import xor
from typing import Annotated

from maskc import PINI, Array, ArrayOf, Bool, Int, OneShare, Secret, Shares, UniformState, Word, gadget, loop, table
from maskc.gadgets.keccak_rounds import (
    CHAIN,
    COLUMNS,
    LANES,
    WORDS,
    Moves,
    Plan,
    column_index,
    column_of,
    source_of,
    word_index,
)

# What theta adds to each column lies after the two copies.
SUMS = 2 * WORDS


class Round(Plan):
    """The linear steps of a round, on one share."""

    def store_sums(self, words: OneShare, *, start: Int) -> None:
        @cache
        def parity(x: int, half: int) -> tuple[Word, int]:
            """With its rotation."""
            first, *others = self.columns[column_index(x, half)]
            rest = (words[start + index].rotl(self.rotations[index] - self.rotations[first]) for index in others)
            return reduce(xor, rest, words[start + first]), self.rotations[first]

        for index in CHAIN:
            half, x = divmod(index, 5)
            source, amount = source_of(half, 1)
            (left, rotation), (right, other) = parity((x - 1) % 5, half), parity((x + 1) % 5, source)
            total = left ^ right.rotl(other + amount - rotation)
            words[SUMS + index] = total.rotl(rotation - self.rotations_of_sums[index])

    def load_row(self, words: OneShare, *, start: Int, first: int) -> list[Word]:
        """The five words from `first` on, after theta, rho and pi."""

        def mixed(index: int) -> Word:
            column = column_of(index)
            total, word = words[SUMS + column], words[start + index]
            distance = self.rotations[index] - self.rotations_of_sums[column]
            return total ^ word.rotl(distance) if index % LANES else word ^ total.rotl(-distance)

        return [mixed(index) for index in self.sources[first : first + 5]]


def store(words: OneShare, *row: Word, start: Int) -> None:
    for x, word in enumerate(row):
        words[start + x] = word


def toffoli_rounds(A: Array[Secret], moved: Moves, constants: Sequence[int]) -> None:
    linear = Round(moved)

    @gadget(claims=PINI)
    def keccak_rounds(words: Annotated[Array[Shares], ArrayOf(Bool(32), WORDS, "inout")]) -> None:
        state, iota = UniformState(words, scratch=WORDS + COLUMNS), table(constants)
        for i in loop(len(constants) // 2):
            old = (i & 1) * WORDS
            new = WORDS - old
            state.sharewise(partial(linear.store_sums, start=old))
            for half, y in product(range(2), range(5)):
                first = word_index(0, y, half)
                row = state.sharewise(partial(linear.load_row, start=old, first=first))
                row = state.chi(row, linear.rotations[first : first + 5])
                if y == 0:
                    # The row fills the registers, so iota waits until the other words are stored.
                    state.sharewise(partial(store, start=new + first + 1), *row[1:])
                    row = [row[0] ^ iota[2 * i + half]]
                state.sharewise(partial(store, start=new + first), *row)
        state.copy_to(words)

    rotated = [(index, amount) for index, amount in enumerate(linear.rotations) if amount]
    for index, amount in rotated:
        A[index] = A[index].rotr(amount)
    keccak_rounds(A)
    for index, amount in rotated:
        A[index] = A[index].rotl(amount)
