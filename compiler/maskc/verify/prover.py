"""Running the prover, in a folder of its own, and where its proofs are kept."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskc.files import scratch_folder
from maskc.resources import MASKC_CHECK, MASKC_OPT
from maskc.schemas import validate
from maskc.verify.limits import Limits
from maskc.verify.schema import SourceProof

Verdict = dict[str, Any]  # as `maskc verify --json` prints it


@dataclass(frozen=True)
class Prover:
    property: str
    limits: Limits
    cache: Path | None = None

    @contextmanager
    def folder(self) -> Iterator[Path]:
        with scratch_folder() as scratch:
            if self.cache:
                (scratch / "cache").symlink_to(self.cache)
            yield scratch

    def options(self) -> list[str]:
        """For a program that runs in `folder`. maskc-opt and maskc-check call them the same."""
        seconds, mebibytes = self.limits.seconds, self.limits.mebibytes
        budget = [f"seconds={seconds:f}", f"mebibytes={mebibytes}"]
        return [f"property={self.property}", *budget, *["cache=cache"] * bool(self.cache)]

    def prove(self, run: Callable[[list[str], Path], object], *options: str) -> Verdict:
        """`run(passes, folder)` runs the passes on a source that has its entry."""
        with self.folder() as folder:
            prove = f"--mask-prove={' '.join([*options, *self.options()])} output=verdict"
            run(["--mask-prepare-proof", "--mask-split-leaves", prove], folder)
            return dict(validate(SourceProof, json.loads((folder / "verdict").read_bytes())))


def annotate(part: object, add: Callable[[Verdict], None]) -> None:
    """Lets `add` change each object in a verdict."""
    for item in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        annotate(item, add)
    if isinstance(part, dict):
        add(part)


def cache_home() -> Path:
    home = os.environ.get("MASKC_CACHE") or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "maskc"
    return Path(home).absolute()


def cache_folder() -> Path | None:
    """One for each build of the prover, so that no proof outlives the code that made it. None if it cannot be had."""
    try:
        version = hashlib.sha256(MASKC_OPT.read_bytes() + MASKC_CHECK.read_bytes()).hexdigest()[:16]
        folder = cache_home() / "proofs" / version
        folder.mkdir(parents=True, exist_ok=True)
    except (OSError, RuntimeError):
        return None
    return folder
