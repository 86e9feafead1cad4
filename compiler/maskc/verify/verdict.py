"""The whole verdict of `maskc verify`: on the source, and then on the binary."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskc.build.program import Program
from maskc.contract import Contract
from maskc.errors import ExitStatus, MaskcError, Place
from maskc.firmware.boards import LAB_ONLY
from maskc.leakage_model import lacking_in, model_for
from maskc.manifest import CHACHA8, DEFAULT_RNG, MANIFEST, Manifest
from maskc.verify.binary import Origin, check_binary, check_timing, worst
from maskc.verify.contract import checked_lengths
from maskc.verify.foreign import assumptions, check_foreign, check_foreign_timing, layouts
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover, Verdict
from maskc.verify.source import verify_source

_PASSING = ("proved", "quiet")  # the last is the t-test's
_CHACHA8 = (
    "the words of ChaCha8 are as good as random ones, even to whoever probes its seed and its rounds, whose words "
    "follow each other without clears; no probing proof covers that"
)


@dataclass(frozen=True, kw_only=True)
class Question:
    property: str | None = None  # by default, the gadget's claim
    model: str | None = None  # by default, the build's
    source_only: bool = False
    limits: Limits = field(default_factory=Limits)


def status_of(verdict: str) -> ExitStatus:
    if verdict in _PASSING:
        return ExitStatus.FINE
    return ExitStatus.CHECK_FAILED if verdict == "leak" else ExitStatus.UNDECIDED


def verify(
    program: Program,
    build: Callable[[], AbstractContextManager[tuple[Path, Manifest]]],
    question: Question,
    cache: Path | None,
    *,
    is_untouched: bool = True,
    rng: str = DEFAULT_RNG,
) -> Verdict:
    limits = question.limits
    source = verify_source(program, question.property, limits, cache)
    verdict = {key: source.pop(key) for key in ("entry", "order", "parameters", "property", "assumes", "hiding")}
    origin = Origin(is_untouched, constants=program.module.constants, **source.pop("for_binary", {}))
    arguments = source.pop("arguments")
    verdict |= {"verdict": source["verdict"], "source": source, "binary": None, "assumptions": []}
    if question.source_only:
        verdict["binary_not_checked"] = "--source-only was given"
    elif source["verdict"] not in _PASSING and program.order:
        verdict["binary_not_checked"] = "the source is not proved"
    else:
        with build() as (folder, manifest):
            model, prover = model_for(question.model, folder, manifest), Prover(verdict["property"], limits, cache)
            if program.order:
                _require_same_arguments(arguments, folder, manifest)
            if manifest.backend == "c":
                _add_compiled_c(verdict, Contract.of_build(folder, manifest), model, prover)
            elif program.order:
                _add_binary(verdict, check_binary(folder, model, prover, origin), manifest, model)
            else:
                _add_timing(verdict, check_timing(folder, model, limits, origin), "the source is not proved")
    if verdict["verdict"] in _PASSING:
        verdict["assumptions"] = [*_standing_assumptions(verdict), *verdict["assumptions"]]
        verdict["assumptions"][1:1] = [_CHACHA8] * (rng == CHACHA8)
    return verdict


def verify_foreign(contract: Contract, question: Question, cache: Path | None) -> Verdict:
    """With the keys of `verify`, but no source."""
    if question.source_only:
        raise MaskcError("--source-only is for a source; an ELF file has only its binary to check")
    prover = Prover(question.property or contract.claim or "probing", question.limits, cache)
    verdict: Verdict = {"entry": contract.entry, "order": contract.order, "parameters": {}, "property": prover.property}
    verdict |= {"assumes": None, "hiding": [], "source": None, "binary": None, "assumptions": []}
    verdict["verdict"] = "proved" if contract.order else "undecided"  # until the binary says worse
    _add_foreign(verdict, contract, model_for(question.model, contract, contract), prover)
    if verdict["verdict"] in _PASSING:
        verdict["assumptions"] = [*_standing_assumptions(verdict), *verdict["assumptions"], *layouts(contract)]
    return verdict


def _add_binary(verdict: Verdict, binary: Verdict, manifest: Manifest, model: Path) -> None:
    binary["model_lacks"] = lacking_in(model)
    binary |= {"reads_generator": True} if manifest.generator else {}
    binary |= {"largest_lengths": lengths} if (lengths := checked_lengths(manifest)) else {}
    verdict |= {"verdict": worst(verdict["verdict"], binary["verdict"]), "binary": binary}


def _add_timing(verdict: Verdict, timing: Verdict, why_no_more: str) -> None:
    verdict |= {"constant_time": timing, "binary_not_checked": why_no_more}
    if timing["verdict"] == "leak":
        verdict["verdict"] = "leak"


def _add_foreign(verdict: Verdict, contract: Contract, model: Path, prover: Prover) -> None:
    if not contract.order:
        return _add_timing(verdict, check_foreign_timing(contract, model, prover), "order 0 masks nothing")
    _add_binary(verdict, check_foreign(contract, model, prover), contract, model)
    if verdict["verdict"] == "proved":
        verdict["assumptions"] = list(assumptions(contract, verdict["binary"]["entry"]["masks_interrupts"]))
    elif verdict["verdict"] != "leak":
        verdict["verdict"] = "undecided"
    return None


def _add_compiled_c(verdict: Verdict, contract: Contract, model: Path, prover: Prover) -> None:
    """C has no hints, so a value that may be public would pass for a leak."""
    unmarked = "declassifies" if verdict["source"]["declassified"] else "draws for hiding"
    if not verdict["source"]["declassified"] and not verdict["hiding"]:
        return _add_foreign(verdict, contract, model, prover)
    verdict["verdict"] = "undecided" if verdict["order"] else verdict["verdict"]
    verdict["binary_not_checked"] = (
        f"compiled C does not mark what the source {unmarked}; --source-only asks for the source's verdict alone"
    )
    return None


def _require_same_arguments(declared: list[dict[str, Any]], folder: Path, manifest: Manifest) -> None:
    """The check of the binary has it from the manifest which words are secret."""
    keys = ("name", "direction", "encoding", "bits", "modulus", "shares", "count_from")
    if [[own.get(key) for key in keys] for own in declared] != [
        [getattr(argument, key) for key in keys] for argument in manifest.arguments
    ]:
        raise MaskcError("these arguments are not those of the source; build it again", Place(str(folder / MANIFEST)))


def _standing_assumptions(verdict: Verdict) -> Iterator[str]:
    """What no tool checked, besides what the source declares and the places that the parts of the verdict list."""
    yield "random words are uniform and independent, and so are values drawn mod q, whose bias is at most 2^-40"
    if verdict["property"] == "probing":
        yield "the inputs are shared uniformly, and independently of each other"
    if not (binary := verdict["binary"]):
        yield "the code runs as the source reads: no two shares follow each other in a register or a latch"
        return
    lacking = f", which lacks {', '.join(binary['model_lacks'])} of the default" if binary["model_lacks"] else ""
    yield f"the chip leaks only as the model '{binary['model']}' says{lacking}"
    for name, length in binary.get("largest_lengths", {}).items():
        yield f"the length {name} is at most {length:,}, the largest that the binary was checked for"
    if binary.get("lab_only"):
        yield f"nobody listens to the board's serial port: {LAB_ONLY}"
    if binary.get("is_foreign"):
        return
    if tested := binary["entry"].get("edited_declassification"):
        yield f"the edited code declassifies only what its source does; that was tested on {tested['inputs']} inputs"
    if tested := binary["entry"].get("edited_conversion"):
        yield f"the edited code converts the values that its source does; that was tested on {tested['inputs']} inputs"
    if binary.get("reads_generator"):
        yield "the generator has a new word whenever its status says so, and no DMA transfer or NMI takes that word"
    if "random_source" not in binary:
        yield f"the words of {binary['board']}'s maskc_rng_fill never meet; it was not checked"
    if "masked_cycles" not in binary["entry"]:
        yield "no interrupt is taken, and r4 to r11 hold no share at the call"
        return
    if "masked_cycles" not in binary.get("random_source", {}):
        yield f"{binary['board']}'s maskc_rng_fill keeps its words from interrupt handlers; it was not shown to"
    yield "no NMI or fault strikes during the call, and no handler or DMA transfer touches its arguments or its stack"
    yield "r4 to r11 hold no share at the call"
