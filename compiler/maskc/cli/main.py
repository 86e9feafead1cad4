"""The entry point: runs a command, prints its report or its one error, and gives the exit status."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections.abc import Sequence
from pkgutil import resolve_name

from maskc.cli.arguments import parser
from maskc.cli.process import TerminatedError, ending_cleanly, show
from maskc.cli.report import Report
from maskc.errors import MaskcError

# By name, so that each command loads only the libraries that it needs.
_COMMANDS = {
    "list": "listing:list_gadgets",
    "build": "commands:build_command",
    "kem": "kem:kem_command",
    "run": "commands:run_command",
    "bench": "bench:bench_command",
    "relink": "relink:relink_command",
    "verify": "proofs:verify_command",
    "leak": "leak:leak_command",
    "sweep": "sweep:sweep_command",
    "export": "proofs:export_command",
    "new": "new:new_command",
    "doctor": "doctor:doctor_command",
    "config": "config:config_command",
}
_INTERRUPTED, _TERMINATED = 130, 143


def main(words: Sequence[str] | None = None) -> int:
    words = sys.argv[1:] if words is None else words
    try:
        with ending_cleanly():
            arguments = parser().parse_args(words, Namespace(words=words))
            report: Report = resolve_name(f"maskc.cli.{_COMMANDS[arguments.command]}")(arguments)
            show(json.dumps(report.data, indent=2) if arguments.json else report.text)
    except (MaskcError, OSError) as failure:
        error = failure if isinstance(failure, MaskcError) else MaskcError(str(failure))
        print(error, file=sys.stderr)
        if "--json" in words:
            print(json.dumps({"ok": False, "error": str(error)}))
        return error.status
    except KeyboardInterrupt as stop:
        return _TERMINATED if isinstance(stop, TerminatedError) else _INTERRUPTED
    return report.status
