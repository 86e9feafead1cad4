"""The plain style: secrets with ordinary operators, which the compiler masks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

from maskc.language.bindings import mask
from maskc.language.compounds import Compound, Interpreted
from maskc.language.locations import refusal
from maskc.language.public import Int, checked_shift, public_node
from maskc.language.reciprocals import Reciprocal, checked_divisor
from maskc.language.sensitive import Sensitive
from maskc.language.shares import Kind, Shares, on_each_share
from maskc.language.trace import COMPARED, Node, Op, active
from maskc.language.types import MAX_BITS, REGISTER_BITS, Bool, Mod2k, ModQ, Sharing, UInt
from maskc.language.words import Word, check_width, word_constant

# Advice for values that cannot be operands. The classes are given by name, since their modules import this one.
_INSTEAD = {
    "Word": "make a sharing of the words first, with Shares(words)",
    "Variable": "write its .value",
    **dict.fromkeys(
        ("Array", "Packed", "PublicWords", "Constants", "list", "tuple"), "take one element at a time, in a loop"
    ),
}


class Secret(Sensitive):
    """An unsigned integer mod 2^bits or mod q. Both operands of an operator must have the same modulus."""

    __slots__ = ("type",)

    type: UInt | ModQ

    def __init__(self, value: Secret | Shares | Int | int, type_: Sharing | None = None) -> None:
        """The secret of a sharing, or a public value as a secret of the given type."""
        if not isinstance(type_, Sharing | None):
            raise refusal("the type of a secret is written UInt(bits) or ModQ(q)")
        if isinstance(type_, Interpreted):
            raise refusal(f"a Secret is unsigned; for a value of {type_}, write {type_}(value)")
        if isinstance(value, Compound):
            raise refusal(
                f"this mixes an unsigned secret and a {value.type}; write {value.conversion}, or {value.type}(y)"
            )
        if isinstance(value, Secret | Shares):
            wanted = plain_type((type_ or value.type).resolve({}))
            if wanted.modulus != value.type.modulus:
                raise mixed_moduli(wanted, plain_type(value.type))
            node = value.node if value.type == wanted else Shares.emit(mask.ConvertOp, wanted, value.node).node
        elif not isinstance(value, Int | int):
            name = type(value).__name__
            hint = f"; {_INSTEAD[name]}" if name in _INSTEAD else ""
            raise refusal(f"a secret combines with secrets, sharings and integers, not {name}{hint}")
        elif type_ is None:
            raise refusal("a public value has no width; write Secret(value, UInt(bits))")
        elif isinstance(value, Int):
            node = Shares.emit(mask.EmbedOp, wanted := plain_type(type_.resolve({})), value.node).node
        else:
            wanted = plain_type(type_.resolve({}))
            node = Shares.emit(mask.LiteralOp, wanted, active().constant(value % wanted.modulus, MAX_BITS)).node
        self.node, self.type = node, wanted
        active().is_plain = True

    @property
    def bits(self) -> int:
        return self.type.bits

    @property
    def modulus(self) -> int:
        return self.type.modulus

    def shares(self, kind: Kind | None = None) -> Shares:
        """Its shares: Boolean, or mod q if it is, unless `kind` is Mod2k."""
        if kind not in ((None, ModQ) if isinstance(self.type, ModQ) else (None, Bool, Mod2k)):
            raise refusal(
                "the shares of an integer are Bool or Mod2k, and those of a residue ModQ; see mod() and integer()"
            )
        type_ = self.type if isinstance(self.type, ModQ) else (kind or Bool)(self.bits)
        return Shares.of(self.node_as(type_), type_)

    def node_as(self, type_: Sharing) -> Node:
        return self.node if type_ == self.type else Shares.emit(mask.ConvertOp, type_, self.node).node

    def mod(self, q: int, *, reduced: bool = False, serial: bool = False) -> Secret:
        """Its remainder, as a value mod q. `reduced` promises that it is below q already, which is faster.

        `serial` subtracts the random shares one at a time, not in a tree: a cubic number of gates, not a quadratic one.
        """
        type_ = ModQ(q).resolve({})
        if not isinstance(type_, ModQ):
            return self.integer().resize(type_.bits)
        if type_ == self.type:
            return self
        return _emit(mask.ConvertOp, type_, self.node, reduced=bool(reduced), serial=bool(serial))

    def integer(self) -> Secret:
        """A value mod q as the integer from 0 to q - 1."""
        return _emit(mask.ConvertOp, UInt(self.bits), self.node) if isinstance(self.type, ModQ) else Secret(self)

    # Bits

    def resize(self, bits: int) -> Secret:
        """The low `bits` bits, or the value extended with zeros."""
        type_ = UInt(bits).resolve({})
        self._require_integer("resize()")
        return self if type_ == self.type else _emit(mask.ResizeOp, type_, self.node)

    def __getitem__(self, index: int | slice) -> Secret:
        """`x[i]` is bit i, and `x[i:j]` bits i to j - 1."""
        ends = (index.start, index.stop) if isinstance(index, slice) else (index,)
        if not all(end is None or (isinstance(end, int) and -self.bits <= end <= self.bits) for end in ends):
            raise refusal(f"the bits of this secret are numbered by constants from 0 to {self.bits - 1}; else write >>")
        run = index if isinstance(index, slice) else slice(index, index + 1 or None)
        if run.step not in (None, 1) or not (chosen := range(self.bits)[run]):
            raise refusal(f"this picks no run of the secret's {self.bits} bits; write x[start:stop]")
        self._require_integer("indexing")
        return (self >> chosen.start).resize(len(chosen))

    def split(self, bits: int) -> list[Secret]:
        """Its parts of `bits` bits, lowest first."""
        if not isinstance(bits, int) or bits < 1 or self.bits % bits:
            raise refusal(f"{self.bits} bits do not split into parts of {bits}; resize() it first")
        return [self[start : start + bits] for start in range(0, self.bits, bits)]

    def parities(self, masks: Sequence[int]) -> Secret:
        """Any linear map: bit j of the result is the parity of `x & masks[j]`."""
        self._require_integer("parities()")
        if not isinstance(masks, Sequence) or not masks:
            raise refusal("parities() takes a list of masks, one for each bit of the result")
        if self.bits > REGISTER_BITS or not all(isinstance(bits, int) and 0 <= bits < self.modulus for bits in masks):
            raise refusal(f"parities() takes up to {REGISTER_BITS} bits, and constant masks that fit them")
        if len(masks) > REGISTER_BITS:
            return concat(self.parities(masks[:REGISTER_BITS]), self.parities(masks[REGISTER_BITS:]))
        return _emit(mask.SharewiseParityOp, UInt(len(masks)).resolve({}), self.node, tuple(masks))

    def __xor__(self, other: Operand) -> Secret:
        if isinstance(other, Compound):
            return NotImplemented
        self._require_fit(other)
        return self._require_integer("^")._binary(mask.XorOp, self._coerce(other).node)

    def __and__(self, other: Operand) -> Secret:
        self._require_integer("&")
        if isinstance(other, int):
            return self._binary(mask.AndOp, word_constant(other % self.modulus, self.bits))
        if isinstance(other, Int):
            return self._binary(mask.AndOp, other.node)
        return _emit(mask.SecAndOp, self.type, mask.AndVariant.PINI, self.node, self._coerce(other).node)

    def __or__(self, other: Operand) -> Secret:
        self._require_integer("|")
        return self ^ other ^ (self & other)

    def __invert__(self) -> Secret:
        return self._require_integer("~") ^ -1

    def __lshift__(self, amount: Operand) -> Secret:
        return self._require_integer("<<")._shift(mask.ShlOp, amount)

    def __rshift__(self, amount: Operand) -> Secret:
        return self._require_integer(">>")._shift(mask.ShrOp, amount)

    def rotl(self, amount: Operand) -> Secret:
        return self._require_integer("rotl()")._shift(mask.RotlOp, amount)

    def rotr(self, amount: Operand) -> Secret:
        return self._require_integer("rotr()")._shift(mask.RotlOp, amount, negated=True)

    # Arithmetic

    def __add__(self, other: Operand) -> Secret:
        return self._binary(mask.AddOp, self._coerce(other).node)

    def __sub__(self, other: Operand) -> Secret:
        return self._binary(mask.SubOp, self._coerce(other).node)

    def __rsub__(self, other: Operand) -> Secret:
        return self._coerce(other) - self

    def __neg__(self) -> Secret:
        return 0 - self

    def __pos__(self) -> Secret:
        return self

    def __mul__(self, other: Operand) -> Secret:
        check_width(mask.MulOp, self.bits, other)
        if isinstance(other, Int | int):
            return self._binary(mask.MulOp, public_node(other, self.modulus))
        return self._binary(mask.SecMulOp, self._coerce(other).node)

    def __floordiv__(self, divisor: int) -> Secret:  # type: ignore[override]
        if not isinstance(divisor, int):
            return super().__floordiv__(divisor)
        self._require_integer("//")
        if checked_divisor(divisor).bit_count() == 1 or divisor >= self.modulus:
            return self >> (divisor - 1).bit_length()
        return _quotient(self, divisor).resize(self.bits)

    def __mod__(self, divisor: int) -> Secret:  # type: ignore[override]
        return divmod(self, divisor)[1]

    def __divmod__(self, divisor: int) -> tuple[Secret, Secret]:  # type: ignore[override]
        quotient = self._require_integer("%") // divisor
        return quotient, self if divisor >= self.modulus else self.remainder_by(divisor, quotient)

    def remainder_by(self, divisor: int, quotient: Secret) -> Secret:
        """From the quotient. Only as many bits of each count as the remainder has."""
        if divisor.bit_count() == 1:
            return self & divisor - 1
        bits = divisor.bit_length()
        return (self.resize(bits) - _scaled(quotient.resize(bits), divisor)).resize(self.bits)

    __rxor__, __rand__, __ror__, __radd__, __rmul__ = __xor__, __and__, __or__, __add__, __mul__

    # Comparisons, which give a secret of one bit

    def __eq__(self, other: Operand) -> Secret:  # type: ignore[override]
        if isinstance(self.type, ModQ) and not isinstance(other, Int | int):
            return (self - other).integer() == 0
        if isinstance(other, int) and not 0 <= other < self.modulus:
            raise self._decided_by(other)
        lhs, rhs = self._compared(other)
        same = ~(lhs ^ rhs)
        while same.bits > 1:
            half = (same.bits + 1) // 2
            padding = same.bits % 2 << half - 1
            same = same[:half] & (same[half:].resize(half) ^ padding)
        return same

    def __ne__(self, other: Operand) -> Secret:  # type: ignore[override]
        return ~(self == other)

    def __lt__(self, other: Operand) -> Secret:  # type: ignore[override]
        if isinstance(other, int) and other <= 0:
            raise self._decided_by(other)
        return self._less(other)

    def __gt__(self, other: Operand) -> Secret:  # type: ignore[override]
        if isinstance(other, int) and not 0 <= other < self.modulus - 1:
            raise self._decided_by(other)
        return self._greater(other)

    def __le__(self, other: Operand) -> Secret:  # type: ignore[override]
        if isinstance(other, int) and other < 0:
            raise self._decided_by(other)
        return ~self._greater(other)

    def __ge__(self, other: Operand) -> Secret:  # type: ignore[override]
        if isinstance(other, int) and not 0 <= other < self.modulus:
            raise self._decided_by(other)
        return ~self._less(other)

    # What has no masked form

    def __pow__(self, other: object) -> NoReturn:
        raise refusal("secrets have no operator **; write x * x for a square, and ^ for XOR")

    def __matmul__(self, other: object) -> NoReturn:
        raise refusal("secrets have no operator @; write the sums and products, or parities() for a binary matrix")

    def __abs__(self) -> NoReturn:
        raise refusal("a Secret is unsigned, so it has no abs(); write abs(signed(x)) for two's complement")

    def __iter__(self) -> NoReturn:
        raise refusal("a secret is one value, not a sequence; write x.split(1) for its bits, or x.shares()")

    def __setitem__(self, index: object, value: object) -> NoReturn:
        raise refusal("the bits of a secret cannot be assigned; build a new one with concat(), or with & and ^")

    def __rlshift__(self, other: object) -> NoReturn:
        instead = "Secret(shares)" if isinstance(other, Shares) else "Secret(value, UInt(bits))"
        raise refusal(f"only a Secret is shifted by a secret; write {instead} on the left")

    def __float__(self) -> NoReturn:
        raise self.unmasking()

    def __round__(self, digits: object = None) -> NoReturn:
        raise refusal("a secret is an integer already; to round a shift, write (x + (1 << n - 1)) >> n")

    def __hash__(self) -> NoReturn:  # type: ignore[override]
        raise self.as_index()

    def __repr__(self) -> str:
        return f"a secret of {self.type}"

    __rpow__, __rmatmul__, __rrshift__, __len__ = __pow__, __matmul__, __rlshift__, __iter__

    def _coerce(self, other: Operand) -> Secret:
        return Secret(other, self.type)

    def _binary(self, op: Op, rhs: Node) -> Secret:
        return _emit(op, self.type, self.node, rhs)

    def _require_integer(self, operator: str) -> Secret:
        if isinstance(self.type, ModQ):
            raise refusal(f"{operator} works on bits, but this is a value mod {self.modulus}; write x.integer() first")
        return self

    def _require_fit(self, other: Operand) -> None:
        if isinstance(other, int) and isinstance(self.type, UInt) and not -self.modulus <= other < self.modulus:
            raise refusal(f"{other:#x} does not fit a secret of {self.bits} bits; resize() the secret first")

    def _compared(self, other: Operand) -> tuple[Secret, Secret]:
        """Both operands as integers of one width. That is at least 32 bits if `other` is an Int."""
        if not isinstance(other, Int | int):
            return self.integer(), self._coerce(other).integer()
        lhs = self.integer().resize(max(self.bits, REGISTER_BITS if isinstance(other, Int) else 0))
        if isinstance(other, int):
            return lhs, lhs._coerce(other)
        return lhs, _emit(mask.EmbedOp, lhs.type, other.node, mark=COMPARED)

    def _less(self, other: Operand) -> Secret:
        if isinstance(other, int) and not 0 < other < self.modulus:
            return Secret(other > 0, UInt(1))
        return _secless(*self._compared(other))

    def _greater(self, other: Operand) -> Secret:
        return ~self._less(other + 1) if isinstance(other, int) else _secless(*reversed(self._compared(other)))

    def _decided_by(self, constant: int) -> Exception:
        """The error for a comparison that has the same result for every value of the secret."""
        instead = "widen it with resize(), or change the constant" if constant > 0 else "x[-1] is its top bit"
        if constant < 0:
            instead = f"write {constant % self.modulus} for {constant} in its modulus"
        return refusal(
            f"a secret of {self.type} is from 0 to {self.modulus - 1}, "
            f"so this comparison with {constant} has the same result for every value; {instead}"
        )

    def _shift(self, op: Op, amount: Operand, *, negated: bool = False) -> Secret:
        """A shift or a rotation. By a secret amount it is a barrel shifter."""
        if not isinstance(amount, Int | int):
            moved = self
            for position, bit in enumerate(Secret(amount)._require_integer("the amount of a shift").split(1)):
                moved = multiplex(bit, moved._shift(op, 1 << position, negated=negated), moved)
            return moved
        check_width(op, self.bits, amount)
        if op is mask.RotlOp:
            if isinstance(amount, Int) and self.bits & (self.bits - 1):
                raise refusal(f"{self.bits} bits are rotated only by constants and secrets; use a power of two")
            return self._binary(op, public_node(-amount if negated else amount, self.bits))
        if isinstance(amount, int) and (amount == 0 or amount >= self.bits):
            return self._coerce(0) if amount else self
        return self._binary(op, public_node(checked_shift(amount, self.bits)))


Operand = Secret | Shares | Int | int


def plain_type(type_: Sharing) -> UInt | ModQ:
    return type_ if isinstance(type_, ModQ) else UInt(type_.bits)


def mixed_moduli(first: UInt | ModQ, second: UInt | ModQ) -> Exception:
    names = [str(type_.modulus) if isinstance(type_, ModQ) else f"2^{type_.bits}" for type_ in (first, second)]
    method = f"mod({first.modulus})" if isinstance(first, ModQ) else f"resize({first.bits})"
    if isinstance(first, UInt) and isinstance(second, ModQ):
        method = f"integer().{method}"
    return refusal(
        f"this mixes secrets mod {names[0]} and mod {names[1]}; "
        f"convert one, for instance with .{method} on the one mod {names[1]}"
    )


def concat(*parts: Secret | Shares) -> Secret:
    """The bits of the parts side by side, lowest first."""
    if any(isinstance(part, list | tuple) for part in parts):
        raise refusal("concat() takes each part as an argument; write concat(*parts)")
    secrets = [Secret(part)._require_integer("concat()") for part in parts]
    total = sum(part.bits for part in secrets)
    if not 1 <= total <= MAX_BITS:
        raise refusal(f"a secret has 1 to {MAX_BITS} bits, but these parts have {total}")
    whole, start = secrets[0].resize(total), secrets[0].bits
    for part in secrets[1:]:
        whole, start = whole ^ part.resize(total) << start, start + part.bits
    return whole


def broadcast(bit: Secret, bits: int) -> Secret:
    """`bits` copies of one bit."""
    return bit.parities([1] * bits) if bits > 1 else bit


def multiplex(bit: Secret, if_one: Secret | int, if_zero: Secret | int, type_: UInt | ModQ | None = None) -> Secret:
    """`if_one` or `if_zero`, by a secret bit. `type_` is needed only if `if_one` is a constant."""
    type_ = if_one.type if isinstance(if_one, Secret) else type_
    assert type_
    if isinstance(type_, ModQ):
        return bit.mod(type_.modulus) * (if_one - if_zero) + if_zero
    return broadcast(bit, type_.bits) & (if_one ^ if_zero) ^ if_zero


def _quotient(dividend: Secret, divisor: int) -> Secret:
    """As wide as it can get. The divisor is no power of two, and below the modulus."""
    bits = ((dividend.modulus - 1) // divisor).bit_length()
    if bits == 1:
        return dividend >= divisor
    if zeros := (divisor & -divisor).bit_length() - 1:
        return _quotient(dividend[zeros:], divisor >> zeros)
    if dividend.bits > REGISTER_BITS:
        return _long_division(dividend, divisor, bits)
    increment, factor, shift = Reciprocal.of(divisor, dividend.bits)
    wide = dividend.resize(shift + bits)
    return _scaled(wide + increment if increment else wide, factor)[shift:]


def _long_division(dividend: Secret, divisor: int, bits: int) -> Secret:
    """For a product that would be too wide. Each step takes a bit from `rest`, and puts the quotient's there."""
    first = dividend[bits:].resize(divisor.bit_length()), dividend[:bits]

    def step(_: Node, *carried: Node) -> list[Node]:
        remainder, rest = (Secret(Shares.of(node, own.type)) for node, own in zip(carried, first, strict=True))
        doubled = concat(rest[-1], remainder)
        difference = doubled - divisor
        borrow = difference[-1]
        return [multiplex(borrow, doubled[:-1], difference[:-1]).node, concat(~borrow, rest[:-1]).node]

    _, quotient = active().repeat([public_node(bound) for bound in (0, bits, 1)], [own.node for own in first], step)
    return Secret(Shares.of(quotient, UInt(bits)))


def _scaled(x: Secret, factor: int) -> Secret:
    """x times a constant, also above 32 bits. There each arithmetic share is multiplied in halves."""
    if x.bits <= REGISTER_BITS:
        return x * factor
    upper, lower = divmod(factor, 2**REGISTER_BITS)

    def times(share: Word) -> Word:
        low, high = share.resize(REGISTER_BITS), share.field(REGISTER_BITS, REGISTER_BITS)
        top = low.mulhi(lower) + high * lower + low * upper
        product: Word = (low * lower).resize(x.bits) ^ top.resize(x.bits) << REGISTER_BITS
        return product

    return Secret(on_each_share(times, [x.shares(Mod2k)], None))


def _secless(lhs: Secret, rhs: Secret) -> Secret:
    return _emit(mask.SecLessOp, UInt(1), lhs.node, rhs.node)


def _emit(op: Op, type_: Sharing, *arguments: Any, **attributes: Any) -> Secret:
    return Secret(Shares.emit(op, type_, *arguments, **attributes))
