"""The check that every build makes before it compiles."""

from __future__ import annotations

from pathlib import Path

from maskc.build.program import Program
from maskc.errors import CheckFailedError
from maskc.programs import PassError

_PREPARE = "--mask-prepare-proof"


def check_separation(program: Program, folder: Path, *, allow: bool) -> str | None:
    """Raises CheckFailedError for a source that leaks, unless `allow`: then it returns the reason."""
    refusal = _refusal(program, folder)
    if refusal and not allow:
        refusal.notes.append((None, "--allow-insecure builds it anyway, and marks the output"))
        raise refusal
    return refusal.message if refusal else None


def _refusal(program: Program, folder: Path) -> CheckFailedError | None:
    for gadget in program.module.gadgets:
        if gadget.flawed:
            return CheckFailedError(f"{gadget.name} is insecure: {gadget.flawed}", gadget.place)
    try:
        program.run([_PREPARE, "--mask-check-separation"], folder, once=True)
    except PassError as failure:
        # An error from an earlier pass is bad input, and comes again here.
        program.run([_PREPARE], folder, once=True)
        return CheckFailedError(failure.message, failure.place, failure.notes)
    return None
