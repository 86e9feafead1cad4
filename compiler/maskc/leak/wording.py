"""A campaign's verdict, as text and as data."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from maskc.leak.campaign import Result, Sample
from maskc.leak.export import site_json
from maskc.leak.simulator import Site
from maskc.leak.statistics import Outcome

LISTED = 8
SILENT_WITHOUT_MASKS = "  nothing leaks although the masks are off, so this test shows nothing"

_SEARCHED = 2000


def verdict_of(result: Outcome, control: Outcome | None) -> str:
    """Silence counts only if the same test sees the secret once the masks are off."""
    if result.leaks:
        return "leak"
    return "quiet" if control and control.leaks and not result.doubts(control) else "undecided"


def outcome_data(result: Outcome, control: Outcome | None) -> dict[str, Any]:
    return {
        "verdict": verdict_of(result, control),
        "traces": result.traces,
        "tests": result.tests,
        "threshold": result.threshold,
        "max_t": finite(result.max_t),
        "control": control and {"traces": control.traces, "max_t": finite(control.max_t), "leaks": control.leaks},
    }


def outcome_lines(
    result: Outcome, control: Outcome | None, kinds: tuple[str, str], details: list[str], extent: str
) -> Iterator[str]:
    """`kinds` are what the traces of the two are called, and `extent` says what the samples lie in."""
    heading = {"leak": "LEAKS in", "quiet": "quiet in", "undecided": "UNDECIDED after"}[verdict_of(result, control)]
    yield f"{heading} {result.traces:,} {kinds[0]} ({', '.join(details)})"
    pairs = f" and their {len(result.products):,} pairs" * bool(len(result.products))
    yield (
        f"  largest |t| {result.max_t:.2f}; threshold {result.threshold:.2f}, which is 4.5 corrected for "
        f"{len(result.singles):,} distinct samples{pairs}{extent}"
    )
    if control:
        outcome = "leak, as they must" if control.leaks else "do not leak either, so this test shows nothing"
        yield f"  with masks off, {control.traces:,} {kinds[1]} {outcome} (|t| {control.max_t:.2f})"


def verdict_data(result: Result, control: Result | None) -> dict[str, Any]:
    simulator, settings = result.simulator, result.settings
    return {
        **outcome_data(result, control),
        "simulated": True,
        "model": simulator.model.name,
        **{name: getattr(settings, name) for name in ("test_order", "masks", "noise", "seed", "fixed", "repeat")},
        "instructions": simulator.instructions,
        "samples": simulator.samples,
        "worst": [sample_json(sample) for sample in listed(result, result.worst())],
        "declassified": _declassified(result),
        "left_out_samples": int(result.columns.left_out.sum()),
    }


def verdict_lines(result: Result, control: Result | None) -> Iterator[str]:
    settings = result.settings
    details = [f"model {result.simulator.model.name}", f"test order {settings.test_order}"]
    details += ["masks off"] * (not settings.masks) + [f"noise {settings.noise:g}"] * bool(settings.noise)
    details += ["repeated sharing"] * settings.repeat + [f"fixed secret {settings.fixed}", f"seed {settings.seed}"]
    extent = f" in {result.simulator.instructions:,} instructions"
    yield from outcome_lines(result, control, ("simulated traces",) * 2, details, extent)
    if not control and not result.leaks:
        yield SILENT_WITHOUT_MASKS
    if declassified := _declassified(result):
        places = sorted({f"{d['file']}:{d['line']}" if d["file"] else f"{d['address']:#x}" for d in declassified})
        yield f"  left out: {result.columns.left_out.sum():,} samples of what is declassified at {', '.join(places)}"


def worst_rows(result: Result) -> list[list[str]]:
    return sample_rows(listed(result, result.worst()))


def sample_json(sample: Sample) -> dict[str, Any]:
    partner = {"partner": site_json(sample.partner)} if sample.partner else {}
    return {"t": finite(sample.t), **site_json(sample.site), **partner}


def sample_rows(samples: list[Sample]) -> list[list[str]]:
    """A table with its heading. A pair takes two rows."""
    rows = [["t", "step", "address", "state", "instruction", "source"]]
    for sample in samples:
        rows.append([f"{sample.t:+.2f}", *_cells(sample.site)])
        if sample.partner:
            rows.append(["  with", *_cells(sample.partner)])
    return rows


def _cells(site: Site) -> list[str]:
    source = f"{site.place.file}:{site.place.line}" if site.place else site.function or ""
    return [f"{site.step:,}", f"{site.address:#010x}", site.state, site.instruction, source]


def listed(result: Outcome, worst: Iterator[Sample]) -> list[Sample]:
    """Only the worst turn of a loop, so that one instruction does not fill the list."""
    found: dict[object, Sample] = {}
    for sample in islice(worst, _SEARCHED):
        if len(found) == LISTED or (result.leaks and abs(sample.t) <= result.threshold):
            break
        found.setdefault((sample.address, sample.state, sample.partner and sample.partner.address), sample)
    return list(found.values())


def _declassified(result: Result) -> list[dict[str, Any]]:
    places = ((address, result.simulator.lines.at(address)) for address in sorted(result.simulator.reveals))
    return [{"address": at, "file": place and place.file, "line": place and place.line} for at, place in places]


def finite(t: float) -> float:
    """JSON has no infinity."""
    return max(-sys.float_info.max, min(t, sys.float_info.max))
