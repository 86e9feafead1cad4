"""Whether what a source declassifies is a function of its secrets, whatever the masks.

The proofs take a declassified value to be public, so one that depends on a mask gives that mask away unseen. Only
work on single shares can make one. A source that has any is run under several masks, which can refute but not prove.
"""

from __future__ import annotations

import random
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from maskc.binary.emulator import Emulator
from maskc.binary.hints import HintKind, read_hints
from maskc.binary.lines import LineTable
from maskc.binary.machine import EmulationError
from maskc.driver.build import built
from maskc.driver.models import UNHARDENED
from maskc.driver.options import Options
from maskc.driver.program import Program
from maskc.driver.reference import Reference, Values
from maskc.manifest import Argument
from maskc.sharing import split

_LARGEST_BOARD = "qemu-mps2-an386"
_FEWEST_INPUTS, _MOST_INPUTS = 2, 64
_ENOUGH_CYCLES = 10_000_000  # simulated; ten times as many while a line has not run
_SECONDS_FOR_A_CALL = 30
# A test of a share against 0 or -1 would all but never show under random masks.
_MASKS = (None, None, None, None, 0, -1)

Reveals = list[tuple[str, int]]  # the line and the value of each, in order


def check_declassified(program: Program) -> dict[str, Any]:
    once = {"count": 1} if program.source.adds_count else {}
    options = Options(
        source=program.source.name,
        order=program.order,
        parameters=program.parameters | once,
        harden=UNHARDENED,
        board=_LARGEST_BOARD,
        entry=program.entry,
        allow_insecure=True,
    )
    with built(options) as (folder, _):
        return _Trials(Emulator(folder, timeout=_SECONDS_FOR_A_CALL), program).run()


class _Trials:
    def __init__(self, emulator: Emulator, program: Program) -> None:
        self._emulator, self._chance = emulator, random.Random(0)
        self._inputs = [argument for argument in emulator.manifest.arguments if argument.direction != "out"]
        self._constants = sorted({int(text) % 2**32 for text in re.findall(r"(-?\d+) : i32", program.module.code)})
        self._reveals: Reveals = []
        self._unseen: set[str] = set()
        self._cycles = 0
        lines = LineTable(emulator.image)
        for address, kind, register, _ in read_hints(emulator.image):
            if kind == HintKind.DECLASSIFIED:
                self._unseen.add(line := str(lines.at(address) or "the source"))
                emulator.machine.watch_register(address, register, partial(self._note, line))

    def run(self) -> dict[str, Any]:
        tried = 0
        for values in self._candidates():
            try:
                first, *others = (self._call(values, mask) for mask in _MASKS)
            except EmulationError:
                continue
            for other in others:
                for one, another in zip_longest(first, other, fillvalue=("", None)):
                    if one != another:
                        return {"verdict": "leak", "place": one[0] or another[0], "values": [one[1], another[1]]}
            tried += 1
            self._unseen -= {line for line, _ in first}
            if tried >= _FEWEST_INPUTS and self._cycles > _ENOUGH_CYCLES * (10 if self._unseen else 1):
                break
        if self._unseen:
            return {"verdict": "undecided", "never_ran": sorted(self._unseen)}
        return {"verdict": "tested", "inputs": tried, "masks": len(_MASKS)}

    def _note(self, line: str, value: int) -> None:
        self._reveals.append((line, value))

    def _candidates(self) -> Iterator[Values]:
        reference = Reference.of(self._emulator.manifest)
        for number in range(_MOST_INPUTS):
            values = {argument.name: self._row(argument, number) for argument in self._inputs}
            yield values | (reference.sample(self._chance) if reference and number % 2 == 0 else {})

    def _row(self, argument: Argument, number: int) -> list[int]:
        chance, limit = self._chance, argument.value_limit
        if argument.encoding == "public" and argument.count == 1:
            # Lengths are small, and a branch tests for what the code holds.
            near = chance.choice(self._constants or [0]) + chance.choice([-1, 0, 0, 1])
            return [(near if number % 2 else chance.randrange(17)) % limit]
        if number % 4 == 3:
            return [chance.choice([0, 1, limit - 1]) % limit] * argument.count
        return [chance.randrange(limit) for _ in range(argument.count)]

    def _call(self, values: Values, mask: int | None) -> Reveals:
        """With None, every mask is random."""
        draw: Callable[[int], int] = self._chance.randrange if mask is None else lambda limit: mask % limit
        rows = {argument.name: split(argument, values[argument.name], draw) for argument in self._inputs}
        self._reveals = []
        call = self._emulator.call(
            rows, lambda words: self._chance.randbytes(4 * words) if mask is None else bytes([mask % 256]) * 4 * words
        )
        self._cycles += call.cycles
        return self._reveals
