"""A campaign's verdict, as text and as data."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from maskc.leak.assessment import Assessment
from maskc.leak.campaign import Result, Sample
from maskc.leak.export import site_json
from maskc.leak.public_inputs import public_inputs
from maskc.leak.settings import MAX_TEST_ORDER
from maskc.leak.simulator import Site
from maskc.leak.statistics import Outcome

LISTED = 8
SILENT_WITHOUT_MASKS = "  nothing leaks although the masks are off, so this test shows nothing"

_SEARCHED = 2000
_NAMED_PLACES, _SHOWN_ELEMENTS = 12, 4
_PRODUCTS = {2: "pairs", 3: "triples"}


def some_of(places: Sequence[str]) -> str:
    more = len(places) - _NAMED_PLACES
    return ", ".join(places[:_NAMED_PLACES]) + f" and {more:,} more" * (more > 0)


def verdict_of(result: Outcome, control: Outcome | None, doubts: list[str]) -> str:
    """A quiet result counts only if the same test sees the secret once the masks are off."""
    if result.leaks:
        return "leak"
    return "quiet" if control and control.leaks and not doubts else "undecided"


def outcome_data(result: Outcome, control: Outcome | None, doubts: list[str], order: int | None) -> dict[str, Any]:
    return {
        "verdict": verdict_of(result, control, doubts),
        "doubts": doubts,
        "traces": result.traces,
        "test_order": result.plan.order,
        "tests": result.tests,
        "products": _products(result),
        "untested_orders": None if order is None else list(range(result.plan.order + 1, order + 1)),
        "threshold": result.threshold,
        "max_t": finite(result.max_t),
        "control": control and {"traces": control.traces, "max_t": finite(control.max_t), "leaks": control.leaks},
    }


def _products(result: Outcome) -> list[dict[str, Any]]:
    """A span of None means that every product of that order was tested."""
    pairs: list[dict[str, Any]] = [{"order": 2, "tests": len(result.products), "span": None}]
    return (pairs if len(result.products) else []) + [
        {"order": p.order, "tests": p.tests, "span": None if p.is_complete else p.span} for p in result.nearby
    ]


def order_lines(result: Outcome, order: int | None) -> Iterator[str]:
    """What was tested beyond the mean of each sample, and what was not. `order` is the masking's."""
    tested = result.plan.order
    if products := _products(result):
        reaches = [
            f"all {_PRODUCTS[p['order']]}"
            if p["span"] is None
            else f"{_PRODUCTS[p['order']]} up to {p['span']:,} samples apart"
            for p in products
        ]
        rest = "; not samples further apart" * any(p["span"] is not None for p in products)
        yield f"  covered: each sample's moments up to order {tested}, and products of {' and '.join(reaches)}{rest}"
    if order is None and tested < MAX_TEST_ORDER:
        yield f"  the masking order is unknown; if it is above {tested}, give it as --test-order"
    elif order is not None and order > tested:
        missed = f"order {order}" if order == tested + 1 else f"orders {tested + 1} to {order}"
        yield f"  NOT covered: leaks of {missed}, which this build should resist; 'maskc verify' decides those"


def outcome_lines(
    result: Outcome, control: Outcome | None, verdict: str, kinds: tuple[str, str], details: list[str], extent: str
) -> Iterator[str]:
    """`kinds` are what the traces of the two are called, and `extent` says what the samples lie in."""
    heading = {"leak": "LEAKS in", "quiet": "quiet in", "undecided": "UNDECIDED after"}[verdict]
    yield f"{heading} {result.traces:,} {kinds[0]} ({', '.join(details)})"
    counts = " and ".join(f"{p['tests']:,} {_PRODUCTS[p['order']]}" for p in _products(result))
    yield (
        f"  largest |t| {result.max_t:.2f}; threshold {result.threshold:.2f}, which is 4.5 corrected for "
        f"{len(result.singles):,} distinct samples{counts and f' and their {counts}'}{extent}"
    )
    if control:
        outcome = "leak, as they must" if control.leaks else "do not leak either, so this test shows nothing"
        yield f"  with masks off, {control.traces:,} {kinds[1]} {outcome} (|t| {control.max_t:.2f})"


def verdict_data(assessment: Assessment) -> dict[str, Any]:
    result = assessment.result
    simulator, settings = result.simulator, result.settings
    return {
        **outcome_data(result, assessment.control, _doubts(assessment), simulator.manifest.order),
        "simulated": True,
        "model": simulator.model.name,
        **{name: getattr(settings, name) for name in ("masks", "noise", "seed", "fixed", "repeat")},
        "instructions": simulator.instructions,
        "samples": simulator.samples,
        "worst": [sample_json(sample) for sample in listed(result, result.worst())],
        "declassified": _declassified(result),
        "left_out_samples": int(result.columns.left_out.sum()),
        "paths": [_path_data(own) for own in assessment.results],
        "uncovered": [
            {
                "address": gap.address,
                "file": gap.place and gap.place.file,
                "line": gap.place and gap.place.line,
                "never_ran": gap.never_ran,
            }
            for gap in assessment.gaps
        ],
    }


def _path_data(result: Result) -> dict[str, Any]:
    return {
        "public_inputs": _publics(result),
        "instructions": result.simulator.instructions,
        "tests": result.tests,
        "threshold": result.threshold,
        "max_t": finite(result.max_t),
    }


def _publics(result: Result) -> dict[str, list[int]]:
    names = (argument.name for argument in public_inputs(result.simulator.manifest))
    return dict(zip(names, map(list, result.simulator.publics), strict=True))


def _doubts(assessment: Assessment) -> list[str]:
    never_ran, one_way = ([str(gap) for gap in assessment.gaps if gap.never_ran == kind] for kind in (True, False))
    found = (("runs the code at", never_ran), ("takes", one_way))
    doubts = [f"no input was found that {what} {some_of(places)}" for what, places in found if places]
    sites = [site for result in assessment.results if not result.leaks for site in result.simulator.mixed]
    if lines := list(dict.fromkeys(f"{s.place.file}:{s.place.line}" if s.place else f"{s.address:#x}" for s in sites)):
        doubts.append(f"shares meet a declassified value at {some_of(lines)}, and no t-test can judge what follows")
    return doubts


def _path_lines(assessment: Assessment) -> Iterator[str]:
    def inputs(result: Result) -> str:
        return ", ".join(f"{name} = {_elements(values)}" for name, values in _publics(result).items())

    result, extent = assessment.result, "" if assessment.gaps else ", enough to cover the code"
    if result.leaks:
        yield from [f"  on the path of {inputs(result)}"] * bool(result.simulator.publics)
    elif len(assessment.results) > 1:
        yield f"  {len(assessment.results)} paths with {result.traces:,} simulated traces each{extent}:"
        for own in assessment.results:
            yield f"    {inputs(own)}: largest |t| {own.max_t:.2f} in {own.simulator.instructions:,} instructions"
    elif result.simulator.publics:
        yield f"  one path{extent}: {inputs(result)}"
    yield from (f"  {doubt}" for doubt in _doubts(assessment))


def _elements(values: list[int]) -> str:
    shown = ", ".join(map(str, values[:_SHOWN_ELEMENTS]))
    return shown if len(values) == 1 else f"[{shown}{', ...' * (len(values) > _SHOWN_ELEMENTS)}]"


def verdict_lines(assessment: Assessment) -> Iterator[str]:
    result, control = assessment.result, assessment.control
    settings = result.settings
    details = [f"model {result.simulator.model.name}", f"test order {result.plan.order}"]
    details += ["masks off"] * (not settings.masks) + [f"noise {settings.noise:g}"] * bool(settings.noise)
    details += ["repeated sharing"] * settings.repeat + [f"fixed secret {settings.fixed}", f"seed {settings.seed}"]
    extent = f" in {result.simulator.instructions:,} instructions"
    extent += f", and for {result.paths} paths" * (result.paths > 1)
    verdict = verdict_of(result, control, _doubts(assessment))
    yield from outcome_lines(result, control, verdict, ("simulated traces",) * 2, details, extent)
    if not result.leaks:
        yield from order_lines(result, result.simulator.manifest.order)
    yield from _path_lines(assessment)
    if not control and not result.leaks:
        yield SILENT_WITHOUT_MASKS
    if declassified := _declassified(result):
        places = sorted({f"{d['file']}:{d['line']}" if d["file"] else f"{d['address']:#x}" for d in declassified})
        yield f"  left out: {result.columns.left_out.sum():,} samples of what is declassified at {', '.join(places)}"


def worst_rows(result: Result) -> list[list[str]]:
    return sample_rows(listed(result, result.worst()))


def sample_json(sample: Sample) -> dict[str, Any]:
    others = {key: site_json(site) for key, site in (("partner", sample.partner), ("third", sample.third)) if site}
    return {"t": finite(sample.t), **site_json(sample.site), **others}


def sample_rows(samples: list[Sample]) -> list[list[str]]:
    """A table with its heading. A product takes a row for each factor."""
    rows = [["t", "step", "address", "state", "instruction", "source"]]
    for sample in samples:
        rows.append([f"{sample.t:+.2f}", *_cells(sample.site)])
        rows += [["  with", *_cells(site)] for site in (sample.partner, sample.third) if site]
    return rows


def _cells(site: Site) -> list[str]:
    source = f"{site.place.file}:{site.place.line}" if site.place else site.function or ""
    return [f"{site.step:,}", f"{site.address:#010x}", site.state, site.instruction, source]


def listed(result: Outcome, worst: Iterator[Sample]) -> list[Sample]:
    """Only the worst iteration of a loop, so that one instruction does not fill the list."""
    found: dict[object, Sample] = {}
    for sample in islice(worst, _SEARCHED):
        if len(found) == LISTED or (result.leaks and abs(sample.t) <= result.threshold):
            break
        found.setdefault((sample.site.address, sample.site.state, sample.partner and sample.partner.address), sample)
    return list(found.values())


def _declassified(result: Result) -> list[dict[str, Any]]:
    places = ((address, result.simulator.lines.at(address)) for address in sorted(result.simulator.reveals))
    return [{"address": at, "file": place and place.file, "line": place and place.line} for at, place in places]


def finite(t: float) -> float:
    """JSON has no infinity."""
    return max(-sys.float_info.max, min(t, sys.float_info.max))
