"""Calling the gadget of a build folder in emulation, and seeing all that it did."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from maskc.binary.image import FILL, Image
from maskc.binary.machine import DEFAULT_TIMEOUT, EmulationError, Machine
from maskc.binary.memory_map import ARGUMENTS, SPARE_STACK_BYTES
from maskc.binary.profile import Profiler
from maskc.errors import MaskcError
from maskc.manifest import FIRMWARE, Manifest
from maskc.sharing import Rows, junk, pack, unpack
from maskc.thumb.timing import CYCLES_PER_RANDOM_WORD

Fill = Callable[[int], bytes | None]  # the bytes of so many random words, or None to fail

CALLEE_SAVED = (*(f"r{number}" for number in range(4, 12)), "sp")

_GUARD_BYTES = 0x10_0000


@dataclass(frozen=True)
class Call:
    status: int
    outputs: dict[str, Rows]  # the out and inout arguments
    cycles: int  # simulated, with a fixed price for each random word
    draws: Counter[int]  # the random words that the call at each address asked for
    path_digest: str  # equal for two calls that ran the same blocks in the same order
    registers_before: dict[str, int]  # r0 to r12, and sp
    registers_after: dict[str, int]
    stack: bytes  # what is left below the stack pointer, from the lowest word that changed
    memory: dict[str, bytes]  # every argument afterwards, with its padding

    @property
    def random_words(self) -> int:
        return self.draws.total()

    @property
    def stack_bytes(self) -> int:
        return len(self.stack)

    @property
    def clobbered(self) -> list[str]:
        """The registers that the gadget had to preserve and did not."""
        return [name for name in CALLEE_SAVED if self.registers_after[name] != self.registers_before[name]]


class Emulator:
    """Raises EmulationError for a fault, for an access outside the arguments, the stack and the
    firmware's segments, and for a call that takes over `timeout` seconds.
    """

    def __init__(self, folder: Path, *, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.manifest = Manifest.read(folder)
        self.image = Image.read(folder / FIRMWARE)
        self.machine = Machine(self.image, self.image.stack_bound(self.manifest) + SPARE_STACK_BYTES)
        self.machine.replace_function(FILL, self._serve_fill)
        self.profiler = Profiler(self.machine)
        self._addresses = self._map_arguments()
        self._timeout = timeout
        self._calls = 0
        self._fill: Fill = lambda _words: None
        self._draws: Counter[int] = Counter()

    def call(self, inputs: dict[str, Rows], fill: Fill) -> Call:
        """`inputs` has every in and inout argument. It may also give an out argument's old content."""
        machine, arguments = self.machine, self.manifest.arguments
        for argument in arguments:
            is_given = argument.direction != "out" or argument.name in inputs
            data = pack(argument, inputs[argument.name]) if is_given else junk(argument, self._calls)
            machine.write(self._addresses[argument.name], data)
        self._fill, self._draws = fill, Counter()
        self._calls += 1
        self.profiler.reset()
        machine.prepare_call(list(self._addresses.values()))
        registers_before = machine.registers()
        status = machine.run(self.manifest.entry, self._timeout)
        memory = {a.name: machine.read(self._addresses[a.name], a.size_bytes) for a in arguments}
        return Call(
            status=status,
            outputs={a.name: unpack(a, memory[a.name]) for a in arguments if a.direction != "in"},
            cycles=self.profiler.cycles() + CYCLES_PER_RANDOM_WORD * self._draws.total(),
            draws=self._draws,
            path_digest=self.profiler.path_digest(),
            registers_before=registers_before,
            registers_after=machine.registers(),
            stack=machine.used_stack(),
            memory=memory,
        )

    def _map_arguments(self) -> dict[str, int]:
        """Each argument ends where a page does, so that even an access which straddles its end faults."""
        addresses = {}
        end = ARGUMENTS.start
        for argument in self.manifest.arguments:
            end += (argument.size_bytes // _GUARD_BYTES + 2) * _GUARD_BYTES
            if end not in ARGUMENTS:
                raise MaskcError(f"the arguments of '{self.manifest.entry}' are too large to emulate")
            addresses[argument.name] = end - argument.size_bytes
            self.machine.map_memory(addresses[argument.name], argument.size_bytes)
        return addresses

    def _serve_fill(self) -> int:
        address, words = self.machine.register("r0"), self.machine.register("r1")
        if address % 4 or not self.machine.allows(address, 4 * words):
            raise EmulationError(f"maskc_rng_fill was given no aligned buffer of {words} words at {address:#010x}")
        data = self._fill(words)
        if data is None:
            return 1
        if len(data) != 4 * words:
            raise ValueError(f"asked for {words} random words, but got {len(data)} bytes")
        self.machine.write(address, data)
        self._draws[self.machine.call_site()] += words
        return 0
