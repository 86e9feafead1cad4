"""The simulated cycles of the code that a machine runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from maskc.binary.machine import Machine
from maskc.thumb.timing import Block

Span = tuple[int, int]  # the address and size of a basic block


class Stopwatch:
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self._block_at = cache(lambda address, size: Block(address, machine.read(address, size)))
        self._cycles_of = cache(lambda source, target: self._block_at(*target).cycles_after(self._block_of(source)))
        self.restart()
        machine.watch_blocks(self._enter_block)

    def restart(self) -> None:
        self.edges: dict[tuple[Span | None, Span], int] = defaultdict(int)  # how often each was taken
        self.elapsed = 0  # up to the end of the block that is running
        self._latest: Span | None = None

    def now(self) -> int:
        """When the running instruction ends. Only in a hook on memory does Unicorn know which that is."""
        block = self._block_of(self._latest)
        return self.elapsed - (block.cycles_beyond(self.machine.pc) if block else 0)

    def timed_edges(self) -> Iterator[tuple[Block | None, Block, int]]:
        """`edges`, with each block decoded. The first block follows None."""
        for (source, target), times in self.edges.items():
            yield self._block_of(source), self._block_at(*target), times

    def _block_of(self, span: Span | None) -> Block | None:
        return span and self._block_at(*span)

    def _enter_block(self, _cpu: object, address: int, size: int, _data: object) -> None:
        span = address, size
        self.edges[self._latest, span] += 1
        self.elapsed += self._cycles_of(self._latest, span)
        self._latest = span
