"""Expressions that are written with Python's operators, and the steps that many instructions share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from maskc.thumb.micro_ops import Binary, Constant, Expression, Opcode

ONES = 2**32 - 1


@dataclass(frozen=True)
class Term:
    """A word of 32 bits. `Term(3)` is the register r3, but an integer beside an operator is a constant."""

    tree: Expression

    def _with(self, opcode: Opcode, other: Term | int) -> Term:
        return Term(Binary(opcode, self.tree, (constant(other) if isinstance(other, int) else other).tree))

    def __and__(self, other: Term | int) -> Term:
        return self._with("and", other)

    def __or__(self, other: Term | int) -> Term:
        return self._with("or", other)

    def __xor__(self, other: Term | int) -> Term:
        return self._with("xor", other)

    def __add__(self, other: Term | int) -> Term:
        return self._with("add", other)

    def __sub__(self, other: Term | int) -> Term:
        return self._with("sub", other)

    def __mul__(self, other: Term | int) -> Term:
        return self._with("mul", other)

    def __lshift__(self, other: Term | int) -> Term:
        return self._with("shl", other)

    def __rshift__(self, other: Term | int) -> Term:
        return self._with("shr", other)

    def sar(self, other: Term | int) -> Term:
        return self._with("sar", other)

    def rotl(self, other: Term | int) -> Term:
        return self._with("rotl", other)

    def mulhi(self, other: Term | int) -> Term:
        return self._with("mulhi", other)

    def __invert__(self) -> Term:
        return constant(~self.tree.value) if isinstance(self.tree, Constant) else self ^ ONES

    def ror(self, amount: Term | int) -> Term:
        return self.rotl(-amount if isinstance(amount, int) else constant(0) - amount)

    @property
    def sign(self) -> Term:
        """All ones if it is negative."""
        return self.sar(31)

    def field(self, start: int, width: int, *, is_signed: bool = False) -> Term:
        if not is_signed:
            return (self >> start if start else self) & ((1 << width) - 1)
        above = 32 - start - width
        return (self << above if above else self).sar(32 - width)


Long = tuple[Term, Term]  # the low word and the high one


def constant(value: int) -> Term:
    return Term(Constant(value & ONES))


def total(terms: Iterable[Term]) -> Term:
    return reduce(lambda a, b: a + b, terms)


def packed(lanes: list[Term]) -> Term:
    """A word of the low bits of each, the first lowest."""
    width = 32 // len(lanes)
    word, *others = (lane & ((1 << width) - 1) for lane in lanes)
    for number, lane in enumerate(others, 1):
        word |= lane << width * number
    return word


def choice(mask: Term, if_set: Term, if_clear: Term) -> Term:
    return if_clear ^ ((if_set ^ if_clear) & mask)


def carry_of(a: Term, b: Term, result: Term) -> Term:
    """0 or 1, where `result` is a + b, or one more."""
    return ((a & b) | ((a | b) & ~result)) >> 31


def long_sum(a: Long, b: Long) -> Long:
    low = a[0] + b[0]
    return low, a[1] + b[1] + carry_of(a[0], b[0], low)


def signed_product(a: Term, b: Term) -> Long:
    return a * b, a.mulhi(b) - (a.sign & b) - (b.sign & a)


def saturated(value: Term, bits: int, *, is_signed: bool) -> Term:
    """The nearest number of so many bits to `value`, which is signed."""
    most = constant(2 ** (bits - is_signed) - 1)
    if is_signed:
        return choice((most - (value ^ value.sign)).sign, most ^ value.sign, value)
    positive = value & ~value.sign
    return (positive | (most - positive).sign) & most
