"""Calling linked code in emulation, with the path that it takes and what that costs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache

from maskc.binary.linked import RandomSource, load
from maskc.binary.machine import DEFAULT_TIMEOUT, EmulationError, Machine
from maskc.binary.memory_map import ARGUMENTS, SPARE_STACK_BYTES
from maskc.contract import Linked
from maskc.errors import MaskcError
from maskc.lengths import bind_to_rows
from maskc.manifest import FILL
from maskc.sharing import Rows, junk, pack, unpack
from maskc.thumb.timing import CYCLES_PER_RANDOM_WORD, Block

Fill = Callable[[int], bytes | None]  # the bytes of so many random words, or None to fail
Span = tuple[int, int]  # the address and size of a basic block

_GUARD_BYTES = 0x10_0000
_ROOM_BYTES = 0x100_0000  # for an array of run-time length


@dataclass(frozen=True)
class Call:
    status: int  # always 0 for foreign code, which need not return one
    outputs: dict[str, Rows]  # the out and inout arguments
    cycles: int  # simulated, with a fixed price for each random word
    draws: Counter[int]  # the random words that the call at each address asked for
    stack_bytes: int

    @property
    def random_words(self) -> int:
        return self.draws.total()


class Emulator:
    """Raises EmulationError for a fault, for an access outside the arguments, the stack and the
    firmware's segments, and for a call that takes over `timeout` seconds.
    """

    def __init__(self, linked: Linked, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.image, self.manifest = load(linked)
        self.source = RandomSource.of(self.image, self.manifest)
        self.machine = Machine(self.image, self.image.stack_bound(self.manifest) + SPARE_STACK_BYTES)
        self._replace_source()
        self.machine.watch_blocks(self._enter_block)
        self._ends: dict[str, int] = {}
        self._addresses = self._map_arguments()
        self._timeout = timeout
        self._calls = 0
        self._fill: Fill = lambda _words: None
        self._draws: Counter[int] = Counter()
        self.edges: dict[tuple[Span | None, Span], int] = {}  # how often the latest call took each
        self._latest: Span | None = None
        self._block_at = cache(lambda address, size: Block(address, self.machine.read(address, size)))

    def call(self, inputs: dict[str, Rows], fill: Fill) -> Call:
        """`inputs` has every in and inout argument. It may also give an out argument's old content."""
        machine, manifest = self.machine, bind_to_rows(self.manifest, inputs)
        for argument in manifest.arguments:
            if argument.count_from and argument.size_bytes > _ROOM_BYTES:
                raise MaskcError(f"'{argument.name}' is larger than the {_ROOM_BYTES >> 20} MiB that can be emulated")
            self._addresses[argument.name] = self._ends[argument.name] - argument.size_bytes
            is_given = argument.direction != "out" or argument.name in inputs
            data = pack(argument, inputs[argument.name]) if is_given else junk(argument, self._calls)
            machine.write(self._addresses[argument.name], data)
        self._fill, self._draws = fill, Counter()
        self.edges, self._latest = defaultdict(int), None
        self._calls += 1
        machine.prepare_call(list(self._addresses.values()))
        result = machine.run(manifest.entry, self._timeout)
        status = 0 if self.image.is_foreign else result
        outputs = {a.name: unpack(a, machine.read(self._addresses[a.name], a.size_bytes)) for a in manifest.outputs}
        cycles = sum(times * block.cycles_after(previous) for previous, block, times in self.timed_edges())
        cycles += CYCLES_PER_RANDOM_WORD * self._draws.total()
        return Call(status, outputs, cycles, self._draws, len(machine.used_stack()))

    def timed_edges(self) -> Iterator[tuple[Block | None, Block, int]]:
        """`edges`, with each block decoded. The first block follows None."""
        for (source, target), times in self.edges.items():
            yield source and self._block_at(*source), self._block_at(*target), times

    def _enter_block(self, _cpu: object, address: int, size: int, _data: object) -> None:
        span = address, size
        self.edges[self._latest, span] += 1
        self._latest = span

    def _map_arguments(self) -> dict[str, int]:
        """Each argument ends where a page does, so that even an access which straddles its end faults."""
        addresses = {}
        end = ARGUMENTS.start
        for argument in self.manifest.arguments:
            size = _ROOM_BYTES if argument.count_from else argument.size_bytes
            end += (size // _GUARD_BYTES + 2) * _GUARD_BYTES
            if end not in ARGUMENTS:
                raise MaskcError(f"the arguments of '{self.manifest.entry}' are too large to emulate")
            addresses[argument.name], self._ends[argument.name] = end - size, end
            self.machine.map_memory(addresses[argument.name], size)
        return addresses

    def _replace_source(self) -> None:
        machine, source = self.machine, self.source
        if not self.image.is_foreign:
            machine.replace_function(FILL, self._serve_fill)
        elif source.fill:
            machine.replace_result(source.fill, self._serve_fill)
        elif source.word:
            machine.replace_result(source.word, lambda: self._draw(machine.call_site()))
        elif source.register:
            machine.map_generator(source.register, self._draw)

    def _draw(self, at: int) -> int:
        if (data := self._fill(1)) is None:
            raise ValueError("a source of single words cannot fail")
        self._draws[at] += 1
        return int.from_bytes(data, "little")

    def _serve_fill(self) -> int:
        address, words = self.machine.register("r0"), self.machine.register("r1")
        if address % 4 or not self.machine.allows(address, 4 * words):
            raise EmulationError(f"{self.source.name} was given no aligned buffer of {words} words at {address:#010x}")
        data = self._fill(words)
        if data is None:
            return 1
        if len(data) != 4 * words:
            raise ValueError(f"asked for {words} random words, but got {len(data)} bytes")
        self.machine.write(address, data)
        self._draws[self.machine.call_site()] += words
        return 0
