"""The verdict on traces from a file, as text and as data. It has the shape of a campaign's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from maskc.leak.analysis import Analysis
from maskc.leak.report import SILENT_WITHOUT_MASKS, outcome_data, outcome_lines, some_of
from maskc.leak.stored import StoredTraces

_IDENTITY = ("entry", "order", "backend", "harden", "parameters")
_CAPTURE = ("board", "scope", "offset", "shortest_trigger", "longest_trigger")
_ONLY_SIMULATED = ("instructions", "declassified", "left_out_samples", "paths", "uncovered")


def title_of(stored: StoredTraces) -> str:
    side = stored.side
    if side.entry is None or side.order is None:
        return str(stored.path)
    how = "C" if side.backend == "c" else side.harden and f"harden {side.harden}"
    return f"{side.entry} at order {side.order}" + (f" ({how})" if how else "")


def stored_data(result: Analysis, control: Analysis | None) -> dict[str, Any]:
    stored, side = result.stored, result.side
    return {
        **{key: getattr(side, key) for key in _IDENTITY},
        "from": str(stored.path),
        "labels": str(stored.labels),
        "capture": _capture_data(result) if side.simulated is False else None,
        **outcome_data(result, control, _doubts(result, control)),
        "set_sizes": dict(zip(("fixed", "random"), result.set_sizes, strict=True)),
        "samples": stored.samples,
        "window": [result.window.start, result.window.stop],
        **dict.fromkeys(_ONLY_SIMULATED),
    }


def stored_lines(result: Analysis, control: Analysis | None) -> Iterator[str]:
    side, doubts = result.side, _doubts(result, control)
    yield from outcome_lines(result, control, doubts)
    notes = [text for text, _ in _limits(result)]
    yield from (f"  {note}" for note in dict.fromkeys(notes if result.leaks else doubts + notes))
    if not result.leaks and not result.is_windowed and result.covers_call is False:
        yield "  for a verdict on that part alone, name it with --window START:STOP"
    if not result.leaks and not side.simulated and result.is_aligned is None:
        yield "  assumes: the traces are aligned and cover the call; no side file says so"
    if not control and not result.leaks:
        if side.masks is False:
            yield SILENT_WITHOUT_MASKS
        else:
            yield "  nothing leaks, but a loose probe is quiet too: name traces with masks off, by --control FILE"
    if side.simulated is None or result.stored.has_named_labels:
        yield f"  the labels are those of {result.stored.labels}"


def _limits(result: Analysis) -> list[tuple[str, bool]]:
    """What the traces do not show of a call, and whether `--window` asked for no more."""
    side, tested, limits = result.side, result.after_trigger, []
    if result.covers_call is False or (result.covers_call is None and tested.start):
        whole = "a call" if side.longest_trigger is None else f"the {side.longest_trigger:,} that a call takes"
        limits.append((f"this covers only samples {tested.start:,} to {tested.stop:,} of {whole}", result.is_windowed))
    if result.is_aligned is False:
        lengths = f"{side.shortest_trigger:,} to {side.longest_trigger:,}"
        text = f"calls took from {lengths} samples, so the traces are not aligned, and that can hide a leak"
        # Nothing says where in the call they diverge, so no window is safe.
        limits.append((text, False))
    if side.uncovered:
        limits.append((f"the traces follow one path, which leaves out {some_of(side.uncovered)}", False))
    if side.simulated and side.traces and side.traces > result.traces:
        limits.append((f"the export stopped after {result.traces:,} of its {side.traces:,} simulated traces", False))
    return limits


def _doubts(result: Analysis, control: Analysis | None) -> list[str]:
    limits = [text for text, is_wanted in _limits(result) if not is_wanted]
    return limits if result.side.simulated else [*_measurement_problems(result, control), *limits]


def _measurement_problems(result: Analysis, control: Analysis | None) -> list[str]:
    # Every real probe has noise.
    if not len(result.varying):
        return ["no sample ever changes, so this test shows nothing"]
    stuck = np.setdiff1d(control.varying, result.varying) if control else np.empty(0, np.intp)
    faults = [
        (stuck, "that change only in the control", "lower the gain if they are clipped"),
        (result.outlier_dominated, "in which a few outliers swamp the rest", "remove those traces"),
    ]
    return [
        f"no leak could show in samples {what} ({len(samples):,}, from sample {samples[0]:,} on); {remedy}"
        for samples, what, remedy in faults
        if len(samples)
    ]


def _capture_data(result: Analysis) -> dict[str, Any]:
    data = {key: getattr(result.side, key) for key in _CAPTURE}
    return data | {"covers_call": result.covers_call, "aligned": result.is_aligned}
