"""Arrays of sharings and of public values."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, Generic, Literal, NoReturn, TypeVar, cast, overload

from maskc.language.bindings import arith, mask, memref
from maskc.language.compounds import C, Compound, Interpreted
from maskc.language.locations import refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret, concat
from maskc.language.sensitive import Sensitive
from maskc.language.shares import Shares
from maskc.language.signed import SignedInt
from maskc.language.slices import Part, bounds_of, distance
from maskc.language.trace import Node, Traced, active
from maskc.language.types import (
    REGISTER_BITS,
    ArrayOf,
    Bool,
    Element,
    Mod2k,
    ModQ,
    Public,
    RunTimeLength,
    Sharing,
    UInt,
)

T = TypeVar("T", bound=Secret | Shares | Int | Compound)
ByteOrder = Literal["little", "big"]


class Elements:
    """Refuses operators on whole arrays. Python would silently compare them by identity, and treat them as true."""

    __slots__ = ()

    def __eq__(self, other: object) -> NoReturn:
        raise refusal("arrays are compared element by element; loop over them, and & the results")

    def __bool__(self) -> NoReturn:
        raise refusal("an array is neither true nor false; test its elements")

    def __xor__(self, other: object) -> NoReturn:
        raise refusal("operators take single values, not arrays; write 'for i in loop(len(x)):' and use x[i]")

    __and__ = __or__ = __add__ = __sub__ = __mul__ = __lshift__ = __rshift__ = __xor__
    __rxor__ = __rand__ = __ror__ = __radd__ = __rsub__ = __rmul__ = __xor__
    __lt__ = __le__ = __gt__ = __ge__ = __eq__
    __hash__ = None  # type: ignore[assignment]


class Array(Traced, Elements, Generic[T]):
    """Indexed by public values. Each share has its own row in memory."""

    __slots__ = ("_length", "_plain", "part", "type")

    def __init__(self, node: Node, type_: ArrayOf, *, plain: bool = False, length: Int | None = None) -> None:
        self.node = node
        self.type = type_
        self.part: Part | None = None  # of a slice
        self._plain = plain
        self._length = cast("int", type_.length) if length is None else length

    @property
    def length(self) -> Int | int:
        """An Int if it is known only at run time."""
        return self._length

    def __len__(self) -> int:
        return _fixed(self.length)

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    @overload
    def __getitem__(self, index: Int | int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> Array[T]: ...
    def __getitem__(self, index: Int | int | slice) -> T | Array[T]:
        if isinstance(index, slice):
            return self._slice(*bounds_of(index, self.length))
        trace, element = active(), self.type.element
        node = trace.emit_one(memref.LoadOp, element.mlir(trace.shares), self.node, [position(index, self.length)])
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one(arith.ExtUIOp, "i32", node)
        value: T = wrap(node, element, plain=self._plain)
        return value

    def __setitem__(self, index: Int | int, value: T | Secret | Int | int) -> None:
        trace, element = active(), self.type.element
        self.require_writable()
        if isinstance(index, slice):
            raise refusal("a slice cannot be assigned; loop over its elements")
        if isinstance(element, Public) and isinstance(value, int) and value >= element.modulus:
            raise refusal(f"{value:#x} does not fit a public value of {element.bits} bits")
        node = unwrap(value, element, "an element of this array", plain=self._plain)
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one(arith.TruncIOp, element.mlir(trace.shares), node)
        trace.emit(memref.StoreOp, None, node, self.node, [position(index, self.length)])
        self.node.inherit([node])

    def _slice(self, start: Int | int, stop: Int | int) -> Array[T]:
        length = distance(start, stop)
        if length is not None and length < 1:
            raise refusal("this slice is always empty")
        from_zero = isinstance(start, int) and start == 0
        result = self.view(start, length or (stop if from_zero else stop - start))
        result.part = Part(self.part or self.node, start, stop)
        return result

    def view(self, start: Int | int, length: Int | int) -> Array[T]:
        """`length` elements from `start` on. The pass mask-check-ranges keeps them inside."""
        trace = active()
        open_length: Int | None = length if isinstance(length, Int) else None
        type_ = replace(self.type, length=length if isinstance(length, int) else RunTimeLength()).resolve({})
        operands = [self.node, public_node(start), *([] if open_length is None else [open_length.node])]
        node = trace.emit_one(_slice_op, type_.mlir(trace.shares), *operands)
        return Array(node, type_, plain=self._plain, length=open_length)

    def require_writable(self) -> None:
        if self.type.direction == "in":
            raise refusal('this array is only read: it is a table, or an input; declare an argument "out" or "inout"')

    @overload
    def packed(self: Array[Int], bits: int, byteorder: ByteOrder = ...) -> PublicWords: ...  # type: ignore[overload-overlap]
    @overload
    def packed(self, bits: int, byteorder: ByteOrder = ...) -> Packed: ...
    def packed(self, bits: int, byteorder: ByteOrder = "little") -> Packed | PublicWords:
        """The same memory as words of `bits` bits. Elements that do not fill one are left out."""
        element, is_big = self.type.element, byteorder == "big"
        if byteorder not in ("little", "big"):
            raise refusal(f'the byte order of packed() is "little" or "big", not {byteorder!r}')
        if isinstance(element, Public):
            if bits not in (16, 32) or bits < element.bits:
                raise refusal(
                    f"packed() joins public elements into an Int of 16 or 32 bits, not {element} into {bits}"
                    + "; take two words of 32" * (bits == 64)
                )
            return PublicWords(self, bits, is_big=is_big)
        if not isinstance(element, Bool | UInt) or element.bits not in (8, 16, 32, 64) or bits not in (32, 64):
            raise refusal(
                f"packed() makes 32 or 64 bits of Boolean elements of 8, 16, 32 or 64, not {bits} of {element}"
            )
        if is_big and bits < element.bits:
            raise refusal(f'a "big" view joins elements, but these have {element.bits} bits; write x[i].split({bits})')
        node = unwrap(self, ArrayOf(Bool(element.bits), self.type.length), "this array")
        shift = bits.bit_length() - element.bits.bit_length()
        length = self.length >> shift if shift > 0 else self.length * (1 << -shift)
        return Packed(self, node, bits, length, is_big=is_big and shift > 0)


def _slice_op(type_: Any, array: Any, start: Any, length: Any = None, **where: Any) -> Any:
    """The bindings take an optional operand only by keyword."""
    return mask.SliceOp(type_, array, start, length=length, **where)


def _fixed(length: Int | int) -> int:
    if isinstance(length, Int):
        raise refusal(
            "the length of this array is known only when the gadget runs, so Python can neither take its len() nor "
            "iterate over it; write x.length, as in 'for i in loop(x.length):'"
        )
    return length


class _Words(Elements):
    """A view of an array, in which the first element of a word is its lowest part or, if `is_big`, its highest."""

    def __init__(self, whole: Array[Any], bits: int, length: Int | int, is_big: bool) -> None:
        self._whole, self._bits, self._length, self._is_big = whole, bits, length, is_big

    @property
    def length(self) -> Int | int:
        return self._length

    def __len__(self) -> int:
        return _fixed(self.length)


class PublicWords(_Words):
    """Made by `Array.packed()` of a public array. It moves single elements, so they may lie at any address."""

    def __init__(self, whole: Array[Any], bits: int, *, is_big: bool) -> None:
        parts = bits // whole.type.element.bits
        super().__init__(whole, bits, whole.length >> parts.bit_length() - 1, is_big)

    def __iter__(self) -> Iterator[Int]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> Int:
        whole: Array[Int] = self._whole
        return reduce(Int.__or__, (whole[at] << shift if shift else whole[at] for at, shift in self._parts(index)))

    def __setitem__(self, index: Int | int, value: Int | int) -> None:
        if isinstance(value, int) and value >> self._bits > 0:
            raise refusal(f"{value:#x} does not fit a public value of {self._bits} bits")
        word = Int(unwrap(value, Public(), "an element of this array")) & (1 << self._bits) - 1
        for at, shift in self._parts(index):
            self._whole[at] = word >> shift

    def _parts(self, index: Int | int) -> list[tuple[Int | int, int]]:
        """The index of each element of a word, and its place in that word."""
        index, shifts = checked_index(index, self.length), range(0, self._bits, self._whole.type.element.bits)
        if isinstance(index, Int):
            # The word's index is checked, since that of an element could wrap round into the array.
            self._whole.view(0, self.length).view(index, 1)
        ordered = reversed(shifts) if self._is_big else shifts
        return [(index * len(shifts) + part, shift) for part, shift in enumerate(ordered)]


class Packed(_Words):
    """Made by `Array.packed()` of a secret array."""

    def __init__(self, whole: Array[Any], node: Node, bits: int, length: Int | int, *, is_big: bool) -> None:
        super().__init__(whole, bits, length, is_big)
        self._node = node

    def __iter__(self) -> Iterator[Secret]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> Secret:
        word = Bool(REGISTER_BITS)
        return concat(*(self._ordered(Shares.emit(mask.LoadWordOp, word, self._node, at)) for at in self._words(index)))

    def __setitem__(self, index: Int | int, value: Secret | Shares | Int | int) -> None:
        self._whole.require_writable()
        whole = wrap(unwrap(value, UInt(self._bits), "an element of this array"), UInt(self._bits))
        for part, at in zip(whole.split(REGISTER_BITS), self._words(index), strict=True):
            active().emit(mask.StoreWordOp, None, self._ordered(part.shares()).node, self._node, at)

    def _words(self, index: Int | int) -> list[Node]:
        first, words = checked_index(index, self.length), self._bits // REGISTER_BITS
        return [_as_index(first * words + word) for word in range(words)][:: -1 if self._is_big else 1]

    def _ordered(self, word: Shares) -> Shares:
        """With its elements reversed, in a big-endian view."""
        bits = self._whole.type.element.bits
        if not self._is_big or bits == REGISTER_BITS:
            return word
        return word.rotl(16) if bits == 16 else (word & 0x00FF00FF).rotl(24) ^ word.rotl(8) & 0x00FF00FF


def position(index: Int | int, length: Int | int) -> Node:
    return _as_index(checked_index(index, length))


def _as_index(index: Int | int) -> Node:
    return active().emit_one(arith.IndexCastOp, "index", public_node(index))


def checked_index(index: Int | int, length: Int | int) -> Int | int:
    """A public index into `length` elements. A negative constant counts from the end."""
    if isinstance(index, Sensitive):
        raise index.as_index()
    if not isinstance(index, Int):
        if isinstance(index, slice):
            raise refusal("this takes one index, not a slice; write [x[i] for i in range(start, stop)]")
        if isinstance(index, tuple):
            raise refusal("an array has one dimension; write x[row * width + column]")
        index = index.__index__()
        if isinstance(length, Int):
            return length - -index if index < 0 else index
        if not -length <= index < length:
            raise refusal(f"index {index} is outside an array of {length} elements")
        index %= length
    return index


def wrap(node: Node, type_: Element | ArrayOf, *, plain: bool = False) -> Any:
    """The Python object for a node. A sharing becomes a Secret if `plain` is set or its type is UInt."""
    if isinstance(type_, ArrayOf):
        return Array(node, type_, plain=plain)
    if not isinstance(type_, Sharing):
        return Int(node)
    if isinstance(type_, Interpreted):
        return type_(wrap(node, UInt(type_.bits)))
    shares = Shares.of(node, type_)
    return Secret(shares) if plain or isinstance(type_, UInt) else shares


def type_of(value: object) -> Element | ArrayOf | None:
    if isinstance(value, Secret | Shares | Array | Compound):
        return value.type
    return Public() if isinstance(value, Int | int) else None


def unwrap(value: Any, expected: Element | ArrayOf, role: str, *, plain: bool = False) -> Node:
    """The node of `value`, which must have the expected type. A Secret is converted, and with `plain` any value."""
    if isinstance(expected, Interpreted):
        if isinstance(value, Compound) and value.type != expected:
            raise refusal(f"{role} must be {expected}, but is {value.type}")
        value, expected = expected(value) if isinstance(value, int | SignedInt) else value, UInt(expected.bits)
    if isinstance(value, Compound) and isinstance(expected, Element):
        value = value.stored()
    actual, shares = type_of(value), active().shares
    if isinstance(expected, Public) and isinstance(value, Sensitive):
        raise value.unmasking()
    if isinstance(expected, Public) and isinstance(actual, Public):
        return public_node(value)
    advice = ""
    if isinstance(expected, Sharing) and (plain or isinstance(value, Secret) or isinstance(expected, UInt)):
        if actual == expected:
            return cast("Node", value.node)
        if isinstance(actual, Public) or (isinstance(actual, Sharing) and actual.modulus == expected.modulus):
            return Secret(value, expected).node_as(expected)
        advice = _advice(actual, expected)
    elif isinstance(expected, ArrayOf) and isinstance(actual, ArrayOf) and _may_pin(actual, expected):
        return active().emit_one(mask.PinOp, expected.mlir(shares), value.node)
    if actual is None or actual.mlir(shares) != expected.mlir(shares):
        advice = advice or _advice_on_shape(value, expected)
        raise refusal(f"{role} must be {expected}, but is {actual or type(value).__name__}{advice}")
    return cast("Node", value.node)


def _may_pin(actual: ArrayOf, expected: ArrayOf) -> bool:
    elements = actual.element, expected.element
    return (
        actual.length == expected.length
        and actual.element.modulus == expected.element.modulus
        and {UInt if isinstance(element, UInt) else type(element) for element in elements}
        in ({UInt, Bool}, {UInt, Mod2k})
    )


def _advice(actual: Element | ArrayOf | None, expected: Sharing) -> str:
    if not isinstance(actual, Sharing):
        return ""
    if isinstance(expected, ModQ):
        return f"; write x.mod({expected.modulus})"
    return f"; write x{'.integer()' * isinstance(actual, ModQ)}.resize({expected.bits})"


def _advice_on_shape(value: object, expected: Element | ArrayOf) -> str:
    if isinstance(expected, ArrayOf):
        if isinstance(value, Array) and value.type.element == expected.element:
            return (
                f"; pass a slice of that length, such as x[i : i + {expected.length}], or copy the values into an array"
            )
        if isinstance(expected.length, RunTimeLength):
            return f"; copy the values into an array of {expected.element}"
        return f"; copy the values into an array({expected.element}, {expected.length})"
    return "; take one element, or join several with concat()" if isinstance(value, Array | list | tuple) else ""


@overload
def array(element: Interpreted[C], length: int) -> Array[C]: ...  # type: ignore[overload-overlap]
@overload
def array(element: UInt, length: int) -> Array[Secret]: ...  # type: ignore[overload-overlap]
@overload
def array(element: Sharing, length: int) -> Array[Shares]: ...
@overload
def array(element: Sharing, length: int, holds: type[Secret]) -> Array[Secret]: ...
@overload
def array(element: Public, length: int) -> Array[Int]: ...
def array(element: Element, length: int, holds: type[Secret] | None = None) -> Array[Any]:
    """A new array on the stack, full of zeros. Its elements are Secrets if it `holds` those, or is of UInt."""
    if not isinstance(element, Element):
        raise refusal(f"array() takes the type of an element first, such as UInt(8), not {element!r}")
    if isinstance(length, Int):
        raise refusal("an array on the stack has a constant length; make it as long as can be needed, and slice it")
    trace, type_ = active(), ArrayOf(element, length, "inout").resolve({})
    if holds not in (None, Secret):
        raise refusal("the third argument of array() is Secret, or is left out")
    node = trace.emit_one(memref.AllocaOp, type_.mlir(trace.shares), [], [])
    return Array(node, type_, plain=holds is Secret)
