"""The errors that reach a user, and the exit status of each."""

from __future__ import annotations

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

_LONGEST_NAME = 200


class ExitStatus(IntEnum):
    FINE = 0
    CHECK_FAILED = 1
    BAD_INPUT = 2
    UNDECIDED = 3
    CRASHED = 4


@dataclass(frozen=True)
class Place:
    """A position in one of the user's files."""

    file: str
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)


Note = tuple[Place | None, str]  # without a place, it is shown at the error's


class MaskcError(Exception):
    """Bad usage or input: shown as one message, without a traceback."""

    status = ExitStatus.BAD_INPUT

    def __init__(self, message: str, place: Place | None = None, notes: Iterable[Note] = ()) -> None:
        super().__init__(message)
        self.message = message
        self.place = place
        self.notes: list[Note] = list(notes)

    def __str__(self) -> str:
        own = self.place or "maskc"
        notes = (f"{place or own}: note: {text}" for place, text in self.notes)
        return "\n".join([f"{own}: error: {self.message}", *notes])


class ParameterError(MaskcError):
    """Raised by a gadget for parameters that it cannot honour. The message gives the limit and an alternative."""


class CheckFailedError(MaskcError):
    """The input was understood, and what it describes is wrong."""

    status = ExitStatus.CHECK_FAILED


class WrongResultError(CheckFailedError):
    """The code ran to its end, and gave another result than it should."""


class FailedCall(WrongResultError):
    """Raised by a reference function, to say that the call fails with this status and zeroes its outputs."""

    def __init__(self, status: int = -1) -> None:
        if type(status) is not int or not 0 < abs(status) < 2**31:
            raise MaskcError(f"the status of a failed call is an integer other than 0, not {cited(status)}")
        super().__init__(f"the reference function says that this call fails with {status}")
        self.returned = status


class CrashError(MaskcError):
    """A fault of maskc or of its machine. It says nothing of the gadget, so it never has the status of a verdict."""

    status = ExitStatus.CRASHED


_STATUSES = {
    -4: "the compiler's checks return -4 if an index would leave its array, or a loop's bound is 2^30 or more",
    -5: "the compiler's checks return -5 if arguments are misaligned or overlap, as under a manifest with wrong sizes",
}


def failed_call(entry: str, status: int) -> WrongResultError:
    """A require() may give any status, so the number alone does not show the cause."""
    error = WrongResultError(f"'{entry}' returned {status} with a working random source")
    if status in _STATUSES:
        error.notes.append((None, _STATUSES[status]))
    cause = "that, or a require() with this status," if status == -4 else "a require() with this status"
    error.notes.append((None, f"if {cause} ended the call, declare the inputs that pass it with `below`"))
    error.notes.append((None, f"if it fails by design, let the reference function raise FailedCall({status})"))
    return error


def other_failure(entry: str, status: int, stated: FailedCall) -> WrongResultError:
    return WrongResultError(
        f"'{entry}' returned {status}, but the reference function says that the call fails with {stated.returned}"
    )


@contextmanager
def reported_at(place: Place, prefix: str = "") -> Iterator[None]:
    """Gives a place, and a prefix to the message, to an error that has no place yet."""
    try:
        yield
    except MaskcError as error:
        if error.place is None:
            error.place, error.message = place, prefix + error.message
        raise


def nearest(name: str, known: Iterable[str]) -> str | None:
    """Whatever its case, and whether it has dashes or underscores."""

    def plain(text: str) -> str:
        return text.strip().lstrip("-").lower().replace("-", "_")

    spellings = {plain(choice): choice for choice in known}
    found = difflib.get_close_matches(plain(name[:_LONGEST_NAME]), spellings, n=1)
    return spellings[found[0]] if found else None


def unknown(what: str, name: str, known: Iterable[str], place: Place | None = None) -> MaskcError:
    """The error for a misspelt name, with the nearest one or the whole choice."""
    choices = sorted(known)
    if meant := nearest(name, choices):
        advice = f"did you mean '{meant}'?"
    else:
        advice = f"choose from {', '.join(choices)}" if choices else "there are none"
    return MaskcError(f"unknown {what} {cited(name)}; {advice}", place)


def cited(value: object) -> str:
    """A value of the user's, on one line and cut short."""
    text = repr(value)
    return text if len(text) <= _LONGEST_NAME else f"{text[:_LONGEST_NAME]}..."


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
