"""A leakage model's file, as the simulator needs it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, unknown
from maskc.files import parse_toml, read_text

_SWITCHES = ("registers", "memory", "branch_shadow", "neighbours")
# In the order in which one instruction's values reach a state, so that the certain one stays.
_LISTS = ("met_by", "disturbed_by", "written_by")
_ACCESS = ("base", "index", "shifted", "address", "data")
_PORTS = {
    "constant": ("result",),
    "move": ("second", "shifted", "result"),
    "alu": ("first", "second", "shifted", "result"),
    "compare": ("first", "second", "shifted", "result"),
    "shift": ("first", "second", "result"),
    "extract": ("first", "result"),
    "multiply": ("first", "second", "third", "result"),
    "load": (*_ACCESS, "result", "old"),
    "store": _ACCESS,
}


@dataclass(frozen=True)
class Effect:
    kind: str
    port: str
    state: str
    stays: bool  # if not, the value only meets what the state holds


@dataclass(frozen=True)
class Model:
    name: str
    effects: tuple[Effect, ...]
    registers: bool = False
    memory: bool = False
    branch_shadow: bool = False
    neighbours: bool = False

    @classmethod
    def read(cls, path: Path) -> Model:
        try:
            file = parse_toml(read_text(path), path, "the model")
            _table(file, "a model", ("format", "name", "leaks", "state"))
            if file.get("format") != 1 or not isinstance(file.get("name"), str):
                raise ValueError("it must say format = 1, and have a name")
            switches = _table(file.get("leaks", {}), "[leaks]", _SWITCHES)
            if not all(isinstance(switch, bool) for switch in switches.values()):
                raise ValueError("each key of [leaks] must be true or false")
            states = _table(file.get("state", {}), "[state]")
            return cls(file["name"], tuple(e for state in states.items() for e in _effects(*state)), **switches)
        except ValueError as error:
            raise MaskcError(f"cannot read the model: {error}", Place(str(path))) from error

    def states_of(self, kind: str, *ports: str) -> set[str]:
        return {e.state for e in self.effects if e.kind == kind and e.port in ports and e.stays}


def _table(value: object, title: str, keys: tuple[str, ...] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{title} must be a table")
    if keys and (strays := sorted(value.keys() - keys)):
        raise ValueError(f"in {title}, {unknown('key', strays[0], keys).message}")
    return value


def _effects(state: str, lists: object) -> list[Effect]:
    effects = []
    for key in _LISTS:
        sources = _table(lists, f"[state.{state}]", _LISTS).get(key, [])
        if not isinstance(sources, list):
            raise ValueError(f"{key} of [state.{state}] must be a list")
        for source in sources:
            kind, _, port = str(source).partition(".")
            if port not in _PORTS.get(kind, ()):
                raise ValueError(f"'{source}' in [state.{state}] is no KIND.PORT, such as 'alu.first'")
            effects.append(Effect(kind, port, state, stays=key != "met_by"))
    return effects
