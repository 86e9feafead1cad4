"""A constant table at a secret index, as a circuit: no address depends on the secret."""

from __future__ import annotations

from collections.abc import Sequence

from maskc.circuits import circuit_of
from maskc.language.locations import refusal
from maskc.language.secret import Secret, broadcast, concat
from maskc.language.types import UInt

MAX_INDEX_BITS = 8
_BITS_IN_ONE_WORD = 5  # five bits have 32 products, which fit in one register


def look_up(values: Sequence[int], index: Secret) -> Secret:
    """The result is as wide as the largest entry."""
    if index.bits > MAX_INDEX_BITS:
        raise refusal(
            f"a secret index has at most {MAX_INDEX_BITS} bits, not {index.bits}; "
            "write index[start:stop], or compute the function"
        )
    if len(values) < index.modulus:
        raise refusal(
            f"this index has {index.modulus:,} values, but the table has {len(values):,} entries; "
            "write index[start:stop], or lengthen the table"
        )
    bits = index.integer().split(1)
    entries = [*values[: index.modulus], *[0] * ((1 << index.bits) - index.modulus)]
    low, high = bits[:_BITS_IN_ONE_WORD], bits[_BITS_IN_ONE_WORD:]
    return _evaluate(_normal_form(entries), _products(low), high, max(max(values).bit_length(), 1))


def look_up_planes(values: Sequence[int], planes: Sequence[Secret]) -> list[Secret]:
    """Plane i holds bit i of an index in each lane, and so does each plane of the result."""
    if not isinstance(planes, Sequence) or not all(isinstance(plane, Secret) for plane in planes):
        raise refusal("bitsliced() takes a list of secrets, one for each bit of the index")
    if not 1 <= len(planes) <= MAX_INDEX_BITS or len(values) != 1 << len(planes):
        raise refusal(
            f"bitsliced() takes k planes for a table of 2^k entries, with k from 1 to {MAX_INDEX_BITS}, "
            f"but got {len(planes)} planes for {len(values):,} entries"
        )
    if any(not isinstance(plane.type, UInt) or plane.type != planes[0].type for plane in planes):
        raise refusal("the planes of bitsliced() are integers of one width; resize() them")
    circuit, wires = circuit_of(tuple(values)), [Secret(0, planes[0].type), *planes]

    def read(edge: int) -> Secret:
        return ~wires[edge // 2] if edge % 2 else wires[edge // 2]

    for is_and, lhs, rhs in circuit.gates:
        wires.append(read(lhs) & read(rhs) if is_and else read(lhs) ^ read(rhs))
    return [read(edge) for edge in circuit.outputs]


def _normal_form(entries: list[int]) -> list[int]:
    """Entry m is the coefficient of the product of the index's bits in m (the Moebius transform)."""
    if len(entries) == 1:
        return entries
    low, high = entries[: len(entries) // 2], entries[len(entries) // 2 :]
    return _normal_form(low) + _normal_form([a ^ b for a, b in zip(low, high, strict=True)])


def _products(bits: list[Secret]) -> Secret:
    """Bit m is the product of the bits in m."""
    products = concat(Secret(1, UInt(1)), bits[0])
    for bit in bits[1:]:
        products = concat(products, products & broadcast(bit, products.bits))
    return products


def _evaluate(coefficients: list[int], products: Secret, high: list[Secret], width: int) -> Secret:
    """Horner's rule in the high bits. In the low ones, the polynomial is a linear map of their products."""
    if not high:
        return products.parities([sum((c >> bit & 1) << m for m, c in enumerate(coefficients)) for bit in range(width)])
    without, with_top = coefficients[: len(coefficients) // 2], coefficients[len(coefficients) // 2 :]
    rest = _evaluate(without, products, high[:-1], width)
    if not any(with_top):
        return rest
    return rest ^ broadcast(high[-1], width) & _evaluate(with_top, products, high[:-1], width)
