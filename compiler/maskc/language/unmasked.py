"""Running a gadget on public values, as at order 0."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, Self

from maskc.language.arrays import Array
from maskc.language.bindings import mask
from maskc.language.gadget import Claim, Gadget
from maskc.language.locations import refusal
from maskc.language.signature import Signature, Type
from maskc.language.trace import Trace, active
from maskc.language.types import REGISTER_BITS, ArrayOf, Bool, Public, Sharing, UInt


def unmasked(gadget: Gadget[None]) -> Gadget[None]:
    """The gadget for public arrays, whose elements have 8, 16 or 32 bits: the fewest that hold one share."""
    if not isinstance(gadget, Gadget):
        raise refusal(f"unmasked() takes a gadget, not {type(gadget).__name__}")
    signature = gadget.signature
    if signature.results or any(isinstance(type_, Sharing) for type_ in signature.inputs.values()):
        raise refusal(f"only a gadget on arrays can be unmasked, and {gadget.name} takes or returns single values")
    return _unmasked(gadget)


class _PublicElement(Public):
    """The public element that has the memory layout of one share of a sharing."""

    def __init__(self, sharing: Sharing) -> None:
        super().__init__(lambda: 0)
        self._sharing = sharing

    def resolve(self, parameters: Mapping[str, Any]) -> Self:
        bits = self._sharing.resolve(parameters).bits
        if bits > REGISTER_BITS:
            raise refusal(f"a public array has elements of at most {REGISTER_BITS} bits, not {bits}")
        element: Any = Public(next(width for width in (8, 16, 32) if bits <= width))
        return element  # type: ignore[no-any-return]


class _Unmasked(Gadget[None]):
    is_unmasked = True

    def __init__(self, inner: Gadget[None]) -> None:
        super().__init__(inner.function, f"_unmasked_{inner.name.lstrip('_')}", Claim.NONE, None, None, range(1))
        self._inner = inner

    @cached_property
    def signature(self) -> Signature:
        inputs = {name: _public_form(type_) for name, type_ in self._inner.signature.inputs.items()}
        return Signature(inputs, {}, self._inner.signature.parameters, None, records=self._inner.signature.records)

    def _define(self, trace: Trace, parameters: dict[str, Any], visibility: str) -> str:
        outer = trace.shares, trace.is_unmasked
        trace.shares, trace.is_unmasked = 1, True
        symbol = super()._define(trace, parameters, visibility)
        trace.shares, trace.is_unmasked = outer
        return symbol

    def _run(self, arguments: dict[str, Any], parameters: dict[str, Any]) -> None:
        for name, declared in self._inner.signature.inputs.items():
            if isinstance(declared, ArrayOf) and isinstance(declared.element, Sharing):
                type_ = declared.resolve(parameters)
                type_ = replace(type_, element=Bool(type_.element.bits)) if isinstance(type_.element, UInt) else type_
                node = active().emit_one(mask.ViewOp, type_.mlir(1), arguments[name].node)
                length = self.signature.lengths.get(name)
                arguments[name] = Array(node, type_, length=arguments[length] if length else None)
        self._inner(**self.signature.gather(arguments), **parameters)


def _public_form(type_: Type) -> Type:
    if isinstance(type_, ArrayOf) and isinstance(type_.element, Sharing):
        return replace(type_, element=_PublicElement(type_.element))
    return type_


_unmasked = cache(_Unmasked)
