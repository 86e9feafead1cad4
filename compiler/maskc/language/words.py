"""Single words: shares, random words, and what is computed from them."""

from __future__ import annotations

from functools import reduce

from maskc.language.bindings import mask
from maskc.language.locations import refusal
from maskc.language.public import Int, checked_shift, public_node
from maskc.language.sensitive import Sensitive
from maskc.language.trace import Node, Op, Origin, active
from maskc.language.types import MAX_BITS, REGISTER_BITS, Bool, ModQ


def word_type(bits: int) -> str:
    return f"!mask.word<{bits}>"


def _checked_bits(bits: int) -> int:
    return Bool(bits).resolve({}).bits


class Word(Sensitive):
    """An unsigned value below `modulus`, which is 2^bits or a sharing's q.

    `+`, `-` and `*` reduce by the larger modulus of their operands. Bit operations give the larger width.
    """

    __slots__ = ("modulus",)

    def __init__(self, node: Node, modulus: int) -> None:
        self.node = node
        self.modulus = modulus

    @property
    def bits(self) -> int:
        return (self.modulus - 1).bit_length()

    @property
    def is_residue(self) -> bool:
        return self.modulus != 1 << self.bits

    def resize(self, bits: int) -> Word:
        """The low `bits` bits, or the value extended with zeros."""
        return word_of(self, _checked_bits(bits))

    def field(self, start: int, bits: int) -> Word:
        """`bits` bits, from bit `start` on."""
        return _emit(mask.WordShrOp, self, _amount(start, max(self.bits, bits)), 1 << _checked_bits(bits))

    def mod(self, q: int) -> Word:
        """Its remainder, as a word mod q."""
        type_ = ModQ(q).resolve({})
        return _emit(mask.WordMulOp, self, 1, type_.modulus) if isinstance(type_, ModQ) else self.resize(type_.bits)

    def mulhi(self, other: Operand) -> Word:
        """Bits 32 to 63 of the product."""
        if isinstance(other, int) and not 0 <= other < 1 << REGISTER_BITS:
            raise refusal(f"mulhi() takes a constant from 0 to 2^32 - 1, not {other:#x}")
        return _emit(mask.WordMulHiOp, self, other, 1 << REGISTER_BITS)

    def rotl(self, amount: Operand) -> Word:
        return _emit(mask.WordRotlOp, self, amount % self.bits if isinstance(amount, int) else amount, 1 << self.bits)

    def __and__(self, other: Operand) -> Word:
        return _bitwise(mask.WordAndOp, self, other)

    def __or__(self, other: Operand) -> Word:
        return _bitwise(mask.WordOrOp, self, other)

    def __xor__(self, other: Operand) -> Word:
        return _bitwise(mask.WordXorOp, self, other)

    def __invert__(self) -> Word:
        return self ^ ((1 << self.bits) - 1)

    def __lshift__(self, amount: Operand) -> Word:
        return self._shift(mask.WordShlOp, amount)

    def __rshift__(self, amount: Operand) -> Word:
        return self._shift(mask.WordShrOp, amount)

    def __add__(self, other: Operand) -> Word:
        return _arithmetic(mask.WordAddOp, self, other)

    def __sub__(self, other: Operand) -> Word:
        return _arithmetic(mask.WordSubOp, self, other)

    def __rsub__(self, other: Int | int) -> Word:
        return _arithmetic(mask.WordSubOp, other, self)

    def __neg__(self) -> Word:
        return 0 - self

    def __mul__(self, other: Operand) -> Word:
        return _arithmetic(mask.WordMulOp, self, other)

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__

    def _shift(self, op: Op, amount: Operand) -> Word:
        return _emit(op, self, _amount(amount, self.bits), 1 << self.bits)


Operand = Word | Int | int


def check_width(op: Op, bits: int, rhs: object) -> None:
    """Refuses the operations that words and sharings of more than 32 bits lack."""
    if bits > REGISTER_BITS and op in (mask.MulOp, mask.WordMulOp, mask.WordMulHiOp):
        raise refusal(f"a product has at most {REGISTER_BITS} bits, not {bits}; write it with shifts and sums")
    if bits > REGISTER_BITS and _is_shift(op) and not isinstance(rhs, int):
        raise refusal(f"a value of more than {REGISTER_BITS} bits is shifted and rotated only by constants")


def _is_shift(op: Op) -> bool:
    return op in (mask.ShlOp, mask.ShrOp, mask.RotlOp, mask.WordShlOp, mask.WordShrOp, mask.WordRotlOp)


def word_constant(value: int, bits: int) -> Node:
    return active().emit_one(mask.ConstantOp, word_type(bits), active().constant(value, MAX_BITS))


def _amount(amount: Operand, bits: int) -> Operand:
    return amount if isinstance(amount, Word) else checked_shift(amount, bits)


def _node(operand: Operand, modulus: int) -> Node:
    """A constant is taken mod `modulus`, or mod 2^32 if that is a multiple of it."""
    if isinstance(operand, Word):
        return operand.node
    if isinstance(operand, int) and (value := operand % modulus) >> REGISTER_BITS:
        return word_constant(value, (modulus - 1).bit_length())
    return public_node(operand, modulus if modulus & (modulus - 1) else max(modulus, 2**32))


def word_of(value: Operand, bits: int) -> Word:
    return Word(active().emit_one(mask.WordResizeOp, word_type(bits), _node(value, 1 << bits)), 1 << bits)


def _emit(op: Op, lhs: Operand, rhs: Operand, modulus: int) -> Word:
    for operand in (lhs, rhs):
        if not isinstance(operand, Operand):
            raise refusal(f"a word combines with a word or a public value, not with {type(operand).__name__}")
    bits = (modulus - 1).bit_length()
    attributes = {} if modulus == 1 << bits else {"modulus": modulus}
    check_width(op, max([bits, *(operand.bits for operand in (lhs, rhs) if isinstance(operand, Word))]), rhs)
    operands = [_node(lhs, modulus), _node(rhs, 2**32 if _is_shift(op) else modulus)]
    return Word(active().emit_one(op, word_type(bits), *operands, **attributes), modulus)


def _bitwise(op: Op, lhs: Word, rhs: Operand) -> Word:
    bits = max(lhs.bits, rhs.bits if isinstance(rhs, Word) else 0)
    if op is not mask.WordAndOp and isinstance(rhs, int) and rhs >= 1 << bits:
        raise refusal(f"{rhs:#x} does not fit a word of {bits} bits; resize() the word first")
    return _emit(op, lhs, rhs, 1 << bits)


def _arithmetic(op: Op, lhs: Operand, rhs: Operand) -> Word:
    words = [operand for operand in (lhs, rhs) if isinstance(operand, Word)]
    modulus = max(word.modulus for word in words)
    for word in words:
        if word.is_residue and word.modulus != modulus:
            raise refusal(f"this mixes words mod {word.modulus} and mod {modulus}; resize() one to drop its modulus")
    if op is not mask.WordMulOp and modulus & (modulus - 1):
        lhs, rhs = (_emit(mask.WordMulOp, x, 1, modulus) if isinstance(x, Int) else x for x in (lhs, rhs))
    return _emit(op, lhs, rhs, modulus)


def xor(first: Word, *others: Word) -> Word:
    """The XOR of the words, from left to right."""
    return reduce(Word.__xor__, others, first)


class Rng:
    """The random source. A gadget gets it by taking an argument of this type."""

    def word(self, bits: int = 32) -> Word:
        return _draw(1 << _checked_bits(bits))

    def residue(self, q: int) -> Word:
        """A word mod q, with a bias of at most 2^-40."""
        return _draw(ModQ(q).resolve({}).modulus)


def _draw(modulus: int) -> Word:
    q = modulus if modulus & (modulus - 1) else None
    node = active().emit_one(mask.RandomOp, word_type((modulus - 1).bit_length()), modulus=q)
    node.origin = Origin(node.span)
    return Word(node, modulus)
