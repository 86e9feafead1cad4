"""Which files of an output folder a new build may replace or remove."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from maskc.errors import MaskcError, Place
from maskc.files import read_text
from maskc.leakage_model import shipped_models
from maskc.library_manifest import Library
from maskc.manifest import LIBRARY_MANIFEST, MODEL, Manifest

_MARK, _MARK_WITHIN_BYTES = b"Written by maskc", 4096
_CODE = (".c", ".h", ".S")


def changes_to(folder: Path, files: Mapping[str, bytes]) -> dict[str, bytes | None]:
    """What replaces the folder's build, if it has one, for `write_together`. Refuses to replace the user's work."""
    built = _library_in(folder) if LIBRARY_MANIFEST in files else _built_in(folder)
    changes: dict[str, bytes | None] = {name: None for name in built if (folder / name).is_file()}
    for name, data in files.items():
        path = folder / name
        if name in built or not path.is_file() or not _is_users(path):
            changes[name] = data
        elif read_text(path).encode() != data:
            message = "maskc did not write this file, and will not replace it; move it, or build in another folder"
            raise MaskcError(message, Place(str(path)))
    return changes


def _built_in(folder: Path) -> list[str]:
    try:
        manifest = Manifest.read(folder)
    except MaskcError:
        return []
    # If the user's own model.toml lies in the build folder, it is not the build's to remove.
    is_original = manifest.model_source == str((folder / MODEL).resolve())
    return [name for name in manifest.files if not (name == MODEL and is_original)]


def _library_in(folder: Path) -> list[str]:
    try:
        return Library.read(folder).files
    except MaskcError:
        return []


def _is_users(path: Path) -> bool:
    """Only code and models are written by hand."""
    if path.name == MODEL:
        return read_text(path) not in ["", *map(read_text, shipped_models().values())]
    with path.open("rb") as file:
        start = file.read(_MARK_WITHIN_BYTES)
    return path.suffix in _CODE and bool(start) and _MARK not in start
