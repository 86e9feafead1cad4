"""Calling linked code in emulation, with the path that it takes and what that costs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from maskc.binary.generator import Driver, Generator, require_modelled
from maskc.binary.linked import ChaCha8, RandomSource, load
from maskc.binary.machine import DEFAULT_TIMEOUT, EmulationError, Machine
from maskc.binary.memory_map import ARGUMENTS, SPARE_STACK_BYTES
from maskc.binary.price import PERIODS, Price
from maskc.binary.stopwatch import Stopwatch
from maskc.contract import Linked
from maskc.errors import MaskcError
from maskc.lengths import bind_to_rows
from maskc.manifest import CHACHA8_FILL, FILL
from maskc.sharing import Rows, junk, pack, unpack

Fill = Callable[[int], bytes | None]  # the bytes of so many random words, or None to fail

_ALL_ERRORS = 2**32 - 1
_GUARD_BYTES = 0x10_0000
_ROOM_BYTES = 0x100_0000  # for an array of run-time length


@dataclass(frozen=True)
class Call:
    status: int  # always 0 for foreign code, which need not return one
    outputs: dict[str, Rows]  # the out and inout arguments
    cycles: int  # simulated, with those of the random source
    draws: Counter[int]  # the random words that the call at each address asked for
    source_cycles: Counter[int]  # what the random source took for them
    fills: Counter[int]  # how often maskc_rng_fill was asked for each number of words
    stack_bytes: int

    @property
    def random_words(self) -> int:
        return self.draws.total()


class Emulator(Stopwatch):
    """Raises EmulationError for a fault, for an access outside the arguments, the stack and the
    firmware's segments, and for a call that takes over `timeout` seconds. If `price` is a clock at which
    the board's driver cannot be timed, it raises NoGeneratorError.
    """

    def __init__(self, linked: Linked, *, price: Price = 0, timeout: float = DEFAULT_TIMEOUT) -> None:
        self.image, self.manifest = load(linked)
        self.source = RandomSource.of(self.image, self.manifest)
        super().__init__(Machine(self.image, self.image.stack_bound(self.manifest) + SPARE_STACK_BYTES))
        self.price = price
        if isinstance(price, str):
            require_modelled(self.source)
            self._driver = Driver(self.image, PERIODS[price])
            self._generator = Generator(self, PERIODS[price], self._draw)
        self._replace_source()
        self.generated_words = 0  # that the latest call asked ChaCha8 for
        self.chacha8 = ChaCha8.of(self.image, self.manifest)
        if self.chacha8:
            self.machine.watch_register(self.chacha8.fill, 1, self._count_generated)
        self._ends: dict[str, int] = {}
        self._addresses = self._map_arguments()
        self._timeout = timeout
        self._calls = 0
        self._fill: Fill = lambda _words: None
        self._has_failed = False
        self._draws: Counter[int] = Counter()
        self._source_cycles: Counter[int] = Counter()
        self._fills: Counter[int] = Counter()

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
        self._fill, self._draws, self._source_cycles, self._fills = fill, Counter(), Counter(), Counter()
        self.generated_words = 0
        self.restart()
        if isinstance(self.price, str):
            self._generator.ready_at = 0
        self._calls, self._has_failed = self._calls + 1, False
        machine.prepare_call(list(self._addresses.values()))
        result = machine.run(manifest.entry, self._timeout)
        status = 0 if self.image.is_foreign else result
        outputs = {a.name: unpack(a, machine.read(self._addresses[a.name], a.size_bytes)) for a in manifest.outputs}
        stack_bytes = len(machine.used_stack())
        return Call(status, outputs, self.elapsed, self._draws, self._source_cycles, self._fills, stack_bytes)

    def least_fill_cycles(self, words: int) -> int:
        """What maskc_rng_fill takes if it never waits. A flat price is all waiting, since no driver runs."""
        return self._driver.fill_without_waiting(words) if isinstance(self.price, str) else 0

    def bypass_chacha8(self) -> None:
        """From now on a call's `fill` gives the masks themselves, which no seed could make all zeros or all ones."""
        if self.chacha8:
            self.machine.replace_function(CHACHA8_FILL, self._serve_fill)

    def _count_generated(self, words: int) -> None:
        self.generated_words += words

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
        if source.register and isinstance(self.price, int):
            machine.map_generator(source.register, source.ready, self._draw)
        if source.status:
            machine.watch_reads(range(source.status, source.status + 4), self._show_failure)

    def _show_failure(self, status: int) -> None:
        """A word that `fill` refuses is an error of the generator. This comes after the timed model's answer."""
        if self._has_failed or isinstance(self.price, int):
            self.machine.write(status, (_ALL_ERRORS if self._has_failed else self.source.ready).to_bytes(4, "little"))

    def _draw(self, at: int) -> int:
        if (data := self._fill(1)) is None:
            if not self.source.status:
                raise ValueError("a source of single words cannot fail")
            self._has_failed = True
            return 0
        self._draws[at] += 1
        if isinstance(self.price, int):
            self._charge(at, self.price)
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
        self._draws[at := self.machine.call_site()] += words
        self._fills[words] += 1
        if isinstance(self.price, int):
            self._charge(at, self.price * words)
        else:
            cycles, wait = self._driver.fill(words, self._generator.wait)
            self._charge(at, cycles)
            self._generator.ready_at = self.elapsed + wait
        return 0

    def _charge(self, at: int, cycles: int) -> None:
        self._source_cycles[at] += cycles
        self.elapsed += cycles
