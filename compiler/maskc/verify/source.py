"""The verdict on a source."""

from __future__ import annotations

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from maskc.build.program import Program
from maskc.build.user_code import running_user_code
from maskc.errors import MaskcError
from maskc.files import scratch_folder
from maskc.language.parameters import complete
from maskc.language.types import call_with
from maskc.programs import STDIN
from maskc.verify.declassified import check_declassified
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover, Verdict, annotate


def verify_source(program: Program, property_: str | None, limits: Limits, cache: Path | None) -> Verdict:
    with scratch_folder() as folder:
        program.run(["--mask-print-interface=output=interface"], folder, once=True)
        interface = json.loads((folder / "interface").read_text(encoding="utf-8"))
    prover = Prover(property_ or interface["claim"].replace("none", "probing"), limits, cache)
    smaller = _smaller_parameters(program)
    verdict: Verdict
    if program.order == 0:
        kind = "hiding" if interface["hiding"] else "undecided"
        verdict = {"verdict": kind, "reason": "order 0 has one share, so nothing is masked", "parts": []}
        verdict["declassified"] = interface.get("declassified", [])
    else:
        verdict = prover.prove(partial(program.run, once=True))
        if smaller and verdict["verdict"] == "undecided":
            # It decides nothing of this size, but its witness may show the author what is wrong.
            found = prover.prove(partial(program.with_parameters(smaller).run, once=True))
            verdict["smaller"] = {"parameters": smaller, "verdict": found["verdict"], "parts": found["parts"]}

    def name_file(place: Verdict) -> None:
        if place.get("file") == STDIN:
            place["file"] = program.mlir_path

    annotate(verdict, name_file)
    leaves_ignore_masks = verdict.pop("leaves_ignore_masks", False)
    if program.order and verdict["verdict"] != "leak" and verdict["declassified"]:
        found = check_declassified(program, interface.get("declassifies_from"), leaves_ignore_masks)
        verdict["declassification"] = found
        if found["verdict"] in ("leak", "undecided"):
            verdict["verdict"] = found["verdict"]
    return {
        "entry": interface["entry"],
        "order": program.order,
        "parameters": program.parameters,
        "property": prover.property,
        "assumes": "; ".join(program.assumptions(interface)) or None,
        "hiding": interface["hiding"],
        "arguments": interface["arguments"],
        **verdict,
    }


def _smaller_parameters(program: Program) -> dict[str, Any]:
    """What the gadget's `reduced` gives, or nothing if that is no other instance."""
    gadget = program.source.gadget
    if not gadget or not gadget.reduced:
        return {}
    with running_user_code(gadget.place):
        smaller = call_with(gadget.reduced, program.parameters)
    if not isinstance(smaller, Mapping):
        raise MaskcError(f"a gadget's reduced must return a dict of parameters, not {smaller!r}", gadget.place)
    changed = complete(program.source.parameters, {**program.parameters, **smaller})
    return dict(smaller) if changed != program.parameters else {}
