"""The verdict on a source: at its own size, or else at the reduced size that it declares."""

from __future__ import annotations

import json
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maskc.driver.optimizer import STDIN
from maskc.driver.program import Program
from maskc.driver.user_code import running_user_code
from maskc.language.types import call_with

PROPERTIES = ("probing", "ni", "sni", "pini")

Verdict = dict[str, Any]  # as `maskc verify --json` prints it

# With a reduced size to fall back on, a full size that cannot be proved is searched for a leak only so long.
_PATIENCE_SECONDS = 2.0


@dataclass(frozen=True)
class Limits:
    seconds: float = 60
    mebibytes: int = 2048


def verify(program: Program, property_: str | None, limits: Limits, cache: Path | None) -> Verdict:
    started, gadget = time.monotonic(), program.source.gadget
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        folder = Path(name)
        if cache:
            (folder / "cache").symlink_to(cache)
        program.run(["--mask-print-interface=output=interface"], folder, once=True)
        interface = json.loads((folder / "interface").read_text(encoding="utf-8"))
        property_ = property_ or interface["claim"].replace("none", "probing")

        def name_file(place: dict[str, Any]) -> dict[str, Any]:
            return place | {"file": program.mlir_path} if place.get("file") == STDIN else place

        def prove(subject: Program, seconds: float, patience: float) -> Verdict:
            options = f"property={property_} seconds={seconds:f} patience={patience:f} mebibytes={limits.mebibytes}"
            prover = f"--mask-prove={options} output=verdict{' cache=cache' if cache else ''}"
            subject.run(["--mask-prepare-proof", prover], folder, once=True)
            verdict: Verdict = json.loads((folder / "verdict").read_text(encoding="utf-8"), object_hook=name_file)
            return verdict

        smaller = _reduced_size(program)
        verdict: Verdict
        if program.order == 0:
            verdict = {"verdict": "undecided", "reason": "order 0 has one share, so nothing is masked", "parts": []}
        elif not smaller:
            verdict = prove(program, limits.seconds, limits.seconds)
        elif (verdict := prove(program, limits.seconds / 2, _PATIENCE_SECONDS))["verdict"] == "undecided":
            left = max(limits.seconds - (time.monotonic() - started), 0)
            verdict = prove(program.with_parameters(smaller), left, left) | {"reduced_size": smaller}
            if verdict["verdict"] == "proved":
                verdict["verdict"] = "reduced"
    return {
        "entry": interface["entry"],
        "order": program.order,
        "parameters": program.parameters,
        "property": property_,
        "model": "values and domains",
        "assumes": gadget.assumes if gadget else None,
        **verdict,
        "seconds": round(time.monotonic() - started, 2),
    }


def _reduced_size(program: Program) -> dict[str, Any]:
    """The parameters of the smaller instance, or none if there is no smaller one."""
    gadget = program.source.gadget
    if not gadget or not gadget.reduced:
        return {}
    with running_user_code(gadget.place):
        smaller = dict(call_with(gadget.reduced, program.parameters))
    return smaller if program.parameters | smaller != program.parameters else {}
