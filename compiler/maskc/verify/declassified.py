"""Whether what a source declassifies is a function of its secrets, whatever the masks.

The proofs take a declassified value to be public, so one that depends on a mask gives that mask away unseen. Only
work on single shares can make one. A source that declassifies their result is run under several masks, which
can refute but not prove.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator
from functools import partial
from itertools import zip_longest
from typing import Any

from maskc.binary.emulator import Emulator, Span
from maskc.binary.lines import LineTable
from maskc.binary.machine import EmulationError
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.reference import Reference, Values
from maskc.errors import MaskcError
from maskc.leak.coverage import Coverage, Gap, cover
from maskc.leak.public_inputs import public_inputs
from maskc.leakage_model import UNHARDENED
from maskc.manifest import Argument
from maskc.sharing import split

_LARGEST_BOARD = "qemu-mps2-an386"
_FEWEST_INPUTS, _MOST_INPUTS = 2, 128
_ENOUGH_CYCLES = 10_000_000  # simulated; ten times as many while a line has not run
_SECONDS_FOR_A_CALL = 30
# A test of a share against 0 or -1 would all but never show under random masks.
_MASKS = (None, None, None, None, 0, -1)

Reveals = list[tuple[str, int]]  # the line and the value of each, in order


def check_declassified(program: Program, origin: str | None) -> dict[str, Any]:
    """`origin` is what mask-wrap-entry found."""
    if origin is None:
        return {"verdict": "proved"}
    if origin == "drawn":
        return _undecided("it declassifies a secret that it draws itself, which no proof covers; make that an input")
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
        try:
            coverage = cover(folder, 0)
        except MaskcError:
            coverage = Coverage([], [], [])  # the trials have more inputs, and judge their own coverage
        return _Trials(Emulator(folder, timeout=_SECONDS_FOR_A_CALL), program, coverage).run()


def _undecided(reason: str) -> dict[str, Any]:
    return {"verdict": "undecided", "reason": reason}


class _Trials:
    def __init__(self, emulator: Emulator, program: Program, coverage: Coverage) -> None:
        self._emulator, self._coverage, self._rng = emulator, coverage, random.Random(0)
        self._inputs = emulator.manifest.inputs
        self._constants = sorted(program.module.constants)
        self._reveals: Reveals = []
        self._cycles = 0
        self._edges: set[tuple[Span | None, Span]] = set()  # between the basic blocks of all calls
        self._gaps = list(coverage.gaps)
        lines = LineTable(emulator.image)
        for address, kind, register, _ in emulator.image.hints:
            if kind == "declassified":
                self._gaps.append(gap := Gap(address, lines.at(address), never_ran=True))
                emulator.machine.watch_register(address, register, partial(self._note, str(gap)))

    def run(self) -> dict[str, Any]:
        tried = 0
        for values in self._candidates():
            try:
                first, *others = (self._call(values, mask) for mask in _MASKS)
            except EmulationError:
                self._edges.update(self._emulator.edges)
                continue
            for other in others:
                for one, another in zip_longest(first, other, fillvalue=("", None)):
                    if one != another:
                        return {"verdict": "leak", "place": one[0] or another[0], "values": [one[1], another[1]]}
            tried += 1
            self._gaps = [gap for gap in self._gaps if not self._is_closed(gap)]
            is_enough = self._cycles > _ENOUGH_CYCLES * (10 if self._gaps else 1)
            if is_enough and tried >= _FEWEST_INPUTS * max(len(self._coverage.paths), 1):
                break
        if self._gaps:
            places = ", ".join(dict.fromkeys(map(str, self._gaps)))
            return _undecided(
                f"no input that was tried reaches {places}, so what is declassified may depend on a mask; "
                "give the gadget a sample that does"
            )
        return {"verdict": "tested", "inputs": tried, "masks": len(_MASKS)}

    def _note(self, line: str, value: int) -> None:
        self._reveals.append((line, value))

    def _is_closed(self, gap: Gap) -> bool:
        if gap.never_ran:
            return any(start <= gap.address < start + size for _, (start, size) in self._edges)
        # A branch is the last instruction of its block, and takes 2 or 4 bytes.
        exits = [(sum(source) - gap.address, target) for source, (target, _) in self._edges if source]
        return any(len({target for end, target in exits if end == size}) > 1 for size in (2, 4))

    def _candidates(self) -> Iterator[Values]:
        """Every other one has public inputs that were found to take a path of their own."""
        manifest, paths = self._emulator.manifest, self._coverage.paths
        reference, names = Reference.of(manifest), [argument.name for argument in public_inputs(manifest)]
        for number in range(max(_MOST_INPUTS, 4 * len(paths))):
            values = {argument.name: self._row(argument, number // 2) for argument in self._inputs}
            if paths and number % 2 == 0:
                values |= dict(zip(names, map(list, paths[number // 2 % len(paths)]), strict=True))
            elif reference and number % 4 < 2:
                values |= reference.sample(self._rng)
            yield values

    def _row(self, argument: Argument, number: int) -> list[int]:
        rng, limit = self._rng, argument.value_limit
        if number % 2:
            # A test is for an extreme, or for what the code holds.
            special = [*self._constants[::-1], -1]
            return [special[number // 2 % len(special)] % limit] * argument.count
        if argument.encoding == "public" and argument.count == 1:
            return [rng.randrange(min(17, limit))]  # it may be a length
        return [rng.randrange(limit) for _ in range(argument.count)]

    def _call(self, values: Values, mask: int | None) -> Reveals:
        """With None, every mask is random."""
        draw: Callable[[int], int] = self._rng.randrange if mask is None else lambda limit: mask % limit
        rows = {argument.name: split(argument, values[argument.name], draw) for argument in self._inputs}
        self._reveals = []
        call = self._emulator.call(
            rows, lambda words: self._rng.randbytes(4 * words) if mask is None else bytes([mask % 256]) * 4 * words
        )
        self._cycles += call.cycles
        self._edges.update(self._emulator.edges)
        return self._reveals
