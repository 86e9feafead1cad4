"""Project files: a source and its options, in TOML."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskc.build.options import Options
from maskc.errors import MaskcError, Place, cited, unknown
from maskc.files import FileReference, parse_toml, read_text
from maskc.firmware.boards import find_board
from maskc.leakage_model import is_model_file
from maskc.records import TYPE_NAMES, require_format

FORMAT = 1
_LONGEST_KEY = 200

Keys = Mapping[str, tuple[type, ...]]  # the types that each key's value may have

_OPTIONS: Keys = {
    "source": (str,),
    "order": (int,),
    "parameters": (dict,),
    "backend": (str,),
    "harden": (str,),
    "board": (str,),
    "entry": (str,),
    "reference": (str,),
    "allow_insecure": (bool,),
}
_FOR_SWEEPS: Keys = {"sweep": (dict,), "table": (list,)}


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
        require_format(fields.pop("format", FORMAT), FORMAT, "this project has", self.place_of("format"))
        fields = self.checked(fields, {"format": (int,), **_OPTIONS, **_FOR_SWEEPS})
        self.sweep: dict[str, Any] = fields.pop("sweep", {})
        self.tables: list[Any] = fields.pop("table", [])
        self.options = self.checked_options(fields)

    def place_of(self, key: str, after: int = 0) -> Place:
        """Where the key is first set, from the line `after` on."""
        name = "[-_]".join(map(re.escape, key[:_LONGEST_KEY].split("_")))
        setting = re.compile(rf"""(?:^[ \t\[]*|[{{,] *)["']?{name}\b["']?[ \t]*[=.\]]""")
        for line in range(max(after, 1), len(self._lines) + 1):
            if setting.search(self._lines[line - 1]):
                return Place(str(self.path), line)
        return Place(str(self.path), after or None)

    @contextmanager
    def at(self, key: str, after: int = 0) -> Iterator[None]:
        """Gives the key's place to an error that has none."""
        try:
            yield
        except MaskcError as error:
            error.place = error.place or self.place_of(key, after)
            raise

    def checked(self, fields: Mapping[str, Any], keys: Keys, after: int = 0) -> dict[str, Any]:
        given, fields = fields, {key.replace("-", "_"): value for key, value in fields.items()}
        if twice := [key for key in given if "-" in key and key.replace("-", "_") in given]:
            raise MaskcError(f"{cited(twice[0])} is set twice, with - and with _", self.place_of(twice[0], after))
        for key, value in fields.items():
            if key not in keys:
                raise unknown("key", key, keys, self.place_of(key, after))
            if type(value) not in keys[key]:
                expected = " or ".join(TYPE_NAMES[type_] for type_ in keys[key])
                raise MaskcError(f"'{key}' must be {expected}, but is {cited(value)}", self.place_of(key, after))
        return fields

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
