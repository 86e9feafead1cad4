"""A gadget's compile-time parameters: their declarations, and values from text or from a project file."""

from __future__ import annotations

import re
import typing
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from types import NoneType, UnionType
from typing import Annotated, Any, Literal

from maskc.errors import MaskcError, cited, unknown
from maskc.limits import MAX_NUMBER_BITS

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Between:
    """Limits an integer parameter: `bits: Annotated[int, Between(1, 32)] = 16`."""

    least: int
    most: int


def parse_integer(text: str) -> int:
    """Decimal, even with leading zeros, or with a prefix such as 0x."""
    number = int(text, 10 if text.strip().lstrip("+-").isdecimal() else 0)
    if number.bit_length() > MAX_NUMBER_BITS:
        raise ValueError("the number is too long")
    return number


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
        if self.or_list and (isinstance(given, list | tuple) or re.search(r"[,\[]", str(given))):
            one = replace(self, or_list=False, default=0)
            return tuple(one.accept(item) for item in _items(given))
        try:
            value: Any = self._convert(given)
        except (ValueError, KeyError):
            value = None
        fits = type(value) is self.kind
        if not fits or (self.limits and not self.limits.least <= value <= self.limits.most):
            raise MaskcError(f"parameter '{self.name}' must be {self.range_text}, but is {cited(given)}")
        return value

    def _convert(self, given: Any) -> Any:
        if self.kind is tuple:
            return tuple(parse_integer(str(item)) for item in _items(given))
        if not isinstance(given, str) or self.kind is str:
            return given
        return _BOOLEANS[given.strip().lower()] if self.kind is bool else parse_integer(given)


def complete(declared: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter's checked value."""
    for name in given:
        if name not in declared:
            raise unknown("parameter", name, declared)
    return {name: parameter.accept(given.get(name, parameter.default)) for name, parameter in declared.items()}


def _items(given: Any) -> Sequence[Any]:
    """Text may have its list in brackets, as a project file does."""
    if isinstance(given, str):
        text = given.strip()
        return (text[1:-1] if text.startswith("[") and text.endswith("]") else text).split(",")
    return given if isinstance(given, list | tuple) else [given]


def _normal(choice: object) -> str:
    with suppress(ValueError):
        choice = parse_integer(str(choice))
    return str(choice).strip().lower().replace("_", "-")
