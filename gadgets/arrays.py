"""New byte strings, and copies of arrays. Secret bytes move as whole words, and then as the bytes that are left."""

from typing import Any

from maskc import Array, Bool, Int, Public, Secret, UInt, array, declassify, loop


def secret_bytes(length: int) -> Array[Secret]:
    return array(Bool(8), length, Secret)


def public_bytes(length: int) -> Array[Int]:
    return array(Public(8), length)


def copy(target: Array[Any], source: Array[Any]) -> None:
    """Writes all of `source` to the start of `target`."""
    n, has_words = source.length, target.type.element in (Bool(8), UInt(8))
    if has_words:
        for i in loop(n >> 2):
            target.packed(32)[i] = source.packed(32)[i]
    for i in loop(n & ~3 if has_words else 0, n):
        target[i] = source[i]


def publish(target: Array[Int], source: Array[Secret]) -> None:
    """Fills `target` from the start of `source`, and declassifies no byte beyond that."""
    n = target.length
    for i in loop(n >> 2):
        target.packed(32)[i] = declassify(source.packed(32)[i])
    for i in loop(n & ~3, n):
        target[i] = declassify(source[i])
