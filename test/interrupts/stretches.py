"""For how long an emulated call has PRIMASK set, by the emulator's own register."""

from unicorn import arm_const

from maskc.binary.emulator import Emulator
from maskc.binary.measure import timed_call


class Stopwatch(Emulator):
    """Unicorn ends a block at each `cpsid` and `msr`, so PRIMASK is the same throughout one."""

    def __init__(self, folder):
        super().__init__(folder)
        self.longest = self.masked = self._current = 0

    def _enter_block(self, cpu, address, size, data):
        previous = self._latest and self._block_at(*self._latest)
        super()._enter_block(cpu, address, size, data)
        if not cpu.reg_read(arm_const.UC_ARM_REG_PRIMASK):
            self._current = 0
            return
        assert address != self.source.function
        cycles = self._block_at(address, size).cycles_after(previous)
        self._current, self.masked = self._current + cycles, self.masked + cycles
        self.longest = max(self.longest, self._current)


def timed(folder, length=64):
    """The longest stretch of a typical call, the cycles of all its stretches, and those of the call."""
    watch = Stopwatch(folder)
    call, _ = timed_call(watch, {}, length)
    assert call.status == 0
    return watch.longest, watch.masked, call.cycles
