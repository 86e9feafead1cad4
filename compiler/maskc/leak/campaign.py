"""One fixed-versus-random test on simulated traces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from operator import attrgetter
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from maskc.leak.columns import Columns
from maskc.leak.recorder import Recorder
from maskc.leak.settings import DEFAULT_TRACES, MIN_TRACES, Progress, Settings
from maskc.leak.side_file import SideFile
from maskc.leak.simulator import Chunk, Simulator
from maskc.leak.statistics import Outcome, Sample, Statistics, TTestPlan
from maskc.leak.sums import MOST_TRACES, Sums

_PILOT_TRACES = 2048
_CONTROL_TRACES, _CONTROL_INSTRUCTIONS = 2000, 100_000_000
_DEFAULT_INSTRUCTIONS = 1_000_000_000  # what a campaign of the default size runs at most
_LONG_SAMPLES = 1 << 22  # from here on, a few traces are tested by their sums
_START = 100_000  # instructions, with which the control of a long trace is tried first
_NOISY_SCALE = 16  # units for one bit of distance, so that rounding does not swallow weak noise


@dataclass(frozen=True)
class Destination:
    """Of an export, which holds every sample that varies."""

    folder: Path
    uncovered: list[str]  # the code that the exported path does not run


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    simulator: Simulator
    settings: Settings
    varying: NDArray[np.intp]  # the samples that are not constant
    left_out: int
    side: SideFile

    def worst(self) -> Iterator[Sample]:
        return self._ranked(self.varying, self.simulator.site)

    def over_time(self) -> NDArray[np.float64]:
        """For each instruction, the largest |t| that one of its samples takes part in."""
        curve = np.zeros(self.simulator.instructions)
        np.maximum.at(curve, self.simulator.steps_of(self.varying), self._largest())
        return curve


def default_traces(instructions: int) -> int:
    return max(MIN_TRACES, min(DEFAULT_TRACES, _DEFAULT_INSTRUCTIONS // instructions))


def run_campaign(
    simulator: Simulator, settings: Settings, progress: Progress = lambda *_: None, export: Destination | None = None
) -> Result:
    traces = settings.traces or default_traces(simulator.instructions)
    plan = TTestPlan.of(settings.test_order, settings.span, simulator.manifest.order)
    side = SideFile.of(simulator.manifest, settings, simulated=True, model=simulator.model.name, noise=settings.noise)
    result = partial(Result, traces=traces, simulator=simulator, settings=settings, side=side)
    is_long = simulator.samples >= _LONG_SAMPLES and traces <= MOST_TRACES
    if is_long and plan.order == 1 and not settings.noise and not export:
        sums, done = Sums(), 0
        for samples, labels in simulator.chunks(settings, traces, attrgetter("samples", "labels")):
            sums.add(samples, labels)
            progress(done := done + len(labels), traces)
        varying, t_values = sums.finish()
        return result(**vars(t_values), varying=varying, left_out=sums.left_out)
    pilot_traces = min(traces, max(_PILOT_TRACES * traces // DEFAULT_TRACES, 32))
    pilot = simulator.chunks(settings, pilot_traces, attrgetter("samples"))
    # Equal samples get different noise, so then each needs its own test.
    columns = Columns(pilot, simulator.samples, merge=not settings.noise)
    scale = _NOISY_SCALE if settings.noise else 1

    def process(chunk: Chunk) -> tuple[NDArray[np.int16], NDArray[np.uint16], NDArray[np.bool_]]:
        kept = chunk.samples.take(columns.tested, axis=1).astype(np.int16)
        if settings.noise:
            noisy = scale * (kept + settings.noise * chunk.rng.standard_normal(kept.shape, np.float32))
            kept = np.clip(np.rint(noisy), -(2**15), 2**15 - 1).astype(np.int16)
        return kept, chunk.labels, columns.mispredicted(chunk.samples)

    # The same traces come again, so the second iteration has no misprediction.
    while True:
        statistics = Statistics(columns.test_of, plan)
        recorder = export and _start_export(export, replace(side, traces=traces, scale=scale), simulator, columns)
        mispredicted, done = np.zeros(simulator.samples, np.bool_), 0
        for kept, labels, wrong in simulator.chunks(settings, traces, process):
            mispredicted |= wrong
            if not mispredicted.any():
                statistics.add(kept, labels)
                if recorder:
                    recorder.add(kept.take(columns.test_of, axis=1), labels)
            progress(done := done + len(labels), traces)
        if not mispredicted.any():
            break
        columns.separate(mispredicted)
    return result(**vars(statistics.t_values()), varying=columns.varying, left_out=int(columns.left_out.sum()))


def run_control(result: Result, export: Destination | None = None) -> Result | None:
    """The same test with the masks off, if a quiet result needs one.

    It is exported even if this result leaks, because at another test order the same traces may be quiet.
    """
    settings = result.settings
    if not settings.masks or (result.leaks and not export):
        return None
    # With the same noise, which could otherwise drown everything unnoticed.
    most = result.traces if settings.noise else min(result.traces, _CONTROL_TRACES)
    # A long program has so much to leak that a few traces show it.
    few = max(MIN_TRACES, _CONTROL_INSTRUCTIONS // result.simulator.instructions)
    tries = [(result.simulator, traces) for traces in sorted({min(few, most), most})]
    # So does the start of its work on secrets.
    if result.simulator.samples >= _LONG_SAMPLES and len(result.varying) and not export:
        steps = int(result.simulator.steps_of(result.varying[0:1])[0]) + _START
        tries.insert(0, (result.simulator.start(steps), MIN_TRACES))
    for simulator, traces in tries:
        control = run_campaign(
            simulator, replace(settings, masks=False, test_order=1, span=None, traces=traces), export=export
        )
        if control.leaks:
            break
    return None if result.leaks else control


def _start_export(to: Destination, side: SideFile, simulator: Simulator, columns: Columns) -> Recorder:
    sites = [vars(simulator.site(sample)) for sample in columns.varying.tolist()]
    replace(side, uncovered=to.uncovered or None, samples=sites).write(to.folder)
    return Recorder(to.folder, len(sites))
