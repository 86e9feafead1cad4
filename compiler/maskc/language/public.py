"""Public values: counters, indices and public inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

from maskc.language.bindings import arith, ir, mask, scf
from maskc.language.locations import refusal
from maskc.language.reciprocals import Reciprocal, checked_divisor
from maskc.language.trace import AMOUNT, NEGATIVE, Node, Op, Traced, active
from maskc.language.types import MAX_BITS, REGISTER_BITS

_WORD = 2**32
_OUT_OF_RANGE = -4  # the status, as for an index
_MOST_TERMS = 8  # of a difference whose remainder is taken term by term


def _comparison(predicate: str) -> Callable[[Int, Int | int], Int]:
    """The method for one predicate of arith.cmpi."""

    def compare(lhs: Int, rhs: Int | int) -> Int:
        if not isinstance(rhs, Int | int):
            return NotImplemented
        if isinstance(rhs, int) and not 0 <= rhs < _WORD:
            raise refusal(f"a public value is from 0 to 2^32 - 1, so it cannot be compared with {rhs}")
        if isinstance(rhs, int) and (predicate, rhs) in (("ult", 0), ("ugt", _WORD - 1)):
            raise refusal("a public value is from 0 to 2^32 - 1, so this comparison never holds")
        return compared(predicate, lhs, rhs)

    return compare


def compared(predicate: str, lhs: Int, rhs: Int | int) -> Int:
    test = active().emit_one(arith.CmpIOp, "i1", arith.CmpIPredicate[predicate], lhs.node, public_node(rhs))
    truth = Int(active().emit_one(arith.ExtUIOp, "i32", test))
    truth.test = test
    return truth


class Int(Traced):
    """A public, unsigned 32-bit value. A comparison gives 0 or 1.

    The pass mask-check-ranges refuses a use for which 32 bits do not give Python's value.
    """

    __slots__ = ("terms", "test")

    def __init__(self, node: Node) -> None:
        self.node = node
        self.test: Node | None = None  # the comparison that this is the result of
        self.terms: Terms = ()  # if it is a sum in which something is subtracted

    def __add__(self, other: Int | int) -> Int:
        return _sum(self, 1, other)

    def __sub__(self, other: Int | int) -> Int:
        return _sum(self, -1, other)

    def __rsub__(self, other: int) -> Int:
        return _sum(other, -1, self)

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

    __eq__, __ne__ = _comparison("eq"), _comparison("ne")  # type: ignore[assignment]
    __lt__, __le__ = _comparison("ult"), _comparison("ule")
    __gt__, __ge__ = _comparison("ugt"), _comparison("uge")

    def __divmod__(self, other: Int | int) -> tuple[Int, Int]:
        if not isinstance(other, Int | int):
            return NotImplemented
        return (self // other, self % other) if self.terms else _divide(self, other, takes_remainder=True)

    def __rdivmod__(self, other: int) -> tuple[Int, Int]:
        return divmod(Int(public_node(other)), self) if isinstance(other, int) else NotImplemented

    def __floordiv__(self, other: Int | int) -> Int:
        return _divide(self, other, takes_remainder=False)[0] if isinstance(other, Int | int) else NotImplemented

    def __rfloordiv__(self, other: int) -> Int:
        return divmod(other, self)[0]

    def __mod__(self, other: Int | int) -> Int:
        return _remainder(self, other) if isinstance(other, Int | int) else NotImplemented

    def __rmod__(self, other: int) -> Int:
        return divmod(other, self)[1]

    def __truediv__(self, other: object) -> NoReturn:
        raise refusal("a public value is an integer, so it has no /; write //")

    __rtruediv__ = __truediv__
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


Terms = tuple[tuple[int, Int | int], ...]  # each with its sign


def _binary(op: Op, lhs: Int | int, rhs: Int | int) -> Int:
    if not isinstance(lhs, Int | int) or not isinstance(rhs, Int | int):
        return NotImplemented
    return Int(active().emit_one(op, "i32", public_node(lhs), public_node(rhs)))


def _sum(lhs: Int | int, sign: int, rhs: Int | int) -> Int:
    total = _binary(arith.AddIOp if sign > 0 else arith.SubIOp, lhs, rhs)
    if isinstance(total, Int):
        terms = (*_terms_of(lhs), *((sign * own, term) for own, term in _terms_of(rhs)))
        if len(terms) <= _MOST_TERMS and any(own < 0 for own, _ in terms):
            total.terms = terms
    return total


def _terms_of(value: Int | int) -> Terms:
    if isinstance(value, Int):
        return value.terms or ((1, value),)
    return ((-1 if value < 0 else 1, abs(value)),)


def signed_shift(value: Int, amount: int) -> Int:
    return _binary(arith.ShRSIOp, value, checked_shift(amount))


def _remainder(dividend: Int, divisor: Int | int) -> Int:
    """The 32 bits of a difference do not show whether it is negative, so each of its terms is reduced."""
    if not dividend.terms or (isinstance(divisor, int) and checked_divisor(divisor).bit_count() == 1):
        return _divide(dividend, divisor, takes_remainder=True)[1]
    total: Int | int = 0
    for sign, term in dividend.terms:
        rest = term % divisor
        if sign > 0 and isinstance(total, int) and not total:
            total = rest
        else:
            taken = rest if sign < 0 else divisor - rest
            total = total - taken + divisor * (_is_at_least(total, taken) ^ 1) & _WORD - 1
    assert isinstance(total, Int)
    return _unrelated(total if isinstance(divisor, Int) else _evidently_below(total, divisor))


def _divide(dividend: Int, divisor: Int | int, *, takes_remainder: bool) -> tuple[Int, Int]:
    """Small cores have no divider, and the time of the others varies. So the compiled code never divides."""
    checked = _never_negative if takes_remainder else _unsigned
    if isinstance(divisor, Int):
        return _long_division(checked(dividend), _unsigned(divisor))
    if checked_divisor(divisor) >= _WORD:
        raise refusal(f"{divisor:#x} does not fit a public value, which has 32 bits")
    if divisor.bit_count() == 1:
        return dividend >> divisor.bit_length() - 1, dividend & divisor - 1
    increment, factor, shift = Reciprocal.of(divisor, REGISTER_BITS, least_shift=REGISTER_BITS)
    # The top word of the product, from halves.
    whole, (upper, lower) = _unrelated(checked(dividend)), divmod(factor, 2**16)
    high, low = whole >> 16, (whole & 0xFFFF) + increment
    middle = high * lower + (low * lower >> 16)
    top = high * upper + (middle >> 16) + (low * upper + (middle & 0xFFFF) >> 16)
    quotient = _unrelated(top >> shift - REGISTER_BITS)
    return quotient, _unrelated(_evidently_below(whole - quotient * divisor, divisor))


def _unrelated(value: Int) -> Int:
    """The same number, with the same upper bound, but by a step that is not linear.

    Otherwise every proof about an index would have to solve the inequalities of a whole long product.
    """
    return value & (value | 1)


def _unsigned(value: Int) -> Int:
    """This comparison always holds, and nothing reads it. The pass mask-check-ranges refuses it on a negative value."""
    active().emit(arith.CmpIOp, "i1", arith.CmpIPredicate.ule, value.node, public_node(_WORD - 1))
    return value


def _never_negative(value: Int) -> Int:
    """The same, but the pass also refuses a difference whose sign it cannot tell."""
    active().emit(arith.CmpIOp, "i1", arith.CmpIPredicate.uge, value.node, public_node(0))
    return value


def _is_at_least(lhs: Int | int, rhs: Int | int) -> Int | int:
    """The complement of the borrow. A comparison would be a branch, and fork the binary's proof."""
    return ((lhs & ~rhs | ~((lhs ^ rhs) | lhs - rhs)) & _WORD - 1) >> 31


def _evidently_below(remainder: Int, divisor: int) -> Int:
    """The same number, in a form whose range shows that an index needs no check."""
    places = REGISTER_BITS - divisor.bit_length()
    scale = (1 << places) // divisor + 1
    if (divisor - 1) * scale >> places:
        return remainder & (1 << divisor.bit_length()) - 1
    return (remainder * scale & (1 << places) - 1) * divisor >> places


def _long_division(dividend: Int, divisor: Int) -> tuple[Int, Int]:
    trace = active()
    is_zero = test_of(divisor == 0)
    failing, _ = trace.open("branch", [])
    trace.emit(mask.FailOp, None, _OUT_OF_RANGE)
    trace.close(failing, scf.YieldOp, [])
    passing, _ = trace.open("branch", [])
    trace.close(passing, scf.YieldOp, [])
    trace.emit(scf.IfOp, [], is_zero, bodies=[failing, passing])

    def step(counter: Node, quotient: Node, remainder: Node) -> list[Node]:
        place, left = 31 - Int(counter), Int(remainder)
        fits = _is_at_least(left >> place, divisor)
        return [((Int(quotient) * 2 | fits) & _WORD - 1).node, (left - (divisor * fits << place) & _WORD - 1).node]

    bounds = [public_node(bound) for bound in (0, REGISTER_BITS, 1)]
    quotient, remainder = trace.repeat(bounds, [public_node(0), dividend.node], step)
    return _unrelated(Int(quotient)), _unrelated(Int(remainder))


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
