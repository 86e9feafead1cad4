"""Leakage models: those that maskc ships, and users' own files. maskc-check reads them for us."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated

from maskc.errors import MaskcError, Place, unknown
from maskc.files import read_text
from maskc.manifest import MODEL, Manifest
from maskc.programs import run_checker
from maskc.resources import MODELS
from maskc.schemas import Parsed

UNHARDENED = "none"
DEFAULT_MODEL = "m4"


@dataclass(frozen=True)
class Effect(Parsed):
    """An instruction of `kind` sends the value of `port` to a hidden state."""

    kind: str
    port: str
    state: str
    certain: bool  # if not, the state may also keep its value
    changes: bool  # if not, the value only leaks against what the state holds


@dataclass(frozen=True)
class Model(Parsed):
    name: str
    effects: Annotated[tuple[Effect, ...], Parsed] = ()
    registers: bool = False
    memory: bool = False
    branch_shadow: bool = False
    neighbours: bool = False
    name_line: int = field(default=0, compare=False)

    def states_of(self, kind: str, *ports: str) -> set[str]:
        return {e.state for e in self.effects if e.kind == kind and e.port in ports and e.changes}

    @property
    def leaks(self) -> list[str]:
        """The keys of [leaks] that are true, and the states."""
        switches = [name for name in ("registers", "memory", "branch_shadow", "neighbours") if getattr(self, name)]
        return [*switches, *dict.fromkeys(effect.state for effect in self.effects)]


def read_model(path: Path) -> Model:
    """Reports show only the name, so a model must not pass for another one."""
    model = _parse(read_text(path), path)
    namesake = shipped_models().get(model.name)
    if model.name == UNHARDENED or (namesake and not _are_equal(_parse(read_text(namesake), namesake), model)):
        message = f"the name '{model.name}' means something else to maskc; give this model its own"
        raise MaskcError(message, Place(str(path), model.name_line))
    return model


@cache
def _parse(text: str, path: Path) -> Model:
    return run_checker(Model, ["model", "-"], text=text, origin=str(path))


def _are_equal(one: Model, other: Model) -> bool:
    return set(one.effects) == set(other.effects) and replace(one, effects=other.effects) == other


def shipped_models() -> dict[str, Path]:
    return {path.stem: path for path in sorted(MODELS.glob("*.toml"))}


def is_model_file(text: str) -> bool:
    return text.lower().endswith(".toml")


def resolve_model(text: str) -> Path:
    """The file of a shipped model's name, or of a path that ends in .toml."""
    if is_model_file(text):
        read_model(Path(text))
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
    """What leaks in the default model, and not in this one."""
    own = read_model(path).leaks
    return [name for name in read_model(resolve_model(DEFAULT_MODEL)).leaks if name not in own]


def install_model(path: Path, folder: Path) -> str:
    """Copies a model into a folder, as UTF-8, and returns its name."""
    name = read_model(path).name
    (folder / MODEL).write_bytes(read_text(path).encode())
    return name
