"""The verdict on code that maskc did not compile, and what that verdict takes for granted."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from maskc.contract import Contract
from maskc.verify.binary import run_on
from maskc.verify.prover import Prover, Verdict


def check_foreign(contract: Contract, model: Path, prover: Prover) -> Verdict:
    """No source vouches for this code, so whatever falls short of a proof is undecided."""
    result = run_on(contract, model, prover, ())
    entry = result["entry"]
    if entry["verdict"] != "leak" and (facts := entry["from_source"]):
        reason = f"its proof needs an assumption on a value at {facts[0]['address']:#x}, which no source makes"
        entry |= {"verdict": "undecided", "reason": entry.get("reason", reason)}
    entry["from_source"] = []
    return {"verdict": entry["verdict"], "is_foreign": True, **result}


def check_foreign_timing(contract: Contract, model: Path, prover: Prover) -> Verdict:
    run: Verdict = run_on(contract, model, replace(prover, property="probing", cache=None), (), "only-timing")["entry"]
    return run


def assumptions(contract: Contract, masks_interrupts: bool) -> Iterator[str]:
    if name := contract.random_word or contract.random_fill:
        what = "its result" if contract.random_word else "its buffer"
        yield f"{name} is not followed: it does not fail, leaks nothing, and leaves its words only in {what}"
    elif contract.random_register:
        yield f"each read of {contract.random_register:#x} gives a new random word, and its neighbours are public"
    yield "at the call, no register, latch or free word of the stack holds a secret, and neither does an output"
    yield "writable globals hold public values at the call"
    if masks_interrupts:
        yield "the caller is privileged, the random source keeps PRIMASK, and handlers leave no secret behind"
    taken = "no NMI or fault strikes" if masks_interrupts else "no interrupt is taken"
    yield f"{taken}, and the caller lets no other secret meet those that the call leaves behind"
    yield "the arguments start at whole words and do not overlap, and no branch depends on the distance between two"
    yield "each share is within its bits or below its modulus"


def layouts(contract: Contract) -> Iterator[str]:
    """Where a row is padded, code with another layout could find a share in what the check takes for padding."""
    for own in contract.inputs:
        if own.shares > 1 and own.count_from and own.element_bytes < 4:
            yield f"each share of {own.name} is padded to whole words with public bytes"
        elif own.shares > 1 and own.stride_bytes > own.count * own.element_bytes:
            yield f"the shares of {own.name} start {own.stride_bytes} bytes apart, with public bytes between them"
