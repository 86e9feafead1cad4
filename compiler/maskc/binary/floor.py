"""The floor of a call: its simulated cycles without clears, spills and waiting for the generator."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Set

from maskc.binary.emulator import Call, Emulator
from maskc.thumb.timing import Block

Edge = tuple[Block | None, Block, int]  # and how often it was taken

_NOP = bytes.fromhex("00bf")  # pads the time between two reads of the generator


def floor_of(emulator: Emulator, call: Call) -> int | None:
    """For the emulator's latest call. None unless maskc wrote the assembly, whose hints mark clears and spills."""
    image = emulator.image
    if image.is_foreign or not image.hints:
        return None
    at_generator = {hint.address for hint in image.hints if hint.kind == "generator"}
    omitted = {hint.address for hint in image.hints if hint.kind in ("clear", "spill")}
    omitted.update(address for address in at_generator if image.bytes_at(address, len(_NOP)) == _NOP)
    edges = _without_waits(list(emulator.timed_edges()), at_generator & call.draws.keys())
    own = sum(times * block.cycles_without(omitted, previous) for previous, block, times in edges)
    return own + sum(times * emulator.least_fill_cycles(words) for words, times in call.fills.items())


def _without_waits(edges: list[Edge], reads: Set[int]) -> Iterator[Edge]:
    """The path if every poll had found its word. `reads` are the loads of such words, each just after its poll.

    A poll that finds none branches away, and its wait is all that runs from there to the load.
    """
    loads = {block.start: block for _, block, _ in edges if block.start in reads}
    successors: dict[Block | None, list[Block]] = defaultdict(list)
    for previous, block, _ in edges:
        successors[previous].append(block)
    waiting: set[Block] = set()
    pending = [block for previous, block, _ in edges if previous and previous.end in loads]
    while pending:
        if (block := pending.pop()) not in waiting and block.start not in loads:
            waiting.add(block)
            pending += successors[block]
    for previous, block, times in edges:
        if previous not in waiting:
            yield previous, loads.get(previous.end, block) if previous else block, times
