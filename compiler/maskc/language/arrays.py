"""Arrays of sharings and of public values."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Generic, TypeVar, overload

from maskc.language.places import refusal
from maskc.language.public import Int, public_node
from maskc.language.secret import Secret
from maskc.language.shares import Shares
from maskc.language.trace import Node, Traced, active
from maskc.language.types import ArrayOf, Element, Public, Sharing

T = TypeVar("T", Shares, Int)


class Array(Traced, Generic[T]):
    """Indexed by public values. Each share has its own row in memory."""

    def __init__(self, node: Node, type_: ArrayOf) -> None:
        self.node = node
        self.type = type_

    def __len__(self) -> int:
        assert isinstance(self.type.length, int)
        return self.type.length

    def __iter__(self) -> Iterator[T]:
        return (self[index] for index in range(len(self)))

    def __getitem__(self, index: Int | int) -> T:
        trace, element = active(), self.type.element
        node = trace.emit_one("memref.load", [self.node, position(index, len(self))], element.mlir(trace.shares))
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one("arith.extui", [node], "i32")
        value: T = wrap(node, element)
        return value

    def __setitem__(self, index: Int | int, value: T | int) -> None:
        trace, element = active(), self.type.element
        node = unwrap(value, element, "an element of this array")
        if isinstance(element, Public) and element.bits < 32:
            node = trace.emit_one("arith.trunci", [node], element.mlir(trace.shares))
        trace.emit("memref.store", [node, self.node, position(index, len(self))])
        self.node.inherit([node])


def position(index: Int | int, length: int) -> Node:
    """A public index into `length` elements. A negative constant counts from the end."""
    if isinstance(index, Secret):
        raise index.as_index()
    if not isinstance(index, Int):
        if isinstance(index, slice):
            raise refusal("an array takes one index, not a slice")
        index = index.__index__()
        if not -length <= index < length:
            raise refusal(f"index {index} is outside an array of {length} elements")
        index %= length
    return active().emit_one("arith.index_cast", [public_node(index)], "index")


def wrap(node: Node, type_: Element | ArrayOf) -> Any:
    if isinstance(type_, ArrayOf):
        return Array(node, type_)
    return Shares.of(node, type_) if isinstance(type_, Sharing) else Int(node)


def type_of(value: object) -> Element | ArrayOf | None:
    return value.type if isinstance(value, Shares | Array) else Public() if isinstance(value, Int | int) else None


def unwrap(value: Any, expected: Element | ArrayOf, role: str) -> Node:
    """The node of `value`, which must be of the expected type."""
    actual, shares = type_of(value), active().shares
    if isinstance(expected, Public) and isinstance(value, Secret):
        raise value.unmasking()
    if isinstance(expected, Public) and isinstance(actual, Public):
        return public_node(value)
    if actual is None or actual.mlir(shares) != expected.mlir(shares):
        raise refusal(f"{role} must be {expected}, but is {actual or type(value).__name__}")
    node: Node = value.node
    return node


@overload
def array(element: Sharing, length: int) -> Array[Shares]: ...
@overload
def array(element: Public, length: int) -> Array[Int]: ...
def array(element: Element, length: int) -> Array[Any]:
    """A new array on the stack, full of zeros."""
    trace, type_ = active(), ArrayOf(element, length, "inout").resolve({})
    node = trace.emit_one("memref.alloca", [], type_.mlir(trace.shares), operandSegmentSizes="array<i32: 0, 0>")
    return Array(node, type_)
