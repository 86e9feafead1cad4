"""Project files: a source and its options, in TOML."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path
from typing import Any

from typing_extensions import TypedDict

from maskc.build.options import Options
from maskc.errors import MaskcError, Place, cited, reported_at
from maskc.files import FileReference, parse_toml, read_text
from maskc.firmware.boards import find_board
from maskc.leakage_model import is_model_file
from maskc.schemas import require_format, validate

FORMAT = 1
_LONGEST_KEY = 200


class _ProjectFile(TypedDict, total=False):
    format: object
    source: str
    order: int
    parameters: dict[str, Any]
    backend: str
    harden: str
    board: str
    entry: str
    reference: str
    allow_insecure: bool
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
    if overrides.get("backend") == "c":
        options.pop("harden", None)
    parameters = options.get("parameters", {}) | overrides.get("parameters", {})
    return Options(**options | overrides | {"parameters": parameters})


class Project:
    def __init__(self, path: Path) -> None:
        self.path = path
        text = read_text(path)
        self._lines = text.split("\n")
        fields = parse_toml(text, path, "the project")
        with self.at("format"):
            require_format(fields.pop("format", FORMAT), FORMAT, "this project has")
        fields = self.checked(fields, _ProjectFile)
        self.sweep: dict[str, Any] = fields.pop("sweep", {})
        self.tables: list[dict[str, Any]] = fields.pop("table", [])
        self.options = self.checked_options(fields)

    def place_of(self, key: str, after: int = 0) -> Place:
        """Where the key is first set, from the line `after` on."""
        name = "[-_]".join(map(re.escape, key[:_LONGEST_KEY].split("_")))
        setting = re.compile(rf"""(?:^[ \t\[]*|[{{,] *)["']?{name}\b["']?[ \t]*[=.\]]""")
        for line in range(max(after, 1), len(self._lines) + 1):
            if setting.search(self._lines[line - 1]):
                return Place(str(self.path), line)
        return Place(str(self.path), after or None)

    def at(self, key: str, after: int = 0) -> AbstractContextManager[None]:
        return reported_at(self.place_of(key, after))

    def checked(self, fields: Mapping[str, Any], schema: type, after: int = 0) -> dict[str, Any]:
        """A key may be written with dashes. The result has underscores."""
        given, fields = fields, {key.replace("-", "_"): value for key, value in fields.items()}
        if twice := [key for key in given if "-" in key and key.replace("-", "_") in given]:
            raise MaskcError(f"{cited(twice[0])} is set twice, with - and with _", self.place_of(twice[0], after))
        return validate(schema, fields, lambda key: self.place_of(key, after))

    def checked_options(self, fields: Mapping[str, Any], after: int = 0) -> dict[str, Any]:
        """With paths that lead from here, and not from the project's folder."""
        if "board" in fields:
            with self.at("board", after):
                fields = {**fields, "board": find_board(fields["board"], self.path.parent).name}
        for key, value in fields.items():
            with self.at(key, after):
                replace(Options(source=""), **{key: value})
        return {
            key: self.located(value) if key in ("source", "reference", "harden") else value
            for key, value in fields.items()
        }

    def located(self, name: str) -> str:
        if file := FileReference.parse(name):
            return str(FileReference(self.path.parent / file.path, file.function))
        return str(self.path.parent / name) if is_model_file(name) else name
