"""library.json: what a library's folder holds, and the manifest of each entry."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, cited, reported_at, unknown
from maskc.files import parse_json, read_text
from maskc.manifest import LIBRARY_MANIFEST, Manifest
from maskc.schemas import Parsed, require_format, validate

FORMAT = 1
LIBRARY_MODEL = "library.model.toml"  # not MODEL, so that a gadget's build in the same folder keeps its own
COMMON = ("backend", "harden", "model_source", "rng", "board")  # what all entries must agree on


@dataclass(frozen=True, kw_only=True)
class Glue(Parsed):
    """C that gives the entries a standard's interface. It is in the archive, and no proof covers it."""

    file: str
    digest: str  # of the text that maskc wrote
    others: list[str] = field(default_factory=list)  # the files that come with it, such as its header


@dataclass(frozen=True, kw_only=True)
class _Stored(Parsed):
    name: str
    archive: str
    glue: Glue | None = None
    entries: dict[str, dict[str, Any]]


@dataclass(frozen=True, kw_only=True)
class Library:
    name: str
    archive: str
    entries: dict[str, Manifest]  # by the names that follow the folder's in DIR/ENTRY
    glue: Glue | None = None

    @property
    def whole(self) -> Manifest:
        """Stands for all entries where only the names of the files and the COMMON options matter."""
        return replace(next(iter(self.entries.values())), entry=self.name)

    @property
    def files(self) -> list[str]:
        """The names of what the build wrote."""
        glue = [*self.glue.others, self.glue.file] if self.glue else []
        model = [] if self.whole.harden == "none" else [LIBRARY_MODEL]
        return [*glue, f"{self.name}.h", self.whole.code, self.archive, *model, LIBRARY_MANIFEST]

    def entry(self, name: str, place: Place) -> Manifest:
        """`name` is its key or its C function."""
        known = {manifest.entry: manifest for manifest in self.entries.values()} | self.entries
        if name not in known:
            raise unknown("entry", name, self.entries, place)
        return known[name]

    def relative_to(self, folder: Path) -> Library:
        return replace(self, entries={key: manifest.relative_to(folder) for key, manifest in self.entries.items()})

    def to_json(self) -> dict[str, Any]:
        entries = {key: manifest.to_json() for key, manifest in self.entries.items()}
        glue = self.glue and vars(self.glue)
        return {"format": FORMAT, "name": self.name, "archive": self.archive, "glue": glue, "entries": entries}

    def write(self, folder: Path) -> None:
        (folder / LIBRARY_MANIFEST).write_text(json.dumps(self.to_json(), indent=2) + "\n", encoding="utf-8")

    @classmethod
    def read(cls, folder: Path) -> Library:
        path = folder / LIBRARY_MANIFEST
        fields = parse_json(read_text(path), path, "the manifest")
        with reported_at(Place(str(path)), "cannot read the manifest: "):
            if not isinstance(fields, dict) or "format" not in fields:
                raise MaskcError("it is not one that maskc wrote")
            require_format(fields.pop("format"), FORMAT, "it has")
            stored = validate(_Stored, fields)
            entries = {key: Manifest.from_json(own, folder) for key, own in stored.entries.items()}
            library = cls(name=stored.name, archive=stored.archive, glue=stored.glue, entries=entries)
            library._check()
        return library

    def _check(self) -> None:
        if not self.entries:
            raise MaskcError("it lists no entry")
        self.whole.check_entry()
        # A new build removes these files.
        for name in self.files:
            if not re.fullmatch(r"\w[\w.]*", name, re.ASCII):
                raise MaskcError(f"{cited(name)} is not the name of a file in its folder")
        for key in COMMON:
            if len({getattr(manifest, key) for manifest in self.entries.values()}) > 1:
                raise MaskcError(f"its entries differ in their {key}")


def is_library(folder: Path) -> bool:
    return folder.is_dir() and (folder / LIBRARY_MANIFEST).exists()
