"""The verdict on a library's folder: on each entry, in the code that all of them share."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import Path

from maskc.build.library import compiled_library, digest_of
from maskc.build.library_folder import Assembled, assembled, opened
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.errors import MaskcError
from maskc.library_manifest import Library
from maskc.manifest import Manifest
from maskc.verify.binary import checked_parts, worst
from maskc.verify.prover import Verdict
from maskc.verify.report import verdict_text
from maskc.verify.verdict import Question, verify

_SUMMARIES = {"leak": "LEAK or FAILED", "undecided": "undecided", "hiding": "hiding only", "proved": "proved"}


def verify_entries(
    folder: Path, library: Library, entries: Iterable[Manifest], question: Question, cache: Path | None
) -> list[Verdict]:
    programs = [(manifest, Program.of_build(manifest, str(folder))) for manifest in entries]
    with opened(folder, library) as code:
        is_untouched = not question.source_only and _is_compilers_own(code)
        return [
            verify(program, partial(code.entry, manifest), question, cache, is_untouched=is_untouched, rng=manifest.rng)
            for manifest, program in programs
        ]


def summarize(folder: Path, library: Library, entries: list[Verdict]) -> Verdict:
    """The weakest of the entries' verdicts, which holds only for the glue that maskc wrote."""
    verdict: Verdict = {"library": library.name, "entries": entries, "assumptions": []}
    kinds = [entry["verdict"] for entry in entries]
    if glue := library.glue:
        if digest_of(folder / glue.file) == glue.digest:
            handles = "copies shares" if library.whole.backend == "c" else "reads no secret"
            verdict["assumptions"] = [f"{glue.file} calls the entries rightly; it {handles}, and was not checked"]
        else:
            verdict["reason"] = f"{glue.file} has been edited, and no proof covers it; build the library again"
            kinds.append("undecided")
    return {"verdict": worst(*kinds), **verdict}


def library_text(verdict: Verdict) -> str:
    entries, kind = verdict["entries"], verdict["verdict"]
    weakest = [entry["entry"] for entry in entries if entry["verdict"] == kind]
    lines = [f"{verdict['library']}, {len(entries)} entr{'y' if len(entries) == 1 else 'ies'}: {_SUMMARIES[kind]}"]
    lines += [f"  because of {', '.join(weakest)}"] * (0 < len(weakest) < len(entries))
    lines += [f"  {verdict['reason']}"] if "reason" in verdict else []
    lines += [f"  assumes: {assumption}" for assumption in verdict["assumptions"]]
    return "\n\n".join([*map(verdict_text, entries), "\n".join(lines)])


def _is_compilers_own(code: Assembled) -> bool:
    """As for a build folder, but for all entries at once, since the place of each function depends on them all."""

    def parts(own: Assembled) -> object:
        manifests = list(own.library.entries.values())
        with own.entry(manifests[0]) as (view, _):
            return checked_parts(view, manifests)

    sources = [Options.of(manifest) for manifest in code.library.entries.values()]
    try:
        with compiled_library(code.library.name, sources) as (folder, library), assembled(folder, library) as again:
            return parts(again) == parts(code)
    except MaskcError:
        return False
