"""The entry point: runs a command, prints its report or its one error, and gives the exit status."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from maskc.cli.arguments import parser
from maskc.cli.bench import bench_command
from maskc.cli.commands import build_command, run_command
from maskc.cli.kem import kem_command
from maskc.cli.leak import leak_command
from maskc.cli.listing import list_gadgets
from maskc.cli.proofs import export_command, verify_command
from maskc.cli.relink import relink_command
from maskc.cli.report import Report
from maskc.errors import MaskcError


def _sweep_command(arguments: Namespace) -> Report:
    # Its plots are slow to load.
    from maskc.cli.sweep import sweep_command

    return sweep_command(arguments)


_COMMANDS = {
    "list": list_gadgets,
    "build": build_command,
    "kem": kem_command,
    "run": run_command,
    "bench": bench_command,
    "relink": relink_command,
    "verify": verify_command,
    "leak": leak_command,
    "sweep": _sweep_command,
    "export": export_command,
}
_INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    try:
        arguments = parser().parse_args(words, Namespace(words=words))
        report = _COMMANDS[arguments.command](arguments)
    except (MaskcError, OSError) as failure:
        error = failure if isinstance(failure, MaskcError) else MaskcError(str(failure))
        print(error, file=sys.stderr)
        if "--json" in words:
            print(json.dumps({"ok": False, "error": str(error)}))
        return error.status
    except KeyboardInterrupt:
        return _INTERRUPTED
    try:
        print(json.dumps(report.data, indent=2) if arguments.json else report.text, flush=True)
    except BrokenPipeError:
        # The reader has seen enough. Python would otherwise complain once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return report.status
