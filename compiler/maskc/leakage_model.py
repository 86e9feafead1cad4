"""Leakage models: those that maskc ships, and users' own files."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from maskc.errors import MaskcError, Place, unknown
from maskc.files import parse_toml, read_text
from maskc.manifest import MODEL, Manifest
from maskc.programs import PassError, run_passes
from maskc.resources import MODELS

UNHARDENED = "none"
DEFAULT_MODEL = "m4"


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MODELS.glob("*.toml"))}


def is_model_file(text: str) -> bool:
    return text.lower().endswith(".toml")


def resolve_model(text: str) -> Path:
    """The file of a shipped model's name, or of a path that ends in .toml."""
    if is_model_file(text):
        _name_in(read_text(Path(text)), Path(text))
        return Path(text)
    shipped = shipped_models()
    if text not in shipped:
        error = unknown("model", text, shipped)
        error.notes.append((None, "a model of your own is a file that ends in .toml"))
        raise error
    return shipped[text]


def model_for(asked: str | None, folder: Path, manifest: Manifest) -> Path:
    """What a build is checked against: the model that was asked for, or else its own, or else the default."""
    is_own = asked is None and MODEL in manifest.files
    return resolve_model(str(folder / MODEL) if is_own else DEFAULT_MODEL if asked is None else asked)


def lacking_in(path: Path) -> list[str]:
    """The states and the leaks that the default model names, and this one does not."""

    def names(file: Path) -> list[str]:
        model = parse_toml(read_text(file), file, "the model")
        return [name for part in ("leaks", "state") for name, value in model.get(part, {}).items() if value]

    own = names(path)
    return [name for name in names(resolve_model(DEFAULT_MODEL)) if name not in own]


def install_model(path: Path, folder: Path) -> str:
    """Copies a model into a build's folder and returns its name. A fault is reported at its place in `path`."""
    text = read_text(path)
    name = _name_in(text, path)
    (folder / MODEL).write_bytes(text.encode())
    try:
        run_passes("", [f"--m4-clear=model={MODEL}"], folder, None)
    except PassError as error:
        raise MaskcError(error.message, replace(error.place or Place(MODEL), file=str(path))) from error
    return name


def _name_in(text: str, path: Path) -> str:
    """Reports show only the name, so a model must not pass for another one."""
    model = parse_toml(text, path, "the model")
    found = re.search(r"(?m)^[ \t]*name\b", text)
    place = Place(str(path), text.count("\n", 0, found.start()) + 1 if found else 1)
    name = model.get("name")
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z0-9_.+-]{1,64}", name):
        raise MaskcError('a model needs a name of up to 64 letters, digits and "_.+-", such as name = "my-m4"', place)
    namesake = shipped_models().get(name)
    if name == UNHARDENED or (namesake and parse_toml(read_text(namesake), namesake, "the model") != model):
        raise MaskcError(f"the name '{name}' means something else to maskc; give this model its own", place)
    return name
