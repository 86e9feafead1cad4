"""Running the two programs, maskc-opt and maskc-check, and passing on their first error."""

from __future__ import annotations

import json
import os
import signal
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile, takewhile
from pathlib import Path
from typing import Literal, TypeVar

from maskc.errors import MaskcError, Note, Place
from maskc.resources import MASKC_CHECK, MASKC_OPT
from maskc.schemas import Parsed, validate

T = TypeVar("T")

STDIN = "<stdin>"  # what maskc-opt calls the text that it is given

_OUTSIDE_CAUSES: dict[int, str] = {
    signal.SIGKILL: "it was killed, perhaps because the machine ran out of memory",
    signal.SIGTERM: "it was told to end",
    signal.SIGXCPU: "it reached the system's limit on processor time",
    signal.SIGXFSZ: "it reached the system's limit on the size of a file",
}


@dataclass(frozen=True)
class Diagnostic(Parsed):
    """As support/Diagnostic.h writes it."""

    severity: Literal["error", "warning", "note", "remark"]
    message: str
    file: str
    line: int
    column: int

    def place(self, origin: str | None) -> Place | None:
        """`origin` is the file that the program got as its standard input."""
        name = origin if self.file in ("", "-", STDIN) else self.file
        return Place(name, self.line or None, self.column or None) if name else None


class PassError(MaskcError):
    """A pass refused the source."""


def run_passes(text: str, passes: Sequence[str], folder: Path, origin: str | None) -> list[Note]:
    """Runs in `folder`, so that pass options hold no path of the user's. `origin` is the file that `text` is.

    Returns the passes' remarks.
    """
    finished = _run([str(MASKC_OPT), "--json-diagnostics", *passes], text, folder)
    # Only a crash or a bad option writes anything else.
    lines = (line for line in finished.stderr.splitlines() if line.startswith(b"{"))
    found = [validate(Diagnostic, json.loads(line)) for line in lines]
    if finished.returncode == 0:
        return [(remark.place(origin), remark.message) for remark in found if remark.severity == "remark"]
    found = list(dropwhile(lambda entry: entry.severity != "error", found))
    if finished.returncode not in (1, os.EX_IOERR) or not found:
        raise MaskcError(
            f"maskc-opt stopped with status {finished.returncode} on this source, which is a fault of maskc"
        )
    if finished.returncode == os.EX_IOERR:
        raise MaskcError(f"cannot write in {folder.parent}: {found[-1].message}")
    error, *rest = found
    notes = [(note.place(origin), note.message) for note in takewhile(lambda entry: entry.severity == "note", rest)]
    raise PassError(error.message, error.place(origin), notes)


def run_checker(
    schema: type[T], arguments: Sequence[str], folder: Path | None = None, text: str = "", origin: str | None = None
) -> T:
    """Returns what maskc-check prints. `text` is its standard input, and an error without a file is in `origin`."""
    finished = _run([str(MASKC_CHECK), *arguments], text, folder)
    if finished.returncode == 0:
        return validate(schema, json.loads(finished.stdout))
    if finished.returncode != 1 or not finished.stdout:
        raise MaskcError(f"maskc-check stopped with status {finished.returncode}, which is a fault of maskc")
    error = validate(Diagnostic, json.loads(finished.stdout))
    raise MaskcError(error.message, error.place(origin))


def _run(command: list[str], text: str, folder: Path | None) -> subprocess.CompletedProcess[bytes]:
    name = Path(command[0]).name
    try:
        finished = subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise MaskcError(f"cannot run {name}: {error.strerror}; install maskc again (see 'maskc doctor')") from error
    if cause := _OUTSIDE_CAUSES.get(-finished.returncode):
        raise MaskcError(f"{name} was stopped: {cause}")
    return finished
