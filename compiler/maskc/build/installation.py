"""All that a result can depend on, besides its source and its options."""

from __future__ import annotations

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from maskc.errors import MaskcError
from maskc.firmware.toolchain import GCC, QEMU
from maskc.resources import PACKAGE

_LIBRARIES = ("maskc", "capstone", "scalib", "unicorn")


@dataclass(frozen=True)
class Installation:
    digest: str  # of the package's own files
    versions: tuple[tuple[str, str], ...]

    @staticmethod
    @cache
    def here() -> Installation:
        digest = hashlib.sha256()
        for folder, subfolders, names in os.walk(PACKAGE, followlinks=True):
            subfolders[:] = sorted(set(subfolders) - {"__pycache__"})
            for path in (Path(folder, name) for name in sorted(names) if not name.startswith(".")):
                with path.open("rb") as file:
                    digest.update(bytes(path.relative_to(PACKAGE)) + hashlib.file_digest(file, "sha256").digest())
        versions = {name: version(name) for name in _LIBRARIES} | {t.program: t.version() for t in (GCC, QEMU)}
        return Installation(digest.hexdigest(), tuple(versions.items()))

    def require_here(self) -> None:
        """A cluster's worker must have the same installation as the command, or its results could differ."""
        if (own := self.here()) != self:
            other = [f"{name} {text}" for name, text in own.versions if (name, text) not in self.versions]
            difference = ", ".join(other) or "another build of maskc"
            raise MaskcError(f"a worker has {difference}; install the same everywhere, and start it again")
