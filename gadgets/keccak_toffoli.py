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
from maskc.gadgets.keccak_rounds import PLANE, WORDS, Moves, source_of, word_index

# What theta adds to each column lies after the two copies.
SUMS = 2 * WORDS


class Round:
    """The linear steps of a round, on one share."""

    def __init__(self, moved: Moves) -> None:
        self.sources = [moved[index][0] for index in range(WORDS)]
        # A parity keeps the rotation of its first word. That one comes from column 0, whose sums have none.
        self.columns = {
            (x, half): sorted((word_index(x, y, half) for y in range(5)), key=lambda index: self.sources[index] % 5)
            for x, half in product(range(5), range(2))
        }
        self.rotations_of_sums = {
            word_index(x, 0, half): moved[self.columns[x - 1, half][0]][1] if x else 0 for x, half in self.columns
        }
        self.rotations = [
            (self.rotations_of_sums[self.sources[index] % PLANE] + moved[index][1]) % 32 for index in range(WORDS)
        ]

    def store_sums(self, words: OneShare, *, start: Int) -> None:
        @cache
        def parity(x: int, half: int) -> tuple[Word, int]:
            """With its rotation."""
            first, *others = self.columns[x, half]
            rest = (words[start + index].rotl(self.rotations[index] - self.rotations[first]) for index in others)
            return reduce(xor, rest, words[start + first]), self.rotations[first]

        # In this order each sum has a parity in common with the next, so few are in registers.
        x = half = 0
        for _ in range(PLANE):
            (source, amount), index = source_of(half, 1), word_index(x, 0, half)
            (left, rotation), (right, other) = parity((x - 1) % 5, half), parity((x + 1) % 5, source)
            total = left ^ right.rotl(other + amount - rotation)
            words[SUMS + index] = total.rotl(rotation - self.rotations_of_sums[index])
            x, half = x + 2, source

    def load_row(self, words: OneShare, *, start: Int, first: int) -> list[Word]:
        """The five words from `first` on, after theta, rho and pi."""
        return [
            words[SUMS + index % PLANE]
            ^ words[start + index].rotl(self.rotations[index] - self.rotations_of_sums[index % PLANE])
            for index in self.sources[first : first + 5]
        ]


def store(words: OneShare, *row: Word, start: Int) -> None:
    for x, word in enumerate(row):
        words[start + x] = word


def toffoli_rounds(A: Array[Secret], moved: Moves, constants: Sequence[int]) -> None:
    linear = Round(moved)

    @gadget(claims=PINI)
    def keccak_rounds(words: Annotated[Array[Shares], ArrayOf(Bool(32), WORDS, "inout")]) -> None:
        state, iota = UniformState(words, scratch=WORDS + PLANE), table(constants)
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
