"""The entry point: runs a command, prints its report or its one error, and gives the exit status."""

from __future__ import annotations

import json
import os
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import suppress
from pkgutil import resolve_name

from maskc.cli.process import TerminatedError, ending_cleanly, force_exit_status, show
from maskc.cli.report import Report
from maskc.errors import ExitStatus, as_error

# A command NAME is the function NAME_command, in the module NAME or the one given here. Only that module is
# imported, so that each command loads only the libraries that it needs.
_MODULES = {
    "list": "listing",
    "run": "build",
    "relink": "build",
    "export": "verify",
    "config": "new",
    "kem": "schemes",
    "sign": "schemes",
}
_INTERRUPTED, _TERMINATED = 130, 143


def main(words: Sequence[str] | None = None) -> int:
    """Without `words` it is the whole process."""
    if words is not None:
        return _run(words)
    # Jobs and sweeps fill the cores already, and the idle threads of BLAS spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    force_exit_status(ExitStatus.CRASHED)
    try:
        status = _run(sys.argv[1:])
    except SystemExit:
        status = ExitStatus.FINE  # after --help or --version
    force_exit_status(status)
    return status


def _run(words: Sequence[str]) -> int:
    arguments = None
    try:
        with ending_cleanly():
            # Imported here, so that a broken library is reported like any other crash.
            from maskc.cli.arguments import parser

            arguments = parser().parse_args(words, Namespace(words=words))
            name = arguments.command
            report: Report = resolve_name(f"maskc.cli.{_MODULES.get(name, name)}:{name}_command")(arguments)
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
