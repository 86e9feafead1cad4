"""Running the prover, in a folder of its own."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from maskc.schemas import validate
from maskc.verify.limits import Limits
from maskc.verify.schema import SourceProof

Verdict = dict[str, Any]  # as `maskc verify --json` prints it

_VERDICT = "verdict"


@contextmanager
def prover_folder(cache: Path | None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        if cache:
            Path(name, "cache").symlink_to(cache)
        yield Path(name)


def prover_options(property_: str, limits: Limits, patience: float | None, cache: Path | None) -> list[str]:
    """For a prover that runs in a `prover_folder`. Both programs call them the same."""
    budget = [
        f"seconds={limits.seconds:f}",
        f"patience={patience or limits.seconds:f}",
        f"mebibytes={limits.mebibytes}",
    ]
    return [f"property={property_}", *budget, *["cache=cache"] * bool(cache)]


def prove_pass(options: list[str]) -> str:
    return f"--mask-prove={' '.join(options)} output={_VERDICT}"


def read_proof(folder: Path) -> Verdict:
    """What `prove_pass` has written."""
    return dict(validate(SourceProof, json.loads((folder / _VERDICT).read_bytes())))


def annotate(part: object, add: Callable[[Verdict], None]) -> None:
    """Lets `add` change each object in a verdict."""
    for item in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        annotate(item, add)
    if isinstance(part, dict):
        add(part)
