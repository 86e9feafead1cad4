"""The whole verdict of `maskc verify`: on the source, and then on the binary."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskc.build.program import Program
from maskc.errors import ExitStatus, MaskcError, Place
from maskc.leakage_model import lacking_in, model_for
from maskc.manifest import MANIFEST, Manifest
from maskc.verify.assumptions import standing_assumptions
from maskc.verify.binary import Origin, check_binary_or_smaller, check_timing, worst
from maskc.verify.limits import Limits
from maskc.verify.prover import Verdict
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
                verdict["constant_time"] = check_timing(
                    folder, model_for(question.model, folder, manifest), limits, origin
                )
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
            binary = check_binary_or_smaller(folder, model, verdict["property"], limits, cache, smaller, origin)
            binary["model_lacks"] = lacking_in(model)
        verdict |= {"verdict": worst(source["verdict"], binary["verdict"]), "binary": binary}
    verdict["assumptions"] = list(standing_assumptions(verdict)) if verdict["verdict"] in _PASSING else []
    return verdict


def _require_same_arguments(declared: list[dict[str, Any]], folder: Path, manifest: Manifest) -> None:
    """The check of the binary has it from the manifest which words are secret."""
    keys = ("name", "direction", "encoding", "bits", "modulus", "shares")
    if [[own.get(key) for key in keys] for own in declared] != [
        [getattr(argument, key) for key in keys] for argument in manifest.arguments
    ]:
        raise MaskcError("these arguments are not those of the source; build it again", Place(str(folder / MANIFEST)))
