"""A verdict in words. Each kind has its own, and none is ever worded as a stronger one."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from maskc.errors import Place
from maskc.verify.prover import Verdict

Fields = Mapping[str, Any]

_MOST_SHARES_SHOWN = 6
_MOST_FINDINGS_SHOWN = 8
_MOST_INPUTS_SHOWN = 8
_KINDS = {
    "domain": "everything in the domain of",
    "load": "the word of memory loaded by",
    "store": "the word of memory written by",
}
_FACTS = {
    "declassifies": "the value that is declassified may be public",
    "converts": "the value that is converted is below {modulus}",
}
_TIMING = {
    "proved": "constant time, proved, if the time of a load or a store does not depend on its address",
    "leak": "FAILED, not constant time",
    "undecided": "undecided whether it is constant time",
}
_PRIMASK = "PRIMASK"
_NOT_HIDDEN = "twiddle masks leave zero, the coset and ratios in view, and shuffling changes only the order"


def verdict_text(verdict: Verdict) -> str:
    name, source, binary = _name(verdict["property"]), verdict["source"], verdict["binary"]
    lines = [f"source: {_headline(source, name)}", *_indented(_source_details(source))] if source else []
    if binary:
        lines += [f"binary, in the model '{binary['model']}': {_headline(binary, name)}"]
        lines += _indented(_binary_details(binary))
    elif timing := verdict.get("constant_time"):
        lines.append(f"binary: {_timing_headline(timing)}")
        lines += _indented([*_run_details(timing), *_interrupts(timing), *_facts(timing)])
    else:
        lines.append(f"binary: not checked, since {verdict['binary_not_checked']}")
    if verdict["hiding"]:
        lines.append(f"hiding: {' and '.join(verdict['hiding'])}, which no verdict covers: {_NOT_HIDDEN}")
    if verdict["assumes"]:
        lines.append(f"assumes: {verdict['assumes']}")
    lines += [f"assumes: {assumption}" for assumption in verdict["assumptions"]]
    overall = source if source and (not binary or source["verdict"] == verdict["verdict"]) else binary or {"parts": []}
    varies = verdict["verdict"] == "leak" and "constant_time" in verdict
    overall = overall | {"verdict": verdict["verdict"]}
    headline = _timing_headline(verdict["constant_time"]) if varies else _headline(overall, name)
    return "\n".join([f"{verdict['entry']} at order {verdict['order']}: {headline}", *_indented(lines)])


def why_undecided(verdict: Verdict) -> str:
    """In one line: the first thing that stood in the way."""
    source, binary = verdict["source"] or {}, verdict["binary"] or {}
    runs = {"the source": source, "the binary": binary.get("entry"), "maskc_rng_fill": binary.get("random_source")}
    for name, run in runs.items():
        if run and run["verdict"] in ("undecided", "hiding") and (reason := next(_obstacles(run), None)):
            return f"in {name}, {reason}"
    return str(_headline(binary, _name(verdict["property"])) if binary else verdict["binary_not_checked"])


def _obstacles(run: Fields) -> Iterator[str]:
    def at(place: Fields, reason: str) -> str:
        return f"{reason} ({where[:-2]})" if (where := _place(place)) else reason

    yield from (at(part["place"], part["reason"]) for part in run["parts"] if part["verdict"] == "undecided")
    if "reason" in run:
        yield run["reason"]
    if "obstacle" in run:
        yield at(run["obstacle"], run["obstacle"]["reason"])
    if run.get("declassification", {}).get("verdict") == "undecided":
        yield run["declassification"]["reason"]
    yield from (f"a rule may be broken in {finding['state']}" for finding in run.get("findings", []))


def _timing_headline(run: Fields) -> str:
    findings = run["findings"] if run["verdict"] == "leak" else []
    if findings and all(own["state"] == _PRIMASK or "interrupt" in own["problem"] for own in findings):
        return "FAILED, it does not mask interrupts as its manifest states"
    return _TIMING[run["verdict"]]


def _indented(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _name(property_: str) -> str:
    return "probing secure" if property_ == "probing" else property_.upper()


def _headline(verdict: Fields, name: str) -> str:
    has_witness = "parts" in verdict or any("witness" in part for part in verdict["entry"]["parts"])
    if verdict.get("declassification", {}).get("verdict") == "leak":
        return "FAILED, it declassifies a value that depends on its masks"
    return {
        "proved": f"{name}, proved",
        "leak": f"LEAK, not {name}" if has_witness else "FAILED, the code breaks the model's rules",
        "undecided": f"undecided whether it is {name}",
        "hiding": f"hiding only, and not {name}",
    }[verdict["verdict"]]


def _place(place: Fields) -> str:
    if "address" in place:
        return f"{place['place']}: " if place.get("place") else ""
    return f"{Place(place['file'], place['line'], place['column'])}: " if "file" in place else ""


def _instruction(at: Fields) -> str:
    if not at["address"]:
        return "from before the call"
    text = f"'{at['instruction']}' " if at["instruction"] else ""
    return f"by {text}at {at['address']:#x}" + (f" ({at['place']})" if at["place"] else "")


def _values(transition: Fields) -> Iterator[str]:
    return (f"  {value['value']}, {_instruction(value)}" for value in transition["values"])


def _probe(probe: Fields) -> list[str]:
    if probe["kind"] in ("input", "output"):
        return [str(probe["text"])]
    shares = probe["from"]
    origin = f", from {', '.join(shares)}" if 0 < len(shares) <= _MOST_SHARES_SHOWN else ""
    if transition := probe.get("meeting"):
        what = f"two values that meet in {transition['state']}" if transition["state"] else f"one {probe['kind']}"
        return [f"{what}{origin}:", *_values(transition)]
    what = f"{_KINDS.get(probe['kind'], 'the value of')} " + (f"'{probe['text']}'" if probe["text"] else "this line")
    return [_place(probe) + what + origin]


def _count(sets: float) -> str:
    return f"{round(sets):,}" if sets < 1e15 else f"{sets:.1e}"


def _coverage(part: Fields) -> str:
    if not part["total_sets"]:
        return "no set of probes was checked"
    secure = f"{_count(part['decided_sets'])} of {_count(part['total_sets'])} sets of probes are secure"
    secure += f", among them all sets of up to {part['secure_up_to']}" if part["secure_up_to"] else ""
    return secure


def _parts(parts: Iterable[Fields]) -> Iterator[str]:
    # One line of source may become many circuits, as the batches of an adder do.
    alike: dict[object, list[Fields]] = {}
    for number, part in enumerate(parts):
        holds = part["verdict"] not in ("leak", "undecided")
        certified = "certificate_steps" in part
        key = (_place(part["place"]), part["property"], part["verdict"], certified) if holds else number
        alike.setdefault(key, []).append(part)
    for group in alike.values():
        part = group[0]
        place = _place(part["place"])
        if part["verdict"] == "leak":
            yield from _witness(part["witness"], part["property"])
            if part["runs"]:
                yield f"found by sampling, in {part['runs']:,} runs of each"
        elif part["verdict"] == "undecided":
            yield f"{place}{part['reason']}"
            for first, *rest in map(_probe, part.get("stuck_at", [])):
                yield from _indented([f"stuck at {first}", *rest])
            yield f"coverage: {_coverage(part)}"
        elif total := sum(own["total_sets"] for own in group):
            sets = f"{_count(total)} sets of probes"
            circuits = f" of {len(group)} circuits" if len(group) > 1 else ""
            given = ", and what it recombines is uniform" if part.get("recombines") else ""
            cached = " (cached)" if all(own.get("cached") for own in group) else ""
            how = ", by a certificate" if "certificate_steps" in part else ""
            how += ", by a uniform state" if part.get("uniform_state") else ""
            yield f"{place}{_name(part['property'])} in all {sets}{circuits}{how}{given}{cached}"


def _smaller_instance(smaller: Fields) -> Iterator[str]:
    size = ", ".join(f"{name}={value}" for name, value in smaller["parameters"].items())
    outcome = {"leak": "leaks", "undecided": "is undecided too"}.get(smaller["verdict"], "has no leak")
    yield f"the smaller instance with {size} {outcome}, which decides nothing at this size"
    yield from _indented(_parts(part for part in smaller["parts"] if part["verdict"] == "leak"))


def _source_details(source: Fields) -> Iterator[str]:
    if "reason" in source:
        yield source["reason"]
    elif source["verdict"] == "proved" and source["method"] == "composition":
        yield "by composition of its leaves:" if source["parts"] else "it is sharewise throughout"
    yield from _parts(source["parts"])
    if smaller := source.get("smaller"):
        yield from _smaller_instance(smaller)
    for place in source.get("declassified", []):
        yield f"{_place(place)}declassifies a value, which is assumed to be fit to publish"
    if found := source.get("declassification"):
        yield _declassification(found)


def _declassification(found: Fields) -> str:
    if found["verdict"] == "leak":
        first, second = ("nothing" if value is None else f"{value:#x}" for value in found["values"])
        return (
            f"{found['place']}: for the same secrets, this declassifies {first} under some masks and {second} under "
            "others; declassify only a function of the secrets"
        )
    if found["verdict"] == "undecided":
        return str(found["reason"])
    if found["verdict"] == "proved":
        reason = found.get("reason", "no work on single shares reaches it")
        return f"what it declassifies depends on no mask, since {reason}"
    return (
        f"what it declassifies is assumed to depend on no mask: it was the same under {found['masks']} masks "
        f"for each of {found['inputs']} inputs"
    )


def _binary_details(binary: Fields) -> Iterator[str]:
    if (stuck := binary["entry"].get("not_split_at")) and binary["verdict"] != "leak":
        where = f"{stuck['address']:#x}" + (f" ({stuck['place']})" if stuck.get("place") else "")
        yield f"the proof could not be split into gadgets at {where}, so the whole entry was taken as one circuit"
    yield from _run_details(binary["entry"])
    yield from _interrupts(binary["entry"])
    yield from _facts(binary["entry"])
    yield from _leftovers(binary["entry"].get("leftovers", []))
    if "random_source" not in binary:
        return
    if binary["random_source"]["verdict"] == "proved":
        masks = ", and no interrupt finds one" * ("masked_cycles" in binary["random_source"])
        yield f"maskc_rng_fill of {binary['board']}: its words never meet{masks}"
    else:
        yield from ["in maskc_rng_fill:", *_indented(_run_details(binary["random_source"]))]


def _interrupts(run: Fields) -> Iterator[str]:
    if run["verdict"] in ("leak", "undecided"):
        return
    if "masked_cycles" in run:
        yield f"no interrupt finds a secret, and they stay masked for at most {run['masked_cycles']:,} simulated cycles"
    elif run.get("masks_interrupts"):
        yield "no interrupt finds a secret"


def _fault_of_mask(finding: Fields) -> Iterator[str]:
    *start, end = finding["values"]
    cycles = finding.get("cycles", 0)
    length = "with no bound" if cycles >= 2**31 - 1 else f"for up to {cycles:,} simulated cycles"
    yield f"{finding['problem']}{f', {length}' if cycles else ''}:"
    yield from (f"  masked {_instruction(own)}" for own in start)
    yield f"  reached {_instruction(end)}"


def _leftovers(leftovers: list[Fields]) -> Iterator[str]:
    """They are no part of the claim."""
    states: dict[str, dict[str, None]] = {}
    for leftover in leftovers:
        states.setdefault(leftover["problem"], {})[leftover["state"].removeprefix("the ")] = None
    for problem, names in states.items():
        yield f"apart from the claim, these hold a secret {problem.partition('there ')[2]}: {', '.join(sorted(names))}"


def _facts(run: Fields) -> Iterator[str]:
    if run["verdict"] != "leak":
        facts = (f"{_place(fact)}{_FACTS[fact['kind']].format(**fact)}" for fact in run["from_source"])
        yield from (f"taken from the source: {fact}" for fact in dict.fromkeys(facts))


def _run_details(run: Fields) -> Iterator[str]:
    yield from _parts(run["parts"])
    for finding in run["findings"][:_MOST_FINDINGS_SHOWN]:
        if finding["state"] == _PRIMASK:
            yield from _fault_of_mask(finding)
            continue
        pair = len(finding["values"]) == 2 and finding["problem"].startswith(("meet", "are"))
        yield f"in {finding['state']}, {'these' if pair else 'this'} {finding['problem']}:"
        yield from _values(finding)
    if (more := len(run["findings"]) - _MOST_FINDINGS_SHOWN) > 0:
        yield f"and {more} more; --json lists them"
    if "obstacle" in run and run["verdict"] != "leak":
        yield f"{_place(run['obstacle'])}stopped at {run['obstacle']['address']:#x}: {run['obstacle']['reason']}"
    if "reason" in run and run["verdict"] != "leak":
        yield run["reason"]


def _witness(witness: Fields, property_: str) -> Iterator[str]:
    def values(assignment: Mapping[str, int]) -> str:
        return ", ".join(f"{name} = {value}" for name, value in assignment.items())

    for number, (first, *rest) in enumerate(map(_probe, witness["probes"]), 1):
        yield from [f"probe {number}: {first}", *rest]
    if property_ != "probing":
        limit = f"{witness['allowed_shares']} share{'s' * (witness['allowed_shares'] != 1)}"
        scope = "of all inputs together, besides the probed outputs'" if property_ == "pini" else "of each input"
        yield f"{_name(property_)} allows them to depend on {limit} {scope}"
        yield f"they depend on {', '.join(witness['depends_on'])}"
    if given := [f"{own['name']} = {own['value']}" for own in witness.get("public_inputs", [])]:
        yield f"on the path for {', '.join(given[:_MOST_INPUTS_SHOWN])}{', ...' * (len(given) > _MOST_INPUTS_SHOWN)}"
    public = f" (public values: {', '.join(map(str, witness['public']))})" if witness["public"] else ""
    yield f"they tell {values(witness['first'])} from {values(witness['second'])}{public}"
