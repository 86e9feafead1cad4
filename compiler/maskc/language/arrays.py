"""Arrays of sharings and of public values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, NoReturn, TypeVar, cast, overload

from maskc.language.bindings import arith, mask, memref
from maskc.language.locations import refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret, concat
from maskc.language.sensitive import Sensitive
from maskc.language.shares import Shares
from maskc.language.trace import Node, Traced, active
from maskc.language.types import REGISTER_BITS, ArrayOf, Bool, Element, Mod2k, ModQ, Public, Sharing, UInt

T = TypeVar("T", Secret, Shares, Int)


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

    __slots__ = ("_plain", "type")

    def __init__(self, node: Node, type_: ArrayOf, *, plain: bool = False) -> None:
        self.node = node
        self.type = type_
        self._plain = plain

    def __len__(self) -> int:
        assert isinstance(self.type.length, int)
        return self.type.length

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> T:
        trace, element = active(), self.type.element
        node = trace.emit_one(memref.LoadOp, element.mlir(trace.shares), self.node, [position(index, len(self))])
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one(arith.ExtUIOp, "i32", node)
        value: T = wrap(node, element, plain=self._plain)
        return value

    def __setitem__(self, index: Int | int, value: T | Secret | Int | int) -> None:
        trace, element = active(), self.type.element
        self.require_writable()
        if isinstance(element, Public) and isinstance(value, int) and value >= element.modulus:
            raise refusal(f"{value:#x} does not fit a public value of {element.bits} bits")
        node = unwrap(value, element, "an element of this array", plain=self._plain)
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one(arith.TruncIOp, element.mlir(trace.shares), node)
        trace.emit(memref.StoreOp, None, node, self.node, [position(index, len(self))])
        self.node.inherit([node])

    def require_writable(self) -> None:
        if self.type.direction == "in":
            raise refusal('this array is only read: it is a table, or an input; declare an argument "out" or "inout"')

    def packed(self, bits: int) -> Packed:
        """The same memory as little-endian secrets of 32 or 64 bits. Elements that do not fill one are left out."""
        element = self.type.element
        if not isinstance(element, Bool | UInt) or element.bits not in (8, 16, 32, 64) or bits not in (32, 64):
            raise refusal(
                f"packed() makes 32 or 64 bits of Boolean elements of 8, 16, 32 or 64, not {bits} of {element}"
            )
        node = unwrap(self, ArrayOf(Bool(element.bits), len(self)), "this array")
        return Packed(self, node, bits, len(self) * element.bits // bits)


class Packed(Elements):
    """Made by `Array.packed()`."""

    def __init__(self, whole: Array[Any], node: Node, bits: int, length: int) -> None:
        self._whole, self._node, self._bits, self._length = whole, node, bits, length

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Secret]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> Secret:
        word = Bool(REGISTER_BITS)
        return concat(*(Shares.emit(mask.LoadWordOp, word, self._node, at) for at in self._words(index)))

    def __setitem__(self, index: Int | int, value: Secret | Shares | Int | int) -> None:
        self._whole.require_writable()
        whole = wrap(unwrap(value, UInt(self._bits), "an element of this array"), UInt(self._bits))
        for part, at in zip(whole.split(REGISTER_BITS), self._words(index), strict=True):
            active().emit(mask.StoreWordOp, None, part.shares().node, self._node, at)

    def _words(self, index: Int | int) -> list[Node]:
        first, words = checked_index(index, len(self)), self._bits // REGISTER_BITS
        return [position(first * words + word, words * len(self)) for word in range(words)]


def position(index: Int | int, length: int) -> Node:
    return active().emit_one(arith.IndexCastOp, "index", public_node(checked_index(index, length)))


def checked_index(index: Int | int, length: int) -> Int | int:
    """A public index into `length` elements. A negative constant counts from the end."""
    if isinstance(index, Sensitive):
        raise index.as_index()
    if not isinstance(index, Int):
        if isinstance(index, slice):
            raise refusal("an array takes one index, not a slice; write [x[i] for i in range(start, stop)]")
        if isinstance(index, tuple):
            raise refusal("an array has one dimension; write x[row * width + column]")
        index = index.__index__()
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
    shares = Shares.of(node, type_)
    return Secret(shares) if plain or isinstance(type_, UInt) else shares


def type_of(value: object) -> Element | ArrayOf | None:
    if isinstance(value, Secret | Shares | Array):
        return value.type
    return Public() if isinstance(value, Int | int) else None


def unwrap(value: Any, expected: Element | ArrayOf, role: str, *, plain: bool = False) -> Node:
    """The node of `value`, which must have the expected type. A Secret is converted, and with `plain` any value."""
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
        and {type(element) for element in elements} in ({UInt, Bool}, {UInt, Mod2k})
    )


def _advice(actual: Element | ArrayOf | None, expected: Sharing) -> str:
    if not isinstance(actual, Sharing):
        return ""
    if isinstance(expected, ModQ):
        return f"; write x.mod({expected.modulus})"
    return f"; write x{'.integer()' * isinstance(actual, ModQ)}.resize({expected.bits})"


def _advice_on_shape(value: object, expected: Element | ArrayOf) -> str:
    if isinstance(expected, ArrayOf):
        return f"; copy the values into an array({expected.element}, {expected.length})"
    return "; take one element, or join several with concat()" if isinstance(value, Array | list | tuple) else ""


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
    trace, type_ = active(), ArrayOf(element, length, "inout").resolve({})
    if holds not in (None, Secret):
        raise refusal("the third argument of array() is Secret, or is left out")
    node = trace.emit_one(memref.AllocaOp, type_.mlir(trace.shares), [], [])
    return Array(node, type_, plain=holds is Secret)
