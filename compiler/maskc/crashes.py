"""Faults of maskc or of its machine. They say nothing of the gadget, so they never have the status of a verdict."""

from __future__ import annotations

import traceback

from maskc.errors import ExitStatus, MaskcError


class CrashError(MaskcError):
    status = ExitStatus.CRASHED


def as_error(failure: BaseException) -> MaskcError:
    """What the user is told of any exception. One that points to a fault in maskc comes with its traceback."""
    if isinstance(failure, MaskcError):
        return failure
    if isinstance(failure, OSError):
        return MaskcError(str(failure))
    if isinstance(failure, MemoryError):
        return CrashError("out of memory")
    if isinstance(failure, ImportError):
        return CrashError(f"a Python package does not import: {failure}; install it again (see 'maskc doctor')")
    summary = traceback.format_exception_only(failure)[0].strip()
    return CrashError(f"a fault of maskc: {summary}\n{''.join(traceback.format_exception(failure)).rstrip()}")
