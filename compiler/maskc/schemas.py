"""Validating parsed JSON and TOML with pydantic, and wording its first error for the user.

A schema is any type that pydantic knows, most often a dataclass that derives from `Parsed`, or a `TypedDict` from
typing_extensions. Neither needs pydantic to be defined, so a command that reads no such file never loads it. A string
at the end of an `Annotated` says in words what is expected there.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from types import NoneType, UnionType
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    Literal,
    Required,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from maskc.errors import MaskcError, Place, cited, unknown

if TYPE_CHECKING:
    from pydantic import GetCoreSchemaHandler, TypeAdapter
    from pydantic_core import ErrorDetails

T = TypeVar("T")

_TYPE_NAMES = {int: "an integer", float: "a number", str: "a string", bool: "true or false"}


class Parsed:
    """As the base of a dataclass, lets a table stand for it. In `Annotated`, lets a list stand for a tuple."""

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> Any:
        own: Any = handler.resolve_ref_schema(schema := handler(source))
        own["strict"] = False  # its fields stay strict
        return schema


def validate(schema: type[T], data: object, place_of: Callable[[str], Place] | None = None) -> T:
    """No key may be unknown, and no value is converted but an integer to a float. `place_of` finds a key's line."""
    from pydantic import ValidationError

    try:
        checked: T = _adapter(schema).validate_python([data])[0]  # type: ignore[arg-type]
    except ValidationError as error:
        # A misspelt key is the cause of the one that is then missing.
        first = min(error.errors(), key=lambda own: own["type"] == "missing")
        key, explained = _explain(schema, data, first)
        explained.place = place_of(key) if place_of and key else None
        raise explained from None
    return checked


def require_format(version: object, newest: int, subject: str) -> None:
    """`subject` starts the message, as "this board has" does."""
    if version not in range(1, newest + 1) or isinstance(version, bool):
        known = f"1 to {newest}" if newest > 1 else "1"
        raise MaskcError(f"{subject} format {cited(version)}, and this maskc reads {known}")


@cache
def _adapter(schema: Any) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    # In a list, because pydantic takes no configuration for a bare dataclass or TypedDict.
    return TypeAdapter(list[schema], config={"strict": True, "extra": "forbid"})


def _explain(schema: Any, data: Any, error: ErrorDetails) -> tuple[str | None, MaskcError]:
    """Follows the error's path through the schema and the data. Returns the last key on it, and the message."""
    key, subject = None, "it"
    for step in error["loc"][1:]:
        container, *others = _alternatives(schema)
        if others:  # the rest of the path is about one member of a union
            break
        if (origin := get_origin(container)) in (list, tuple, dict):
            schema, data, subject = get_args(container)[origin is dict], data[step], f"an item of {subject}"
            continue
        key, fields = str(step), get_type_hints(container, include_extras=True)
        if key not in fields:
            return key, unknown("key", key, fields)
        if key not in data:
            return None, MaskcError(f"the key '{key}' is missing")
        schema, data, subject = fields[key], data[key], f"'{key}'"
    if get_origin(choices := _alternatives(schema)[0]) is Literal:
        return key, unknown(key or "value", str(data), map(str, get_args(choices)))
    return key, MaskcError(f"{subject} must be {_describe(schema)}, but is {cited(data)}")


def _alternatives(schema: Any) -> list[Any]:
    """The members of a union, without None and without annotations."""
    origin, parts = get_origin(schema), get_args(schema)
    if origin in (Annotated, Required):
        return _alternatives(parts[0])
    return [part for part in parts if part is not NoneType] if origin in (Union, UnionType) else [schema]


def _describe(schema: Any) -> str:
    origin, parts = get_origin(schema), get_args(schema)
    if origin in (Annotated, Required):
        return parts[-1] if isinstance(parts[-1], str) else _describe(parts[0])
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, _alternatives(schema)))
    if origin in (list, tuple):
        return "a list of strings" if parts[0] is str else "a list"
    return _TYPE_NAMES.get(schema, "a table")
