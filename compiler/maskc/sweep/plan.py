"""What a sweep will do: from its sources and project files, with the command line on top."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from annotated_types import MinLen
from typing_extensions import TypedDict

from maskc.build.options import Options
from maskc.build.project import Project, is_project
from maskc.build.sources import Source
from maskc.errors import MaskcError, Place, unknown
from maskc.leak.settings import Settings as LeakSettings
from maskc.leakage_model import resolve_model
from maskc.sweep.grid import Axes, orders_from, require_few, require_known, sources_named
from maskc.sweep.point import Point, Settings
from maskc.sweep.tables import Table, read_tables
from maskc.verify.limits import LARGEST_LIMIT, PROPERTIES

SETTINGS = tuple(setting.name for setting in fields(Settings))

_Names = str | Annotated[list[str], MinLen(1), "a list of one or more strings"]


class _SweepSection(TypedDict, total=False):
    sources: _Names
    orders: str | int | list[Any]
    harden: _Names
    parameters: dict[str, Any]
    clock: str
    rng_cycles: int | str
    leak: bool
    traces: int
    property: str
    model: str
    source_only: bool
    time_limit: Annotated[int | float, "a number"]
    memory_limit: int


class Plan:
    def __init__(self) -> None:
        self._points: dict[str, Point] = {}
        self.tables: list[Table] = []

    @property
    def points(self) -> list[Point]:
        return list(self._points.values())

    def add(self, points: Iterable[Point]) -> None:
        for point in points:
            self._points.setdefault(point.key, point)
            require_few(len(self._points))


def plan(subjects: Sequence[str | Options], command: Axes) -> Plan:
    """A subject is a source's name, a project file, or the options of a build."""
    result, grids = Plan(), []
    for name, value in command.settings.items():
        _checked_setting(name, value)
    for subject in subjects:
        if isinstance(subject, Options):
            grids.append((command.over(Axes(options=vars(subject))), sources_named(subject.source)))
        elif is_project(subject):
            grids += _project(Project(Path(subject)), command, result)
        else:
            grids.append((command, sources_named(subject)))
    require_known(list(command.values), [source for _, sources in grids for source in sources])
    for axes, sources in grids:
        result.add(axes.points(sources))
    if not result.points:
        raise MaskcError("no cell of the tables has a source and one of these orders")
    return result


def _project(project: Project, command: Axes, result: Plan) -> list[tuple[Axes, list[Source]]]:
    """Adds its tables to the plan, and returns its axes and sources if it has any."""
    line = project.place_of("sweep").line or 0
    own = project.checked(project.sweep, _SweepSection, line)
    axes = command.over(_axes(project, own, line))
    if project.tables:
        if command.values or command.hardenings:
            raise MaskcError("its tables set their own parameters and hardening", Place(str(project.path)))
        result.tables += (tables := read_tables(project, axes.options, Settings(**axes.settings), command.orders))
        result.add(point for table in tables for point in table.points)
        if own.keys().isdisjoint(("sources", "orders", "harden", "parameters")):
            return []
    with project.at("sources" if "sources" in own else "source"):
        names = [project.located(name) for name in _names(own, "sources")] or _names(project.options, "source")
        if not names:
            raise MaskcError('a sweep needs a source, or sources = ["a2b", ...] under [sweep]')
        sources = [source for name in names for source in sources_named(name)]
    for name in (*project.options.get("parameters", {}), *own.get("parameters", {})):
        with project.at(name):
            require_known([name], sources)
    return [(axes, sources)]


def _axes(project: Project, own: dict[str, Any], line: int) -> Axes:
    price = project.take_price(own, line)
    settings: dict[str, Any] = {"price": project.price if price is None else price}
    values = {}
    for name in own.keys() & SETTINGS:
        with project.at(name, line):
            settings[name] = _checked_setting(name, project.located(own[name]) if name == "model" else own[name])
    for name, given in own.get("parameters", {}).items():
        values[name] = given if isinstance(given, list) else [given]
        if not values[name]:
            raise MaskcError(f"parameter '{name}' needs at least one value", project.place_of(name, line))
    with project.at("orders", line):
        orders = orders_from(own["orders"]) if "orders" in own else None
    with project.at("harden", line):
        hardenings = [project.checked_options({"harden": name}, line)["harden"] for name in _names(own, "harden")]
    return Axes(orders=orders, hardenings=hardenings, values=values, options=project.options, settings=settings)


def _names(fields: Mapping[str, Any], key: str) -> list[str]:
    names = fields.get(key, [])
    return [names] if isinstance(names, str) else list(names)


def _checked_setting(name: str, value: Any) -> Any:
    if name == "property":
        if value.lower() not in PROPERTIES:
            raise unknown(name, value, PROPERTIES)
        return value.lower()
    if name == "traces":
        LeakSettings(traces=value)
    elif name == "model":
        resolve_model(value)
    elif name.endswith("_limit") and not 0 < value < LARGEST_LIMIT:
        raise MaskcError(f"'{name}' must be above 0 and below {LARGEST_LIMIT:,}, but is {value}")
    return value
