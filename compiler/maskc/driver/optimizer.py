"""Running maskc-opt, and passing on its first error."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from maskc.errors import MaskcError, Place
from maskc.resources import MASKC_OPT

_DIAGNOSTIC = re.compile(r"(?m)^(?:(.*?):(\d+)(?::(\d+))?: )?error: (.*)$")


def run_passes(text: str, passes: Sequence[str], folder: Path, origin: str | None) -> None:
    """Runs in `folder`, so that pass options hold no path of the user's. `origin` is the file that `text` is."""
    command = [
        str(MASKC_OPT),
        "--mlir-print-op-on-diagnostic=false",
        "--mlir-disable-threading",
        "-o",
        "/dev/null",
        *passes,
    ]
    try:
        finished = subprocess.run(command, input=text.encode(), cwd=folder, capture_output=True, check=False)
    except OSError as error:
        raise MaskcError(f"cannot run maskc-opt: {error.strerror}; is maskc installed whole?") from error
    if finished.returncode == 0:
        return
    found = _DIAGNOSTIC.search(finished.stderr.decode(errors="replace"))
    if finished.returncode != 1 or not found:
        raise MaskcError(
            f"maskc-opt stopped with status {finished.returncode} on this source, which is a fault of maskc"
        )
    file = origin if found[1] in (None, "<stdin>", "<unknown>") else found[1]
    line, column = (int(number or 0) or None for number in found.group(2, 3))
    raise MaskcError(found[4], Place(file, line, column) if file else None)
