"""The whole verdict of `maskc verify`: on the source, and then on the binary."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskc.build.program import Program
from maskc.errors import ExitStatus, MaskcError, Place
from maskc.leakage_model import lacking_in, model_for
from maskc.manifest import MANIFEST, Manifest
from maskc.verify.binary import Origin, check_binary_or_smaller, check_timing, worst
from maskc.verify.limits import Limits
from maskc.verify.prover import Prover, Verdict
from maskc.verify.source import reduced_size, verify_source

_PASSING = ("proved", "reduced", "cited", "quiet")  # the last is the t-test's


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
    build: Callable[[], AbstractContextManager[tuple[Path, Manifest]]] | None,
    question: Question,
    cache: Path | None,
    *,
    is_untouched: bool = True,
) -> Verdict:
    """`build` gives the program's assembly build, and is None if the back end is C."""
    limits = question.limits
    source = verify_source(program, question.property, limits, cache)
    verdict = {key: source.pop(key) for key in ("entry", "order", "parameters", "property", "assumes", "hiding")}
    origin = Origin(is_untouched, **source.pop("for_binary", {}))
    arguments = source.pop("arguments")
    verdict |= {"verdict": source["verdict"], "source": source, "binary": None}
    if question.source_only:
        verdict["binary_not_checked"] = "--source-only was given"
    elif source["verdict"] not in _PASSING:
        verdict["binary_not_checked"] = "the source is not proved"
        if program.order == 0 and build:
            with build() as (folder, manifest):
                model = model_for(question.model, folder, manifest)
                verdict["constant_time"] = check_timing(folder, model, limits, origin)
            if verdict["constant_time"]["verdict"] == "leak":
                verdict["verdict"] = "leak"
    elif not build:
        verdict["verdict"] = "undecided"
        verdict["binary_not_checked"] = (
            "C output carries no guarantee about transitions; --source-only asks for the source's verdict alone"
        )
    else:
        with build() as (folder, manifest):
            _require_same_arguments(arguments, folder, manifest)
            model, smaller = model_for(question.model, folder, manifest), reduced_size(program)
            binary = check_binary_or_smaller(folder, model, Prover(verdict["property"], limits, cache), origin, smaller)
            binary["model_lacks"] = lacking_in(model)
        verdict |= {"verdict": worst(source["verdict"], binary["verdict"]), "binary": binary}
    verdict["assumptions"] = list(_standing_assumptions(verdict)) if verdict["verdict"] in _PASSING else []
    return verdict


def _require_same_arguments(declared: list[dict[str, Any]], folder: Path, manifest: Manifest) -> None:
    """The check of the binary has it from the manifest which words are secret."""
    keys = ("name", "direction", "encoding", "bits", "modulus", "shares")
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
    if "random_source" not in binary:
        yield f"the words of {binary['board']}'s maskc_rng_fill never meet; it was not checked"
    yield "no interrupt is taken, and r4 to r11 hold no share at the call"
