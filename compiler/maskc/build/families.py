"""What a bare family name stands for: the fastest variant that composes safely."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any

from maskc.errors import MaskcError
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.language.gadget import PINI, SNI, Gadget
from maskc.language.parameters import Parameter
from maskc.language.types import ArrayOf, Sharing

TABLE = "fastest.toml"
ORDERS = range(4)  # those in the table; higher orders use the ranking of the last
LANES = 32
# The parameter that each family's cost follows most, and the two values at which it is measured.
SIZES = {
    "a2b": ("bits", 4, 32),
    "b2a": ("bits", 4, 32),
    "b2a_q": ("bits", 1, 12),
    "cbd": ("kappa", 2, 8),
    "secadd": ("bits", 4, 32),
}


def variants(family: str) -> list[Gadget[Any]]:
    return [gadget for name, gadget in LIBRARY.items() if name.startswith(f"{family}.")]


def composes(gadget: Gadget[Any]) -> bool:
    """Whether it is secure in any composition: PINI, or SNI with a single secret input."""
    inputs = [
        type_
        for type_ in gadget.signature.inputs.values()
        if not isinstance(type_, ArrayOf) or type_.direction != "out"
    ]
    secrets = sum(isinstance(type_.element if isinstance(type_, ArrayOf) else type_, Sharing) for type_ in inputs)
    return not gadget.flawed and (gadget.claim == PINI or (gadget.claim == SNI and secrets == 1))


def fastest_first(family: str, order: int, given: Mapping[str, Any]) -> list[Gadget[Any]]:
    """The variants that compose, and that take this order and these parameters."""
    fitting = [
        gadget
        for gadget in filter(composes, variants(family))
        if order in gadget.orders and all(name == "count" or name in gadget.signature.parameters for name in given)
    ]
    return sorted(fitting, key=lambda gadget: _estimate(gadget, order, given)) or [LIBRARY[FAMILIES[family]]]


@cache
def _measured() -> dict[str, list[list[int]]]:
    cycles: dict[str, list[list[int]]] = tomllib.loads((files("maskc.gadgets") / TABLE).read_text("utf-8"))["cycles"]
    return cycles


def _estimate(gadget: Gadget[Any], order: int, given: Mapping[str, Any]) -> float:
    """Cycles, by linear interpolation in the table."""
    if gadget.name not in _measured():
        return 0
    rows, family = _measured()[gadget.name], gadget.name.partition(".")[0]
    one, full, *larger = rows[min(order - gadget.orders[0], len(rows) - 1)]
    cycles: list[float] = [one, full]
    if family in SIZES:
        name, small, large = SIZES[family]
        size = _number(name, given, gadget.signature.parameters[name].default or large)
        cycles = [
            low + (high - low) * (size - small) / (large - small) for low, high in zip(cycles, larger, strict=True)
        ]
    count = _number("count", given, 1)
    if gadget.sliced:
        # Values go in strips of 32. If the last is not full, every strip is copied through a buffer, and costs at
        # least as much as a single value does.
        strips, rest = divmod(count, LANES)
        if not rest:
            return strips * cycles[1]
        return strips * max(cycles) + cycles[0] + max(cycles[1] - cycles[0], 0) * (rest - 1) / (LANES - 1)
    return cycles[0] + (cycles[1] - cycles[0]) * (count - 1) / (LANES - 1)


def _number(name: str, given: Mapping[str, Any], default: int) -> int:
    """A value that is no number is refused later, by the variant."""
    try:
        return int(Parameter(name, int, default).accept(given.get(name, default)))
    except MaskcError:
        return default
