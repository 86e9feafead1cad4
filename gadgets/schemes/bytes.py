"""Parts of arrays, and the little-endian packing that both standards use."""

from collections.abc import Callable, Iterator
from functools import reduce
from math import gcd
from operator import xor
from typing import Any

from maskc import Array, Int, Packed, Secret, loop
from maskc.gadgets.arrays import copy, secret_bytes
from maskc.gadgets.ntt import N

Position = Int | int


def part_of(data: Array[Secret], start: int, length: int) -> Array[Secret]:
    """A copy, since a subroutine would be compiled again for a slice."""
    part = secret_bytes(length)
    copy(part, data[start : start + length])
    return part


def polynomial_of(vector: Array[Any], i: Position) -> Array[Any]:
    return vector[i * N : (i + 1) * N]


def unpacked(
    data: Array[Any] | Packed, start: Position, bits: int, count: int = N, *, kept: int = 32
) -> Iterator[tuple[Int, Any]]:
    """Loops over the numbers of `bits` bits that start at element `start`, or over the `kept` low bits of each.

    Secret ones are extended to 32 bits.
    """
    width, numbers, length = _group(data, bits)
    for group in loop(count // numbers):
        parts = [_wide(data[start + group * length + i]) for i in range(length)]
        for i in range(numbers):
            yield group * numbers + i, _field(parts, width, i * bits, bits) & (1 << min(bits, kept)) - 1


def pack(data: Array[Any] | Packed, start: Position, bits: int, number: Callable[[Int], Any]) -> None:
    """Writes N numbers, which must be below 2^bits, starting at element `start`."""
    width, numbers, length = _group(data, bits)
    for group in loop(N // numbers):
        parts = [_wide(number(group * numbers + i)) for i in range(numbers)]
        for i in range(length):
            element = _field(parts, bits, width * i, width)
            data[start + group * length + i] = element.resize(width) if isinstance(element, Secret) else element


def _group(data: Array[Any] | Packed, bits: int) -> tuple[int, int, int]:
    """The width of an element, a byte or a word; the fewest numbers that fill whole ones; and how many they fill."""
    width = 32 if isinstance(data, Packed) else data.type.element.bits
    return width, width // gcd(bits, width), bits // gcd(bits, width)


def _wide(value: Secret | Int) -> Any:
    return value.resize(32) if isinstance(value, Secret) else value


def _field(parts: list[Any], width: int, start: int, bits: int) -> Any:
    """Its low `bits` bits are those of the joined parts from `start` on."""
    places = ((parts[i], i * width - start) for i in range(start // width, (start + bits - 1) // width + 1))
    return reduce(xor, (part << place if place >= 0 else part >> -place for part, place in places))
