"""The costs of comparable gadgets against the order, as one SVG picture."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from maskc.sweep.formatting import prices_text, printable
from maskc.sweep.ranking import Comparison
from maskc.sweep.rows import Row

MOST_SERIES = 20

Reading = Callable[[Mapping[str, Any]], float]

_PANELS: dict[str, Reading] = {
    "Simulated cycles": lambda figures: figures["cycles"],
    "Random words": lambda figures: figures["random_words"],
    "Clears, in % of the cycles": lambda figures: 100 * figures["clear_cycles"] / figures["cycles"],
    "Stack, in bytes": lambda figures: figures["stack_bytes"],
    "Code size, in bytes": lambda figures: figures["code_bytes"],
}
_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "maskc",
    "text.parse_math": False,
    "font.size": 9,
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
}
_MARKERS = "osD^v"
_LABEL_WIDTH = 44


def chart(comparison: Comparison) -> bytes:
    """Lines over the orders, or bars if there is only one. Of many series, it keeps the fastest."""
    fastest = sorted(comparison.series.items(), key=lambda item: item[1][0].figures["cycles"])[:MOST_SERIES]
    series = {
        textwrap.fill(printable(label), _LABEL_WIDTH): rows for label, rows in sorted(fastest, key=lambda s: s[0])
    }
    title = f"{printable(comparison.title)}: one call, with {prices_text(comparison.rows)}"
    picture = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph")
        figure = _lines(series) if len(comparison.orders) > 1 else _bars(series)
        figure.suptitle(title + f", at order {comparison.orders[0]}" * (len(comparison.orders) == 1), fontweight="bold")
        figure.savefig(picture, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return picture.getvalue()


def _lines(series: Mapping[str, Sequence[Row]]) -> Figure:
    figure = Figure(figsize=(11, max(6, 0.42 * len(series))), layout="constrained")
    *panels, key = figure.subplots(2, 3).flat
    handles = [
        Line2D([], [], color=f"C{number % 10}", marker=_MARKERS[(number + number // 10) % len(_MARKERS)], markersize=5)
        for number in range(len(series))
    ]
    labels, failed = list(series), [row for rows in series.values() for row in rows if row.status == "failed"]
    cross: Any = {"color": "black", "marker": "x", "markersize": 10, "linestyle": ""}
    for axes, (name, read) in zip(panels, _PANELS.items(), strict=True):
        for handle, rows in zip(handles, series.values(), strict=True):
            _draw(axes, rows, read, color=handle.get_color(), marker=handle.get_marker(), markersize=5)
        _draw(axes, failed, read, **cross)
        _scale(axes, [read(row.figures) for rows in series.values() for row in rows])
        axes.set(title=name, xlabel="order")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid()
    if failed:
        handles, labels = [*handles, Line2D([], [], **cross)], [*labels, "failed a check"]
    key.legend(handles, labels, loc="center left", frameon=False)
    key.axis("off")
    return figure


def _draw(axes: Axes, rows: Sequence[Row], read: Reading, **style: Any) -> None:
    axes.plot([row.order for row in rows], [read(row.figures) for row in rows], **style)


def _scale(axes: Axes, values: Sequence[float]) -> None:
    if 0 < 20 * min(values) < max(values):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3) if max(values) < 1000 * min(values) else (1,)))
        axes.yaxis.set_minor_formatter(NullFormatter())
    else:
        axes.set_ylim(0, 1.1 * max(*values, 1))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 or not value else f"{value:g}")


def _bars(series: Mapping[str, Sequence[Row]]) -> Figure:
    figure = Figure(figsize=(11, 1.2 + 0.32 * len(series)), layout="constrained")
    rows = [own[0] for own in series.values()]
    colours = ["firebrick" if row.status == "failed" else "C0" for row in rows]
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (name, read) in zip(panels, _PANELS.items(), strict=True):
        values = [read(row.figures) for row in rows]
        axes.bar_label(axes.barh(range(len(rows)), values, color=colours), fmt="{:,.0f}", padding=2)
        axes.set(title=name, xticks=[], xlim=(0, 1.6 * max(*values, 1)))
        axes.spines["bottom"].set_visible(False)
    labels = [label + ", failed" * (row.status == "failed") for label, row in zip(series, rows, strict=True)]
    panels[0].set_yticks(range(len(rows)), labels)
    panels[0].invert_yaxis()
    return figure
