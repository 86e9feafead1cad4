"""`maskc verify` and `export`."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from pathlib import Path

from maskc.cli.report import Report
from maskc.cli.subjects import build_of, is_build_folder, model_of, options_of, program_of
from maskc.driver.models import resolve_model
from maskc.errors import ExitStatus, MaskcError, Place
from maskc.proof.binary import Origin, check_binary_or_smaller, check_timing, worst
from maskc.proof.cache import cache_folder
from maskc.proof.limits import Limits
from maskc.proof.verify import reduced_size, verify_source
from maskc.proof.wording import verdict_text

_STATUS = {"leak": ExitStatus.CHECK_FAILED, "undecided": ExitStatus.UNDECIDED, "hiding": ExitStatus.UNDECIDED}


def verify_command(arguments: Namespace) -> Report:
    limits = Limits(arguments.time_limit, round(arguments.memory_limit))
    cache = None if arguments.no_cache else cache_folder()
    if arguments.model is not None:
        resolve_model(arguments.model)
    program = program_of(arguments)
    source = verify_source(program, arguments.property, limits, cache)
    verdict = {key: source.pop(key) for key in ("entry", "order", "parameters", "property", "assumes", "hiding")}
    for_binary = source.pop("for_binary", {})
    verdict |= {"verdict": source["verdict"], "source": source, "binary": None}
    # The source has its verdict already, and the build is thrown away.
    arguments.allow_insecure = True
    if why_not := _why_no_binary(arguments, source["verdict"]):
        verdict["binary_not_checked"] = why_not
        if program.order == 0 and not arguments.source_only and options_of(arguments).backend != "c":
            with build_of(arguments) as (folder, manifest):
                verdict["constant_time"] = check_timing(folder, model_of(arguments, folder, manifest), limits)
            if verdict["constant_time"]["verdict"] == "leak":
                verdict["verdict"] = "leak"
    else:
        with build_of(arguments) as (folder, manifest):
            model, smaller = model_of(arguments, folder, manifest), reduced_size(program)
            origin = Origin(not is_build_folder(arguments.source), **for_binary)
            verdict["binary"] = check_binary_or_smaller(
                folder, model, verdict["property"], limits, cache, smaller, origin
            )
        verdict["verdict"] = worst(source["verdict"], verdict["binary"]["verdict"])
    return Report(verdict_text(verdict), verdict, _STATUS.get(verdict["verdict"], ExitStatus.FINE))


def _why_no_binary(arguments: Namespace, source_verdict: str) -> str | None:
    if arguments.source_only:
        return "--source-only was given"
    if source_verdict in _STATUS:
        return "the source is not proved"
    return "C output carries no guarantee about transitions" if options_of(arguments).backend == "c" else None


def export_command(arguments: Namespace) -> Report:
    program = program_of(arguments)
    with tempfile.TemporaryDirectory(prefix="maskc-") as scratch:
        program.run(["--mask-prepare-proof", "--mask-export-ironmask=output=gadget"], Path(scratch), once=True)
        text = Path(scratch, "gadget").read_text(encoding="ascii")
    data = {"to": arguments.to, "order": program.order, "text": text}
    if arguments.output is None:
        return Report(text.rstrip("\n"), data)
    try:
        arguments.output.write_text(text, encoding="ascii")
    except OSError as error:
        raise MaskcError(f"cannot write the file: {error.strerror}", Place(str(arguments.output))) from error
    return Report(f"wrote {arguments.output}; check it with: ironmask -t {program.order} SNI FILE", data)
