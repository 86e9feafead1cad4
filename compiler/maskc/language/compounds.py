"""Values whose bits mean something other than an unsigned integer, and the types that say so."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar, Generic, NoReturn, Self, TypeVar

from maskc.language.locations import refusal
from maskc.language.sensitive import Sensitive
from maskc.language.types import UInt


class Compound(ABC):
    """A value that is made of Secrets, or of public values. Arrays, Variables and `select` work on those parts."""

    __slots__ = ("parts", "type")

    conversion: ClassVar[str]  # how a user gets its bits

    def __init__(self, parts: Iterable[Any], type_: Interpreted[Any]) -> None:
        self.parts = tuple(parts)
        self.type = type_

    @property
    def bits(self) -> int:
        return self.type.bits

    @property
    def is_secret(self) -> bool:
        return isinstance(self.parts[0], Sensitive)

    def with_parts(self, parts: Iterable[Any]) -> Self:
        return type(self)(parts, self.type)

    @abstractmethod
    def masked(self) -> Self:
        """The same value, with a Secret for each part."""

    @abstractmethod
    def stored(self) -> Any:
        """Its bits, as a Secret or a public value."""

    def needs_bits(self, user: str) -> Exception:
        return refusal(f"{user} takes the bits of a {self.type}; write {self.conversion}")

    def __bool__(self) -> NoReturn:
        if self.is_secret:
            bool(self.parts[0])  # raises the error for a branch on a secret
        raise self.needs_bits("a condition")

    def __index__(self) -> NoReturn:
        raise self.parts[0].as_index() if self.is_secret else self.needs_bits("an index")

    def __repr__(self) -> str:
        return f"a {'secret' if self.is_secret else 'public value'} of {self.type}"


C = TypeVar("C", bound=Compound)


class Interpreted(UInt, ABC, Generic[C]):
    """The type of a Compound. In the IR and in memory it is a UInt."""

    @abstractmethod
    def __call__(self, value: Any) -> C:
        """A value of this type, from its bits or from a constant."""

    def operand(self, value: Any) -> C:
        """The same, but a secret must have this type already."""
        if isinstance(value, Sensitive):
            raise refusal(f"this mixes a {self} and an unsigned secret; write {self}(y)")
        return self(value)
