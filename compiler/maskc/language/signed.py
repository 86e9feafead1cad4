"""Integers in two's complement."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, NoReturn, overload

from maskc.errors import reported_at
from maskc.language.compounds import Compound, Interpreted
from maskc.language.locations import current_span, refusal
from maskc.language.public import Int, compared, signed_shift
from maskc.language.secret import Secret, broadcast
from maskc.language.shares import Shares
from maskc.language.types import REGISTER_BITS, ModQ, UInt


class SInt(Interpreted["Signed"]):
    """A secret from -2^(size - 1) to 2^(size - 1) - 1, in two's complement."""

    def __call__(self, value: Any) -> Signed:
        """The value of a constant, or that with the bits of a Secret of this width. An Int is reduced."""
        with reported_at(current_span().place):
            own = self.resolve({})
        if isinstance(value, Signed):
            if value.type != own:
                raise refusal(f"this mixes secrets of {own} and of {value.type}; resize() one")
            return value
        if isinstance(value, SignedInt):
            return value.masked().resize(own.bits)
        if isinstance(value, int) and not -own.modulus // 2 <= value < own.modulus:
            raise refusal(f"{value} does not fit a secret of {own}; resize() the secret first")
        return Signed([Secret(value, UInt(own.bits))], own)


def _wrapping(operation: Callable[[Any, Any], Any], *, is_reflected: bool = False) -> Callable[[Signed, Any], Signed]:
    """An operator whose bits do not depend on the sign."""

    def apply(self: Signed, other: Operand) -> Signed:
        # A public operand stays public, so that it needs no gate.
        if isinstance(other, SignedInt) and self.bits <= REGISTER_BITS:
            other = other.unsigned()
        operands = self.unsigned(), other if isinstance(other, Int | int) else self.type.operand(other).unsigned()
        return self.with_parts([operation(*(operands[::-1] if is_reflected else operands))])

    return apply


def _comparison(operation: Callable[[Any, Any], Secret]) -> Callable[[Signed, Operand], Secret]:
    """With its top bit flipped, a signed value has the order of an unsigned one."""

    def compare(self: Signed, other: Operand) -> Secret:
        half = self.type.modulus // 2
        if isinstance(other, int):
            if not -half <= other < half or (operation, other) in ((operator.lt, -half), (operator.gt, half - 1)):
                raise refusal(
                    f"a secret of {self.type} is from {-half} to {half - 1}, so this comparison with {other} "
                    "has the same result for every value; widen it with resize(), or change the constant"
                )
            if (operation, other) in ((operator.lt, 0), (operator.le, -1)):
                return self[-1]
            if (operation, other) in ((operator.ge, 0), (operator.gt, -1)):
                return ~self[-1]
            return operation(self.unsigned() ^ half, other + half)
        if isinstance(other, Int | SignedInt):  # it is not reduced, so both take a width that holds them
            self = self.resize(max(self.bits, REGISTER_BITS + isinstance(other, Int)))
        own, half = self.type.operand(other), self.type.modulus // 2
        return operation(self.unsigned() ^ half, own.unsigned() ^ half)

    return compare


class Signed(Compound):
    """A secret of an SInt. Its operators give Python's results, wrapped into its range."""

    __slots__ = ()

    conversion = "x.unsigned()"

    def unsigned(self) -> Secret:
        """The Secret with the same bits."""
        secret: Secret = self.parts[0]
        return secret

    stored = unsigned

    def masked(self) -> Signed:
        return self

    def resize(self, bits: int) -> Signed:
        """The low `bits` bits, or the same value in more."""
        own = self.unsigned().resize(bits)
        return signed(
            own if bits <= self.bits else own ^ broadcast(self[-1], bits - self.bits).resize(bits) << self.bits
        )

    def mod(self, q: int) -> Secret:
        """Python's remainder, as a value mod q."""
        type_, half = ModQ(q).resolve({}), self.type.modulus // 2
        return (self.unsigned() ^ half).mod(q) - half if isinstance(type_, ModQ) else self.resize(type_.bits).unsigned()

    def __getitem__(self, index: int | slice) -> Secret:
        return self.unsigned()[index]

    def __rshift__(self, amount: Secret | Int | int) -> Signed:
        return self._by_complement(lambda magnitude: magnitude >> amount)

    def __lshift__(self, amount: Secret | Int | int) -> Signed:
        return signed(self.unsigned() << amount)

    def __floordiv__(self, divisor: int) -> Signed:
        return self._by_complement(lambda magnitude: magnitude // divisor)

    def __mod__(self, divisor: int) -> Signed:
        return divmod(self, divisor)[1]

    def __divmod__(self, divisor: int) -> tuple[Signed, Signed]:
        quotient = self // divisor
        if divisor > self.type.modulus // 2:
            raise refusal(f"a remainder by {divisor} may not fit a secret of {self.type}; resize() the secret first")
        return quotient, signed(self.unsigned().remainder_by(divisor, quotient.unsigned()))

    def __neg__(self) -> Signed:
        return signed(-self.unsigned())

    def __pos__(self) -> Signed:
        return self

    def __invert__(self) -> Signed:
        return signed(~self.unsigned())

    def __abs__(self) -> Signed:
        return signed((self.unsigned() ^ broadcast(self[-1], self.bits)) + self[-1].resize(self.bits))

    def __iter__(self) -> NoReturn:
        self.unsigned().__iter__()

    __add__ = __radd__ = _wrapping(operator.add)
    __sub__, __rsub__ = _wrapping(operator.sub), _wrapping(operator.sub, is_reflected=True)
    __mul__ = __rmul__ = _wrapping(operator.mul)
    __and__ = __rand__ = _wrapping(operator.and_)
    __or__ = __ror__ = _wrapping(operator.or_)
    __xor__ = __rxor__ = _wrapping(operator.xor)
    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)  # type: ignore[assignment]
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def _by_complement(self, floored: Callable[[Secret], Secret]) -> Signed:
        """Rounding down commutes with ~, and one of x and ~x is not negative."""
        sign = broadcast(self[-1], self.bits)
        magnitude = (self.unsigned() ^ sign).resize(max(self.bits - 1, 1))
        return signed(floored(magnitude).resize(self.bits) ^ sign)


def _public_comparison(predicate: str) -> Callable[[SignedInt, SignedInt | int], Int]:
    def compare(self: SignedInt, other: SignedInt | int) -> Int:
        if isinstance(other, Signed):
            return NotImplemented
        if isinstance(other, SignedInt):
            return compared(predicate, self.unsigned(), other.unsigned())
        if not isinstance(other, int) or not -(2**31) <= other < 2**31:
            raise refusal("a signed Int is compared with another, or with a constant from -2^31 to 2^31 - 1")
        return compared(predicate, self.unsigned(), other % 2**REGISTER_BITS)

    return compare


class SignedInt:
    """The 32 bits of an Int in two's complement, for a comparison or a shift."""

    __slots__ = ("_bits",)

    def __init__(self, bits: Int) -> None:
        self._bits: Int = bits & 2**REGISTER_BITS - 1

    def unsigned(self) -> Int:
        return self._bits

    def masked(self) -> Signed:
        return signed(Secret(self._bits, UInt(REGISTER_BITS)))

    def __rshift__(self, amount: int) -> SignedInt:
        if not isinstance(amount, int):
            raise refusal("a signed Int is shifted by a constant")
        return SignedInt(signed_shift(self._bits, amount))

    def __add__(self, other: object) -> Any:
        if isinstance(other, Signed):
            return NotImplemented
        raise refusal("a signed Int has only comparisons and >>; compute on Ints, as in signed(p - q) or x.unsigned()")

    def __bool__(self) -> NoReturn:
        self._bits.__bool__()

    __sub__ = __mul__ = __and__ = __or__ = __xor__ = __lshift__ = __floordiv__ = __mod__ = __add__
    __radd__ = __rsub__ = __rmul__ = __rand__ = __ror__ = __rxor__ = __add__
    __eq__, __ne__ = _public_comparison("eq"), _public_comparison("ne")  # type: ignore[assignment]
    __lt__, __le__ = _public_comparison("slt"), _public_comparison("sle")
    __gt__, __ge__ = _public_comparison("sgt"), _public_comparison("sge")
    __hash__ = None  # type: ignore[assignment]


Operand = Signed | SignedInt | Int | int


@overload
def signed(value: Secret | Shares) -> Signed: ...
@overload
def signed(value: Int) -> SignedInt: ...
def signed(value: Secret | Shares | Int) -> Signed | SignedInt:
    """The same bits, read in two's complement."""
    if isinstance(value, Int):
        return SignedInt(value)
    if not isinstance(value, Secret | Shares):
        raise refusal(f"signed() takes an unsigned Secret or an Int, not {type(value).__name__}")
    if isinstance(value.type, ModQ):
        raise refusal(f"a value mod {value.type.modulus} has no sign; write signed(x.integer().resize(bits))")
    return SInt(value.bits)(value)
