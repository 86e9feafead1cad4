"""Project files: a source and its options, in TOML."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from maskc.binary.price import Price, clock_from, rng_cycles_from
from maskc.build.options import Options, overridden
from maskc.errors import MaskcError, Place
from maskc.files import FileReference
from maskc.firmware.boards import find_board
from maskc.leakage_model import is_model_file
from maskc.toml_file import TomlFile

FORMAT = 1


class _ProjectFile(TypedDict, total=False):
    format: object
    source: str
    order: int
    parameters: dict[str, Any]
    backend: str
    harden: str
    rng: str
    interrupts: str
    interrupt_latency: int
    board: str
    entry: str
    reference: str
    allow_insecure: bool
    inputs: str
    clock: str
    rng_cycles: int | str
    sweep: dict[str, Any]  # only a sweep looks into these two
    table: list[dict[str, Any]]


def is_project(source: str) -> bool:
    return source.lower().endswith(".toml")


def options_for(source: str, overrides: dict[str, Any]) -> Options:
    """`overrides` are the options of the command line, which win over those of a project file."""
    if not is_project(source):
        return Options(source=source, **overrides)
    project = Project(Path(source))
    options = project.options
    if "source" not in options:
        advice = "; this one is for 'maskc sweep'" if project.sweep or project.tables else ""
        raise MaskcError(f'a project needs a source, such as source = "a2b.one_hot"{advice}', Place(source))
    parameters = options.get("parameters", {}) | overrides.get("parameters", {})
    return Options(**overridden(options, overrides) | {"parameters": parameters})


class Project(TomlFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "project", FORMAT)
        fields = self.checked(self.fields, _ProjectFile)
        self.sweep: dict[str, Any] = fields.pop("sweep", {})
        self.tables: list[dict[str, Any]] = fields.pop("table", [])
        self.price = self.take_price(fields)
        self.options = self.checked_options(fields)

    def take_price(self, fields: dict[str, Any], after: int = 0) -> Price | None:
        """Removes `clock` or `rng_cycles` from `fields`."""
        if "clock" in fields and "rng_cycles" in fields:
            raise MaskcError("set 'clock' or 'rng_cycles', but not both", self.place_of("rng_cycles", after))
        for key, parse in (("clock", clock_from), ("rng_cycles", rng_cycles_from)):
            if key in fields:
                with self.at(key, after):
                    return parse(fields.pop(key))
        return None

    def checked_options(self, fields: Mapping[str, Any], after: int = 0) -> dict[str, Any]:
        """With paths that lead from here, and not from the project's folder."""
        if "board" in fields:
            with self.at("board", after):
                fields = {**fields, "board": find_board(fields["board"], self.path.parent).name}
        for key, value in fields.items():
            with self.at(key, after):
                replace(Options(source=""), **{key: value})
        if "inputs" in fields:
            fields = {**fields, "inputs": str(self.path.parent.resolve() / fields["inputs"])}
        return {
            key: self.located(value) if key in ("source", "reference", "harden") else value
            for key, value in fields.items()
        }

    def located(self, name: str) -> str:
        if file := FileReference.parse(name):
            return str(FileReference(self.path.parent / file.path, file.function))
        return str(self.path.parent / name) if is_model_file(name) else name
