"""Quotients by a constant, as products with its reciprocal."""

from __future__ import annotations

from itertools import count
from typing import NamedTuple

from maskc.language.locations import refusal


class Reciprocal(NamedTuple):
    """x // divisor is (x + increment) * factor >> shift."""

    increment: int
    factor: int
    shift: int

    @classmethod
    def of(cls, divisor: int, bits: int, least_shift: int = 0) -> Reciprocal:
        """Exact for every x of `bits` bits. One rounding or the other is exact before the factor has more bits than x.

        Each error grows with x, so only the last x at which it can change the quotient is tested.
        """
        for shift in count(least_shift):
            factor, rest = divmod(1 << shift, divisor)
            if ((1 << bits) // divisor * divisor - 1) * (divisor - rest) < 1 << shift:
                return cls(0, factor + 1, shift)
            if rest and (((1 << bits) - 1) // divisor * divisor + 1) * rest <= 1 << shift:
                return cls(1, factor, shift)
        raise AssertionError("count() has no end")


def checked_divisor(divisor: int) -> int:
    if divisor < 1:
        raise refusal(f"a divisor must be positive, but this is {divisor}")
    return divisor
