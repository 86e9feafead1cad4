"""The names of the files that hold traces, and the side file, which says where they come from."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from maskc.errors import Place, cited, reported_at
from maskc.files import decoded, parse_json, require_file
from maskc.leak.inputs import FIXED, RANDOM
from maskc.output import write_together
from maskc.schemas import Parsed, require_format, validate

FORMAT = 1
TRACES, LABELS, SIDE_FILE = FILES = "traces.npy", "labels.npy", "traces.json"
CONTROL = "control"  # the folder, beside the traces, of those with masks off
SYNCED_EVERY = 100  # traces of a capture

_SETUP = ("entry", "order", "harden", "parameters", "model", "noise", "firmware", "scope", "offset")


@dataclass(frozen=True, kw_only=True)
class SideFile(Parsed):
    """Any field may be None: of another tool's traces nothing is known, not even whether they are simulated."""

    simulated: bool | None = None
    entry: str | None = None
    order: int | None = None
    backend: str | None = None
    harden: str | None = None
    parameters: dict[str, Any] | None = None
    masks: bool | None = None
    seed: int | None = None
    fixed: int | None = None
    repeat: bool | None = None
    labels: dict[str, Any] = field(default_factory=lambda: {"fixed": FIXED, "random": RANDOM})
    uncovered: list[str] | None = None  # the code that other public inputs would run
    # Only of simulated traces:
    model: str | None = None
    noise: float | None = None
    traces: int | None = None
    scale: int | None = None
    samples: list[dict[str, Any]] | None = None
    # Only of captured ones:
    board: str | None = None
    firmware: str | None = None  # its identity
    scope: str | None = None
    offset: int | None = None  # the samples between the trigger's rise and the first of a trace
    shortest_trigger: int | None = None  # in samples
    longest_trigger: int | None = None

    def write(self, folder: Path) -> None:
        known = {own.name: value for own in fields(self) if (value := getattr(self, own.name)) is not None}
        write_together(folder, {SIDE_FILE: json.dumps({"format": FORMAT, **known}).encode() + b"\n"}, "the traces")

    @classmethod
    def read(cls, path: Path) -> SideFile:
        """Ignores a file of that name which maskc did not write, and any keys that a user has added."""
        if not path.exists():
            return cls()
        require_file(path)
        given = parse_json(decoded(path.read_bytes(), path), path, "the side file")
        if not isinstance(given, dict) or "simulated" not in given:
            return cls()
        with reported_at(Place(str(path)), "cannot read the side file: "):
            require_format(given.get("format", FORMAT), FORMAT, "it has")
            return validate(cls, {own.name: given[own.name] for own in fields(cls) if own.name in given})

    def difference(self, other: SideFile, also: tuple[str, ...] = ()) -> str | None:
        """What shows that the two come from different set-ups."""
        if bool(self.simulated) != bool(other.simulated):
            return "only one of them is simulated"
        for key in (*_SETUP, *also):
            if None not in (pair := (getattr(self, key), getattr(other, key))) and pair[0] != pair[1]:
                return f"'{key}' is {cited(pair[0])} in one and {cited(pair[1])} in the other"
        return None
