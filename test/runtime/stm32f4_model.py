"""The STM32F4's clocks, ports and random number generator, as its reference manual describes them."""

import random
import struct
from collections import deque

FLASH, RAM, RAM_BYTES = 0x0800_0000, 0x2000_0000, 128 * 1024
GPIOA, USART1, USART2, SYSTEM_CONTROL = 0x4002_0000, 0x4001_1000, 0x4000_4400, 0xE000_EC00
AIRCR, CCR = 0x10C, 0x114
POWER_ON_JUNK = b"\x77"
RCC_BASE, RNG_BASE = 0x4002_3800, 0x5006_0800
RCC_CR, RCC_PLLCFGR, RCC_AHB1ENR, RCC_AHB2ENR, RCC_APB1ENR = 0x00, 0x04, 0x30, 0x34, 0x40
RCC_CFGR, RCC_APB2ENR = 0x08, 0x44
HSEON, HSERDY, HSEBYP = 1 << 16, 1 << 17, 1 << 18
PLLON, PLLRDY, PLLI2SON = 1 << 24, 1 << 25, 1 << 26
RNG_CR, RNG_SR, RNG_DR = 0, 4, 8
RNGEN = 1 << 2
DRDY, CECS, SECS, CEIS, SEIS = 1, 1 << 1, 1 << 2, 1 << 5, 1 << 6


class Registers:
    """Registers that only remember, and read as zero at first."""

    def __init__(self, values=()):
        self.values = dict(values)

    def read(self, offset):
        return self.values.get(offset, 0)

    def write(self, offset, value):
        self.values[offset] = value


class Rcc(Registers):
    def __init__(self):
        super().__init__({RCC_CR: 0x83, RCC_PLLCFGR: 0x2400_3010})
        self.reports_lock, self.has_crystal = True, False

    def stop(self):
        """Stop mode turns every PLL and the HSE off, and the core wakes on the HSI."""
        self.values[RCC_CR] &= ~(PLLON | PLLI2SON | HSEON)
        self.values[RCC_CFGR] = 0

    def read(self, offset):
        if offset == RCC_CFGR:
            return super().read(offset) & ~12 | (4 if self.runs_from_outside else 0)
        locked = offset == RCC_CR and self.rng_hertz and self.reports_lock
        return super().read(offset) | (PLLRDY if locked else 0) | (HSERDY if offset == RCC_CR and self._has_hse else 0)

    def write(self, offset, value):
        assert offset != RCC_PLLCFGR or not self.values[RCC_CR] & (PLLON | PLLI2SON), "changed a running PLL"
        if offset == RCC_CR and self.values[RCC_CR] & HSEON:
            value = value & ~HSEBYP | self.values[RCC_CR] & HSEBYP
        super().write(offset, value & ~(PLLRDY | HSERDY) if offset == RCC_CR else value)

    @property
    def _has_hse(self):
        """Without a crystal, there is a clock at the pin."""
        return self.values[RCC_CR] & (HSEON | HSEBYP) == HSEON | HSEBYP * (not self.has_crystal)

    @property
    def rng_has_bus_clock(self):
        return self.read(RCC_AHB2ENR) >> 6 & 1

    @property
    def runs_from_outside(self):
        return self._has_hse and self.values.get(RCC_CFGR, 0) & 3 == 1

    @property
    def rng_hertz(self):
        if not self.values[RCC_CR] & PLLON:
            return 0
        setting = self.values[RCC_PLLCFGR]
        source = 8_000_000 * self._has_hse if setting >> 22 & 1 else 16_000_000
        return source // (setting & 63) * (setting >> 6 & 511) // (setting >> 24 & 15)


class Rng:
    """A healthy generator, until `fault` strikes it.

    The faults are "never ready", "seed error", "clock error", "stuck" and "error between reads". One strikes
    at every chance once `after` words have been read, `times` times; None is for ever.

    Two more are other code that takes the word between a poll and a load. After "taken by DMA", DR gives 0.
    "taken by a handler" needs interrupts, and DR then repeats that word, which no driver could notice.
    """

    def __init__(self, rcc, machine, fault=None, after=0, times=None):
        self.rcc, self.machine = rcc, machine
        self.fault, self.after, self.times = fault, after, times
        self.enabled = False
        self.errors = 0
        self.wait = 0
        self.fresh = False
        self.polled_unmasked = False
        self.chance = random.Random(1)
        self.words = []  # everything that DR gave
        self.unfit = set()  # those among them that must never become a mask
        self.accesses = 0

    def read(self, offset):
        self.accesses += 1
        if not self.rcc.rng_has_bus_clock:
            return 0
        if offset == RNG_CR:
            return RNGEN if self.enabled else 0
        return self._status() if offset == RNG_SR else self._data()

    def write(self, offset, value):
        self.accesses += 1
        if not self.rcc.rng_has_bus_clock:
            return
        if offset == RNG_SR:
            self.errors &= value | CECS | SECS
        elif offset == RNG_CR:
            if value & RNGEN and not self.enabled:
                self.errors &= ~SECS
                self.wait, self.fresh = 2, True
            self.enabled = bool(value & RNGEN)

    def _strikes(self, fault):
        if fault != self.fault or len(self.words) < self.after or self.times == 0:
            return False
        if self.times is not None:
            self.times -= 1
        return True

    def _status(self):
        if not self.enabled or not self.rcc.rng_hertz or self._strikes("never ready"):
            return self.errors
        if self._strikes("seed error"):
            self.errors |= SEIS | SECS
        self.errors = self.errors | CEIS | CECS if self._strikes("clock error") else self.errors & ~CECS
        self.wait = max(self.wait - 1, 0)
        self.polled_unmasked = not self.machine.primask
        return self.errors | (0 if self.wait else DRDY)

    def _data(self):
        word = self.chance.getrandbits(32)
        unfit = self.wait or self.errors or self.fresh or not self.enabled
        if self._strikes("stuck"):
            word, unfit = 0x5EED_5EED, True
        if self._strikes("error between reads"):
            word, unfit = 0, True
            self.errors |= SEIS | SECS
        if self._strikes("taken by DMA"):
            word, unfit = 0, True
        if (self.polled_unmasked or not self.machine.primask) and self._strikes("taken by a handler"):
            unfit = True
        self.words.append(word)
        if unfit:
            self.unfit.add(word)
        self.wait, self.fresh = 3, False
        return word


class CoreReset(Exception):
    pass


class SystemControl(Registers):
    def write(self, offset, value):
        if (offset, value) == (AIRCR, 0x05FA_0004):
            raise CoreReset
        super().write(offset, value)


class Usart(Registers):
    SR, DR, BRR, CR1 = 0, 4, 8, 12

    def __init__(self, incoming=b""):
        super().__init__()
        self.incoming, self.outgoing = deque(incoming), bytearray()

    def read(self, offset):
        if offset == self.SR:
            return 0xC0 | (0x20 if self.incoming else 0)
        return self.incoming.popleft() if offset == self.DR else super().read(offset)

    def write(self, offset, value):
        if offset == self.DR:
            self.outgoing.append(value)
        super().write(offset, value)


def power_on(machine, flash, ram_bytes=RAM_BYTES):
    """With junk in RAM, and in flash only these pairs of an address and bytes. Returns the core's own registers."""
    machine.map_memory(RAM, ram_bytes)
    machine.write(RAM, POWER_ON_JUNK * ram_bytes)
    for segment in machine.image.segments:
        machine.map_memory(segment.load_address, len(segment.data), writable=False)
        machine.write(segment.load_address, b"\xff" * len(segment.data))
    for address, data in flash:
        machine.write(address, data)
    machine.map_device(SYSTEM_CONTROL, control := SystemControl())
    stack_top, reset = struct.unpack("<2I", machine.read(FLASH, 8))
    assert (stack_top, reset) == (RAM + ram_bytes, machine.image.address_of("maskc_start") | 1)
    machine.set_register("sp", stack_top)
    return control


def attach(machine, **fault):
    rcc = Rcc()
    rng = Rng(rcc, machine, **fault)
    machine.map_device(RCC_BASE, rcc)
    machine.map_device(RNG_BASE, rng)
    return rcc, rng
