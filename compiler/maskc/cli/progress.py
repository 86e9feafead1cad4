"""Progress on standard error: a bar if that is a terminal, and otherwise lines for a log."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

QUIET_SECONDS = 30.0


class Progress(Protocol):
    def __call__(self, done: int, total: int, news: str = "") -> None: ...


@contextmanager
def progress_bar(name: str) -> Iterator[Progress]:
    """A log gets a line for each piece of `news`, and one whenever it has had none for a while."""
    if not (sys.stderr and sys.stderr.isatty()):
        log = _Log(name)
        try:
            yield log.update
        finally:
            log.close()
        return
    import rich.console
    import rich.progress

    console = rich.console.Console(stderr=True, markup=False, highlight=False, emoji=False)
    columns = [*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn()]
    with rich.progress.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(name, total=None)

        def update(done: int, total: int, news: str = "") -> None:
            bar.update(task, completed=done, total=total)

        yield update


class _Log:
    def __init__(self, name: str) -> None:
        self._name, self._count = name, ""
        self._start = self._last_line = time.monotonic()
        self._closed = threading.Event()
        self._ticker = threading.Thread(target=self._tick, daemon=True)

    def update(self, done: int, total: int, news: str = "") -> None:
        self._count = f"{done:,} of {total:,}"
        if news or self._quiet_for() >= QUIET_SECONDS:
            self._write(news)
        # Work that has news may give none for minutes.
        if news and self._ticker.ident is None:
            self._ticker.start()

    def close(self) -> None:
        self._closed.set()
        if self._ticker.is_alive():
            self._ticker.join()

    def _quiet_for(self) -> float:
        return time.monotonic() - self._last_line

    def _tick(self) -> None:
        while not self._closed.wait(QUIET_SECONDS - self._quiet_for()):
            if self._quiet_for() >= QUIET_SECONDS:
                self._write("still running")

    def _write(self, news: str) -> None:
        self._last_line = time.monotonic()
        minutes, seconds = divmod(int(self._last_line - self._start), 60)
        # A log that cannot be written must not end the work.
        with suppress(OSError, ValueError, AttributeError):
            sys.stderr.write(f"[{minutes}:{seconds:02}] {self._count} {self._name}{': ' * bool(news)}{news}\n")
            sys.stderr.flush()
