"""The plot of |t| over time, above a band that names the source function."""

from __future__ import annotations

from pathlib import Path
from typing import BinaryIO

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import ListedColormap, to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from maskc.driver.callees import Callees
from maskc.leak.campaign import Result

PLOT = "t-test.png"
_POINTS = 4000
_NAMED_FUNCTIONS = 9


def write_plot(result: Result, title: str, path: Path | BinaryIO) -> None:
    curve = result.over_time()
    # An infinite t, from two different constants, is drawn above all others.
    curve = np.minimum(curve, 2 * max(curve[np.isfinite(curve)].max(initial=0), 10 * result.threshold))
    steps = np.arange(0, len(curve), -(-len(curve) // _POINTS))
    peaks = np.maximum.reduceat(curve, steps)

    figure = Figure(figsize=(11, 4.5), dpi=120, layout="constrained")
    axes, band = figure.subplots(2, sharex=True, height_ratios=[14, 1])
    axes.vlines(steps, 0, peaks, linewidth=1, colors=np.where(peaks > result.threshold, "firebrick", "dimgray"))
    axes.axhline(result.threshold, color="firebrick", linestyle="--", linewidth=1)
    if peaks.max() > 10 * result.threshold:
        # Keeps the threshold in sight.
        axes.set_yscale("symlog", linthresh=10)
        axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.set_ylim(0, 1.2 * max(peaks.max(), result.threshold))
    axes.set_ylabel("|t|" if result.settings.test_order == 1 else "largest |t| with any other sample")
    masks = "" if result.settings.masks else ", masks off"
    axes.set_title(
        f"{title}\n{result.traces:,} simulated traces, model {result.simulator.model.name}, "
        f"test order {result.settings.test_order}{masks}, threshold {result.threshold:.2f}",
        parse_math=False,
    )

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
