"""Running tasks on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import logging
import os
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TypeVar

from maskc.errors import MaskcError

if TYPE_CHECKING:
    from distributed import Client

_CONNECT_SECONDS, _POLL_SECONDS = 10, 3

T = TypeVar("T")


def cores() -> int:
    return len(os.sched_getaffinity(0))


def in_order(started: Iterable[Future[T]], ahead: int) -> Iterator[T]:
    """The results of tasks that start as they are iterated. Only `ahead` run ahead, so that memory stays bounded."""
    pending: deque[Future[T]] = deque()
    try:
        for future in started:
            pending.append(future)
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


@contextmanager
def cluster(address: str) -> Iterator[Client]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise MaskcError(
            "--scheduler needs Dask; install it with: pip install distributed (see 'maskc doctor')"
        ) from None
    if not address.strip():
        raise MaskcError("--scheduler needs an address, such as tcp://HOST:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise MaskcError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    done = threading.Event()
    # Dask logs a traceback for each attempt to reconnect. One error, below, is enough.
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    with client:
        threading.Thread(target=_warn_without_workers, args=(client, address, done), daemon=True).start()
        try:
            yield client
        except (CancelledError, CommClosedError, ConnectionError):
            raise MaskcError(f"lost the connection to the Dask scheduler at {address}") from None
        except (KilledWorker, ImportError) as error:
            raise MaskcError(f"the cluster at {address} could not finish: {error}") from error
        finally:
            done.set()


def _warn_without_workers(client: Client, address: str, done: threading.Event) -> None:
    had_workers = True
    # A failure of the connection also reaches the main thread, which reports it.
    with suppress(Exception):
        while not done.wait(_POLL_SECONDS):
            if not (has_workers := bool(client.nthreads())) and had_workers:
                print(f"maskc: waiting for a worker to join {address}", file=sys.stderr)
            had_workers = has_workers
