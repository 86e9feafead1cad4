"""A constant table at a secret index, as a circuit: no address depends on the secret."""

from __future__ import annotations

from collections.abc import Sequence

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
