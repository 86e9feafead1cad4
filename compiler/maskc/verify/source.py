"""The verdict on a source: at its own size, or else at the reduced size that it declares."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskc.build.assumptions import assumptions_of
from maskc.build.program import Program
from maskc.build.user_code import running_user_code
from maskc.errors import MaskcError
from maskc.language.parameters import complete
from maskc.language.types import call_with
from maskc.programs import STDIN
from maskc.verify.conversions import check_conversions
from maskc.verify.declassified import check_declassified
from maskc.verify.limits import Limits
from maskc.verify.prover import Verdict, annotate, prove_pass, prover_folder, prover_options, read_proof

# With a reduced size to fall back on, sets at a full size that cannot be proved are enumerated only so long.
PATIENCE_SECONDS = 2.0


def verify_source(program: Program, property_: str | None, limits: Limits, cache: Path | None) -> Verdict:
    def name_file(place: Verdict) -> None:
        if place.get("file") == STDIN:
            place["file"] = program.mlir_path

    with prover_folder(cache) as folder:
        program.run(["--mask-print-interface=output=interface"], folder, once=True)
        interface = json.loads((folder / "interface").read_text(encoding="utf-8"))
        wanted = property_ or interface["claim"].replace("none", "probing")

        def prove(subject: Program, own: Limits, patience: float | None = None) -> Verdict:
            prover = prove_pass(prover_options(wanted, own, patience, cache))
            subject.run(["--mask-prepare-proof", prover], folder, once=True)
            return read_proof(folder)

        smaller, half = reduced_size(program), replace(limits, seconds=limits.seconds / 2)
        verdict: Verdict
        if program.order == 0:
            kind = "hiding" if interface["hiding"] else "undecided"
            verdict = {"verdict": kind, "reason": "order 0 has one share, so nothing is masked", "parts": []}
            verdict["declassified"] = interface.get("declassified", [])
        elif not smaller:
            verdict = prove(program, limits)
        elif (verdict := prove(program, half, PATIENCE_SECONDS))["only_too_large"]:
            full_size = verdict["parts"]
            verdict = prove(program.with_parameters(smaller), half) | {"reduced_size": smaller, "full_size": full_size}
            if verdict["verdict"] == "proved":
                verdict["verdict"] = "reduced"
    annotate(verdict, name_file)
    if program.order and verdict["verdict"] != "leak" and verdict["declassified"]:
        found = check_declassified(program, interface.get("declassifies_from"))
        verdict["declassification"] = found
        if found["verdict"] in ("leak", "undecided"):
            verdict["verdict"] = found["verdict"]
    if verdict["verdict"] == "cited":
        verdict["cited"] = check_conversions(verdict.pop("fresh_shares"), program.order, limits, cache)
        if "leak" in verdict["cited"]:
            verdict |= {"verdict": "leak", "parts": verdict["cited"]["leak"].pop("parts")}
    return {
        "entry": interface["entry"],
        "order": program.order,
        "parameters": program.parameters,
        "property": wanted,
        "assumes": "; ".join(assumptions_of(program, interface)) or None,
        "hiding": interface["hiding"],
        "arguments": interface["arguments"],
        **verdict,
    }


def reduced_size(program: Program) -> dict[str, Any]:
    """The parameters of the smaller instance, or none if there is no smaller one."""
    gadget = program.source.gadget
    if not gadget or not gadget.reduced:
        return {}
    with running_user_code(gadget.place):
        smaller = call_with(gadget.reduced, program.parameters)
    if not isinstance(smaller, Mapping):
        raise MaskcError(f"a gadget's reduced must return a dict of parameters, not {smaller!r}", gadget.place)
    changed = complete(program.source.parameters, {**program.parameters, **smaller})
    return dict(smaller) if changed != program.parameters else {}
