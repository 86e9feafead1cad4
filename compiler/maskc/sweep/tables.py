"""A project's `[[table]]`: rows and columns that each set a part of a point, with a paper's figures to quote."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Required

from annotated_types import Ge, Interval, MinLen
from typing_extensions import TypedDict

from maskc.binary.price import Price
from maskc.build.options import Options
from maskc.build.project import Project
from maskc.build.sources import find_source
from maskc.build.user_code import own_imports
from maskc.errors import MaskcError
from maskc.gadgets import FAMILIES
from maskc.sweep.grid import point_at, require_few, require_known
from maskc.sweep.point import Point, Settings
from maskc.sweep.rows import Row

_DERIVED: dict[str, Callable[[Mapping[str, Any]], float]] = {
    "random_bytes": lambda figures: 4 * figures["random_words"],
    "random_bits": lambda figures: 32 * figures["random_words"],
}
_Cycles = Literal["cycles", "floor_cycles", "clear_cycles", "random_cycles"]
_Measured = Literal[_Cycles, "random_words", "stack_bytes", "code_bytes"]
_Phase = Literal["precomputation_cycles", "conversion_cycles", "mean_cycles", "attempt_cycles"]
_Label = Annotated[str, MinLen(1), "a string that is not empty"]
_Parts = Annotated[list[dict[str, Any]], MinLen(1), "a list of one or more tables"]
_Number = Annotated[int | float, Interval(gt=-1e18, lt=1e18)]
_NOT_QUOTED = "-"


class _CellKeys(TypedDict, total=False):
    """A table, a row and a column may each set these. The column wins, and then the row."""

    source: str
    order: int
    parameters: dict[str, Any]
    harden: str
    inputs: str
    figure: Literal[_Measured, _Phase, "random_bytes", "random_bits", "overhead"]
    clock: str
    rng_cycles: int | str
    per: Annotated[int, Ge(1), "an integer of at least 1"]


class _TableKeys(_CellKeys, total=False):
    title: Required[_Label]
    note: str
    quoted_from: str
    rows: Required[_Parts]
    columns: Required[_Parts]


class _ColumnKeys(_CellKeys):
    label: _Label


class _RowKeys(_ColumnKeys, total=False):
    quoted: list[Annotated[_Number | Literal["-"], 'a number or "-"']]


@dataclass(frozen=True)
class Cell:
    point: Point | None
    figure: str
    price: Price | None
    per: int
    quoted: float | None


@dataclass(frozen=True)
class Table:
    title: str
    note: str | None
    quoted_from: str | None
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]

    @property
    def points(self) -> list[Point]:
        return [cell.point for _, cells in self.rows for cell in cells if cell.point]

    def filled(self, results: Mapping[str, Row]) -> dict[str, Any]:
        """`results` has the row of each point's key. An overhead is in percent of its column's first cell."""

        def ours(cell: Cell) -> float | None:
            figures = results[cell.point.key].figures_at(cell.price) if cell.point else None
            if not figures or (isinstance(cell.price, str) and not figures["clock"]):
                return None
            name = cell.figure.replace("overhead", "cycles")
            value = _DERIVED[name](figures) if name in _DERIVED else figures.get(name)
            return value if value is None or cell.per == 1 else value / cell.per

        def content(cell: Cell, first: Cell) -> dict[str, Any]:
            value, row = ours(cell), results[cell.point.key] if cell.point else None
            if cell.figure == "overhead":
                value = 100 * (value / base - 1) if value and (base := ours(first)) else None
            checks = {name: row and getattr(row, name) for name in ("status", "verdict", "reason")}
            return {"figure": cell.figure, "ours": value, "quoted": cell.quoted, **checks}

        rows = [{"label": label, "cells": list(map(content, cells, self.rows[0][1]))} for label, cells in self.rows]
        return {name: getattr(self, name) for name in ("title", "note", "quoted_from", "columns")} | {"rows": rows}


def read_tables(
    project: Project, options: Mapping[str, Any], settings: Settings, orders: Sequence[int] | None
) -> list[Table]:
    """With `orders`, cells of other orders are left empty."""

    def checked(part: Mapping[str, Any], schema: type) -> dict[str, Any]:
        fields = project.checked(part, schema, line)
        own: dict[str, Any] = {key: fields[key] for key in ("source", "order", "harden", "inputs") if key in fields}
        price = project.take_price(fields, line)
        return fields | project.checked_options(own, line) | ({} if price is None else {"price": price})

    tables, line = [], 0
    for given in project.tables:
        line = project.place_of("table", line + 1).line or 0
        with project.at("table", line):
            table = checked(given, _TableKeys)
            columns = [checked(column, _ColumnKeys) for column in table["columns"]]
            require_few(len(columns) * len(table["rows"]))
            rows = []
            for row in (checked(row, _RowKeys) for row in table["rows"]):
                pairs = zip(columns, _quoted_in(row, table), strict=True)
                cells = [_cell([options, table, row, column], quoted, settings, orders) for column, quoted in pairs]
                rows.append((row["label"], cells))
        labels = [column["label"] for column in columns]
        tables.append(Table(table["title"], table.get("note"), table.get("quoted_from"), labels, rows))
    return tables


def _quoted_in(row: Mapping[str, Any], table: Mapping[str, Any]) -> list[float | None]:
    columns = len(table["columns"])
    quoted = row.get("quoted", [_NOT_QUOTED] * columns)
    if len(quoted) != columns:
        raise MaskcError(f"row '{row['label']}' must quote a number or \"-\" for each of {columns} columns")
    if "quoted" in row and "quoted_from" not in table:
        raise MaskcError("a table that quotes figures must say whose they are, in 'quoted_from'")
    return [None if figure == _NOT_QUOTED else figure for figure in quoted]


def _cell(
    parts: Sequence[Mapping[str, Any]], quoted: float | None, settings: Settings, orders: Sequence[int] | None
) -> Cell:
    fields: dict[str, Any] = {"figure": "cycles", "price": settings.price, "per": 1}
    for part in parts:
        fields |= {**part, "parameters": fields.get("parameters", {}) | part.get("parameters", {})}
    point = None
    if "source" in fields:
        if fields["source"] in FAMILIES:
            raise MaskcError(f"a cell is one build, so name a variant of '{fields['source']}'")
        options = Options(**{key: value for key, value in fields.items() if key in Options.__dataclass_fields__})
        with own_imports():
            source = find_source(options.source)
            require_known(list(options.parameters), [source])
        point = point_at(source, options, settings) if not orders or options.order in orders else None
    return Cell(point, fields["figure"], fields["price"], fields["per"], quoted)
