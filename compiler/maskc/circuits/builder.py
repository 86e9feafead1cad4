"""Circuits of ANDs and XORs. A Boolean function is its truth table: an integer whose bit x is its value at x."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from maskc.circuits.linear import Span, combine, short_program, transpose


class Gate(NamedTuple):
    """Its operands are edges: twice the number of a wire, plus 1 if that is inverted."""

    is_and: bool
    lhs: int
    rhs: int


class Circuit(NamedTuple):
    """Wire 0 is zero. The inputs follow, and then the gates."""

    inputs: int
    gates: tuple[Gate, ...]
    outputs: tuple[int, ...]  # edges

    @property
    def ands(self) -> int:
        return sum(gate.is_and for gate in self.gates)


def columns_of(entries: Sequence[int]) -> list[int]:
    """The function that gives each bit of the entries."""
    return transpose(entries, max(max(entries).bit_length(), 1))


@cache
def variables(bits: int) -> tuple[int, ...]:
    return tuple(columns_of(range(1 << bits)))


class Builder:
    """Knows functions by their truth tables, so none is computed twice, and a complement is free."""

    def __init__(self, bits: int) -> None:
        self.inputs = variables(bits)
        self._one = (1 << (1 << bits)) - 1
        self._edges = {function: 2 * wire for wire, function in enumerate([0, *self.inputs])}
        self._gates: list[Gate] = []

    def normal(self, function: int) -> int:
        """Itself or its complement, whichever is 0 at 0."""
        return function ^ self._one if function & 1 else function

    def _edge(self, function: int) -> int:
        return self._edges[self.normal(function)] ^ function & 1

    def _add(self, function: int, gate: Gate, inverted: int = 0) -> None:
        if self.normal(function) not in self._edges:
            self._gates.append(gate)
            self._edges[self.normal(function)] = 2 * (len(self.inputs) + len(self._gates)) ^ inverted ^ function & 1

    def multiply(self, lhs: int, rhs: int) -> int:
        """Both must be known."""
        self._add(lhs & rhs, Gate(True, self._edge(lhs), self._edge(rhs)))
        return lhs & rhs

    def derive(self, targets: Sequence[int], sources: Sequence[int]) -> None:
        """Computes affine functions of known ones, with few XORs."""
        span = Span(map(self.normal, sources))
        wanted = [span.reduce(self.normal(target))[1] for target in targets if self.normal(target) not in self._edges]
        reduced = map(span.reduce, self._edges) if wanted else ()
        known = [coordinates for rest, coordinates in reduced if not rest]
        for step in short_program(wanted, len(span), known):
            lhs, rhs = (combine(span.basis, coordinates) for coordinates in step)
            first, second = self._edge(lhs), self._edge(rhs)
            self._add(lhs ^ rhs, Gate(False, first & ~1, second & ~1), (first ^ second) & 1)

    def finish(self, outputs: Sequence[int]) -> Circuit:
        """Only the gates that the outputs need."""
        edges, first = [self._edge(output) for output in outputs], 1 + len(self.inputs)
        needed = {edge // 2 for edge in edges}
        for wire, gate in reversed(list(enumerate(self._gates, first))):
            if wire in needed:
                needed |= {gate.lhs // 2, gate.rhs // 2}
        wires = {old: new for new, old in enumerate(sorted(needed | set(range(first))))}

        def moved(edge: int) -> int:
            return 2 * wires[edge // 2] + edge % 2

        gates = (gate for wire, gate in enumerate(self._gates, first) if wire in needed)
        return Circuit(
            len(self.inputs),
            tuple(Gate(gate.is_and, moved(gate.lhs), moved(gate.rhs)) for gate in gates),
            tuple(map(moved, edges)),
        )
