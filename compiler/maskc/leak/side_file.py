"""The names of the files that hold traces, and the side file, which says where they come from."""

from __future__ import annotations

import json
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, cited, reported_at
from maskc.files import decoded, parse_json, require_file
from maskc.leak.inputs import FIXED, RANDOM
from maskc.leak.settings import Settings
from maskc.manifest import Manifest
from maskc.output import write_together
from maskc.schemas import Parsed, require_format, validate

FORMAT = 1
TRACES, LABELS, SIDE_FILE = FILES = "traces.npy", "labels.npy", "traces.json"
CONTROL = "control"  # the folder, beside the traces, of those with masks off
SYNCED_EVERY = 100  # traces of a capture
INPUT_SETTINGS = ("masks", "seed", "fixed", "repeat")  # those that decide the inputs of each call

_SETUP = ("entry", "order", "harden", "parameters", "model", "noise", "firmware", "scope", "offset")


@dataclass(frozen=True)
class Site(Parsed):
    """Where a simulated sample comes from."""

    step: int  # the instructions that ran before
    address: int
    state: str
    instruction: str
    function: str | None
    file: str | None
    line: int | None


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
    inputs: dict[str, list[int]] | None = None  # those that the user gave
    labels: dict[str, Any] = field(default_factory=lambda: {"fixed": FIXED, "random": RANDOM})
    uncovered: list[str] | None = None  # the code that other public inputs would run
    # Only of simulated traces:
    model: str | None = None
    noise: float | None = None
    traces: int | None = None
    scale: int | None = None
    samples: list[dict[str, Any]] | None = None  # the Site of each, which is validated only if it is shown
    # Only of captured ones:
    board: str | None = None
    firmware: str | None = None  # its identity
    scope: str | None = None
    offset: int | None = None  # the samples between the trigger's rise and the first of a trace
    shortest_trigger: int | None = None  # in samples
    longest_trigger: int | None = None

    @classmethod
    def of(cls, manifest: Manifest, settings: Settings, **others: Any) -> SideFile:
        others["inputs"] = {name: list(values) for name, values in settings.inputs} or None
        return cls(**manifest.identity, **{name: getattr(settings, name) for name in INPUT_SETTINGS}, **others)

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
        if also and self.inputs != other.inputs:
            return "they were given other inputs"
        for key in (*_SETUP, *also):
            if None not in (pair := (getattr(self, key), getattr(other, key))) and pair[0] != pair[1]:
                return f"'{key}' is {cited(pair[0])} in one and {cited(pair[1])} in the other"
        return None


def require_no_capture(folder: Path) -> None:
    """An export may replace an export, but not a capture, which took hours on a board."""
    for own in (folder, folder / CONTROL):
        if (own / TRACES).exists() and not SideFile.read(own / SIDE_FILE).simulated:
            message = "this folder has traces that maskc did not simulate, which an export would overwrite"
            raise MaskcError(message, Place(str(own)))
