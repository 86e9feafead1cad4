"""report.html, report.csv and report.json."""

from __future__ import annotations

import base64
import csv
import io
import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jinja2
from markupsafe import Markup

from maskc.build.installation import Installation
from maskc.errors import ExitStatus
from maskc.sweep import formatting
from maskc.sweep.charts import MOST_SERIES, chart
from maskc.sweep.ranking import Comparison, comparisons_of, winners_text
from maskc.sweep.rows import Row, exit_status, setting_text
from maskc.sweep.tables import Table

FORMAT = 1

_MOST_CHARTS = 24
_FORMULA_STARTS = ("=", "+", "-", "@")


@dataclass(frozen=True)
class Sweep:
    command: str
    rows: list[Row]
    declared_tables: list[Table]

    @cached_property
    def comparisons(self) -> list[Comparison]:
        return comparisons_of(self.rows)

    @cached_property
    def tables(self) -> list[dict[str, Any]]:
        by_key = {row.point.key: row for row in self.rows}
        return [table.filled(by_key) for table in self.declared_tables]

    @cached_property
    def has_lengths(self) -> bool:
        return any(row.lengths for row in self.rows)

    @cached_property
    def data(self) -> dict[str, Any]:
        installation = Installation.here()
        binaries = (row.data("verify").get("binary") or {} for row in self.rows)
        checked = [*binaries, *(row.data("leak") for row in self.rows)]
        return {
            "format": FORMAT,
            "ok": exit_status(self.rows) == ExitStatus.FINE,
            "command": self.command,
            "versions": dict(installation.versions),
            "installation": installation.digest,
            "simulated": True,
            "models": sorted({check["model"] for check in checked if "model" in check}),
            "points": [row.to_json() for row in self.rows],
            "crossovers": [ranking for comparison in self.comparisons for ranking in comparison.rankings],
            "tables": self.tables,
        }

    def files(self) -> dict[str, bytes]:
        texts = {"html": self._html(), "csv": self._csv(), "json": json.dumps(self.data, indent=2) + "\n"}
        return {f"report.{suffix}": text.encode() for suffix, text in texts.items()}

    def _csv(self) -> str:
        fields = ["source", "parameters", "order", "backend", "harden", "status", "result", "property", "verdict"]
        fields += [*formatting.FIGURES, "rng_cycles", "precomputation_cycles", "conversion_cycles", "simulated"]
        fields += ["t_test", "traces", "max_t", "reason", "lengths", "clock", "mean_cycles", "attempt_cycles", "rng"]
        fields += ["floor_cycles"]
        text = io.StringIO()
        writer = csv.DictWriter(text, fields, extrasaction="ignore")
        writer.writeheader()
        for row in self.rows:
            leak, parameters = row.data("leak"), row.point.options.parameters.items()
            cells = row.to_json() | {"parameters": " ".join(setting_text(*item) for item in parameters)}
            cells |= {"lengths": row.lengths_text}
            cells |= {"t_test": leak.get("verdict"), "traces": leak.get("traces"), "max_t": leak.get("max_t")}
            writer.writerow({name: _as_text(cell) if isinstance(cell, str) else cell for name, cell in cells.items()})
        return text.getvalue()

    def _html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader("maskc.sweep", "."),
            autoescape=True,
            undefined=jinja2.StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            finalize=lambda value: (
                value if isinstance(value, Markup) else formatting.printable(str("" if value is None else value))
            ),
        )
        charts = [base64.b64encode(chart(comparison)).decode() for comparison in self.comparisons[:_MOST_CHARTS]]
        return environment.get_template("report.html.jinja").render(
            sweep=self,
            charts=charts,
            most_series=MOST_SERIES,
            words=formatting,
            winners_text=winners_text,
            clearing=self._clearing(),
        )

    def _clearing(self) -> list[tuple[Row, Row]]:
        """Each hardened row that was also swept without hardening, and that other row."""

        def key(row: Row) -> tuple[object, ...]:
            return row.name, row.order, row.point.options.backend, row.point.settings.price, row.lengths_text

        plain = {key(row): row for row in self.rows if row.figures and row.harden == "none"}
        return [
            (row, plain[key(row)]) for row in self.rows if row.figures and row.harden != "none" and key(row) in plain
        ]


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = formatting.printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
