"""`maskc verify` and `export`."""

from __future__ import annotations

import json
import shlex
from argparse import Namespace
from pathlib import Path

from maskc.cli.report import Report
from maskc.cli.sources import build_of, contract_of, is_build_folder, library_of, program_of, require_no_options
from maskc.files import scratch_folder
from maskc.leakage_model import resolve_model
from maskc.manifest import MANIFEST
from maskc.output import write_file
from maskc.verify.library import library_text, summarize, verify_entries
from maskc.verify.limits import Limits
from maskc.verify.prover import Verdict, cache_folder
from maskc.verify.report import verdict_text
from maskc.verify.verdict import Question, status_of, verify, verify_foreign


def verify_command(arguments: Namespace) -> Report:
    limits = Limits.of(arguments.time_limit, arguments.memory_limit)
    question = Question(
        property=arguments.property, model=arguments.model, source_only=arguments.source_only, limits=limits
    )
    if arguments.model is not None:
        resolve_model(arguments.model)
    cache = None if arguments.no_cache else cache_folder()
    if contract := contract_of(arguments):
        verdict = verify_foreign(contract, question, cache)
        return Report(verdict_text(verdict), verdict, status_of(verdict["verdict"]))
    if not (found := library_of(arguments.source)):
        verdict = _verify_gadget(arguments, question, cache)
        return Report(verdict_text(verdict), verdict, status_of(verdict["verdict"]))
    require_no_options(arguments)
    folder, library, entries = found
    verdicts = verify_entries(folder, library, entries, question, cache)
    if folder != Path(arguments.source):
        return Report(verdict_text(verdicts[0]), verdicts[0], status_of(verdicts[0]["verdict"]))
    if (folder / MANIFEST).exists():  # a gadget was built there too
        verdicts.append(_verify_gadget(arguments, question, cache))
    verdict = summarize(folder, library, verdicts)
    return Report(library_text(verdict), verdict, status_of(verdict["verdict"]))


def _verify_gadget(arguments: Namespace, question: Question, cache: Path | None) -> Verdict:
    program, options = program_of(arguments)
    # The source gets its own verdict, and the build is thrown away.
    arguments.allow_insecure = True
    is_untouched = not is_build_folder(arguments.source)
    return verify(program, lambda: build_of(arguments), question, cache, is_untouched=is_untouched, rng=options.rng)


def export_command(arguments: Namespace) -> Report:
    program, _ = program_of(arguments)
    with scratch_folder() as scratch:
        export = ["--mask-prepare-proof", "--mask-export-ironmask=output=gadget"]
        program.run(["--mask-print-interface=output=interface", *export], scratch, once=True)
        text = (scratch / "gadget").read_text(encoding="ascii")
        claim = json.loads((scratch / "interface").read_bytes())["claim"]
    property_, caveat = _ironmask_property(claim, is_modular="\n#CAR " in text)
    data = {"to": arguments.to, "order": program.order, "claim": claim, "property": property_, "text": text}
    if arguments.output is None:
        return Report(text.rstrip("\n"), data)
    write_file(arguments.output, text.encode())
    command = shlex.join(["ironmask", "-t", str(program.order), property_.upper(), str(arguments.output)])
    return Report(f"wrote {arguments.output}; check it with: {command}" + f"\n{caveat}" * bool(caveat), data)


def _ironmask_property(claim: str, *, is_modular: bool) -> tuple[str, str]:
    """The claim if IronMask has it, and what its answer then leaves open."""
    if claim in ("none", "probing"):
        return "ni", "IronMask has no check of probing security alone; NI implies it, but a secure gadget may lack NI"
    if claim == "pini" and is_modular:
        return "ni", "IronMask has no check of PINI mod q; NI is only a part of that claim"
    return claim, "IronMask's check of PINI leaves out probes on the outputs" * (claim == "pini")
