"""From sources, orders and values, as users write them, to points."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

from maskc.build.families import variants
from maskc.build.options import Options, overridden
from maskc.build.sources import Source, find_reference, find_source, gadgets_in
from maskc.build.user_code import own_imports
from maskc.errors import MaskcError, unknown
from maskc.files import FileReference, read_bytes
from maskc.firmware.boards import find_board
from maskc.gadgets import FAMILIES
from maskc.language.gadget import orders_text
from maskc.language.parameters import Parameter, complete
from maskc.leakage_model import is_model_file, resolve_model
from maskc.limits import MAX_ORDER
from maskc.sweep.point import Point, Settings

DEFAULT_ORDERS = (1, 2, 3)
MAX_POINTS = 10_000


def orders_from(given: object) -> list[int]:
    """From 3, "1-7", "0,2-4" or a list of such."""
    orders: list[int] = []
    for item in given if isinstance(given, list) else str(given).split(","):
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:(?:[-\u2013]|\.\.)\s*(\d{1,9})\s*)?", str(item))
        if not found or not int(found[1]) <= int(found[2] or found[1]) <= MAX_ORDER:
            raise MaskcError(f"orders are from 0 to {MAX_ORDER}, and written like 2, 1-7 or 1,3,7, not '{given}'")
        orders += range(int(found[1]), int(found[2] or found[1]) + 1)
    if not orders:
        raise MaskcError("a sweep needs at least one order")
    return sorted(set(orders))


def sources_named(name: str) -> list[Source]:
    """A family is all its sound variants, and a Python file all its own gadgets."""
    if name in FAMILIES:
        return [Source(gadget.name, gadget) for gadget in variants(name) if not gadget.flawed]
    file = FileReference.parse(name)
    if file:
        read_bytes(file.path)
    with own_imports():
        own = gadgets_in(file.path)[1] if file and not file.function and file.path.suffix.lower() == ".py" else []
        sources = [find_source(f"{name}:{function}") for function in own] or [find_source(name)]
        for source in sources:
            source.parameters  # noqa: B018 - its annotations may need the imports
    return sources


def point_at(source: Source, options: Options, settings: Settings) -> Point:
    """With absolute paths, and every default spelt out, so that equal points are equal."""
    reference = options.reference and FileReference.parse(options.reference)
    options = replace(
        options,
        source=source.name,
        harden=_absolute(options.hardening),
        interrupts="masked" if options.latency else "allowed",
        interrupt_latency=options.latency,
        board=find_board(options.board).name,
        reference=str(reference.absolute()) if reference else None,
        # An insecure source gets its verdict and its witness, and no build is kept.
        allow_insecure=True,
    )
    settings = replace(settings, model=settings.model and _absolute(settings.model))
    point = Point(options=options, settings=settings, given=tuple(options.parameters))
    if lacking := [name for name in options.parameters if name not in source.parameters]:
        return replace(point, refusal=f"it has no parameter '{lacking[0]}'")
    try:
        point = replace(point, options=replace(options, parameters=complete(source.parameters, options.parameters)))
    except MaskcError as error:
        return replace(point, refusal=error.message)
    if source.gadget and options.order not in source.gadget.orders:
        return replace(
            point, refusal=f"it works at {orders_text(source.gadget.orders)} only{source.gadget.why_no_other}"
        )
    return point


def _absolute(model: str) -> str:
    return str(resolve_model(model).resolve()) if is_model_file(model) else model


@dataclass(frozen=True, kw_only=True)
class Axes:
    """What the command line, or a project's `[sweep]`, says."""

    orders: Sequence[int] | None = None
    hardenings: Sequence[str] | None = None
    values: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # each item is one value, or text with several
    options: Mapping[str, Any] = field(default_factory=dict)  # the same at every point
    settings: Mapping[str, Any] = field(default_factory=dict)

    def over(self, base: Axes) -> Axes:
        if self.options.get("backend") == "c":
            base = replace(base, hardenings=None)
        return Axes(
            orders=self.orders or base.orders,
            hardenings=self.hardenings or base.hardenings,
            values={**base.values, **self.values},
            options=overridden(base.options, self.options),
            settings={**base.settings, **self.settings},
        )

    def points(self, sources: Sequence[Source]) -> Iterator[Point]:
        orders = self.orders or ([self.options["order"]] if "order" in self.options else DEFAULT_ORDERS)
        hardenings: Sequence[str | None] = self.hardenings or [self.options.get("harden")]
        bases = [Options(**{**self.options, "source": "", "harden": harden}) for harden in hardenings]
        if (reference := bases[0].reference) is not None:
            with own_imports():
                find_reference(reference)
        for source in sources:
            values = {name: _values(source.parameters.get(name), items) for name, items in self.values.items()}
            require_few(len(bases) * len(orders) * math.prod(map(len, values.values())))
            for chosen, base, order in product(product(*values.values()), bases, orders):
                parameters = base.parameters | dict(zip(values, chosen, strict=True))
                yield point_at(source, replace(base, order=order, parameters=parameters), Settings(**self.settings))


def require_few(points: int) -> None:
    if points > MAX_POINTS:
        raise MaskcError(f"this sweep has more points than the limit of {MAX_POINTS:,}; split it")


def require_known(names: Sequence[str], sources: Sequence[Source]) -> None:
    """A parameter that only some sources have is no mistake."""
    known = {name for source in sources for name in source.parameters}
    for name in names:
        if name not in known:
            raise unknown("parameter", name, known)


def _values(parameter: Parameter | None, items: Sequence[Any]) -> list[Any]:
    """Commas separate values, except in brackets and for a parameter that takes only lists."""
    only_lists = parameter is not None and parameter.kind is tuple
    if only_lists and all(isinstance(item, int) for item in items):
        return [items]
    values: list[Any] = []
    for item in items:
        if not isinstance(item, str) or (only_lists and "[" not in item):
            values.append(item)
            continue
        for text in map(str.strip, re.split(r",(?![^\[\]]*\])", item)):
            values.append(text[1:-1].split(",") if text.startswith("[") and text.endswith("]") else text)
    return values


def shortened(text: str) -> str:
    """Paths below the working folder, as the user would write them."""
    here = Path.cwd()
    return text if here == here.parent else re.sub(rf"(?<![\w./-]){re.escape(str(here))}/", "", text)
