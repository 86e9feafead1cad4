"""What a gadget's annotations declare."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from maskc.errors import MaskcError, unknown
from maskc.language.parameters import Parameter
from maskc.language.public import Int
from maskc.language.records import Record, fields_of
from maskc.language.secret import Secret
from maskc.language.types import ArrayOf, Element, Public, RunTimeLength
from maskc.language.words import Rng

Type = Element | ArrayOf

_DIRECTIONS = ("in", "out", "inout")


@dataclass(frozen=True)
class Signature:
    inputs: dict[str, Type]
    results: dict[str, Type]
    parameters: dict[str, Parameter]
    rng: str | None  # the argument that takes the random source
    plain: frozenset[str] = frozenset()  # the inputs that are Secrets, or arrays of them
    plain_results: frozenset[str] = frozenset()
    records: dict[str, Record] = field(default_factory=dict)  # the arguments whose fields are inputs

    @classmethod
    def of(cls, function: Callable[..., Any], outputs: Sequence[str] | None) -> Signature:
        hints = typing.get_type_hints(function, include_extras=True)
        declared, parameters, rng = _Arguments(), {}, None
        for name, argument in inspect.signature(function).parameters.items():
            if hints.get(name) is Rng:
                rng = name
            elif argument.kind is not argument.KEYWORD_ONLY:
                declared.add(name, hints.get(name))
            elif argument.default is argument.empty:
                raise MaskcError(f"parameter '{name}' needs a default")
            else:
                parameters[name] = Parameter.declared(name, hints.get(name), argument.default)
        inputs = {name: _with_run_time_length(name, type_, declared.inputs) for name, type_ in declared.inputs.items()}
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
        for name in declared.paths.keys() & {*results, *parameters, *declared.records}:
            if declared.paths[name] != name:
                raise _named_twice(declared.paths[name], name)
        plain_results = frozenset(name for name, hint in zip(names, annotations, strict=True) if _is_plain(hint))
        return cls(inputs, results, parameters, rng, frozenset(declared.plain), plain_results, declared.records)

    @property
    def owners(self) -> dict[str, str]:
        """For each input, the argument of the Python function that it is, or is a field of."""
        fields = {name: owner for owner, record in self.records.items() for name, _ in record.paths()}
        return {name: fields.get(name, name) for name in self.inputs}

    def gather(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of the Python function, from its inputs."""
        whole = {name: record.gather(inputs) for name, record in self.records.items()}
        return {name: inputs[name] for name, owner in self.owners.items() if name == owner and name in inputs} | whole

    def scatter(self, arguments: Mapping[str, Any], role: str) -> dict[str, Any]:
        """The reverse of `gather`."""
        inputs: dict[str, Any] = {}
        for name, value in arguments.items():
            inputs |= self.records[name].scatter(value, role) if name in self.records else {name: value}
        return inputs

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


class _Arguments:
    """The inputs that a function's arguments declare."""

    def __init__(self) -> None:
        self.inputs: dict[str, Type] = {}
        self.paths: dict[str, str] = {}  # how the source writes each
        self.plain: set[str] = set()
        self.records: dict[str, Record] = {}

    def add(self, name: str, annotation: Any) -> None:
        if isinstance(added := self._add(name, annotation, None, ()), Record):
            self.records[name] = added

    def _add(self, path: str, annotation: Any, direction: Any, outer: tuple[type, ...]) -> Record | str:
        """A `direction` replaces that of every array inside. `outer` are the classes that this is a field of."""
        is_marked = typing.get_origin(annotation) is typing.Annotated
        kind, *marks = typing.get_args(annotation) if is_marked else (annotation,)
        fields = None if any(isinstance(mark, Type) for mark in marks) else fields_of(kind)
        if fields is None:
            return self._add_input(path, annotation, direction)
        if kind in outer:
            raise MaskcError(f"{kind.__name__} holds itself, in '{path}'")
        for mark in marks:
            if isinstance(mark, str) and mark not in _DIRECTIONS:
                raise unknown("direction", mark, _DIRECTIONS)
        direction = direction or next((mark for mark in reversed(marks) if isinstance(mark, str)), None)
        added = {name: self._add(f"{path}.{name}", hint, direction, (*outer, kind)) for name, hint in fields.items()}
        own = {name: flat for name, flat in added.items() if isinstance(flat, str)}
        for flat in own.values():
            if isinstance(type_ := self.inputs[flat], ArrayOf) and isinstance(type_.length, str):
                self.inputs[flat] = replace(type_, length=own.get(type_.length, type_.length))
        return Record(kind, path, added)

    def _add_input(self, path: str, annotation: Any, direction: Any) -> str:
        name, type_ = path.replace(".", "_"), _type_in(annotation, f"argument '{path}'")
        if name in self.inputs:
            raise _named_twice(path if path != name else self.paths[name], name)
        if isinstance(type_, ArrayOf) and direction:
            type_ = replace(type_, direction=direction, kept=type_.kept and direction == "inout")
        elif direction not in (None, "in"):
            raise MaskcError(f"'{path}' is a single value, so it cannot be \"{direction}\"; make it an array of one")
        self.inputs[name], self.paths[name] = type_, path
        self.plain |= {name} if _is_plain(annotation) else set()
        return name


def _named_twice(path: str, name: str) -> MaskcError:
    return MaskcError(f"the field '{path}' is the input '{name}', but that name is taken; rename one")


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
