"""One fixed-versus-random test on simulated traces."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from maskc.leak.columns import Columns
from maskc.leak.export import Destination, Export
from maskc.leak.settings import DEFAULT_TRACES, MIN_TRACES, Progress, Settings
from maskc.leak.simulator import Chunk, Simulator, Site
from maskc.leak.statistics import Outcome, Statistics, TTestPlan

_PILOT_TRACES = 2048
_CONTROL_TRACES, _CONTROL_INSTRUCTIONS = 2000, 100_000_000
_DEFAULT_INSTRUCTIONS = 1_000_000_000  # what a campaign of the default size runs at most
_NOISY_SCALE = 16  # units for one bit of distance, so that rounding does not swallow weak noise


@dataclass(frozen=True)
class Sample:
    site: Site
    t: float
    partner: Site | None = None  # the second factor of a product
    third: Site | None = None


@dataclass(frozen=True, kw_only=True)
class Result(Outcome):
    simulator: Simulator
    settings: Settings
    columns: Columns

    def worst(self) -> Iterator[Sample]:
        """Every sample that varies, and the products, by falling |t|."""
        for t, (sample, *others) in self._ranked(self.columns.varying):
            yield Sample(self.simulator.site(sample), t, *map(self.simulator.site, others))

    def over_time(self) -> NDArray[np.float64]:
        """For each instruction, the largest |t| that one of its samples takes part in."""
        curve = np.zeros(self.simulator.instructions)
        np.maximum.at(curve, self.simulator.steps_of(self.columns.varying), self._largest())
        return curve


def default_traces(instructions: int) -> int:
    return max(MIN_TRACES, min(DEFAULT_TRACES, _DEFAULT_INSTRUCTIONS // instructions))


def run_campaign(
    simulator: Simulator, settings: Settings, progress: Progress = lambda *_: None, export: Destination | None = None
) -> Result:
    traces = settings.traces or default_traces(simulator.instructions)
    plan = TTestPlan.of(settings.test_order, settings.span, simulator.manifest.order)
    pilot = simulator.chunks(settings, min(traces, max(_PILOT_TRACES * traces // DEFAULT_TRACES, 32)), _samples)
    # Equal samples get different noise, so then each needs its own test.
    columns = Columns(pilot, simulator.samples, merge=not settings.noise)
    scale = _NOISY_SCALE if settings.noise else 1

    def digest(chunk: Chunk) -> tuple[NDArray[np.int16], NDArray[np.uint16], NDArray[np.bool_]]:
        kept = chunk.samples.take(columns.tested, axis=1).astype(np.int16)
        if settings.noise:
            noisy = scale * (kept + settings.noise * chunk.chance.standard_normal(kept.shape, np.float32))
            kept = np.clip(np.rint(noisy), -(2**15), 2**15 - 1).astype(np.int16)
        return kept, chunk.labels, columns.mispredicted(chunk.samples)

    # The same traces come again, so the second iteration has no misprediction.
    while True:
        statistics = Statistics(columns.test_of, plan)
        files = export and Export(export, simulator, settings, columns, traces, scale)
        mispredicted, done = np.zeros(simulator.samples, np.bool_), 0
        for kept, labels, wrong in simulator.chunks(settings, traces, digest):
            mispredicted |= wrong
            if not mispredicted.any():
                statistics.add(kept, labels)
                if files:
                    files.add(kept, labels)
            progress(done := done + len(labels), traces)
        if not mispredicted.any():
            break
        columns.separate(mispredicted)
    return Result(**vars(statistics.t_values()), simulator=simulator, settings=settings, traces=traces, columns=columns)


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
    for traces in sorted({min(few, most), most}):
        control = run_campaign(
            result.simulator, replace(settings, masks=False, test_order=1, span=None, traces=traces), export=export
        )
        if control.leaks:
            break
    return None if result.leaks else control


def _samples(chunk: Chunk) -> NDArray[np.uint8]:
    return chunk.samples
