"""Stands in for the `chipwhisperer` package, with a scope on an emulated CW308.

It has only what the real package has, under the same names. A sample is the weight of a word of an argument that
is read or written while the trigger is high, with noise: so each share leaks, and no two meet.
"""

from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import unicorn

from maskc.manifest import Manifest
from runtime.cw308_model import MODELS


class Adc:
    __slots__ = ("offset", "samples", "trig_count")


class Pins:
    def __init__(self, scope):
        self._scope = scope

    def _reset(self, level):
        self._scope.power.close()
        if level == "high_z":
            self._scope.boot()

    nrst = property(fset=_reset)


class Scope:
    def __init__(self, lab):
        self.lab, self.power = lab, ExitStack()
        self.adc, self.gain, self.io = Adc(), SimpleNamespace(), Pins(self)
        self._words, self._is_armed, self._trace = [], False, None

    def boot(self):
        self.board = board = MODELS[Manifest.read(self.lab.flashed).board](self.lab.flashed)
        symbols = board.machine.image.symbols
        buffers = sorted(address for name, address in symbols.items() if name.startswith("maskc_buffer_"))
        accesses = unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE
        board.machine.cpu.hook_add(accesses, self._sense, begin=buffers[0], end=symbols["maskc_bss_end"])
        self.power.enter_context(board)

    def _sense(self, cpu, access, address, size, value, _):
        if self.board.pins.trigger and self._is_armed:
            word = value % 2**32 if access == unicorn.UC_MEM_WRITE else int.from_bytes(cpu.mem_read(address, size))
            self._words.append(word.bit_count())

    def get_name(self):
        return self.lab.model

    def default_setup(self):
        self.adc.offset, self.adc.samples = 0, 5000

    def arm(self):
        self._words, self._is_armed = [], True

    def capture(self):
        self._is_armed, self.adc.trig_count = False, len(self._words)
        self.lab.captures += 1
        if not self._words or self.lab.on_capture(self.lab.captures):
            return True
        signal = self._words[self.adc.offset :][: self.adc.samples]
        self._trace = self.lab.chance.normal(512, 2, self.adc.samples)
        self._trace[: len(signal)] += self.lab.probe * np.array(signal)
        return False

    def get_last_trace(self, as_int=False):
        return np.rint(self._trace).astype(np.uint16) if as_int else self._trace / 1024 - 0.5

    def dis(self):
        self.power.close()


class SimpleSerial2:
    def __init__(self, scope):
        self._scope = scope

    def write(self, data, timeout=0):
        self._scope.board.port.write(self._scope.lab.on_write(bytes(data)))

    def read(self, num_char=0, timeout=250):
        return self._scope.board.port.read(num_char, timeout / 1000).decode("latin-1")

    def flush(self):
        self._scope.board.port.read(200, 0)

    def dis(self):
        pass


class ChipWhisperer:
    programmers = SimpleNamespace(STM32FProgrammer=object())
    targets = SimpleNamespace(SimpleSerial2=SimpleSerial2)

    def __init__(self):
        self.flashed, self.captures, self.chance = None, 0, np.random.default_rng(0)
        # What a test may change:
        self.model = "ChipWhisperer Lite"
        self.probe = 8  # the signal of one bit
        self.on_capture = lambda number: False  # true for a missed trigger
        self.on_write = lambda data: data

    def scope(self):
        return Scope(self)

    def program_target(self, scope, prog_type, fw_path):
        assert prog_type is self.programmers.STM32FProgrammer
        assert fw_path.endswith(".hex")
        self.flashed = Path(fw_path).parent

    def target(self, scope, target_type):
        return target_type(scope)
