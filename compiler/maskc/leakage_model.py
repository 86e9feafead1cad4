"""Leakage models: those that maskc ships, and users' own files. maskc-check reads them for us."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Annotated

from maskc.contract import Linked
from maskc.errors import MaskcError, Place, unknown
from maskc.files import read_text
from maskc.manifest import MODEL, Manifest
from maskc.programs import run_checker
from maskc.resources import MODELS
from maskc.schemas import Parsed

UNHARDENED = "none"
DEFAULT_MODEL = "m4"
_EARLIER = "-v1"  # ends the name of a shipped model as it was before it had read ports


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
    reads: Annotated[tuple[Effect, ...], Parsed] = ()  # the effects on read ports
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
        return [*switches, *dict.fromkeys(effect.state for effect in self.reads + self.effects)]


def read_model(path: Path) -> Model:
    """Reports show only the name, so a model must not pass for another one."""
    model = _parse(read_text(path), path)
    if namesake := shipped_models().get(model.name):
        shipped = _parse(read_text(namesake), namesake)
        if _are_equal(shipped, model):
            return model
        if _are_equal(_first_version(shipped), model):
            return replace(model, name=model.name + _EARLIER)
    elif model.name != UNHARDENED:
        return model
    message = f"the name '{model.name}' means something else to maskc; give this model its own"
    raise MaskcError(message, Place(str(path), model.name_line))


def _first_version(shipped: Model) -> Model:
    """Build folders of that time hold a copy of it."""
    return replace(shipped, reads=(), effects=tuple(e for e in shipped.effects if e.port != "old" or e.kind == "load"))


@cache
def _parse(text: str, path: Path) -> Model:
    return run_checker(Model, ["model", "-"], text=text, origin=str(path))


def _are_equal(one: Model, other: Model) -> bool:
    same_effects = set(one.effects) == set(other.effects) and set(one.reads) == set(other.reads)
    return same_effects and replace(one, effects=other.effects, reads=other.reads) == other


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


def model_for(asked: str | None, folder: Linked, manifest: Manifest) -> Path:
    """What a build is checked against: the model that was asked for, or else its own, or else the default."""
    if asked is not None or not isinstance(folder, Path) or MODEL not in manifest.files:
        return resolve_model(DEFAULT_MODEL if asked is None else asked)
    # A build that says it is hardened for `m4` must pass in today's, whatever that name meant when it was built.
    is_outdated = read_model(folder / MODEL).name == manifest.harden + _EARLIER
    return resolve_model(manifest.harden) if is_outdated else folder / MODEL


def lacking_in(path: Path) -> list[str]:
    """What leaks in the default model, and not in this one."""
    own, default = read_model(path), read_model(resolve_model(DEFAULT_MODEL))
    sources = {(effect.kind, effect.port, effect.state) for effect in own.reads + own.effects}
    return [name for name in default.leaks if name not in own.leaks] + [
        f"{effect.kind}.{effect.port} in {effect.state}"
        for effect in default.reads + default.effects
        if effect.state in own.leaks and (effect.kind, effect.port, effect.state) not in sources
    ]


def install_model(path: Path, folder: Path) -> str:
    """Copies a model into a folder, as UTF-8, and returns its name."""
    # Reading a shipped one would only slow every build down.
    name = path.stem if path.parent == MODELS else read_model(path).name
    (folder / MODEL).write_bytes(read_text(path).encode())
    return name
