"""A campaign's verdict, as text and as data."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from itertools import islice
from typing import Any

from maskc.leak.campaign import Result, Sample
from maskc.leak.export import site_json
from maskc.leak.simulator import Site

_LISTED = 8
_SEARCHED = 2000


def verdict_of(result: Result, control: Result | None) -> str:
    """Silence counts only if the same test sees the secret once the masks are off."""
    if result.leaks:
        return "leak"
    return "quiet" if control and control.leaks else "undecided"


def verdict_data(result: Result, control: Result | None) -> dict[str, Any]:
    simulator, settings = result.simulator, result.settings
    return {
        "verdict": verdict_of(result, control),
        "simulated": True,
        "model": simulator.model.name,
        "traces": result.traces,
        **{name: getattr(settings, name) for name in ("test_order", "masks", "noise", "seed", "fixed", "repeat")},
        "instructions": simulator.instructions,
        "samples": simulator.samples,
        "tests": result.tests,
        "threshold": result.threshold,
        "max_t": _finite(result.max_t),
        "worst": [
            {"t": _finite(s.t), **site_json(s.site), **({"partner": site_json(s.partner)} if s.partner else {})}
            for s in _worst(result)
        ],
        "declassified": _declassified(result),
        "left_out_samples": int(result.columns.left_out.sum()),
        "control": control and {"traces": control.traces, "max_t": _finite(control.max_t), "leaks": control.leaks},
    }


def verdict_lines(result: Result, control: Result | None) -> Iterator[str]:
    settings, verdict = result.settings, verdict_of(result, control)
    heading = {"leak": "LEAKS in", "quiet": "quiet in", "undecided": "UNDECIDED after"}[verdict]
    details = [f"model {result.simulator.model.name}", f"test order {settings.test_order}"]
    details += ["masks off"] * (not settings.masks) + [f"noise {settings.noise:g}"] * bool(settings.noise)
    details += ["repeated sharing"] * settings.repeat + [f"fixed secret {settings.fixed}", f"seed {settings.seed}"]
    yield f"{heading} {result.traces:,} simulated traces ({', '.join(details)})"
    pairs = f" and their {len(result.products):,} pairs" * (settings.test_order == 2)
    yield (
        f"  largest |t| {result.max_t:.2f}; threshold {result.threshold:.2f}, which is 4.5 corrected for "
        f"{len(result.singles):,} distinct samples{pairs} in {result.simulator.instructions:,} instructions"
    )
    if control:
        outcome = "leak, as they must" if control.leaks else "do not leak either, so this test shows nothing"
        yield f"  with masks off, {control.traces:,} simulated traces {outcome} (|t| {control.max_t:.2f})"
    elif verdict == "undecided":
        yield "  nothing leaks although the masks are off, so this test shows nothing"
    if declassified := _declassified(result):
        places = sorted({f"{d['file']}:{d['line']}" if d["file"] else f"{d['address']:#x}" for d in declassified})
        yield f"  left out: {result.columns.left_out.sum():,} samples of what is declassified at {', '.join(places)}"


def worst_rows(result: Result) -> list[list[str]]:
    """A table with its heading. A pair takes two rows."""
    rows = [["t", "step", "address", "state", "instruction", "source"]]
    for sample in _worst(result):
        rows.append([f"{sample.t:+.2f}", *_cells(sample.site)])
        if sample.partner:
            rows.append(["  with", *_cells(sample.partner)])
    return rows


def _cells(site: Site) -> list[str]:
    source = f"{site.place.file}:{site.place.line}" if site.place else site.function or ""
    return [f"{site.step:,}", f"{site.address:#010x}", site.state, site.instruction, source]


def _worst(result: Result) -> list[Sample]:
    """Only the worst turn of a loop, so that one instruction does not fill the list."""
    found: dict[object, Sample] = {}
    for sample in islice(result.worst(), _SEARCHED):
        if len(found) == _LISTED or (result.leaks and abs(sample.t) <= result.threshold):
            break
        found.setdefault((sample.address, sample.state, sample.partner and sample.partner.address), sample)
    return list(found.values())


def _declassified(result: Result) -> list[dict[str, Any]]:
    places = ((address, result.simulator.lines.at(address)) for address in sorted(result.simulator.reveals))
    return [{"address": at, "file": place and place.file, "line": place and place.line} for at, place in places]


def _finite(t: float) -> float:
    """JSON has no infinity."""
    return max(-sys.float_info.max, min(t, sys.float_info.max))
