"""The registers of a board's random number generator, which code built with --rng inline reads itself."""

from __future__ import annotations

from dataclasses import dataclass

from maskc.errors import MaskcError
from maskc.schemas import Parsed

BLOCK_BYTES = 0x400  # the aligned block that a peripheral's registers lie in
MAX_PERIOD = 64  # each cycle of it may become a nop before each read

_PERIPHERALS = range(0x4000_0000, 0x6000_0000, 4)


@dataclass(frozen=True, kw_only=True)
class GeneratorRegisters(Parsed):
    status: int  # its address
    data: int
    ready: int  # what the status holds when a word is ready and there is no error
    period: int  # the cycles of the core for which the reads are scheduled apart

    def check(self) -> None:
        for name in ("status", "data"):
            if (address := getattr(self, name)) not in _PERIPHERALS:
                raise MaskcError(
                    f"the generator's '{name}' must be the address of a word from {_PERIPHERALS[0]:#x} to "
                    f"{_PERIPHERALS[-1]:#x}, but is {address:#x}"
                )
        if self.status == self.data or self.status // BLOCK_BYTES != self.data // BLOCK_BYTES:
            raise MaskcError("the generator's 'status' and 'data' must be two registers in one aligned KiB")
        for name, most in (("ready", 0xFF), ("period", MAX_PERIOD)):
            if not 1 <= (value := getattr(self, name)) <= most:
                raise MaskcError(f"the generator's '{name}' must be from 1 to {most}, but is {value}")
