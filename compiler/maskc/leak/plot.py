"""The plot of |t| over time. For a campaign, a band below it names the source function."""

from __future__ import annotations

import warnings
from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from maskc.build.callees import Callees
from maskc.leak.analysis import Analysis
from maskc.leak.campaign import Result
from maskc.leak.stored_report import details_of, kind_of, title_of

PLOT = "t-test.png"
_POINTS = 4000
_NAMED_FUNCTIONS = 9


def write_stored_plot(result: Analysis, path: Path) -> None:
    figure = _figure()
    axes = figure.subplots()
    _draw_curve(axes, result.over_time(), result.threshold, result.plan.order, result.window.start)
    details = [f"{result.traces:,} {kind_of(result.stored.side)}", *details_of(result)]
    _set_title(axes, title_of(result.stored), details, result.threshold)
    axes.set(xlabel="sample", xlim=(result.window.start - 1, result.window.stop))
    with warnings.catch_warnings():
        # A file's name may have any character.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path)


def write_plot(result: Result, title: str, path: Path | BinaryIO) -> None:
    figure, curve, settings = _figure(), result.over_time(), result.settings
    axes, band = figure.subplots(2, sharex=True, height_ratios=[14, 1])
    steps = _draw_curve(axes, curve, result.threshold, result.plan.order)
    details = [f"{result.traces:,} simulated traces", f"model {result.simulator.model.name}"]
    details += [f"test order {result.plan.order}"] + ["masks off"] * (not settings.masks)
    _set_title(axes, title, details, result.threshold)

    callees = Callees(result.simulator.manifest, result.simulator.lines)
    functions = np.array([callees.at(int(address)) for address in result.simulator.addresses[steps]])
    names, counts = np.unique(functions, return_counts=True)
    named = [str(name) for name in names[np.argsort(-counts, kind="stable")[:_NAMED_FUNCTIONS]]]
    colours = [*(to_hex(colormaps["tab10"](n)) for n in range(len(named))), "lightgray"]
    row = [named.index(name) if name in named else len(named) for name in functions]
    band.pcolormesh([*steps, len(curve)], [0, 1], [row], cmap=ListedColormap(colours), vmin=0, vmax=len(named))
    band.set(yticks=[], xlabel="instructions executed", xlim=(0, len(curve)))
    labels = named + ["others"] * (len(names) > len(named))
    handles = [Patch(color=colour, label=label) for colour, label in zip(colours, labels, strict=False)]
    figure.legend(handles=handles, loc="outside right center", title="source function", frameon=False)
    figure.savefig(path)


def _figure() -> Figure:
    return Figure(figsize=(11, 4.5), dpi=120, layout="constrained")


def _set_title(axes: Axes, title: str, details: list[str], threshold: float) -> None:
    text = f"{title}\n{', '.join(details)}, threshold {threshold:.2f}"
    axes.set_title(text.encode(errors="backslashreplace").decode(), parse_math=False)


def _draw_curve(
    axes: Axes, curve: NDArray[np.float64], threshold: float, test_order: int, start: int = 0
) -> NDArray[np.intp]:
    """Returns where each of its bars starts."""
    # An infinite t, from two different constants, is drawn above all others.
    curve = np.minimum(curve, 2 * max(curve[np.isfinite(curve)].max(initial=0), 10 * threshold))
    steps = np.arange(0, len(curve), -(-len(curve) // _POINTS))
    peaks = np.maximum.reduceat(curve, steps)
    colours = np.where(peaks > threshold, "firebrick", "dimgray").tolist()
    axes.vlines(start + steps, 0, peaks, linewidth=1, colors=colours)
    axes.axhline(threshold, color="firebrick", linestyle="--", linewidth=1)
    if peaks.max() > 10 * threshold:
        # Keeps the threshold in sight.
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylim(0, 1.2 * max(peaks.max(), threshold))
    axes.set_ylabel("|t|" if test_order == 1 else "largest |t| alone or in a product")
    return steps
