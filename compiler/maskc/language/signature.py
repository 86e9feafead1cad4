"""What a gadget's annotations declare."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from maskc.errors import MaskcError
from maskc.language.parameters import Parameter
from maskc.language.public import Int
from maskc.language.secret import Secret
from maskc.language.types import ArrayOf, Element, Public, RunTimeLength
from maskc.language.words import Rng

Type = Element | ArrayOf


@dataclass(frozen=True)
class Signature:
    inputs: dict[str, Type]
    results: dict[str, Type]
    parameters: dict[str, Parameter]
    rng: str | None  # the argument that takes the random source
    plain: frozenset[str] = frozenset()  # the inputs that are Secrets, or arrays of them
    plain_results: frozenset[str] = frozenset()

    @classmethod
    def of(cls, function: Callable[..., Any], outputs: Sequence[str] | None) -> Signature:
        hints = typing.get_type_hints(function, include_extras=True)
        inputs, parameters, rng = {}, {}, None
        for name, argument in inspect.signature(function).parameters.items():
            if hints.get(name) is Rng:
                rng = name
            elif argument.kind is not argument.KEYWORD_ONLY:
                inputs[name] = _type_in(hints.get(name), f"argument '{name}'")
            elif argument.default is argument.empty:
                raise MaskcError(f"parameter '{name}' needs a default")
            else:
                parameters[name] = Parameter.declared(name, hints.get(name), argument.default)
        inputs = {name: _with_run_time_length(name, type_, inputs) for name, type_ in inputs.items()}
        returned = hints.get("return", type(None))
        several = typing.get_origin(returned) is tuple
        annotations = typing.get_args(returned) if several else () if returned is type(None) else (returned,)
        names = outputs or (
            [f"out{index}" for index in range(len(annotations))] if several else ["out"][: len(annotations)]
        )
        if len(set(names)) != len(annotations):
            raise MaskcError(f"the gadget has {len(annotations)} results, but names {len(set(names))} outputs")
        results = {name: _type_in(hint, "each result") for name, hint in zip(names, annotations, strict=True)}
        if any(isinstance(type_, ArrayOf) for type_ in results.values()):
            raise MaskcError('a gadget cannot return an array; take an argument of ArrayOf(..., "out")')
        plain = frozenset(name for name in inputs if _is_plain(hints[name]))
        plain_results = frozenset(name for name, hint in zip(names, annotations, strict=True) if _is_plain(hint))
        return cls(inputs, results, parameters, rng, plain, plain_results)

    @property
    def takes_arrays(self) -> bool:
        return any(isinstance(type_, ArrayOf) for type_ in self.inputs.values())

    @property
    def lengths(self) -> dict[str, str]:
        """For each array of run-time length, the argument that is its length."""
        return {
            name: type_.length.argument
            for name, type_ in self.inputs.items()
            if isinstance(type_, ArrayOf) and isinstance(type_.length, RunTimeLength)
        }


def _with_run_time_length(name: str, type_: Type, inputs: Mapping[str, Type]) -> Type:
    if not isinstance(type_, ArrayOf) or not isinstance(type_.length, str) or type_.length not in inputs:
        return type_
    if not isinstance(inputs[type_.length], Public):
        raise MaskcError(f"the length of '{name}' is the argument '{type_.length}', so that must be a public Int")
    return replace(type_, length=RunTimeLength(type_.length))


def _is_plain(annotation: Any) -> bool:
    return annotation is Secret or any(map(_is_plain, typing.get_args(annotation)[:1]))


def _type_in(annotation: Any, role: str) -> Type:
    marks = [mark for mark in getattr(annotation, "__metadata__", ()) if isinstance(mark, Type)]
    if annotation is Int:
        return Public()
    if len(marks) != 1 or isinstance(marks[0], Public):
        raise MaskcError(
            f"{role} needs a type such as Annotated[Secret, UInt(32)], Annotated[Shares, Bool(32)], "
            "Annotated[Array, ArrayOf(Bool(8), 16)] or Int; "
            "parameters go after a *"
        )
    return marks[0]


def implied_parameters(declared: Type, actual: Type | None) -> dict[str, int]:
    """The parameters that `declared` names as sizes, as the type of an actual argument gives them."""
    if isinstance(declared, ArrayOf) and isinstance(actual, ArrayOf):
        is_implied = isinstance(declared.length, str) and isinstance(actual.length, int)
        length = {declared.length: actual.length} if is_implied else {}
        return typing.cast("dict[str, int]", length) | implied_parameters(declared.element, actual.element)
    if isinstance(declared, Element) and isinstance(actual, Element) and isinstance(declared.size, str):
        return {declared.size: actual.modulus if declared.keyword == "modq" else actual.bits}
    return {}
