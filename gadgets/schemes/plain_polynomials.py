"""Polynomials as lists of integers, for the reference functions of both schemes."""

from collections.abc import Iterable, Sequence

from maskc.gadgets.ntt import N, product_of, ring_of

Polynomial = list[int]


def numbers_in(data: Sequence[int], bits: int) -> list[int]:
    whole = int.from_bytes(bytes(data), "little")
    return [whole >> start & (1 << bits) - 1 for start in range(0, 8 * len(data), bits)]


def vector_in(data: Sequence[int], bits: int) -> list[Polynomial]:
    return split(numbers_in(data, bits))


def split(numbers: Sequence[int]) -> list[Polynomial]:
    return [list(numbers[start : start + N]) for start in range(0, len(numbers), N)]


def encoded(vector: Iterable[Iterable[int]], bits: int) -> bytes:
    return b"".join(sum(x << bits * i for i, x in enumerate(f)).to_bytes(N * bits // 8, "little") for f in vector)


def total(vector: Iterable[Polynomial], scheme: str) -> Polynomial:
    return [sum(column) % ring_of(scheme).q for column in zip(*vector, strict=True)]


def dot(left: Iterable[Polynomial], right: Iterable[Polynomial], scheme: str) -> Polynomial:
    return total((product_of(f, g, scheme) for f, g in zip(left, right, strict=True)), scheme)
