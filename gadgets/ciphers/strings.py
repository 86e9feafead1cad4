"""What the modes share: byte strings of run-time length, their blocks, and tags.

Strings move as whole words, and then as the bytes that are left.
"""

from collections.abc import Iterator
from functools import reduce
from operator import or_
from random import Random
from typing import Annotated, Any

from maskc import Array, ArrayOf, Bool, Int, ParameterError, Public, Secret, declassify, loop, require, select

TAG_BYTES, WRONG_TAG = 16, -3

AssociatedData = Annotated[Array[Int], ArrayOf(Public(8), "a")]
Text = Annotated[Array[Int], ArrayOf(Public(8), "n")]
NewText = Annotated[Array[Int], ArrayOf(Public(8), "n", "out")]
SecretText = Annotated[Array[Secret], ArrayOf(Bool(8), "n")]
Tag = Annotated[Array[Int], ArrayOf(Public(8), TAG_BYTES)]
NewTag = Annotated[Array[Int], ArrayOf(Public(8), TAG_BYTES, "out")]


def sample_lengths(chance: Random) -> tuple[int, int]:
    """Of associated data and of a message. An empty pair and a long one together take every branch of a mode."""
    if chance.randrange(2):
        return 0, 0
    return 32 + chance.randrange(1, 4), 32 * chance.randrange(3, 5) + chance.randrange(1, 4)


def at_most(limit: Int | int, number: Int) -> Int:
    return select(number < limit, number, limit)


def blocks(n: Int, size: int) -> Iterator[tuple[Int, Int]]:
    """Loops over the start and the length of each block. The last may be short, but none is empty."""
    return ((start, at_most(size, n - start)) for start in loop(0, n, size))


def xor_into(target: Array[Secret], source: Array[Any]) -> None:
    """Adds all of `source` to the start of `target`."""
    n = source.length
    for i in loop(n >> 2):
        target.packed(32)[i] ^= source.packed(32)[i]
    for i in loop(n & ~3, n):
        target[i] ^= source[i]


def require_tag(expected: Array[Secret], tag: Array[Int]) -> None:
    """Declassifies one bit, so a forger learns nothing of the right tag."""
    if len(expected) != len(tag):
        raise ParameterError(f"a tag of {len(tag)} bytes cannot be compared with one of {len(expected)}")
    differences = [expected.packed(32)[i] ^ tag.packed(32)[i] for i in range(len(tag) // 4)]
    differences += [(expected[i] ^ tag[i]).resize(32) for i in range(len(tag) & ~3, len(tag))]
    require(declassify(reduce(or_, differences) == 0), WRONG_TAG)
