"""What a proof may spend, and the folder that it runs in."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

LARGEST_LIMIT = 10**7


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    mebibytes: int = 2048


@contextmanager
def prover_folder(cache: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        if cache:
            Path(name, "cache").symlink_to(cache)
        yield Path(name)


def prover_options(property_: str, limits: Limits, patience: float | None, cache: Path | None) -> str:
    """For a pass that runs in a `prover_folder`, and writes `verdict` there."""
    budget = f"seconds={limits.seconds:f} patience={patience or limits.seconds:f} mebibytes={limits.mebibytes}"
    return f"property={property_} {budget} output=verdict{' cache=cache' if cache else ''}"
