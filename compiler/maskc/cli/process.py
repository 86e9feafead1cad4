"""The command as a process: its signals, its exit status and its standard output."""

from __future__ import annotations

import ctypes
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


def force_exit_status(status: int) -> None:
    """Whatever calls C's exit() from now on, the process ends with this status. The latest call counts.

    Unicorn and OpenBLAS call exit(1) when they get no memory, and no Python code runs after that.
    """
    libc = ctypes.CDLL(None)
    libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(status), None)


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
