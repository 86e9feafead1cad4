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
from maskc.leak.report import Tested, details_of, kind_of

PLOT = "t-test.png"
_POINTS = 4000
_NAMED_FUNCTIONS = 9


def write_plot(result: Tested, title: str, path: Path | BinaryIO) -> None:
    figure = Figure(figsize=(11, 4.5), dpi=120, layout="constrained")
    if isinstance(result, Analysis):
        axes = figure.subplots()
        _draw_curve(axes, result, result.window.start)
        axes.set(xlabel="sample", xlim=(result.window.start - 1, result.window.stop))
    else:
        axes, band = figure.subplots(2, sharex=True, height_ratios=[14, 1])
        _draw_functions(band, result, _draw_curve(axes, result))
    details = [f"{result.traces:,} {kind_of(result)}", *details_of(result), f"threshold {result.threshold:.2f}"]
    # A file's name may have any character.
    axes.set_title(f"{title}\n{', '.join(details)}".encode(errors="backslashreplace").decode(), parse_math=False)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(path)


def _draw_functions(band: Axes, result: Result, steps: NDArray[np.intp]) -> None:
    end = result.simulator.instructions
    callees = Callees(result.simulator.manifest, result.simulator.lines)
    functions = np.array([callees.at(int(address)) for address in result.simulator.addresses[steps]])
    names, counts = np.unique(functions, return_counts=True)
    named = [str(name) for name in names[np.argsort(-counts, kind="stable")[:_NAMED_FUNCTIONS]]]
    colours = [*(to_hex(colormaps["tab10"](n)) for n in range(len(named))), "lightgray"]
    row = [named.index(name) if name in named else len(named) for name in functions]
    band.pcolormesh([*steps, end], [0, 1], [row], cmap=ListedColormap(colours), vmin=0, vmax=len(named))
    band.set(yticks=[], xlabel="instructions executed", xlim=(0, end))
    labels = named + ["others"] * (len(names) > len(named))
    handles = [Patch(color=colour, label=label) for colour, label in zip(colours, labels, strict=False)]
    band.figure.legend(handles=handles, loc="outside right center", title="source function", frameon=False)


def _draw_curve(axes: Axes, result: Tested, start: int = 0) -> NDArray[np.intp]:
    """Returns where each of its bars starts."""
    curve, threshold = result.over_time(), result.threshold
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
    axes.set_ylabel("|t|" if result.plan.order == 1 else "largest |t| alone or in a product")
    return steps
