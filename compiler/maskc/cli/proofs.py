"""`maskc verify` and `export`."""

from __future__ import annotations

import tempfile
from argparse import Namespace
from pathlib import Path

from maskc.cli.report import Report
from maskc.cli.subjects import program_of
from maskc.errors import ExitStatus
from maskc.proof.cache import cache_folder
from maskc.proof.verify import Limits, verify
from maskc.proof.wording import verdict_text

_STATUS = {"leak": ExitStatus.CHECK_FAILED, "undecided": ExitStatus.UNDECIDED}


def verify_command(arguments: Namespace) -> Report:
    limits = Limits(arguments.time_limit, round(arguments.memory_limit))
    verdict = verify(program_of(arguments), arguments.property, limits, None if arguments.no_cache else cache_folder())
    return Report(verdict_text(verdict), verdict, _STATUS.get(verdict["verdict"], ExitStatus.FINE))


def export_command(arguments: Namespace) -> Report:
    program = program_of(arguments)
    with tempfile.TemporaryDirectory(prefix="maskc-") as scratch:
        program.run(["--mask-prepare-proof", "--mask-export-ironmask=output=gadget"], Path(scratch), once=True)
        text = Path(scratch, "gadget").read_text(encoding="ascii")
    data = {"to": arguments.to, "order": program.order, "text": text}
    if arguments.output is None:
        return Report(text.rstrip("\n"), data)
    arguments.output.write_text(text, encoding="ascii")
    return Report(f"wrote {arguments.output}; check it with: ironmask -t {program.order} SNI FILE", data)
