"""Circuits with few ANDs for constant tables, derived from their entries alone."""

from __future__ import annotations

from functools import lru_cache

from maskc.circuits.builder import Circuit, Gate, columns_of
from maskc.circuits.inverse import through_inverse
from maskc.circuits.products import by_decomposition, by_monomials, by_search

__all__ = ["Circuit", "Gate", "circuit_of"]


@lru_cache(maxsize=256)
def circuit_of(entries: tuple[int, ...]) -> Circuit:
    """For 2 to 256 entries, a power of two. It has an output for each bit of the largest."""
    bits, outputs = len(entries).bit_length() - 1, columns_of(entries)
    if circuit := through_inverse(entries) or by_search(bits, outputs):
        return circuit
    return min(by_monomials(bits, outputs), by_decomposition(bits, outputs), key=lambda circuit: circuit.ands)
