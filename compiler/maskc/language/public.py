"""Public values: counters, indices and public inputs."""

from __future__ import annotations

from typing import NoReturn

from maskc.language.bindings import arith, ir
from maskc.language.locations import refusal
from maskc.language.trace import AMOUNT, NEGATIVE, Node, Op, Traced, active
from maskc.language.types import MAX_BITS, REGISTER_BITS

_WORD = 2**32


class Int(Traced):
    """A public, unsigned 32-bit value. A comparison gives 0 or 1.

    The pass mask-check-ranges refuses a use for which 32 bits do not give Python's value.
    """

    __slots__ = ("test",)

    def __init__(self, node: Node) -> None:
        self.node = node
        self.test: Node | None = None  # the comparison that this is the result of

    def __add__(self, other: Int | int) -> Int:
        return _binary(arith.AddIOp, self, other)

    def __sub__(self, other: Int | int) -> Int:
        return _binary(arith.SubIOp, self, other)

    def __rsub__(self, other: int) -> Int:
        return _binary(arith.SubIOp, other, self)

    def __mul__(self, other: Int | int) -> Int:
        return _binary(arith.MulIOp, self, other)

    def __and__(self, other: Int | int) -> Int:
        if isinstance(other, int) and not -_WORD <= other < _WORD:
            other |= -_WORD  # Keeps every bit above the 32 too, so that none is taken for zero.
        return _binary(arith.AndIOp, self, other)

    def __or__(self, other: Int | int) -> Int:
        return _binary(arith.OrIOp, self, other)

    def __xor__(self, other: Int | int) -> Int:
        return _binary(arith.XOrIOp, self, other)

    def __lshift__(self, amount: Int | int) -> Int:
        return _binary(arith.ShLIOp, self, checked_shift(amount))

    def __rshift__(self, amount: Int | int) -> Int:
        return _binary(arith.ShRUIOp, self, checked_shift(amount))

    def __rlshift__(self, other: int) -> Int:
        return _binary(arith.ShLIOp, other, checked_shift(self))

    def __rrshift__(self, other: int) -> Int:
        return _binary(arith.ShRUIOp, other, checked_shift(self))

    def __invert__(self) -> Int:
        return self ^ -1

    def __neg__(self) -> Int:
        return 0 - self

    def __eq__(self, other: Int | int) -> Int:  # type: ignore[override]
        return _compare(arith.CmpIPredicate.eq, self, other)

    def __ne__(self, other: Int | int) -> Int:  # type: ignore[override]
        return _compare(arith.CmpIPredicate.ne, self, other)

    def __lt__(self, other: Int | int) -> Int:
        return _compare(arith.CmpIPredicate.ult, self, other)

    def __le__(self, other: Int | int) -> Int:
        return _compare(arith.CmpIPredicate.ule, self, other)

    def __gt__(self, other: Int | int) -> Int:
        return _compare(arith.CmpIPredicate.ugt, self, other)

    def __ge__(self, other: Int | int) -> Int:
        return _compare(arith.CmpIPredicate.uge, self, other)

    def __floordiv__(self, other: object) -> NoReturn:
        raise refusal("a public value has no division, since its time varies; write >> or & for a power of two")

    __truediv__ = __mod__ = __divmod__ = __floordiv__
    __radd__, __rmul__, __rand__, __ror__, __rxor__ = __add__, __mul__, __and__, __or__, __xor__

    def __bool__(self) -> NoReturn:
        raise refusal(
            "this public value is known only when the gadget runs, so Python cannot branch on it; "
            "write 'with when(condition):' or select(condition, a, b)"
        )

    def __index__(self) -> NoReturn:
        raise refusal(
            "this public value is known only when the gadget runs; use loop() for range(), table() for a list"
        )

    def __repr__(self) -> str:
        return "a public value that is known only when the gadget runs"

    __hash__ = None  # type: ignore[assignment]


def _binary(op: Op, lhs: Int | int, rhs: Int | int) -> Int:
    if not isinstance(lhs, Int | int) or not isinstance(rhs, Int | int):
        return NotImplemented
    return Int(active().emit_one(op, "i32", public_node(lhs), public_node(rhs)))


def _compare(predicate: int, lhs: Int, rhs: Int | int) -> Int:
    if not isinstance(rhs, Int | int):
        return NotImplemented
    if isinstance(rhs, int) and not 0 <= rhs < _WORD:
        raise refusal(f"a public value is from 0 to 2^32 - 1, so it cannot be compared with {rhs}")
    if isinstance(rhs, int) and rhs == {arith.CmpIPredicate.ult: 0, arith.CmpIPredicate.ugt: _WORD - 1}.get(predicate):
        raise refusal("a public value is from 0 to 2^32 - 1, so this comparison never holds")
    test = active().emit_one(arith.CmpIOp, "i1", predicate, lhs.node, public_node(rhs))
    truth = Int(active().emit_one(arith.ExtUIOp, "i32", test))
    truth.test = test
    return truth


def test_of(condition: Int) -> Node:
    """Whether `condition` is not zero, as an i1."""
    test = condition.test or (condition != 0).test
    assert test
    return test


def checked_shift(amount: Int | int, bits: int = REGISTER_BITS) -> Int | int:
    """A constant shift is from 0 to 31, or to 63 if `bits` is above 32. One by an Int gives zero from 32 on."""
    limit = MAX_BITS if bits > REGISTER_BITS else REGISTER_BITS
    if isinstance(amount, int) and not 0 <= amount < limit:
        raise refusal(f"a shift is by 0 to {limit - 1} bits, not {amount}")
    if not isinstance(amount, Int):
        return amount
    return Int(active().emit_one(arith.AndIOp, "i32", amount.node, public_node(31), mark=AMOUNT))


def public_node(value: Int | int, modulus: int | None = None) -> Node:
    """A constant is taken mod `modulus`. Without one it stands for itself, so it must fit."""
    if isinstance(value, Int):
        return value.node
    if not isinstance(value, int):
        raise refusal(f"expected a public value, but got {type(value).__name__}")
    if modulus is None and not -_WORD <= value < _WORD:
        raise refusal(
            f"{value:#x} does not fit a public value, which has 32 bits; "
            "write Secret(constant, UInt(64)) for a wide one, or constant & 0xFFFFFFFF for its low bits"
        )
    trace = active()
    attribute = ir.IntegerAttr.get(trace.type("i32"), trace.constant(value % (modulus or _WORD), REGISTER_BITS))
    return trace.emit_one(arith.ConstantOp, "i32", attribute, mark=NEGATIVE if value < 0 and not modulus else None)
