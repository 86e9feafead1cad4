"""A CW308 with either target in Unicorn. It boots from firmware.hex, and its USART is a pseudo-terminal."""

import os
import select
import threading
import time
import tty
from concurrent.futures import ThreadPoolExecutor

from maskc.binary.image import Image
from maskc.binary.machine import EmulationError
from maskc.manifest import FIRMWARE, FIRMWARE_HEX
from runtime import stm32f3_l4_model as f3
from runtime import stm32f4_model as chip
from support.emulation import Machine

BOARD, F303_BOARD = "cw308-stm32f415", "cw308-stm32f303"
CLOCK_HZ, BAUD = 7_372_800, 230_400
MODER, AFRH, BSRR, TRIGGER_PIN = 0x00, 0x24, 0x18, 12
DEBUG_PINS = 0xA800_0000  # MODER after a reset
IDLE_POLLS = 8  # more than sending a byte takes
GAP_SECONDS = 1  # a pause within a frame that is shorter than this is the test machine's, and no timeout


def read_hex(path):
    """The address and the bytes of each data record of an Intel HEX file."""
    base = 0
    for line in path.read_text("ascii").split():
        record = bytes.fromhex(line.removeprefix(":"))
        assert sum(record) % 256 == 0
        if record[3] == 4:
            base = int.from_bytes(record[4:-1]) << 16
        elif record[3] == 0:
            yield base + int.from_bytes(record[1:3]), record[4:-1]


class Terminal:
    """The host's end, as a maskc.firmware.simpleserial.Port."""

    def __init__(self, descriptor):
        self.descriptor = descriptor

    def write(self, data):
        assert os.write(self.descriptor, data) == len(data)

    def read(self, size, seconds):
        data, deadline = b"", time.monotonic() + seconds
        while len(data) < size and select.select([self.descriptor], [], [], max(deadline - time.monotonic(), 0))[0]:
            data += os.read(self.descriptor, size - len(data))
        return data


class Line(chip.Usart):
    """While the firmware only polls, the emulation sleeps. It spins only when a frame has been cut short."""

    def __init__(self, descriptor, stop):
        super().__init__()
        self.descriptor, self.stop, self.is_open = descriptor, stop, True
        self.polls, self.in_frame = 0, False
        self.listens = threading.Event()

    def read(self, offset):
        self.polls = self.polls + 1 if offset == self.SR else 0
        if self.polls == IDLE_POLLS and not self.incoming:
            self._exchange()
        value = super().read(offset)
        if offset == self.DR:
            self.in_frame = value != 0
        return value

    def write(self, offset, value):
        self.polls = 0
        if offset == self.DR:
            self.in_frame = False
        super().write(offset, value)

    def flush(self):
        os.write(self.descriptor, self.outgoing)
        self.outgoing.clear()

    def _exchange(self):
        self.flush()
        self.listens.set()
        if select.select([self.descriptor], [], [], GAP_SECONDS if self.in_frame else None)[0]:
            try:
                self.incoming += os.read(self.descriptor, 4096)
            except OSError:
                self.is_open = False
                self.stop()


class PortA(chip.Registers):
    def __init__(self):
        super().__init__({MODER: DEBUG_PINS})
        self.trigger = False
        self.watchers = []  # each is told the trigger's new level

    def write(self, offset, value):
        super().write(offset, value)
        if offset == BSRR and self.read(MODER) >> 2 * TRIGGER_PIN & 3 == 1:
            level = bool(value >> TRIGGER_PIN & 1 or (self.trigger and not value >> (16 + TRIGGER_PIN) & 1))
            if level != self.trigger:
                self.trigger = level
                for watcher in self.watchers:
                    watcher(level)


class Cw308:
    """It runs inside a `with`, in a thread. Hooks are added to `machine` before that."""

    def __init__(self, folder, **fault):
        self.machine = Machine(Image.read(folder / FIRMWARE))
        own, hosts = os.openpty()
        tty.setraw(hosts)
        self.port, self.line, self.pins = Terminal(hosts), Line(own, self.machine.cpu.emu_stop), PortA()
        self._power_on(read_hex(folder / FIRMWARE_HEX), **fault)

    def _power_on(self, flash, **fault):
        self.control = chip.power_on(self.machine, flash)
        self.rcc, self.rng = chip.attach(self.machine, **fault)
        self.machine.map_device(chip.GPIOA, self.pins)
        self.machine.map_device(chip.USART1, self.line)

    def __enter__(self):
        self._thread = ThreadPoolExecutor(1)
        self._running = self._thread.submit(self._run)
        self._running.add_done_callback(lambda _: self.line.listens.set())
        self.line.listens.wait()
        if not self._is_wired():
            self.__exit__()
            raise AssertionError("the clock, the pins or the port are not set up as the CW308 needs")
        return self

    def __exit__(self, *_):
        os.close(self.port.descriptor)
        self._thread.shutdown()
        os.close(self.line.descriptor)
        self._running.result()

    def _run(self):
        try:
            self.machine.run("maskc_start", timeout=3600)
        except chip.CoreReset:
            self.line.flush()
        except EmulationError:
            if self.line.is_open:
                raise

    def _is_wired(self):
        pins = self.pins.values
        return (
            self.rcc.runs_from_outside
            and pins[MODER] == DEBUG_PINS | 1 << 2 * TRIGGER_PIN | 2 << 2 * 10 | 2 << 2 * 9
            and pins[AFRH] == 0x770  # PA9 and PA10 on function 7
            and self._is_port_started()
        )

    def _is_port_started(self):
        clocks = (self.rcc.read(chip.RCC_AHB1ENR), self.rcc.read(chip.RCC_APB2ENR))
        usart = (self.line.values[self.line.BRR], self.line.values[self.line.CR1])
        return (clocks, usart) == ((1, 1 << 4), (CLOCK_HZ / BAUD, 0x200C))


class Cw308F303(Cw308):
    def _power_on(self, flash):
        self.control = chip.power_on(self.machine, flash, f3.F3_RAM_BYTES)
        self.machine.map_memory(f3.F3_CCM, f3.F3_CCM_BYTES)
        self.rcc, self.usart = f3.F3Rcc(), f3.NewerUsart(self.line)
        self.machine.map_device(f3.RCC_BASE, self.rcc)
        self.machine.map_device(f3.F3_GPIOA, f3.Gated(self.pins, lambda: self.rcc.read(f3.F3_AHBENR) >> 17 & 1))
        self.machine.map_device(f3.F3_USART1, f3.Gated(self.usart, lambda: self.rcc.read(f3.F3_APB2ENR) >> 14 & 1))

    def _is_port_started(self):
        return self.usart.values == {self.usart.BRR: CLOCK_HZ / BAUD, self.usart.CR3: 1 << 12, self.usart.CR1: 0b1101}


MODELS = {BOARD: Cw308, F303_BOARD: Cw308F303}
