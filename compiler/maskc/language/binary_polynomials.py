"""Polynomials over GF(2) that are known at compile time. Bit i of an integer is the coefficient of x^i."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache, reduce
from itertools import count, zip_longest
from operator import xor
from typing import Any


def exponents_in(polynomial: int) -> list[int]:
    return [i for i in range(polynomial.bit_length()) if polynomial >> i & 1]


def times(first: int, second: int) -> int:
    return reduce(xor, (first << i for i in exponents_in(second)), 0)


def divided(dividend: int, divisor: int) -> tuple[int, int]:
    """The quotient and the remainder."""
    quotient = 0
    while (excess := dividend.bit_length() - divisor.bit_length()) >= 0:
        quotient, dividend = quotient | 1 << excess, dividend ^ divisor << excess
    return quotient, dividend


def times_mod(first: int, second: int, modulus: int) -> int:
    return divided(times(first, second), modulus)[1]


@cache
def is_irreducible(polynomial: int) -> bool:
    """Ben-Or's test: a factor of degree i would divide x^(2^i) - x."""
    power = 0b10
    for _ in range((polynomial.bit_length() - 1) // 2):
        power = times_mod(power, power, polynomial)
        common, rest = polynomial, power ^ 0b10
        while rest:
            common, rest = rest, divided(common, rest)[1]
        if common != 1:
            return False
    return True


@cache
def smallest_irreducible(degree: int) -> int:
    return next(filter(is_irreducible, count((1 << degree) + 1, 2)))


def added(first: Sequence[Any], second: Sequence[Any]) -> list[Any]:
    """Of coefficients of any kind that has ^. A constant zero costs nothing."""
    pairs = zip_longest(first, second, fillvalue=0)
    return [b if is_zero(a) else a if is_zero(b) else a ^ b for a, b in pairs]


def is_zero(value: object) -> bool:
    return isinstance(value, int) and value == 0


def karatsuba_factors(coefficients: Sequence[Any]) -> list[Any]:
    """The sums that Karatsuba's method multiplies by the same sums of the other operand."""
    if len(coefficients) == 1:
        return list(coefficients)
    half = (len(coefficients) + 1) // 2
    low, high = coefficients[:half], coefficients[half:]
    return [factor for part in (low, high, added(low, high)) for factor in karatsuba_factors(part)]


def karatsuba_product(products: Iterator[list[Any]], length: int) -> list[Any]:
    """The coefficients of a product of two operands of `length`, from those of the products of their factors."""
    if length == 1:
        return next(products)
    half = (length + 1) // 2
    low, high, both = (karatsuba_product(products, size) for size in (half, length - half, half))
    middle = added(added(both, low), high)
    return added(added(low, [0] * half + middle), [0] * 2 * half + high)
