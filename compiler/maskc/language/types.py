"""How a value is shared. A size is a number, the name of a parameter, or a function of parameters."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Literal, Self

from maskc.errors import MaskcError, unknown
from maskc.limits import MAX_ELEMENTS

MAX_BITS = 64
REGISTER_BITS = 32  # anything wider has fewer operations
MAX_MODULUS = 2**31 - 1

Size = int | str | Callable[..., int]


def call_with(function: Callable[..., Any], available: Mapping[str, Any]) -> Any:
    """Calls `function` with the values whose names it takes."""
    wanted = inspect.signature(function).parameters
    for name, parameter in wanted.items():
        if name not in available and parameter.default is parameter.empty:
            raise unknown("argument", name, available)
    return function(**{name: available[name] for name in wanted if name in available})


def evaluated(size: Size, parameters: Mapping[str, Any], what: str, least: int, most: int) -> int:
    if isinstance(size, str) and size not in parameters:
        raise unknown("parameter", size, parameters)
    value = parameters[size] if isinstance(size, str) else call_with(size, parameters) if callable(size) else size
    if not isinstance(value, int) or not least <= value <= most:
        raise MaskcError(f"{what} must be from {least} to {most:,}, but is {value!r}")
    return value


@dataclass(frozen=True, repr=False)
class Element:
    """The type of one value."""

    size: Size

    keyword: ClassVar[str] = ""

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.size!r})"

    def resolve(self, parameters: Mapping[str, Any]) -> Self:
        return replace(self, size=evaluated(self.size, parameters, "a number of bits", 1, MAX_BITS))

    @property
    def number(self) -> int:
        assert isinstance(self.size, int), "resolve() comes first"
        return self.size

    @property
    def modulus(self) -> int:
        return 1 << self.number

    @property
    def bits(self) -> int:
        return (self.modulus - 1).bit_length()

    def mlir(self, shares: int) -> str:
        return f"!mask.{self.keyword}<{self.size}, {shares}>"


class Sharing(Element):
    pass


class Bool(Sharing):
    """Shares of `size` bits whose XOR is the secret."""

    keyword = "bool"


class Mod2k(Sharing):
    """Shares whose sum mod 2^size is the secret."""

    keyword = "mod2k"


class UInt(Sharing):
    """A secret integer mod 2^size, whose sharing the compiler chooses. As an argument of the entry it is Boolean."""

    keyword = "uint"


class ModQ(Sharing):
    """Shares below `size` whose sum mod `size` is the secret."""

    keyword = "modq"

    def resolve(self, parameters: Mapping[str, Any]) -> Any:
        q = evaluated(self.size, parameters, "a modulus", 2, 2**MAX_BITS)
        return ModQ(evaluated(q, {}, "a modulus", 2, MAX_MODULUS)) if q & (q - 1) else Mod2k(q.bit_length() - 1)

    @property
    def modulus(self) -> int:
        return self.number


class Public(Element):
    """An unsigned value that need not be hidden. A scalar has 32 bits; an array's elements 8, 16 or 32."""

    def __init__(self, size: Size = 32) -> None:
        super().__init__(size)

    def resolve(self, parameters: Mapping[str, Any]) -> Self:
        resolved = super().resolve(parameters)
        if resolved.size not in (8, 16, 32):
            raise MaskcError(f"a public value has 8, 16 or 32 bits, not {resolved.size}")
        return resolved

    def mlir(self, shares: int) -> str:
        return f"i{self.size}"


@dataclass(frozen=True, repr=False)
class RunTimeLength:
    """In place of a number. A slice's has no name."""

    argument: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return repr(self.argument) if self.argument else "a run-time length"


@dataclass(frozen=True)
class ArrayOf:
    """Its length may also be the name of an Int argument."""

    element: Element
    length: Size | RunTimeLength
    direction: Literal["in", "out", "inout"] = "in"
    kept: bool = False  # an inout argument that a failure leaves as it is then, instead of zeroing it

    def resolve(self, parameters: Mapping[str, Any]) -> ArrayOf:
        if self.direction not in ("in", "out", "inout"):
            raise unknown("direction", str(self.direction), ("in", "out", "inout"))
        if self.kept and self.direction != "inout":
            raise MaskcError('only an "inout" array can be kept after a failure')
        length = self.length
        if not isinstance(length, RunTimeLength):
            length = evaluated(length, parameters, "the length of an array", 1, MAX_ELEMENTS)
        return ArrayOf(self.element.resolve(parameters), length, self.direction, self.kept)

    def mlir(self, shares: int) -> str:
        return f"memref<{'?' if isinstance(self.length, RunTimeLength) else self.length}x{self.element.mlir(shares)}>"

    def __repr__(self) -> str:
        return f"ArrayOf({self.element!r}, {self.length!r})"
