"""The cost of a gadget that repeats its work until a declassified value accepts the result."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import correlation, fmean, linear_regression
from typing import Any

from maskc.binary.emulator import Emulator
from maskc.binary.measure import timed_call
from maskc.binary.stopwatch import Span
from maskc.build.cases import merged
from maskc.build.reference import Reference, Values

_CALLS, _FEWEST_CALLS = 32, 4
_ENOUGH_CYCLES = 10_000_000  # without a difference between calls
_SPREAD = 1.05
_CLOSE_FIT = 0.98


@dataclass(frozen=True)
class _Run:
    cycles: int
    random_words: int
    blocks: Counter[Span]


def retries(emulator: Emulator, inputs: Values, *, has_source: bool) -> dict[str, Any]:
    """The mean of calls with the same public inputs and other secrets, and the cost of one more attempt.

    `inputs` are those that stay. Empty if all calls take about as long.
    """
    if not any(hint.kind == "declassified" for hint in emulator.image.hints):
        return {}
    runs: list[_Run] = []
    for run in _runs(emulator, inputs, Reference.of(emulator.manifest) if has_source else None):
        runs.append(run)
        if len(runs) >= _FEWEST_CALLS and not _vary(runs) and sum(run.cycles for run in runs) > _ENOUGH_CYCLES:
            break
    if not _vary(runs):
        return {}
    figures: dict[str, Any] = {"timed_calls": len(runs)}
    attempts = _attempts(runs)
    for name, costs in (("cycles", [run.cycles for run in runs]), ("words", [run.random_words for run in runs])):
        figures[f"mean_{name}"] = round(fmean(costs))
        if attempts:
            figures[f"attempt_{name}"] = round(linear_regression(attempts, costs).slope)
    return figures


def _vary(runs: list[_Run]) -> bool:
    return bool(runs) and max(run.cycles for run in runs) > _SPREAD * min(run.cycles for run in runs)


def _runs(emulator: Emulator, inputs: Values, reference: Reference | None) -> Iterator[_Run]:
    """A call that fails is left out."""
    chance = random.Random(0)
    for seed in range(_CALLS):
        sample = reference.sample(chance) if reference and reference.sampler else {}
        call, _ = timed_call(emulator, merged(emulator.manifest, sample, inputs), seed=seed)
        blocks: Counter[Span] = Counter()
        for (_, block), times in emulator.edges.items():
            blocks[block] += times
        if not call.status:
            yield _Run(call.cycles, call.random_words, blocks)


def _attempts(runs: list[_Run]) -> tuple[int, ...] | None:
    """How often each call ran the outermost block whose count explains the calls' cycles."""
    cycles = [run.cycles for run in runs]
    counts = {tuple(run.blocks[block] for run in runs) for block in runs[0].blocks}
    fits = {own: correlation(own, cycles) for own in counts if 0 < min(own) < max(own)}
    best = max(fits.values(), default=0)
    return min(
        (own for own, fit in fits.items() if fit > _CLOSE_FIT * best > 0.5),
        key=lambda own: (sum(own), own),
        default=None,
    )
