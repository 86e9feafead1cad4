"""What a proof may be about, and what it may spend."""

from __future__ import annotations

from dataclasses import dataclass, replace

PROPERTIES = ("probing", "ni", "sni", "pini")
LARGEST_LIMIT = 10**7
_BYTES_OF_A_LIMIT, _MOST_LIMITS = 50_000, 5


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    mebibytes: int = 2048
    grows: bool = False  # the user chose no time limit

    @classmethod
    def of(cls, seconds: float | None, mebibytes: float) -> Limits:
        return cls(seconds or cls.seconds, round(mebibytes), grows=seconds is None)

    def for_code(self, size: int) -> Limits:
        """A whole scheme takes minutes to follow, where a gadget that takes one is seldom decided in five."""
        factor = min(max(size / _BYTES_OF_A_LIMIT, 1), _MOST_LIMITS) if self.grows else 1
        return replace(self, seconds=self.seconds * factor)
