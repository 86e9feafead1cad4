"""Linear algebra over GF(2), and short programs of XORs. A vector is an integer."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import xor

Program = list[tuple[int, int]]  # each step adds two vectors that are known by then

_TABULATED = 10  # up to this dimension, every vector's distance is kept


def ones(vector: int) -> Iterator[int]:
    while vector:
        yield (vector & -vector).bit_length() - 1
        vector &= vector - 1


def combine(vectors: Sequence[int], selection: int) -> int:
    return reduce(xor, (vectors[index] for index in ones(selection)), 0)


def all_sums(vectors: Iterable[int]) -> list[int]:
    """Entry i is `combine(vectors, i)`."""
    sums = [0]
    for vector in vectors:
        sums += [total ^ vector for total in sums]
    return sums


def transpose(rows: Sequence[int], width: int) -> list[int]:
    return [sum((row >> column & 1) << index for index, row in enumerate(rows)) for column in range(width)]


class Span:
    """A subspace. Its `basis` is those of the vectors that were independent when they were added."""

    def __init__(self, vectors: Iterable[int] = ()) -> None:
        self.basis: list[int] = []
        self._echelon: list[tuple[int, int, int]] = []  # a pivot, its row, and that row's coordinates
        for vector in vectors:
            self.add(vector)

    def __len__(self) -> int:
        return len(self.basis)

    def __contains__(self, vector: int) -> bool:
        return not self.reduce(vector)[0]

    def reduce(self, vector: int) -> tuple[int, int]:
        """The remainder, and the coordinates of what was taken away. Both are linear in `vector`."""
        coordinates = 0
        for pivot, row, own in self._echelon:
            if vector & pivot:
                vector ^= row
                coordinates ^= own
        return vector, coordinates

    def add(self, vector: int) -> bool:
        """Whether it was independent."""
        rest, coordinates = self.reduce(vector)
        if rest:
            self._echelon.append((rest & -rest, rest, coordinates | 1 << len(self.basis)))
            self.basis.append(vector)
        return bool(rest)


def canonical_basis(vectors: Iterable[int]) -> list[int]:
    """The reduced echelon form, which depends only on the span."""
    rows: list[int] = []
    for vector in vectors:
        for row in rows:
            vector = min(vector, vector ^ row)
        if vector:
            rows = [*(min(row, row ^ vector) for row in rows), vector]
    return sorted(rows)


def short_program(targets: Sequence[int], dimension: int, known: Sequence[int] = ()) -> Program:
    """Computes the targets from the unit vectors, and perhaps from others that are `known`."""
    targets = [target for target in dict.fromkeys(targets) if target.bit_count() > 1 and target not in known]
    if not targets:
        return []
    if dimension <= _TABULATED:
        return _by_distances(targets, dimension, known)
    if len(targets) <= _TABULATED:
        return _by_transposition(targets, dimension)
    return _by_pairs(targets, dimension)


def _by_distances(targets: Sequence[int], dimension: int, given: Sequence[int] = ()) -> Program:
    """Boyar and Peralta's heuristic: each step brings the most targets closer, and the nearest ones first."""
    known = [1 << index for index in range(dimension)]
    distance = [vector.bit_count() for vector in range(1 << dimension)]  # the fewest known vectors with that sum

    def learn(new: int) -> None:
        known.append(new)
        distance[:] = [min(own, distance[vector ^ new] + 1) for vector, own in enumerate(distance)]

    def merit(new: int) -> tuple[int, int]:
        closer = [distance[target] for target in targets if distance[target ^ new] + 1 < distance[target]]
        return len(closer), -sum(closer)

    for vector in given:
        if distance[vector] > 1:
            learn(vector)
    program: Program = []
    while targets := [target for target in targets if distance[target] > 1]:
        ready = next((target for target in targets if distance[target] == 2), None)
        new = ready or max((vector for vector, own in enumerate(distance) if own == 2), key=merit)
        first = next(vector for vector in reversed(known) if distance[vector ^ new] == 1)
        program.append((first, first ^ new))
        learn(new)
    return program


def _by_transposition(targets: Sequence[int], dimension: int) -> Program:
    """A program for the transposed matrix, run backwards: each sum becomes a fork, and each fork a sum."""
    columns = transpose(targets, dimension)
    program: Program = []
    sums: dict[int, int] = {}

    def pass_on(vector: int, node: int) -> None:
        if sums.get(node) and vector:
            program.append((sums[node], vector))
        sums[node] = sums.get(node, 0) ^ vector

    for index, column in enumerate(columns):
        if column:
            pass_on(1 << index, column)
    for first, second in reversed(_by_distances([column for column in columns if column], len(targets))):
        pass_on(sums.get(first ^ second, 0), first)
        pass_on(sums.get(first ^ second, 0), second)
    return program


def _by_pairs(targets: Sequence[int], dimension: int) -> Program:
    """Paar's heuristic: each step adds the pair that the most targets still need."""
    vectors, users = [1 << index for index in range(dimension)], transpose(targets, dimension)
    pairs = [(-(users[i] & users[j]).bit_count(), i, j) for i, j in combinations(range(dimension), 2)]
    heapq.heapify(pairs)
    program: Program = []
    while pairs and pairs[0][0] < -1:
        claimed, i, j = heapq.heappop(pairs)
        both = users[i] & users[j]
        if both.bit_count() < -claimed:  # counts only fall, so they are corrected late
            heapq.heappush(pairs, (-both.bit_count(), i, j))
            continue
        program.append((vectors[i], vectors[j]))
        users[i] ^= both
        users[j] ^= both
        for other, own in enumerate(users):
            if (count := (own & both).bit_count()) > 1:
                heapq.heappush(pairs, (-count, other, len(users)))
        vectors.append(vectors[i] ^ vectors[j])
        users.append(both)
    for terms in transpose(users, len(targets)):
        total, *rest = (vectors[index] for index in ones(terms))
        for term in rest:
            program.append((total, term))
            total ^= term
    return program
