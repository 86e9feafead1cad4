"""The verdict of a campaign, as text and as data, and the parts that it shares with one on stored traces."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from maskc.errors import Place
from maskc.leak.analysis import Analysis
from maskc.leak.assessment import Assessment
from maskc.leak.campaign import Result
from maskc.leak.public_inputs import named
from maskc.leak.settings import MAX_TEST_ORDER
from maskc.leak.side_file import INPUT_SETTINGS, Site
from maskc.leak.statistics import Sample

Tested = Result | Analysis

SILENT_WITHOUT_MASKS = "  nothing leaks although the masks are off, so this test shows nothing"

_LISTED, _SEARCHED = 8, 2000  # of the worst samples
_NAMED_PLACES, _SHOWN_ELEMENTS = 12, 4
_PRODUCTS = {2: "pairs", 3: "triples"}


def some_of(places: Sequence[str]) -> str:
    more = len(places) - _NAMED_PLACES
    return ", ".join(places[:_NAMED_PLACES]) + f" and {more:,} more" * (more > 0)


def _verdict(result: Tested, control: Tested | None, doubts: list[str]) -> str:
    """A quiet result counts only if the same test sees the secret once the masks are off."""
    if result.leaks:
        return "leak"
    return "quiet" if control and control.leaks and not doubts else "undecided"


def outcome_data(result: Tested, control: Tested | None, doubts: list[str]) -> dict[str, Any]:
    order = result.side.order
    return {
        **{key: getattr(result.side, key) for key in ("simulated", "model", "noise", *INPUT_SETTINGS)},
        "verdict": _verdict(result, control, doubts),
        "doubts": doubts,
        "traces": result.traces,
        "test_order": result.plan.order,
        "tests": result.tests,
        "products": _products(result),
        "untested_orders": None if order is None else list(range(result.plan.order + 1, order + 1)),
        "threshold": result.threshold,
        "max_t": _finite(result.max_t),
        "control": control and {"traces": control.traces, "max_t": _finite(control.max_t), "leaks": control.leaks},
        "worst": [_sample_data(sample) for sample in _listed(result)],
    }


def _products(result: Tested) -> list[dict[str, Any]]:
    """A span of None means that every product of that order was tested."""
    pairs: list[dict[str, Any]] = [{"order": 2, "tests": len(result.products), "span": None}]
    return (pairs if len(result.products) else []) + [
        {"order": p.order, "tests": p.tests, "span": None if p.is_complete else p.span} for p in result.nearby
    ]


def _order_lines(result: Tested) -> Iterator[str]:
    """What was tested beyond the mean of each sample, and what was not."""
    tested, order = result.plan.order, result.side.order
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


def kind_of(result: Tested) -> str:
    return {True: "simulated traces", False: "captured traces", None: "traces of unknown origin"}[result.side.simulated]


def details_of(result: Tested) -> list[str]:
    side = result.side
    details = [f"model {side.model}"] * bool(side.model) + [name for name in (side.scope, side.board) if name]
    details += [f"test order {result.plan.order}"] + ["masks off"] * (side.masks is False)
    if isinstance(result, Analysis) and len(result.window) < result.stored.samples:
        details.append(f"samples {result.window.start}:{result.window.stop}")
    return details + ([f"noise {side.noise:g}"] if side.noise else [])


def outcome_lines(result: Tested, control: Tested | None, doubts: list[str], extent: str = "") -> Iterator[str]:
    """`extent` says what the samples lie in."""
    side = result.side
    details = details_of(result) + ["repeated sharing"] * bool(side.repeat)
    details += [f"{name} {n}" for name, n in (("fixed secret", side.fixed), ("seed", side.seed)) if n is not None]
    details += [f"given {', '.join(side.inputs)}"] if side.inputs else []
    headings = {"leak": "LEAKS in", "quiet": "quiet in", "undecided": "UNDECIDED after"}
    yield f"{headings[_verdict(result, control, doubts)]} {result.traces:,} {kind_of(result)} ({', '.join(details)})"
    counts = " and ".join(f"{p['tests']:,} {_PRODUCTS[p['order']]}" for p in _products(result))
    yield (
        f"  largest |t| {result.max_t:.2f}; threshold {result.threshold:.2f}, which is 4.5 corrected for "
        f"{len(result.singles):,} distinct samples{counts and f' and their {counts}'}{extent}"
    )
    if control:
        outcome = "leak, as they must" if control.leaks else "do not leak either, so this test shows nothing"
        yield f"  with masks off, {control.traces:,} {kind_of(control)} {outcome} (|t| {control.max_t:.2f})"
    if not result.leaks:
        yield from _order_lines(result)


def verdict_data(assessment: Assessment) -> dict[str, Any]:
    result = assessment.result
    return {
        **outcome_data(result, assessment.control, _doubts(assessment)),
        "instructions": result.simulator.instructions,
        "samples": result.simulator.samples,
        "declassified": _declassified(result),
        "left_out_samples": result.left_out,
        "paths": [_path_data(own) for own in assessment.results],
        "uncovered": [_place_data(gap.address, gap.place) | {"never_ran": gap.never_ran} for gap in assessment.gaps],
    }


def _path_data(result: Result) -> dict[str, Any]:
    return {
        "public_inputs": _publics(result),
        "instructions": result.simulator.instructions,
        "tests": result.tests,
        "threshold": result.threshold,
        "max_t": _finite(result.max_t),
        "held": [{"place": place, "values": values} for place, values in _held(result).items()],
    }


def _held(result: Result) -> Counter[str]:
    """How many values each line declassifies on this path."""
    held: Counter[str] = Counter()
    for address, values in Counter(result.simulator.held_at.tolist()).items():
        held[_line_at(result, address)] += values
    return held


def _line_at(result: Result, address: int) -> str:
    place = result.simulator.lines.at(address)
    return f"{place.file}:{place.line}" if place else f"{address:#x}"


def _publics(result: Result) -> dict[str, list[int]]:
    return named(result.simulator.manifest, result.simulator.publics)


def _doubts(assessment: Assessment) -> list[str]:
    never_ran, one_way = ([str(gap) for gap in assessment.gaps if gap.never_ran == kind] for kind in (True, False))
    found = (("runs the code at", never_ran), ("takes", one_way))
    doubts = [f"no input was found that {what} {some_of(places)}" for what, places in found if places]
    quiet = [result for result in assessment.results if not result.leaks]
    if lines := list(dict.fromkeys(_line_at(own, site.address) for own in quiet for site in own.simulator.mixed)):
        doubts.append(f"shares meet a declassified value at {some_of(lines)}, and no t-test can judge what follows")
    if lines := list(dict.fromkeys(_line_at(own, at) for own in quiet for at in own.simulator.mask_dependent)):
        doubts.append(f"what is declassified at {some_of(lines)} depends on masks or random words, which it gives away")
    return doubts


def _path_lines(assessment: Assessment) -> Iterator[str]:
    def inputs(result: Result) -> str:
        parts = [f"{name} = {_elements(values)}" for name, values in _publics(result).items()]
        held = result.simulator.held
        return ", ".join(parts if held is None else [*parts, f"declassified {_elements(held.tolist())}"])

    result, extent = assessment.result, "" if assessment.gaps else ", enough to cover the code"
    if extent and any(a.encoding == "public" and a.given is not None for a in result.simulator.manifest.inputs):
        extent = ", for the given inputs only"
    if result.leaks:
        yield from [f"  on the path of {inputs(result)}"] * bool(inputs(result))
    elif len(assessment.results) > 1:
        yield f"  {len(assessment.results)} paths with {result.traces:,} simulated traces each{extent}:"
        for own in assessment.results:
            yield f"    {inputs(own)}: largest |t| {own.max_t:.2f} in {own.simulator.instructions:,} instructions"
    elif inputs(result):
        yield f"  one path{extent}: {inputs(result)}"
    yield from (f"  {doubt}" for doubt in _doubts(assessment))


def _elements(values: list[int]) -> str:
    shown = ", ".join(map(str, values[:_SHOWN_ELEMENTS]))
    return shown if len(values) == 1 else f"[{shown}{', ...' * (len(values) > _SHOWN_ELEMENTS)}]"


def verdict_lines(assessment: Assessment) -> Iterator[str]:
    result, control = assessment.result, assessment.control
    extent = f" in {result.simulator.instructions:,} instructions"
    extent += f", and for {result.paths} paths" * (result.paths > 1)
    yield from outcome_lines(result, control, _doubts(assessment), extent)
    yield from _path_lines(assessment)
    if not control and not result.leaks:
        yield SILENT_WITHOUT_MASKS
    if declassified := _declassified(result):
        places = sorted({f"{d['file']}:{d['line']}" if d["file"] else f"{d['address']:#x}" for d in declassified})
        yield f"  left out: {result.left_out:,} samples of what is declassified at {', '.join(places)}"
    if held := reduce(or_, map(_held, assessment.results)):
        counts = [f"{values:,} at {place}" for place, values in held.items()]
        yield f"  held equal in both sets: the declassified values, at most {some_of(counts)}"
        if not result.leaks:
            yield "  NOT covered: other declassified values, as of more attempts, and what any of them reveal"


def _sample_data(sample: Sample) -> dict[str, Any]:
    own, *others = ({"sample": site} if isinstance(site, int) else vars(site) for site in (sample.site, *sample.others))
    return {"t": _finite(sample.t), **own, **dict(zip(("partner", "third"), others, strict=False))}


def worst_rows(result: Tested) -> list[list[str]]:
    """A table with its heading. A product takes a row for each factor, unless they are only numbers."""
    samples = _listed(result)
    if samples and isinstance(samples[0].site, int):
        rows = [[f"{sample.t:+.2f}", str(sample.site), ", ".join(map(str, sample.others))] for sample in samples]
        return [["t", "sample", "with" * (result.plan.order > 1)], *rows]
    rows = [["t", "step", "address", "state", "instruction", "source"]]
    for sample in samples:
        rows.append([f"{sample.t:+.2f}", *_cells(sample.site)])
        rows += [["  with", *_cells(site)] for site in sample.others]
    return rows


def _cells(site: Site | int) -> list[str]:
    assert isinstance(site, Site)
    source = f"{site.file}:{site.line}" if site.file is not None else site.function or ""
    return [f"{site.step:,}", f"{site.address:#010x}", site.state, site.instruction, source]


def _listed(result: Tested) -> list[Sample]:
    """Only the worst iteration of a loop, so that one instruction does not fill the list."""
    found: dict[object, Sample] = {}
    for sample in islice(result.worst(), _SEARCHED):
        if len(found) == _LISTED or (result.leaks and abs(sample.t) <= result.threshold):
            break
        site, partners = sample.site, [other.address for other in sample.others[:1] if isinstance(other, Site)]
        found.setdefault((site.address, site.state, *partners) if isinstance(site, Site) else sample, sample)
    return list(found.values())


def _declassified(result: Result) -> list[dict[str, Any]]:
    return [_place_data(address, result.simulator.lines.at(address)) for address in sorted(result.simulator.reveals)]


def _place_data(address: int, place: Place | None) -> dict[str, Any]:
    return {"address": address, "file": place and place.file, "line": place and place.line}


def _finite(t: float) -> float:
    """JSON has no infinity."""
    return max(-sys.float_info.max, min(t, sys.float_info.max))
