"""A simulator whose traces are made on a Dask cluster. They equal those that it would make alone."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from maskc.build.installation import Installation
from maskc.contract import Contract, Linked, read_contract
from maskc.files import scratch_folder
from maskc.leak.public_inputs import Publics
from maskc.leak.secret_inputs import Secrets
from maskc.leak.settings import Settings
from maskc.leak.simulator import Chunk, Simulator
from maskc.lengths import Given
from maskc.manifest import FIRMWARE, MANIFEST, MODEL
from maskc.parallel import in_order

if TYPE_CHECKING:
    from distributed import Client

T = TypeVar("T")
Files = tuple[tuple[str, bytes], ...]

_CONTRACT = "contract.toml"
_SETTING_UP = threading.Lock()


class RemoteSimulator(Simulator):
    def __init__(
        self, linked: Linked, model: Path, publics: Publics, given: Given = (), secrets: Secrets = (), *, client: Client
    ) -> None:
        super().__init__(linked, model, publics, given, secrets)
        if isinstance(linked, Contract):
            paths = {_CONTRACT: linked.path, FIRMWARE: linked.elf, MODEL: model}
        else:
            paths = {MANIFEST: linked / MANIFEST, FIRMWARE: linked / FIRMWARE, MODEL: model}
        self._client = client
        self._files = self._upload(tuple((name, path.read_bytes()) for name, path in paths.items()))

    def chunks(self, settings: Settings, traces: int, process: Callable[[Chunk], T]) -> Iterator[T]:
        job = self._upload((Installation.here(), self.publics, self.secrets, settings, traces, process))
        started = (self._client.submit(_simulate, self._files, job, first) for first in self.chunk_starts(traces))
        return in_order(started, 2 * max(sum(self._client.nthreads().values()), 1))

    def _upload(self, value: object) -> object:
        """Sent as a task's result, which is recomputed if its worker dies. Scattered data would be lost."""
        return self._client.submit(lambda: value, pure=False)


def _simulate(
    files: Files, job: tuple[Installation, Publics, Secrets, Settings, int, Callable[[Chunk], T]], first: int
) -> T:
    installation, publics, secrets, settings, traces, process = job
    installation.require_here()
    with _SETTING_UP:
        simulator = _simulator_of(files, publics, settings.inputs, secrets)
    return process(simulator.chunk(settings, traces, first))


@lru_cache(maxsize=1)
def _simulator_of(files: Files, publics: Publics, given: Given, secrets: Secrets) -> Simulator:
    with scratch_folder() as scratch:
        for name, data in files:
            (scratch / name).write_bytes(data)
        linked = read_contract(scratch / _CONTRACT, scratch / FIRMWARE) if _CONTRACT in dict(files) else scratch
        return Simulator(linked, scratch / MODEL, publics, given, secrets)
