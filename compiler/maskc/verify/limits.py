"""What a proof may be about, and what it may spend."""

from __future__ import annotations

from dataclasses import dataclass

PROPERTIES = ("probing", "ni", "sni", "pini")
LARGEST_LIMIT = 10**7


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    mebibytes: int = 2048
