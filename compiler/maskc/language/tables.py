"""Tables: the only arrays that a word may index."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import overload

from maskc.language.arrays import Array, position
from maskc.language.bindings import ir, mask, memref
from maskc.language.compounds import Compound
from maskc.language.locations import current_span, refusal
from maskc.language.lookups import look_up, look_up_planes
from maskc.language.public import Int
from maskc.language.secret import Secret
from maskc.language.sensitive import Sensitive
from maskc.language.trace import Node, Traced, active
from maskc.language.types import ArrayOf, Bool, Public
from maskc.language.words import Word, word_of, word_type
from maskc.limits import MAX_ELEMENTS


class Table(Traced):
    """`length` words of `bits` bits on the stack, written at public indices and read at a word."""

    __slots__ = ("_length", "bits")

    def __init__(self, bits: int, length: int) -> None:
        self.bits = ArrayOf(Bool(bits), length).resolve({}).element.bits
        self._length = length
        self.node = active().emit_one(mask.TableOp, f"memref<{length}x{word_type(bits)}>")

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Word) -> Word:
        if not isinstance(index, Word):
            if isinstance(index, Sensitive):
                raise index.as_index()
            raise refusal(f"a Table is read at a word, not at {type(index).__name__}")
        return _lookup(self.node, len(self), self.bits, index)

    def __setitem__(self, index: Int | int, value: Word | Int | int) -> None:
        if isinstance(index, Sensitive):
            raise index.leak(
                "cannot write a Table at {secret}: the address would reveal it",
                "write every entry at a public index, and put the mask into the value",
            )
        if not isinstance(value, Word | Int | int):
            raise refusal(f"a Table holds words, not {type(value).__name__}")
        if isinstance(value, Word) and value.bits > self.bits:
            raise refusal(f"a word of {value.bits} bits does not fit an entry of {self.bits}; resize() it first")
        if isinstance(value, int) and not 0 <= value < 1 << self.bits:
            raise refusal(f"{value:#x} does not fit an entry of {self.bits} bits")
        entry = value if isinstance(value, Word) and value.bits == self.bits else word_of(value, self.bits)
        active().emit(memref.StoreOp, None, entry.node, self.node, [position(index, len(self))])
        self.node.inherit([entry.node])


class Constants(Array[Int]):
    """Made by `table()`. An entry is public at a public index, a word at a word, and a secret at a secret."""

    __slots__ = ("_values",)

    def __init__(self, node: Node, type_: ArrayOf, values: Sequence[int]) -> None:
        super().__init__(node, type_)
        self._values = values

    @overload
    def __getitem__(self, index: Int | int) -> Int: ...
    @overload
    def __getitem__(self, index: Word) -> Word: ...
    @overload
    def __getitem__(self, index: Secret) -> Secret: ...
    @overload
    def __getitem__(self, index: slice) -> Array[Int]: ...
    def __getitem__(self, index: Secret | Word | Int | int | slice) -> Secret | Word | Int | Array[Int]:
        if isinstance(index, Compound):
            raise index.needs_bits("a table")
        if isinstance(index, Secret):
            return look_up(self._values, index)
        if isinstance(index, Word):
            return _lookup(self.node, len(self), self.type.element.bits, index)
        return super().__getitem__(index)

    def bitsliced(self, planes: Sequence[Secret]) -> list[Secret]:
        """Looks up an index in each bit position. Plane i holds bit i of every index, or of every entry."""
        return look_up_planes(self._values, planes)


def _lookup(entries: Node, length: int, bits: int, index: Word) -> Word:
    if 1 << index.bits > length:
        raise refusal(
            f"an index of {index.bits} bits needs {1 << index.bits:,} entries, but this table has {length:,}; "
            "resize() the index, or lengthen the table"
        )
    return Word(active().emit_one(mask.LookupOp, word_type(bits), entries, index.node), 1 << bits)


def table(values: Sequence[int]) -> Constants:
    """Public constants, in flash."""
    trace, key = active(), tuple(islice(values, MAX_ELEMENTS + 1))
    if key not in trace.symbols:
        trace.table_elements += len(key)
    if trace.table_elements > MAX_ELEMENTS:
        raise refusal(f"the tables of a source may hold {MAX_ELEMENTS:,} constants in all")
    if not all(isinstance(value, int) and 0 <= value < 2**32 for value in key):
        raise refusal("a table holds constants from 0 to 2^32 - 1")
    bits = next(bits for bits in (8, 16, 32) if max(key, default=0) < 1 << bits)
    type_ = ArrayOf(Public(bits), len(key)).resolve({})
    text = type_.mlir(trace.shares)
    if key not in trace.symbols:
        data = b"".join(value.to_bytes(bits // 8, "little") for value in key)
        contents = ir.Attribute.parse(f'dense<"0x{data.hex()}"> : tensor<{len(key)}xi{bits}>')
        attributes = {"sym_visibility": "private", "initial_value": contents, "constant": True}
        arguments = trace.new_symbol(key, "table"), ir.TypeAttr.get(trace.type(text))
        trace.create(memref.GlobalOp, arguments, attributes, current_span())
    return Constants(trace.emit_one(memref.GetGlobalOp, text, trace.symbols[key]), type_, key)
