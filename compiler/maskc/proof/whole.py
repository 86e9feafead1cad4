"""The whole verdict of `maskc verify`: on the source, and then on the binary."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path

from maskc.driver.models import model_for
from maskc.driver.program import Program
from maskc.errors import ExitStatus
from maskc.manifest import Manifest
from maskc.proof.binary import Origin, check_binary_or_smaller, check_timing, worst
from maskc.proof.limits import Limits
from maskc.proof.verify import Verdict, reduced_size, verify_source

_STATUS = {"leak": ExitStatus.CHECK_FAILED, "undecided": ExitStatus.UNDECIDED, "hiding": ExitStatus.UNDECIDED}


@dataclass(frozen=True, kw_only=True)
class Question:
    property: str | None = None  # by default, the gadget's claim
    model: str | None = None  # by default, the build's
    source_only: bool = False
    limits: Limits = field(default_factory=Limits)


def status_of(verdict: str) -> ExitStatus:
    return _STATUS.get(verdict, ExitStatus.FINE)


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
    verdict |= {"verdict": source["verdict"], "source": source, "binary": None}
    if question.source_only:
        verdict["binary_not_checked"] = "--source-only was given"
    elif source["verdict"] in _STATUS:
        verdict["binary_not_checked"] = "the source is not proved"
        if program.order == 0 and build:
            with build() as (folder, manifest):
                verdict["constant_time"] = check_timing(
                    folder, model_for(question.model, folder, manifest), limits, origin
                )
            if verdict["constant_time"]["verdict"] == "leak":
                verdict["verdict"] = "leak"
    elif not build:
        verdict["binary_not_checked"] = "C output carries no guarantee about transitions"
    else:
        with build() as (folder, manifest):
            model, smaller = model_for(question.model, folder, manifest), reduced_size(program)
            binary = check_binary_or_smaller(folder, model, verdict["property"], limits, cache, smaller, origin)
        verdict |= {"verdict": worst(source["verdict"], binary["verdict"]), "binary": binary}
    return verdict
