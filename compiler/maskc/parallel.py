"""Running tasks on this machine's cores, or on a Dask cluster."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from maskc.errors import MaskcError

if TYPE_CHECKING:
    from distributed import Client

MAX_JOBS = 1024
_CONNECT_SECONDS = 10

T_co = TypeVar("T_co", covariant=True)


class Pending(Protocol[T_co]):
    """A future of the standard library's, or of Dask's."""

    def result(self) -> T_co: ...

    def cancel(self) -> Any: ...


def cores() -> int:
    return len(os.sched_getaffinity(0))


def in_order(started: Iterable[Pending[T_co]], ahead: int) -> Iterator[T_co]:
    """The results of tasks that start as they are iterated. Only `ahead` run ahead, so that memory stays bounded."""
    pending: deque[Pending[T_co]] = deque()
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
    """A client of the scheduler, once that has a worker."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise MaskcError("--scheduler needs Dask; install it with: pip install 'maskc[dask]'") from None
    if not address.strip():
        raise MaskcError("--scheduler needs an address, such as tcp://HOST:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise MaskcError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    with client:
        try:
            if not client.nthreads():
                print(f"maskc: waiting for a worker to join {address}", file=sys.stderr)
                client.wait_for_workers(1)
            yield client
        except (CancelledError, KilledWorker, ImportError) as error:
            raise MaskcError(
                f"the cluster at {address} could not finish: {error or 'its scheduler is gone'}"
            ) from error
