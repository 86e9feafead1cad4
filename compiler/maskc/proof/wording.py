"""A verdict in words. Each kind has its own, and none is ever worded as a stronger one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from maskc.errors import Place
from maskc.proof.verify import Verdict

_MOST_SHARES_SHOWN = 6
_KINDS = {"domain": "everything in the domain of", "load": "the word of memory loaded by"}


def verdict_text(verdict: Verdict) -> str:
    details = [*_details(verdict), *_assumptions(verdict)]
    return "\n".join(
        [f"{verdict['entry']} at order {verdict['order']}: {_headline(verdict)}", *(f"  {d}" for d in details)]
    )


def _name(property_: str) -> str:
    return "probing secure" if property_ == "probing" else property_.upper()


def _size(verdict: Verdict) -> str:
    sizes = [f"{name}={value}" for name, value in verdict.get("reduced_size", {}).items()]
    narrowed = [part["bits"] for part in verdict["parts"] if "bits" in part]
    return ", ".join([*sizes, *([f"words of {min(narrowed)} bits"] if narrowed else [])])


def _headline(verdict: Verdict) -> str:
    name = _name(verdict["property"])
    return {
        "proved": f"{name}, proved",
        "reduced": f"{name}, exhaustive at a reduced size ({_size(verdict)}); the full size is not proved",
        "leak": f"LEAK, not {name}" + (f" at the reduced size {_size(verdict)}" if "reduced_size" in verdict else ""),
        "undecided": f"undecided whether it is {name}",
    }[verdict["verdict"]]


def _place(place: Mapping[str, Any]) -> str:
    return f"{Place(place['file'], place['line'], place['column'])}: " if "file" in place else ""


def _probe(probe: Mapping[str, Any]) -> str:
    if probe["kind"] in ("input", "output"):
        return str(probe["text"])
    what = f"{_KINDS.get(probe['kind'], 'the value of')} " + (f"'{probe['text']}'" if probe["text"] else "this line")
    shares = probe["from"]
    return _place(probe) + what + (f", from {', '.join(shares)}" if 0 < len(shares) <= _MOST_SHARES_SHOWN else "")


def _count(sets: float) -> str:
    return f"{round(sets):,}" if sets < 1e15 else f"{sets:.1e}"


def _details(verdict: Verdict) -> Iterator[str]:
    if "reason" in verdict:
        yield verdict["reason"]
    elif verdict["verdict"] in ("proved", "reduced") and verdict["method"] == "composition":
        yield "by composition of its leaves:" if verdict["parts"] else "it is sharewise throughout"
    for part in verdict["parts"]:
        place = _place(part["place"])
        if part["verdict"] == "leak":
            yield from _witness(part["witness"], part["property"])
        elif part["verdict"] == "undecided":
            yield f"{place}{part['reason']}"
            yield from (f"  stuck at {_probe(probe)}" for probe in part.get("stuck_at", []))
            yield (
                f"coverage: {_count(part['decided_sets'])} of {_count(part['total_sets'])} sets of probes are secure, "
                f"among them all sets of up to {part['secure_up_to']}"
                if part["total_sets"]
                else "coverage: no set of probes was checked"
            )
        else:
            cached = " (cached)" if part.get("cached") else ""
            yield f"{place}{_name(part['property'])} in all {_count(part['total_sets'])} sets of probes{cached}"


def _witness(witness: Mapping[str, Any], property_: str) -> Iterator[str]:
    def values(assignment: Mapping[str, int]) -> str:
        return ", ".join(f"{name} = {value}" for name, value in assignment.items())

    for number, probe in enumerate(witness["probes"], 1):
        yield f"probe {number}: {_probe(probe)}"
    if property_ != "probing":
        limit = f"{witness['allowed_shares']} share{'s' * (witness['allowed_shares'] != 1)}"
        scope = (
            "of all inputs together, besides those of the probed outputs" if property_ == "pini" else "of each input"
        )
        yield f"{_name(property_)} allows them to depend on {limit} {scope}"
        yield f"they depend on {', '.join(witness['depends_on'])}"
    public = f" (public values: {', '.join(map(str, witness['public']))})" if witness["public"] else ""
    yield f"they tell {values(witness['first'])} from {values(witness['second'])}{public}"


def _assumptions(verdict: Verdict) -> Iterator[str]:
    yield from (f"{_place(place)}declassifies a value" for place in verdict.get("declassified", []))
    if verdict["assumes"]:
        yield f"assumes: {verdict['assumes']}"
    yield "model: one probe reads one value or one domain of the source; the binary was not checked"
