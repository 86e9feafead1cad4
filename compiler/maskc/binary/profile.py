"""The path that a call takes through the code, and what it costs."""

from __future__ import annotations

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from maskc.binary.machine import Machine
from maskc.thumb.timing import Block

_BATCH = 1 << 16


class Profiler:
    """Folds the executed blocks, a batch at a time, into a digest and a count of each step between two blocks.

    Memory does not grow with the length of a run. A block is known by its size << 32 | its address.
    """

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._blocks: dict[int, Block] = {}
        self._pending: list[int] = []
        self.reset()
        machine.watch_blocks(self._record)

    def reset(self) -> None:
        self._pending.clear()
        self._latest: int | None = None
        self._steps: Counter[tuple[int | None, int]] = Counter()
        self._digest = hashlib.blake2b(digest_size=16)

    def steps(self) -> Iterator[tuple[Block | None, Block, int]]:
        """How often each block came after each other one."""
        self._fold()
        for (source, target), times in self._steps.items():
            yield None if source is None else self._block(source), self._block(target), times

    def cycles(self) -> int:
        return sum(times * block.cycles_after(previous) for previous, block, times in self.steps())

    def path_digest(self) -> str:
        self._fold()
        return self._digest.hexdigest()

    def _record(self, _cpu: object, address: int, size: int, _data: object) -> None:
        self._pending.append(size << 32 | address)
        if len(self._pending) == _BATCH:
            self._fold()

    def _fold(self) -> None:
        if not self._pending:
            return
        self._digest.update(array("Q", self._pending))
        self._steps[self._latest, self._pending[0]] += 1
        self._steps.update(pairwise(self._pending))
        self._latest = self._pending[-1]
        self._pending.clear()

    def _block(self, key: int) -> Block:
        if key not in self._blocks:
            size, address = divmod(key, 1 << 32)
            self._blocks[key] = Block(address, self._machine.read(address, size))
        return self._blocks[key]
