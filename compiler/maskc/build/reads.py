"""Tracking the files that the user's Python reads, for depfiles and the cache of sweeps."""

from __future__ import annotations

import hashlib
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from maskc.build.user_code import IS_RUNNING
from maskc.build.user_imports import is_users


def digest_of(name: str) -> str | None:
    """None for what is no readable file."""
    with suppress(OSError, ValueError):
        if Path(name).is_file():
            with Path(name).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class ReadTracker:
    """Records a digest of each file that is read, and notices one that differs from `files` or an earlier read."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.digests: dict[str, str | None] = {name: hashlib.sha256(data).hexdigest() for name, data in files.items()}
        self.changed: str | None = None
        self._given = set(files)
        self._is_busy = False
        sys.addaudithook(self._note)

    def stop(self) -> None:
        """Python cannot remove a hook, so it stays, and does nothing."""
        self._is_busy = True

    @property
    def others(self) -> dict[str, str | None]:
        """The files that were read, besides those that were given."""
        return {name: digest for name, digest in self.digests.items() if name not in self._given}

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event != "open" or self._is_busy or isinstance(arguments[0], int) or arguments[2] & os.O_ACCMODE:
            return
        name = str(Path(os.fsdecode(arguments[0])).absolute())
        with suppress(ValueError):
            name = source_from_cache(name)
        if name in self._given or (IS_RUNNING.get() and is_users(name)):
            self._is_busy = True
            digest = digest_of(name)
            self._is_busy = False
            if self.digests.setdefault(name, digest) != digest:
                self.changed = name
