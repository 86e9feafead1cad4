"""The cycles that a call spends on clears, from the firmware's own hints."""

from __future__ import annotations

import random
from collections import Counter
from pathlib import Path

from maskc.binary.emulator import Emulator
from maskc.binary.hints import HintKind, read_hints
from maskc.binary.timing import Block
from maskc.sharing import split

_FIRST_WIDE_HALFWORD = 0xE800  # from here on, a halfword begins an instruction of 32 bits


def clear_cycles(folder: Path) -> int:
    """Simulated: how much faster each straight run of one call would be without its clears. All inputs are zero."""
    counter = _ClearCounter(folder)
    chance = random.Random(0)
    inputs = {a.name: split(a, [0] * a.count, chance.randrange) for a in counter.manifest.arguments}
    counter.call(inputs, lambda words: chance.randbytes(4 * words))
    return counter.cycles()


class _ClearCounter(Emulator):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._clears = {hint.address for hint in read_hints(self.image) if hint.kind == HintKind.CLEAR}
        self._runs: Counter[tuple[int, int]] = Counter()
        self._machine.watch_blocks(self._count)

    def cycles(self) -> int:
        return sum(times * self._saving(*run) for run, times in self._runs.items())

    def _count(self, _cpu: object, address: int, size: int, _data: object) -> None:
        self._runs[address, size] += 1

    def _saving(self, address: int, size: int) -> int:
        """A difference, since a clear also changes what its neighbours cost."""
        code, kept, offset = self._machine.read(address, size), bytearray(), 0
        while offset < size:
            width = 4 if int.from_bytes(code[offset : offset + 2], "little") >= _FIRST_WIDE_HALFWORD else 2
            if address + offset not in self._clears:
                kept += code[offset : offset + width]
            offset += width
        return _cycles(address, code) - _cycles(address, bytes(kept))


def _cycles(address: int, code: bytes) -> int:
    return Block(address, code).cycles_after(None) if code else 0
