"""The entry point: runs a command, prints its report or its one error, and gives the exit status."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name

from maskc.cli.process import TerminatedError, ending_cleanly, fix_exit_status, show
from maskc.cli.report import Report
from maskc.crashes import as_error
from maskc.errors import ExitStatus

# By name, so that each command loads only the libraries that it needs.
_COMMANDS = {
    "list": "listing:list_gadgets",
    "build": "build:build_command",
    "kem": "kem:kem_command",
    "run": "build:run_command",
    "bench": "bench:bench_command",
    "relink": "relink:relink_command",
    "verify": "verify:verify_command",
    "leak": "leak:leak_command",
    "sweep": "sweep:sweep_command",
    "export": "verify:export_command",
    "new": "new:new_command",
    "doctor": "doctor:doctor_command",
    "config": "config:config_command",
}
_INTERRUPTED, _TERMINATED = 130, 143


def main(words: Sequence[str] | None = None) -> int:
    """Without `words` it is the whole process."""
    if words is not None:
        return _run(words)
    # Jobs and sweeps fill the cores already, and the idle threads of BLAS spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    fix_exit_status(ExitStatus.CRASHED)
    try:
        status = _run(sys.argv[1:])
    except SystemExit:
        status = ExitStatus.FINE  # after --help or --version
    fix_exit_status(status)
    return status


def _run(words: Sequence[str]) -> int:
    arguments = None
    try:
        with ending_cleanly():
            # Here, since it loads libraries, and they may be broken.
            from maskc.cli.arguments import parser

            arguments = parser().parse_args(words, Namespace(words=words))
            report: Report = resolve_name(f"maskc.cli.{_COMMANDS[arguments.command]}")(arguments)
            show(json.dumps(report.data, indent=2) if arguments.json else report.text)
    except KeyboardInterrupt as stop:
        return _TERMINATED if isinstance(stop, TerminatedError) else _INTERRUPTED
    # Not just Exception: SCALib panics, and Rich exits with 1 at a closed pipe.
    except BaseException as failure:
        if arguments is None and isinstance(failure, SystemExit) and not failure.code:
            raise
        error = as_error(failure)
        # With nowhere to write, the status still tells.
        with suppress(Exception):
            print(error, file=sys.stderr, flush=True)
        if "--json" in words:
            with suppress(Exception):
                show(json.dumps({"ok": False, "error": str(error)}))
        return error.status
    return report.status
