"""The theorem behind `mask.recombine`, and how far a run checks it for itself."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import Any

from maskc.programs import run_passes
from maskc.verify.prover import Prover

THEOREM = (
    "B2A is PINI (Bronchain and Cassiers, 'Bitslicing Arithmetic/Boolean Masking Conversions for Fun and Profit', "
    "TCHES 2022)"
)
# The smallest conversion that has a carry, for each kind of fresh share.
_SMALL = {"mod2k": "!mask.mod2k<2>", "modq": "!mask.modq<3>"}
_SECONDS = 4.0


def check_conversions(kinds: list[str], order: int, prover: Prover) -> dict[str, Any]:
    """Proves the compiler's own conversions as whole circuits, at each order that the time allows."""
    deadline = _passes_seconds() + min(_SECONDS, prover.limits.seconds)
    citation: dict[str, Any] = {"theorem": THEOREM, "types": [_SMALL[kind] for kind in kinds], "checked_order": 0}
    for own_order in range(1, order + 1):
        for type_ in citation["types"]:
            # Even after the deadline, a proof that is in the cache counts.
            limits = replace(prover.limits, seconds=max(deadline - _passes_seconds(), 0.5))
            verdict = _prove_whole(type_, own_order, Prover("pini", limits, prover.cache))
            if verdict["verdict"] == "leak":
                return citation | {"leak": {"type": type_, "order": own_order, "parts": verdict["parts"]}}
            if verdict["verdict"] != "proved":
                return citation
        citation["checked_order"] = own_order
    return citation


def _passes_seconds() -> float:
    """Processor time, as every limit on a proof is."""
    times = os.times()
    return times.children_user + times.children_system


def _conversion_to(type_: str) -> str:
    return f"""
        module {{
          func.func @convert(%x: !mask.bool<2>) -> {type_} {{
            %y = mask.convert %x : !mask.bool<2> -> {type_}
            return %y : {type_}
          }}
        }}"""


def _prove_whole(type_: str, order: int, prover: Prover) -> dict[str, Any]:
    front = [f"--mask-set-order=order={order}", "--mask-check-source", "--mask-wrap-entry"]
    return prover.prove(lambda passes, folder: run_passes(_conversion_to(type_), front + passes, folder, None), "whole")
