"""The verdict on traces from a file, as text and as data. It has the shape of a campaign's."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from maskc.errors import Place, reported_at
from maskc.leak.analysis import Analysis
from maskc.leak.campaign import Sample
from maskc.leak.report import (
    LISTED,
    SILENT_WITHOUT_MASKS,
    finite,
    listed,
    order_lines,
    outcome_data,
    outcome_lines,
    sample_json,
    sample_rows,
    verdict_of,
)
from maskc.leak.side_file import SideFile
from maskc.leak.simulator import Site
from maskc.leak.stored import StoredTraces
from maskc.schemas import Parsed, validate

_KNOWN = ("entry", "order", "backend", "harden", "parameters", "simulated", "model")
_SETTINGS = ("masks", "noise", "seed", "fixed", "repeat")
_CAPTURE = ("board", "scope", "offset", "shortest_trigger", "longest_trigger")


@dataclass(frozen=True)
class _SiteRecord(Parsed):
    step: int
    address: int
    state: str
    instruction: str
    function: str | None
    file: str | None
    line: int | None


def kind_of(side: SideFile) -> str:
    return {True: "simulated traces", False: "captured traces", None: "traces of unknown origin"}[side.simulated]


def title_of(stored: StoredTraces) -> str:
    side = stored.side
    if side.entry is None or side.order is None:
        return str(stored.path)
    how = "C" if side.backend == "c" else side.harden and f"harden {side.harden}"
    return f"{side.entry} at order {side.order}" + (f" ({how})" if how else "")


def details_of(result: Analysis) -> list[str]:
    side, window = result.stored.side, result.window
    details = [f"model {side.model}"] * bool(side.model) + [name for name in (side.scope, side.board) if name]
    details += [f"test order {result.plan.order}"] + ["masks off"] * (side.masks is False)
    details += [f"samples {window.start}:{window.stop}"] * (len(window) < result.stored.samples)
    return details + ([f"noise {side.noise:g}"] if side.noise else [])


def stored_data(result: Analysis, control: Analysis | None) -> dict[str, Any]:
    stored, side = result.stored, result.stored.side
    if side.samples is None:
        worst = [
            {
                "t": finite(t),
                "sample": one,
                **{key: {"sample": n} for key, n in zip(("partner", "third"), others, strict=False)},
            }
            for t, (one, *others) in _worst_samples(result)
        ]
    else:
        worst = [sample_json(sample) for sample in _worst_sites(result)]
    return {
        **{key: getattr(side, key) for key in (*_KNOWN, *_SETTINGS)},
        "from": str(stored.path),
        "labels": str(stored.labels_path),
        "capture": _capture_data(result) if side.simulated is False else None,
        **outcome_data(result, control, result.doubts(control), side.order),
        "set_sizes": dict(zip(("fixed", "random"), result.set_sizes, strict=True)),
        "instructions": None,
        "samples": stored.samples,
        "window": [result.window.start, result.window.stop],
        "worst": worst,
        "declassified": None,
        "left_out_samples": None,
        "paths": None,
        "uncovered": None,
    }


def stored_lines(result: Analysis, control: Analysis | None) -> Iterator[str]:
    side = result.stored.side
    details = details_of(result) + ["repeated sharing"] * bool(side.repeat)
    details += [
        f"{name} {value}" for name, value in (("fixed secret", side.fixed), ("seed", side.seed)) if value is not None
    ]
    kinds = kind_of(side), kind_of(control.stored.side) if control else ""
    doubts = result.doubts(control)
    yield from outcome_lines(result, control, verdict_of(result, control, doubts), kinds, details, extent="")
    if not result.leaks:
        yield from order_lines(result, side.order)
    notes = [text for text, _ in result.limits()]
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
        yield f"  the labels are those of {result.stored.labels_path}"


def stored_rows(result: Analysis) -> list[list[str]]:
    if result.stored.side.samples is not None:
        return sample_rows(_worst_sites(result))
    rows = [[f"{t:+.2f}", str(one), ", ".join(map(str, others))] for t, (one, *others) in _worst_samples(result)]
    return [["t", "sample", "with" * (result.plan.order > 1)], *rows]


def _capture_data(result: Analysis) -> dict[str, Any]:
    data = {key: getattr(result.stored.side, key) for key in _CAPTURE}
    return data | {"covers_call": result.covers_call, "aligned": result.is_aligned}


def _worst_samples(result: Analysis) -> list[tuple[float, list[int]]]:
    return [entry for entry in islice(result.worst(), LISTED) if not result.leaks or abs(entry[0]) > result.threshold]


def _worst_sites(result: Analysis) -> list[Sample]:
    def site(sample: int) -> Site:
        assert result.stored.side.samples is not None
        side_file = Place(str(result.stored.path.with_suffix(".json")))
        with reported_at(side_file, f"cannot read sample {sample} of the side file: "):
            own = validate(_SiteRecord, result.stored.side.samples[sample])
        source = None if own.file is None else Place(own.file, own.line)
        return Site(own.step, own.address, own.state, own.instruction, own.function, source)

    return listed(result, (Sample(site(one), t, *map(site, others)) for t, (one, *others) in result.worst()))
