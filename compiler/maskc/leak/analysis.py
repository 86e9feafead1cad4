"""One fixed-versus-random test on traces that are in a file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from maskc.errors import MaskcError, Place
from maskc.leak.settings import MIN_TRACES, Progress
from maskc.leak.side_file import CONTROL, TRACES, SideFile
from maskc.leak.statistics import MAX_PAIRED_SAMPLES, Outcome, Sample, Statistics, TTestPlan, threshold
from maskc.leak.stored import StoredTraces

_HALF_RANGE = 2**15 - 1
_OUTLIER_RATIO = 3
_TRIGGER_JITTER = 1  # in samples: what counting a pulse of one length may differ by


@dataclass(frozen=True, kw_only=True)
class Analysis(Outcome):
    stored: StoredTraces
    side: SideFile
    window: range
    is_windowed: bool  # whether the user chose these samples
    set_sizes: tuple[int, int]
    varying: NDArray[np.intp]  # the samples of the window that are not constant
    outlier_dominated: NDArray[np.intp]  # the samples whose variance is that of a few outliers

    @property
    def threshold(self) -> float:
        """The smaller set decides how heavy the tails of Welch's t are."""
        return threshold(self.tests, 2 * min(self.set_sizes))

    @property
    def after_trigger(self) -> range:
        offset = self.side.offset or 0
        return range(offset + self.window.start, offset + self.window.stop)

    @property
    def covers_call(self) -> bool | None:
        longest, tested = self.side.longest_trigger, self.after_trigger
        return None if longest is None else tested.start == 0 and tested.stop + _TRIGGER_JITTER >= longest

    @property
    def is_aligned(self) -> bool | None:
        shortest, longest = self.side.shortest_trigger, self.side.longest_trigger
        return None if shortest is None or longest is None else longest - shortest <= _TRIGGER_JITTER

    def worst(self) -> Iterator[Sample]:
        return self._ranked(self.varying, self.stored.site)

    def over_time(self) -> NDArray[np.float64]:
        """For each sample of the window, the largest |t| that it takes part in."""
        curve = np.zeros(len(self.window))
        curve[self.varying - self.window.start] = self._largest()
        return curve


def analyse(
    stored: StoredTraces,
    test_order: int | None = None,
    window: range | None = None,
    progress: Progress = lambda *_: None,
    span: int | None = None,
) -> Analysis:
    """Reads the traces twice: for the range of each sample, and for the test."""
    is_windowed, window = window is not None, _checked_window(stored, window)
    plan = TTestPlan.of(test_order, span, stored.side.order)
    if min(sizes := stored.set_sizes()) < MIN_TRACES // 2:
        found = f"these have {sizes[0]:,} fixed and {sizes[1]:,} random"
        raise stored.array.error(f"a test needs at least {MIN_TRACES // 2} traces in each set, but {found}")
    low, high, digests = _scan(stored, window, lambda done: progress(done, 2 * stored.count))
    varying = np.flatnonzero(low != high)
    # The simulator tests equal samples once, and so the same traces get the same threshold here.
    _, first, group = np.unique(
        varying if digests is None else digests[varying], return_index=True, return_inverse=True
    )
    tested = varying[np.sort(first)]
    if plan.all_pairs and len(tested) > MAX_PAIRED_SAMPLES:
        raise stored.array.error(
            f"test order {plan.order} takes at most {MAX_PAIRED_SAMPLES:,} distinct samples, but these traces have "
            f"{len(tested):,}; choose some with --window START:STOP, or pair only nearby ones with --span N"
        )
    statistics, spread = Statistics(np.searchsorted(tested, varying[first[group]]), plan), _Spread(len(tested))
    for start, traces, labels in stored.chunks(window):
        statistics.add(narrow := _as_int16(traces.take(tested, axis=1), low[tested], high[tested]), labels)
        if not stored.side.simulated:
            spread.add(narrow)
        progress(stored.count + start + len(labels), 2 * stored.count)
    return Analysis(
        **vars(statistics.t_values()),
        stored=stored,
        side=stored.side,
        traces=stored.count,
        window=window,
        is_windowed=is_windowed,
        set_sizes=sizes,
        varying=varying + window.start,
        outlier_dominated=tested[spread.is_outlier_dominated(stored.count)] + window.start,
    )


class _Spread:
    """Each sample's RMS and mean distance from its median. For Gaussian noise their ratio is 1.25."""

    def __init__(self, samples: int) -> None:
        self._median: NDArray[np.float32] | None = None
        self._squares, self._distances = np.zeros(samples), np.zeros(samples)

    def add(self, traces: NDArray[np.int16]) -> None:
        if self._median is None:
            self._median = np.median(traces[:MIN_TRACES], axis=0).astype(np.float32)
        distances = np.abs(traces - self._median)
        self._distances += distances.sum(axis=0)
        self._squares += np.square(distances).sum(axis=0)

    def is_outlier_dominated(self, traces: int) -> NDArray[np.bool_]:
        """An RMS of at most one step of the ADC never counts."""
        return np.sqrt(self._squares / traces) > np.maximum(_OUTLIER_RATIO * self._distances / traces, 1)


def control_of(stored: StoredTraces, path: Path | None) -> StoredTraces | None:
    """The traces with masks off that a quiet result needs: the named ones, or those that maskc wrote with it."""
    if stored.side.masks is False:
        if path:
            raise stored.array.error("these traces have masks off themselves, so they take no --control")
        return None
    if path is None:
        path = stored.array.path.parent / CONTROL / TRACES
        if stored.side.simulated is None or not path.exists():
            return None
    control = StoredTraces(path, stored.labels_like_ours(path))
    reason = stored.side.difference(control.side)
    if not stored.side.simulated and control.samples != stored.samples:
        reason = reason or f"they have {control.samples:,} samples, not {stored.samples:,}"
    if control.labels.is_same(stored.labels) and not (stored.has_named_labels or control.array.is_same(stored.array)):
        reason = reason or f"both would take their labels from {stored.labels}; if that is right, give --labels"
    if control.side.masks:
        reason = reason or "their masks are on"
    if reason:
        raise MaskcError(f"these traces are no control for {stored.path}: {reason}", Place(str(path)))
    return control


def analyse_control(result: Analysis, control: StoredTraces | None) -> Analysis | None:
    if control is None or result.leaks:
        return None
    # With masks off other samples vary, so the columns of two exports do not correspond.
    return analyse(control, test_order=1, window=None if control.side.simulated else result.window)


def _checked_window(stored: StoredTraces, window: range | None) -> range:
    if not stored.samples:
        raise stored.array.error("these traces have no samples")
    if window is not None and window.stop > stored.samples:
        raise stored.array.error(f"the window ends at {window.stop:,}, but a trace has {stored.samples:,} samples")
    return window or range(stored.samples)


def _scan(
    stored: StoredTraces, window: range, progress: Callable[[int], None]
) -> tuple[NDArray[Any], NDArray[Any], NDArray[np.uint64] | None]:
    """Each sample's extremes. For noiseless simulated traces, also a digest that only equal samples share."""
    is_exact = stored.side.simulated and not stored.side.noise and stored.array.dtype == np.int16
    digests = np.zeros(len(window), np.uint64) if is_exact else None
    rng, extremes = np.random.default_rng(0), list[NDArray[Any]]()
    for start, traces, _ in stored.chunks(window):
        if traces.dtype.kind == "f" and not (finite := np.isfinite(traces)).all():
            trace, sample = np.argwhere(~finite)[0]
            place = f"sample {window[sample]:,} of trace {start + trace:,}"
            raise stored.array.error(f"{place} is {traces[trace, sample]}, and a test needs finite numbers")
        seen = np.vstack([*extremes, traces])
        extremes = [seen.min(axis=0), seen.max(axis=0)]
        if digests is not None:
            digests += rng.integers(2**64, size=len(traces), dtype=np.uint64) @ traces.astype(np.uint64)
        progress(start + len(traces))
    return extremes[0], extremes[1], digests


def _as_int16(traces: NDArray[Any], low: NDArray[Any], high: NDArray[Any]) -> NDArray[np.int16]:
    """SCALib takes nothing else. Shifting and scaling a sample leaves its t alone, so each gets the whole range."""
    if np.can_cast(traces.dtype, np.int16):
        return traces.astype(np.int16, copy=False)
    if traces.dtype.kind == "f":
        # Dividing first keeps the difference of two huge values finite.
        wide = np.result_type(traces.dtype, np.float64)
        size = np.maximum(np.abs(low), np.abs(high)).astype(wide)
        above, span = traces / size - low / size, high / size - low / size
    else:
        above, span = (value.astype(np.uint64) - low.astype(np.uint64) for value in (traces, high))
    return np.asarray(np.rint(above * (2 * _HALF_RANGE / span) - _HALF_RANGE), np.int16)
