"""From JSON to a dataclass, with every value checked against the type of its field, and a file's format."""

from __future__ import annotations

from dataclasses import MISSING, fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from maskc.errors import MaskcError, Place, cited, unknown

T = TypeVar("T")

TYPE_NAMES = {
    int: "an integer",
    float: "a number",
    str: "a string",
    dict: "a table",
    list: "a list",
    bool: "true or false",
}


def record_from(cls: type[T], given: dict[str, Any]) -> T:
    assert is_dataclass(cls)
    hints = get_type_hints(cls)
    for key in given:
        if key not in hints:
            raise unknown("key", key, hints)
    for own in fields(cls):
        if own.name not in given and own.default is MISSING and own.default_factory is MISSING:
            raise MaskcError(f"the key '{own.name}' is missing")
    return cls(**{key: _checked(key, value, hints[key]) for key, value in given.items()})


def _checked(key: str, value: Any, hint: Any) -> Any:
    kind, parts = get_origin(hint) or hint, get_args(hint)
    if kind is UnionType:
        [other] = set(parts) - {NoneType}
        return None if value is None else _checked(key, value, other)
    if kind is Literal:
        if value not in parts:
            raise unknown(key, str(value), parts)
        return value
    stored: Any = dict if is_dataclass(kind) else list if kind is tuple else kind
    if type(value) is not stored:
        raise MaskcError(f"'{key}' must be {TYPE_NAMES[stored]}, but is {cited(value)}")
    if stored is list:
        return kind(_checked(key, item, parts[0]) for item in value)
    return record_from(hint, value) if is_dataclass(kind) else value


def require_format(version: object, newest: int, subject: str, place: Place | None = None) -> None:
    """`subject` starts the message, as "this board has" does."""
    if version not in range(1, newest + 1) or isinstance(version, bool):
        known = f"1 to {newest}" if newest > 1 else "1"
        raise MaskcError(f"{subject} format {cited(version)}, and this maskc reads {known}", place)
