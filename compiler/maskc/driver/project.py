"""Project files: a source and its options, in TOML."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import tomli

from maskc.driver.files import FileReference, read_text
from maskc.driver.models import is_model_file
from maskc.driver.options import Options
from maskc.errors import MaskcError, Place, unknown

FORMAT = 1

_KEYS: dict[str, type] = {
    "format": int,
    "source": str,
    "order": int,
    "parameters": dict,
    "backend": str,
    "harden": str,
    "board": str,
    "entry": str,
    "reference": str,
    "allow_insecure": bool,
}
_TYPE_NAMES = {int: "an integer", str: "a string", dict: "a table", bool: "true or false"}


def options_for(source: str, overrides: dict[str, Any]) -> Options:
    """`overrides` are the options of the command line, which win over those of a project file."""
    if not source.lower().endswith(".toml"):
        return Options(source=source, **overrides)
    project = _read(Path(source))
    if overrides.get("backend") == "c":
        project.pop("harden", None)
    parameters = project.get("parameters", {}) | overrides.get("parameters", {})
    return Options(**project | overrides | {"parameters": parameters})


def _read(path: Path) -> dict[str, Any]:
    text = read_text(path)

    def place_of(key: str) -> Place:
        found = re.search(rf"(?m)^[ \t\[]*{re.escape(key)}\b", text)
        return Place(str(path), text.count("\n", 0, found.start()) + 1 if found else None)

    try:
        project = tomli.loads(text)
    except tomli.TOMLDecodeError as error:
        raise MaskcError(error.msg, Place(str(path), error.lineno, error.colno)) from error
    except (RecursionError, ValueError) as error:
        raise MaskcError(f"cannot read the project: {error}", Place(str(path))) from error
    if (version := project.pop("format", FORMAT)) != FORMAT:
        raise MaskcError(f"this project has format {version!r}, and this maskc reads {FORMAT}", place_of("format"))
    project = {key.replace("-", "_"): value for key, value in project.items()}
    for key, value in project.items():
        if key not in _KEYS:
            raise unknown("key", key, _KEYS, place_of(key))
        if type(value) is not _KEYS[key]:
            raise MaskcError(f"'{key}' must be {_TYPE_NAMES[_KEYS[key]]}, but is {value!r}", place_of(key))
        try:
            replace(Options(source=""), **{key: project[key]})
        except MaskcError as error:
            raise MaskcError(error.message, place_of(key)) from error
    if "source" not in project:
        raise MaskcError('a project needs a source, such as source = "a2b.one_hot"', Place(str(path)))
    for key in ("source", "reference"):
        if file := FileReference.parse(project.get(key, "")):
            project[key] = str(FileReference(path.parent / file.path, file.function))
    if is_model_file(project.get("harden", "")):
        project["harden"] = str(path.parent / project["harden"])
    return project
