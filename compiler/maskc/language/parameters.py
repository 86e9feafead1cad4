"""A gadget's compile-time parameters: their declarations, and values from text or from a project file."""

from __future__ import annotations

import typing
from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal

from maskc.errors import MaskcError, unknown

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Between:
    """Limits an integer parameter: `bits: Annotated[int, Between(1, 32)] = 16`."""

    least: int
    most: int


def parse_integer(text: str) -> int:
    """Decimal, even with leading zeros, or with a prefix such as 0x."""
    return int(text, 10 if text.strip().lstrip("+-").isdecimal() else 0)


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: type  # int, bool, str, or tuple for a list of integers
    default: Any
    limits: Between | None = None
    choices: tuple[Any, ...] = ()
    or_list: bool = False  # an integer that may also be a list of them

    @classmethod
    def declared(cls, name: str, annotation: Any, default: Any) -> Parameter:
        limits, or_list = None, False
        if typing.get_origin(annotation) is Annotated:
            annotation, *marks = typing.get_args(annotation)
            limits = next((mark for mark in marks if isinstance(mark, Between)), None)
        if typing.get_origin(annotation) in (UnionType, typing.Union):
            annotation, *others = (option for option in typing.get_args(annotation) if option is not NoneType)
            or_list = annotation is int and any(typing.get_origin(other) is tuple for other in others)
        if typing.get_origin(annotation) is Literal:
            return cls(name, type(default), default, choices=typing.get_args(annotation))
        kind = typing.get_origin(annotation) or annotation or type(default)
        if kind not in (int, bool, str, tuple):
            raise MaskcError(f"parameter '{name}' must be an int, a bool, a str, a Literal or a tuple of ints")
        return cls(name, kind, default, limits, or_list=or_list)

    @property
    def range_text(self) -> str:
        if self.limits:
            return f"from {self.limits.least} to {self.limits.most:,}" + ", or a list of such" * self.or_list
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        return {int: "an integer", bool: "true or false", str: "text", tuple: "a list of integers"}[self.kind]

    def accept(self, given: Any) -> Any:
        """The checked value of `given`, which may be text from the command line."""
        if given is None and self.default is None:
            return None
        if self.choices:
            spellings = {_normal(choice): choice for choice in self.choices}
            if _normal(given) not in spellings:
                raise unknown(self.name, str(given), map(str, self.choices))
            return spellings[_normal(given)]
        if self.or_list and (isinstance(given, list | tuple) or "," in str(given)):
            items = given.split(",") if isinstance(given, str) else given
            return tuple(replace(self, or_list=False, default=0).accept(item) for item in items)
        try:
            value: Any = self._convert(given)
        except (ValueError, KeyError):
            value = None
        fits = type(value) is self.kind
        if not fits or (self.limits and not self.limits.least <= value <= self.limits.most):
            raise MaskcError(f"parameter '{self.name}' must be {self.range_text}, but is {given!r}")
        return value

    def _convert(self, given: Any) -> Any:
        if self.kind is tuple:
            items = (
                given.split(",") if isinstance(given, str) else given if isinstance(given, list | tuple) else [given]
            )
            return tuple(parse_integer(str(item)) for item in items)
        if not isinstance(given, str) or self.kind is str:
            return given
        return _BOOLEANS[given.strip().lower()] if self.kind is bool else parse_integer(given)


def complete(declared: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter's checked value."""
    for name in given:
        if name not in declared:
            raise unknown("parameter", name, declared)
    return {name: parameter.accept(given.get(name, parameter.default)) for name, parameter in declared.items()}


def _normal(choice: object) -> str:
    return str(choice).strip().lower().replace("_", "-")
