"""The command as a process: its signals and its standard output."""

from __future__ import annotations

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from maskc.errors import MaskcError


class TerminatedError(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does: tools are stopped, and scratch folders removed."""


@contextmanager
def ending_cleanly() -> Iterator[None]:
    def terminate(*_: object) -> None:
        raise TerminatedError

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def show(text: str) -> None:
    """A path may hold bytes that are no text, and a name characters that the terminal lacks."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    try:
        print(text.encode(encoding, "backslashreplace").decode(encoding), flush=True)
    except OSError as error:
        # Python would otherwise complain once more when it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that leaves has seen enough.
        if not isinstance(error, BrokenPipeError):
            raise MaskcError(f"cannot write to standard output: {error.strerror}") from error
