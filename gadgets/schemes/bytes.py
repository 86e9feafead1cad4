"""Byte strings, public or secret: copies, and the little-endian packing that both standards use."""

from collections.abc import Callable, Iterator
from functools import reduce
from math import gcd
from operator import xor
from typing import Any

from maskc import Array, Bool, Int, Packed, Public, Secret, array, declassify, loop
from maskc.gadgets.ntt import N

Position = Int | int


def secret_bytes(length: int) -> Array[Secret]:
    return array(Bool(8), length, Secret)


def public_bytes(length: int) -> Array[Int]:
    return array(Public(8), length)


def part_of(data: Array[Secret], start: int, length: int) -> Array[Secret]:
    """A copy of whole words."""
    part = secret_bytes(length)
    copy(part, 0, data, start, length)
    return part


def copy(target: Array[Any], at: Position, source: Array[Any], start: Position, length: int) -> None:
    """Copies `length` elements of any type. Secret bytes at constant positions are copied as whole words."""
    if target.type.element == source.type.element == Bool(8) and isinstance(at, int) and isinstance(start, int):
        for i in loop(length // 4):
            target.packed(32)[at // 4 + i] = source.packed(32)[start // 4 + i]
        return
    for i in loop(length):
        target[at + i] = source[start + i]


def publish(target: Array[Int], source: Array[Secret], start: int, length: int) -> None:
    """Declassifies whole words of `source`, to the start of `target`."""
    write_words(target, length, lambda i: declassify(source.packed(32)[start // 4 + i]))


def write_words(target: Array[Int], length: int, word: Callable[[Int], Int]) -> None:
    """Writes the first `length` bytes of `target`, a word at a time."""
    for i in loop(length // 4):
        own = word(i)
        for byte in range(4):
            target[4 * i + byte] = own >> 8 * byte


def unpacked(data: Array[Any] | Packed, start: Position, bits: int, count: int = N) -> Iterator[tuple[Int, Any]]:
    """Loops over the numbers of `bits` bits that start at element `start`. Secret ones are extended to 32 bits."""
    width, numbers, length = _group(data, bits)
    for group in loop(count // numbers):
        parts = [_wide(data[start + group * length + i]) for i in range(length)]
        for i in range(numbers):
            yield group * numbers + i, _field(parts, width, i * bits, bits) & (1 << bits) - 1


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
    width = 32 if isinstance(data, Packed) else 8
    return width, width // gcd(bits, width), bits // gcd(bits, width)


def _wide(value: Secret | Int) -> Any:
    return value.resize(32) if isinstance(value, Secret) else value


def _field(parts: list[Any], width: int, start: int, bits: int) -> Any:
    """Its low `bits` bits are those of the joined parts from `start` on."""
    places = ((parts[i], i * width - start) for i in range(start // width, (start + bits - 1) // width + 1))
    return reduce(xor, (part << place if place >= 0 else part >> -place for part, place in places))
