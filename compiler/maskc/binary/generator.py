"""A timed model of the STM32's random number generator, and what a board's driver takes on it."""

from __future__ import annotations

import random
import struct
from collections.abc import Callable
from functools import cache

from maskc.binary.image import Image
from maskc.binary.linked import RandomSource
from maskc.binary.machine import EmulationError, Machine
from maskc.binary.memory_map import ARGUMENTS, PERIPHERAL_BYTES, RANDOM_DATA, SPARE_STACK_BYTES
from maskc.binary.stopwatch import Stopwatch
from maskc.errors import MaskcError
from maskc.manifest import FILL

_REGISTERS, _STATUS, _DATA = 0x5006_0800, 0x5006_0804, 0x5006_0808
_CLOCK_CONTROLLERS = (0x4002_3800, 0x4002_1000)  # of the STM32F4 and of the STM32L4
_BUFFER_BYTES = 0x10_0000
_SECONDS_TO_START = 2.0


class NoGeneratorError(MaskcError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"the random source cannot be timed at a clock, since {reason}; give --rng-cycles instead")


def require_modelled(source: RandomSource) -> None:
    if source.status and (source.status, source.register, source.ready) != (_STATUS, _DATA, 1):
        raise NoGeneratorError("the code reads a generator that is not like the STM32's")


class Generator:
    """It holds one word. The next is ready `period` cycles after that one was read, and until then the data is 0."""

    def __init__(self, stopwatch: Stopwatch, period: int, draw: Callable[[int], int]) -> None:
        """`draw(pc)` gives each word."""
        self._stopwatch, self.period, self._draw = stopwatch, period, draw
        self.ready_at = 0
        stopwatch.machine.map_memory(_REGISTERS, PERIPHERAL_BYTES)
        stopwatch.machine.watch_reads(range(_STATUS, _DATA + 4), self._read)

    @property
    def wait(self) -> int:
        """Until the next word is ready, from the end of the running block."""
        return max(self.ready_at - self._stopwatch.elapsed, 0)

    def _read(self, address: int) -> None:
        machine, now = self._stopwatch.machine, self._stopwatch.now()
        value = int(now >= self.ready_at)
        if value and address >= _DATA:
            value, self.ready_at = self._draw(machine.pc), now + self.period
        machine.write(address - address % 4, struct.pack("<I", value))


class Driver:
    """The firmware's own maskc_rng_fill, after a first call has turned the generator on.

    It has a machine of its own, so that it runs once for each kind of call and not for each word of a gadget.
    """

    def __init__(self, image: Image, period: int) -> None:
        if image.is_foreign:
            raise NoGeneratorError("a contract names no board")
        if image.symbols.get(RANDOM_DATA) != _DATA:
            raise NoGeneratorError("the board has no generator like the STM32's")
        self._machine = machine = Machine(image, SPARE_STACK_BYTES)
        self._stopwatch, chance = Stopwatch(machine), random.Random(0)
        self._generator = Generator(self._stopwatch, period, lambda _: chance.randrange(1, 2**32))
        machine.map_memory(ARGUMENTS.start, _BUFFER_BYTES)
        for address in _CLOCK_CONTROLLERS:
            machine.map_memory(address, PERIPHERAL_BYTES)
            machine.write(address, b"\xff" * PERIPHERAL_BYTES)  # every clock is on and ready
        self.fill = cache(self._fill)
        self._fill(1, 0, _SECONDS_TO_START)

    def fill_without_waiting(self, words: int) -> int:
        """Its cycles on a generator that always has a word."""
        period, self._generator.period = self._generator.period, 0
        try:
            return self._fill(words, 0)[0]
        finally:
            self._generator.period = period

    def _fill(self, words: int, wait: int, *timeout: float) -> tuple[int, int]:
        """Its cycles if the first word is `wait` cycles away, and how far away the next is at its end."""
        self._stopwatch.restart()
        self._generator.ready_at = wait
        self._machine.prepare_call([ARGUMENTS.start, words])
        try:
            status = self._machine.run(FILL, *timeout)
        except EmulationError as error:
            raise NoGeneratorError(f"the board's driver does not run on the model ({error.message})") from error
        if status:
            raise NoGeneratorError(f"the board's driver returns {status} on the model")
        return self._stopwatch.elapsed, self._generator.wait
