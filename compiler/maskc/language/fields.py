"""GF(2^n), in a polynomial basis."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from operator import or_
from typing import Annotated, Any, NoReturn

from maskc.errors import MaskcError, reported_at
from maskc.language import binary_polynomials as polynomials
from maskc.language.arrays import Array, array, wrap
from maskc.language.binary_polynomials import added, times_mod
from maskc.language.carryless import Words, in_array, product, shifted, squared, times_constant
from maskc.language.compounds import Compound, Interpreted
from maskc.language.gadget import PINI, gadget
from maskc.language.locations import current_span, refusal
from maskc.language.lookups import MAX_INDEX_BITS, look_up
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret, concat
from maskc.language.trace import Node, active
from maskc.language.types import MAX_BITS, REGISTER_BITS, ArrayOf, Public, Size, UInt, evaluated

MAX_DEGREE = 128
_SMALL = MAX_INDEX_BITS  # up to here a product is one AND gate, and a power can be a table
_SPARSE = 8  # a wide constant with more terms is cheaper by integer products than by shifts
_UNROLLED_SQUARES = 2


@dataclass(frozen=True, repr=False)
class GF(Interpreted["FieldElement"]):
    """GF(2^size). Bit i of an element, or of `polynomial`, is the coefficient of x^i.

    The default polynomial is the smallest irreducible one: that of AES for 8 bits, and that of GCM for 128.
    """

    polynomial: Size | None = None

    def __repr__(self) -> str:
        own = f"{self.polynomial:#x}" if isinstance(self.polynomial, int) else repr(self.polynomial)
        return f"GF({self.size!r}{f', {own}' * (self.polynomial is not None)})"

    def resolve(self, parameters: Mapping[str, Any]) -> Any:
        if (field := self._resolved(parameters)).bits > MAX_BITS:
            raise MaskcError(
                f"an argument or an array's element has at most {MAX_BITS} bits, not {field.bits}; keep the element in "
                f"an array of UInt(32), and write GF({field.bits})(*words) and x.split(32)"
            )
        return field

    def __call__(self, value: Any, *higher: Secret | Int) -> FieldElement:
        """The element with these bits, lowest first. An Int has 32, of which those above the field's are dropped."""
        with reported_at(current_span().place):
            field = self._resolved({})
        if isinstance(value, FieldElement) and not higher:
            if value.type != field:
                raise refusal(f"this mixes elements of {field} and of {value.type}; convert one's integer()")
            return value
        if isinstance(value, int) and not higher:
            if not 0 <= value < field.modulus:
                raise refusal(f"{value:#x} is no element of {field}, whose constants have {field.bits} bits")
            return FieldElement((value >> start & 2**REGISTER_BITS - 1 for start in _starts(field.bits)), field)
        return _element(_joined([value, *higher], field), field)

    def _resolved(self, parameters: Mapping[str, Any]) -> GF:
        bits = evaluated(self.size, parameters, "the degree of a field", 1, MAX_DEGREE)
        if self.polynomial is None:
            return GF(bits, polynomials.smallest_irreducible(bits))
        polynomial = evaluated(self.polynomial, parameters, "a polynomial", 0, 2 << MAX_DEGREE)
        if polynomial.bit_length() != bits + 1:
            raise MaskcError(
                f"the polynomial of GF({bits}) must have bit {bits} as its highest, but is {polynomial:#x}"
            )
        if not polynomials.is_irreducible(polynomial):
            raise MaskcError(f"{polynomial:#x} is not irreducible, so it gives no field")
        return GF(bits, polynomial)


class FieldElement(Compound):
    """An element of a GF, secret or public. Its parts have 32 bits, except that the last may have fewer."""

    __slots__ = ()

    conversion = "x.integer()"
    type: GF

    def integer(self) -> Any:
        """Its bits: a Secret, or a public value if it is public and has at most 32."""
        if self.bits > MAX_BITS:
            raise refusal(f"a secret has at most {MAX_BITS} bits, not {self.bits}; write x.split(32)")
        return self.parts[0] if len(self.parts) == 1 else concat(*self.masked().parts)

    def split(self, bits: int) -> list[Any]:
        """Its bits in parts of up to 32, lowest first. The last is extended with zeros."""
        if not isinstance(bits, int) or not 1 <= bits <= REGISTER_BITS:
            raise refusal(f"an element splits into parts of 1 to {REGISTER_BITS} bits, not {bits!r}")
        words = (shifted(self._words, -start, 1)[0] for start in range(0, self.bits, bits))
        return [word.resize(bits) if self.is_secret else word & (1 << bits) - 1 for word in words]

    def masked(self) -> FieldElement:
        return self.with_parts(
            Secret(part, UInt(bits)) for part, bits in zip(self.parts, _widths(self.bits), strict=True)
        )

    stored = integer

    def square(self) -> FieldElement:
        """It is linear, so it needs no gate."""
        if self.is_secret and self.bits <= _SMALL:
            return self._mapped(lambda basis: times_mod(basis, basis, self._polynomial))
        return _reduced(squared(self._words), self.type)

    def inverse(self) -> FieldElement:
        """That of zero is zero."""
        if self.bits <= _SMALL or self._constant is not None:
            return self ** max(self.type.modulus - 2, 1)
        # Itoh and Tsujii: `power` is x^(2^ones - 1).
        power, ones = self, 1
        for bit in f"{self.bits - 1:b}"[1:]:
            power, ones = power._squared(ones) * power, 2 * ones
            if bit == "1":
                power, ones = power.square() * self, ones + 1
        return power.square()

    def __add__(self, other: Operand) -> FieldElement:
        return self ^ self.type.operand(other)

    def __xor__(self, other: Operand | Secret) -> FieldElement:
        own = self.type(other)
        if isinstance(other, Secret) and other.bits != self.bits:
            raise refusal(f"this mixes an element of {self.type} and a secret of {other.bits} bits; resize() that")
        return self.with_parts(a ^ b for a, b in zip(self.parts, own.parts, strict=True))

    def __neg__(self) -> FieldElement:
        return self

    def __mul__(self, other: Operand) -> FieldElement:
        x, y = sorted((self, self.type.operand(other)), key=lambda own: (not own.is_secret, own._constant is not None))
        field, constant = self.type, y._constant
        if x.is_secret and self.bits <= _SMALL and constant is not None:
            return x._mapped(lambda basis: times_mod(basis, constant, self._polynomial))
        if constant is not None and (len(x.parts) == 1 or constant.bit_count() <= _SPARSE or x._constant is not None):
            return _reduced(times_constant(x._words, constant, 2 * len(x.parts)), field)
        if y.is_secret and self.bits <= _SMALL:
            factors, results = _one_gate(self.bits, self._polynomial)
            return x.with_parts([(x.parts[0].parities(factors) & y.parts[0].parities(factors)).parities(results)])
        if len(x.parts) == 1 or not x.is_secret:
            return _reduced(product(x._words, y._words, 2 * self.bits), field)
        rows = in_array(x._words), in_array(y._words)
        result = array(UInt(REGISTER_BITS), len(x.parts))
        (_secret_product if y.is_secret else _public_product)(
            result, *rows, bits=self.bits, polynomial=self._polynomial
        )
        return _element(list(result), field)

    def __truediv__(self, other: Operand) -> FieldElement:
        return self * self.type.operand(other).inverse()

    def __rtruediv__(self, other: Operand) -> FieldElement:
        return self.type.operand(other) * self.inverse()

    def __pow__(self, exponent: int) -> FieldElement:
        if not isinstance(exponent, int):
            raise refusal("the exponent of a field's element is a constant; loop over its bits, and select()")
        if exponent == 0:
            return self.type(1)
        units = self.type.modulus - 1
        exponent = (exponent - 1) % units + 1  # never 0, so that zero stays zero
        if self._constant is None and self.bits > _SMALL and (units - exponent).bit_count() == 1:
            return self.inverse()._squared((units - exponent).bit_length() - 1)
        if self.is_secret and self.bits <= _SMALL and exponent.bit_count() > 2:
            powers = _powers(self.bits, self._polynomial, exponent)
            return self.with_parts([look_up(powers, self.parts[0]).resize(self.bits)])
        power, (reached, *lower) = self, reversed(polynomials.exponents_in(exponent))
        for place in lower:
            power, reached = power._squared(reached - place) * self, place
        return power._squared(reached)

    def __eq__(self, other: Operand) -> Any:  # type: ignore[override]
        difference = self + other
        return reduce(or_, difference._words if len(self.parts) > 1 else difference.parts) == 0

    def __ne__(self, other: Operand) -> Any:  # type: ignore[override]
        return (self == other) ^ 1

    def __and__(self, other: object) -> NoReturn:
        raise refusal(f"an element of {self.type} has + - * / ** ^ == and !=; for anything else write x.integer()")

    __radd__ = __sub__ = __rsub__ = __add__
    __rxor__, __rmul__ = __xor__, __mul__
    __or__ = __rand__ = __ror__ = __lshift__ = __rshift__ = __floordiv__ = __mod__ = __getitem__ = __and__
    __lt__ = __le__ = __gt__ = __ge__ = __and__

    @property
    def _polynomial(self) -> int:
        assert isinstance(self.type.polynomial, int)
        return self.type.polynomial

    @property
    def _words(self) -> list[Any]:
        return [part.resize(REGISTER_BITS) if self.is_secret else part for part in self.parts]

    @property
    def _constant(self) -> int | None:
        if not all(isinstance(part, int) for part in self.parts):
            return None
        return sum(part << start for part, start in zip(self.parts, _starts(self.bits), strict=True))

    def _mapped(self, image: Callable[[int], int]) -> FieldElement:
        """By a linear map, which is given on the basis."""
        columns = [image(1 << bit) for bit in range(self.bits)]
        return self.with_parts([self.parts[0].parities(_transposed(columns, self.bits))])

    def _squared(self, times: int) -> FieldElement:
        if times <= _UNROLLED_SQUARES or self.bits <= _SMALL or self._constant is not None:
            return reduce(lambda power, _: power.square(), range(times), self)
        types = [part.type if self.is_secret else Public() for part in self.parts]

        def element(nodes: Sequence[Node]) -> FieldElement:
            return self.with_parts(wrap(node, type_) for node, type_ in zip(nodes, types, strict=True))

        def nodes(value: FieldElement) -> list[Node]:
            return [part.node if self.is_secret else public_node(part) for part in value.parts]

        bounds = [public_node(bound) for bound in (0, times, 1)]
        return element(active().repeat(bounds, nodes(self), lambda _, *carried: nodes(element(carried).square())))


Operand = FieldElement | Int | int


def _starts(bits: int) -> range:
    return range(0, bits, REGISTER_BITS)


def _widths(bits: int) -> list[int]:
    return [min(bits - start, REGISTER_BITS) for start in _starts(bits)]


def _joined(parts: Sequence[Any], field: GF) -> list[Any]:
    """The words of the parts side by side."""
    if not all(isinstance(part, Secret | Int) for part in parts):
        kinds = ", ".join(dict.fromkeys(type(part).__name__ for part in parts))
        raise refusal(f"an element of {field} is made of one constant, or of Secrets and Ints, not of {kinds}")
    words: list[Any] = []
    start, length = 0, len(_starts(field.bits))
    for part in parts:
        bits = part.bits if isinstance(part, Secret) else REGISTER_BITS
        # The last of several parts may have bits to spare, as in the result of split().
        if start >= field.bits or (isinstance(part, Secret) and bits > field.bits):
            raise refusal(f"these are more than the {field.bits} bits of an element of {field}; resize() them")
        if isinstance(part, Secret) and len(parts) == 1 and bits == field.bits <= REGISTER_BITS:
            return [part.resize(bits)]
        own = [part] if isinstance(part, Int) else [(part >> i).resize(REGISTER_BITS) for i in _starts(bits)]
        words, start = added(words, shifted(own, start, length)), start + bits
    return words


def _element(words: Words, field: GF) -> FieldElement:
    """Of the low bits of `words`."""
    is_secret = any(isinstance(word, Secret) for word in words)
    parts = (
        word.resize(bits) if isinstance(word, Secret) else word & (1 << bits) - 1
        for word, bits in zip(words, _widths(field.bits), strict=False)
    )
    element = FieldElement(parts, field)
    return element.masked() if is_secret else element


def _reduced(words: Words, field: GF) -> FieldElement:
    """Barrett's reduction, which is exact for polynomials. With a sparse modulus it is a few shifts."""
    bits, length, polynomial = field.bits, len(_starts(field.bits)), field.polynomial
    assert isinstance(polynomial, int)
    reciprocal, _ = polynomials.divided(1 << 2 * bits, polynomial)
    quotient = times_constant(shifted(words, -bits, length), reciprocal, length, dropped=bits)
    return _element(added(words[:length], times_constant(quotient, polynomial - field.modulus, length)), field)


def _transposed(columns: Sequence[int], rows: int) -> list[int]:
    return [sum((column >> row & 1) << place for place, column in enumerate(columns)) for row in range(rows)]


@cache
def _one_gate(bits: int, polynomial: int) -> tuple[list[int], list[int]]:
    """The parities of an operand that Karatsuba's method ANDs, 27 at most, and those that give the result."""
    factors = polynomials.karatsuba_factors([1 << bit for bit in range(bits)])
    sums = polynomials.karatsuba_product(([1 << gate] for gate in range(len(factors))), bits)
    columns = [polynomials.divided(column, polynomial)[1] for column in _transposed(sums, len(factors))]
    return factors, _transposed(columns, bits)


@cache
def _powers(bits: int, polynomial: int, exponent: int) -> list[int]:
    powers = [1] * 2**bits
    for bit in f"{exponent:b}":
        powers = [
            times_mod(times_mod(y, y, polynomial), x if bit == "1" else 1, polynomial) for x, y in enumerate(powers)
        ]
    return powers


# A product of several words is a subroutine, since it is long.


def _length(bits: int) -> int:
    return len(_starts(bits))


_Result = Annotated[Array[Secret], ArrayOf(UInt(REGISTER_BITS), _length, "out")]
_Secrets = Annotated[Array[Secret], ArrayOf(UInt(REGISTER_BITS), _length)]
_Publics = Annotated[Array[Int], ArrayOf(Public(), _length)]


def _multiply(z: Array[Secret], x: Array[Secret], y: Array[Any], field: GF) -> None:
    for index, word in enumerate(_reduced(product(list(x), list(y), 2 * field.bits), field)._words):
        z[index] = word


@gadget(name="_field_product", claims=PINI)
def _secret_product(z: _Result, x: _Secrets, y: _Secrets, *, bits: int = 0, polynomial: int = 0) -> None:
    _multiply(z, x, y, GF(bits, polynomial))


@gadget(name="_field_multiple", claims=PINI)
def _public_product(z: _Result, x: _Secrets, y: _Publics, *, bits: int = 0, polynomial: int = 0) -> None:
    _multiply(z, x, y, GF(bits, polynomial))
