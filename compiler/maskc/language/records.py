"""Named tuples and dataclasses as arguments. Each of their fields is an argument of its own."""

from __future__ import annotations

import dataclasses
import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from maskc.errors import MaskcError


@dataclass(frozen=True)
class Record:
    """An argument of a named tuple or a dataclass. The field `state` of `ctx` is the input `ctx_state`."""

    kind: type
    path: str  # as the source writes it, such as "ctx" or "ctx.inner"
    fields: dict[str, Record | str]  # each is a record again, or the name of an input

    def paths(self) -> Iterator[tuple[str, str]]:
        """The name of each input, with the way that the source writes it."""
        for name, field in self.fields.items():
            yield from field.paths() if isinstance(field, Record) else [(field, f"{self.path}.{name}")]

    def gather(self, inputs: Mapping[str, Any]) -> Any:
        """An instance of the class. A field that `inputs` lacks is None."""
        values = {
            name: field.gather(inputs) if isinstance(field, Record) else inputs.get(field)
            for name, field in self.fields.items()
        }
        return self.kind(**values)

    def scatter(self, value: Any, role: str) -> dict[str, Any]:
        """The inputs in `value`, which has the fields by name, or is a plain tuple of them."""
        if type(value) is tuple and len(value) == len(self.fields):
            parts = list(value)
        elif all(hasattr(value, name) for name in self.fields):
            parts = [getattr(value, name) for name in self.fields]
        else:
            raise MaskcError(
                f"'{self.path}' {role} must be a {self.kind.__name__}, with the fields {', '.join(self.fields)}, "
                f"but is {type(value).__name__}"
            )
        inputs: dict[str, Any] = {}
        for field, part in zip(self.fields.values(), parts, strict=True):
            inputs |= field.scatter(part, role) if isinstance(field, Record) else {field: part}
        return inputs


def fields_of(kind: object) -> dict[str, Any] | None:
    """The annotation of each field, if `kind` is a named tuple or a dataclass."""
    if not isinstance(kind, type):
        return None
    if dataclasses.is_dataclass(kind):
        if not all(field.init for field in dataclasses.fields(kind)):
            raise MaskcError(f"{kind.__name__} is made from its fields, so none of them can have init=False")
        names = [field.name for field in dataclasses.fields(kind)]
    elif issubclass(kind, tuple) and hasattr(kind, "_fields"):
        names = list(kind._fields)
    else:
        return None
    if not names:
        raise MaskcError(f"{kind.__name__} has no field, so it cannot be an argument")
    hints = typing.get_type_hints(kind, include_extras=True)
    return {name: hints.get(name) for name in names}
