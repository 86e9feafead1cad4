"""Whether what a source declassifies is a function of its secrets, whatever the masks.

The proofs take a declassified value to be public, so one that depends on a mask gives that mask away unseen. Only
work on single shares can make one. Unless the prover has shown that the masks cancel there, the source is run under
several masks, which can refute but not prove. An edited build is run like that too, beside the compiler's own.
"""

from __future__ import annotations

import random
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from maskc.binary.emulator import Emulator
from maskc.binary.lines import LineTable
from maskc.binary.machine import EmulationError
from maskc.binary.stopwatch import Span
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.reference import Reference, Values
from maskc.errors import MaskcError
from maskc.leak.coverage import Coverage, Gap, cover
from maskc.leak.public_inputs import named
from maskc.leak.secret_inputs import named_secrets
from maskc.leakage_model import UNHARDENED
from maskc.lengths import bind, lengths_in, lengths_near
from maskc.manifest import Argument
from maskc.sharing import combine, split

_LARGEST_BOARD = "qemu-mps2-an386"
_FEWEST_INPUTS, _MOST_INPUTS = 2, 128
_ENOUGH_CYCLES = 10_000_000  # simulated; ten times as many while a line has not run
_LAST_INPUTS = 12  # that are tried after that, each on one mask unless it reaches such a line
_SECONDS_FOR_A_CALL = 30
# A test of a share against 0 or -1 would all but never show under random masks.
_MASKS = (None, None, None, None, 0, -1)

Reveals = list[tuple[str, int]]  # the line and the value of each, in order


def check_declassified(program: Program, origin: str | None, leaves_ignore_masks: bool) -> dict[str, Any]:
    """`origin` is what mask-wrap-entry found, and the flag what passes/Verify/Polynomials.h did."""
    if origin is None:
        return {"verdict": "proved"}
    if origin == "leaves" and leaves_ignore_masks:
        return {"verdict": "proved", "reason": "the masks cancel in each gadget that handles shares one by one"}
    if origin == "drawn":
        return _undecided("it declassifies a secret that it draws itself, which no proof covers; make that an input")
    once = {"count": 1} if program.source.adds_count else {}
    options = Options(
        source=program.source.name,
        order=program.order,
        parameters=program.parameters | once,
        harden=UNHARDENED,
        interrupts="allowed",
        board=_LARGEST_BOARD,
        entry=program.entry,
        allow_insecure=True,
    )
    with built(options) as (folder, _):
        return _Trials(folder, program.module.constants).run()


def compare_builds(edited: Path, original: Path, constants: Iterable[int], *, with_results: bool) -> dict[str, Any]:
    """Whether an edited build declassifies the same values as the compiler's own, and gives the same results.

    This too is only a test.
    """
    return _Trials(edited, constants).run(like=_Build(original), with_results=with_results)


def _undecided(reason: str) -> dict[str, Any]:
    return {"verdict": "undecided", "reason": reason}


class _Build:
    """Runs a build, and notes what it declassifies."""

    def __init__(self, folder: Path) -> None:
        self.emulator = Emulator(folder, timeout=_SECONDS_FOR_A_CALL)
        self.emulator.bypass_chacha8()
        self.places: list[Gap] = []
        self.cycles = 0
        self.results: Values = {}  # of the last call, unmasked
        self._reveals: Reveals = []
        lines = LineTable(self.emulator.image)
        for address, kind, register, _ in self.emulator.image.hints:
            if kind == "declassified":
                self.places.append(gap := Gap(address, lines.at(address), never_ran=True))
                self.emulator.machine.watch_register(address, register, partial(self._note, str(gap)))

    def call(self, values: Values, mask: int | None, rng: random.Random) -> Reveals:
        """With None, every mask is random."""
        draw: Callable[[int], int] = rng.randrange if mask is None else lambda limit: mask % limit
        manifest = bind(self.emulator.manifest, lengths_in(self.emulator.manifest, values))
        rows = {argument.name: split(argument, values[argument.name], draw) for argument in manifest.inputs}
        self._reveals = []
        call = self.emulator.call(
            rows, lambda words: rng.randbytes(4 * words) if mask is None else bytes([mask % 256]) * 4 * words
        )
        self.cycles += call.cycles
        self.results = {own.name: combine(own, call.outputs[own.name]) for own in manifest.outputs}
        return self._reveals

    def _note(self, line: str, value: int) -> None:
        self._reveals.append((line, value))


class _Trials:
    def __init__(self, folder: Path, constants: Iterable[int]) -> None:
        try:
            self._coverage = cover(folder, 0, has_source=True, retries=False)
        except MaskcError:
            self._coverage = Coverage([], [], [], [])  # the trials have more inputs, and judge their own coverage
        self._build, self._constants, self._rng = _Build(folder), sorted(constants), random.Random(0)
        self._edges: set[tuple[Span | None, Span]] = set()  # between the basic blocks of all calls
        self._gaps = [*self._coverage.gaps, *self._build.places]

    def run(self, like: _Build | None = None, *, with_results: bool = False) -> dict[str, Any]:
        tried, fewest = 0, _FEWEST_INPUTS * max(len(self._coverage.paths), 1)
        for number, values in enumerate(self._candidates()):
            is_enough = tried >= fewest and self._build.cycles > _ENOUGH_CYCLES * (10 if self._gaps else 1)
            if is_enough and (not self._gaps or number >= fewest + _LAST_INPUTS):
                break
            try:
                first = self._call(values, _MASKS[0])
                if is_enough and not any(map(self._is_closed, self._gaps)):
                    continue
                others = [self._call(values, mask) for mask in _MASKS[1:]]
                meant = like.call(values, None, self._rng) if like else first
            except EmulationError:
                continue
            for other in others:
                for one, another in zip_longest(first, other, fillvalue=("", None)):
                    if one != another:
                        return {"verdict": "leak", "place": one[0] or another[0], "values": [one[1], another[1]]}
            if [value for _, value in first] != [value for _, value in meant]:
                return _undecided("it does not declassify the values that its source does; build it again")
            if like and with_results and self._differs_from(like, values):
                return _undecided(
                    "its results are not those of its source, so it may convert a value that is too large"
                )
            tried += 1
            self._gaps = [gap for gap in self._gaps if not self._is_closed(gap)]
        if self._gaps:
            places = ", ".join(dict.fromkeys(map(str, self._gaps)))
            return _undecided(
                f"no input that was tried reaches {places}, so what is declassified may depend on a mask; "
                "give the gadget a sample that does"
            )
        return {"verdict": "tested", "inputs": tried, "masks": len(_MASKS)}

    def _differs_from(self, like: _Build, values: Values) -> bool:
        """Both have just run on `values`. A result of the source that depends on its masks is left out."""
        meant = like.results
        like.call(values, None, self._rng)
        return any(self._build.results[name] != own for name, own in meant.items() if own == like.results[name])

    def _is_closed(self, gap: Gap) -> bool:
        if gap.never_ran:
            return any(start <= gap.address < start + size for _, (start, size) in self._edges)
        # A branch is the last instruction of its block, and takes 2 or 4 bytes.
        exits = [(sum(source) - gap.address, target) for source, (target, _) in self._edges if source]
        return any(len({target for end, target in exits if end == size}) > 1 for size in (2, 4))

    def _candidates(self) -> Iterator[Values]:
        """Every other one has inputs that were found to take a path of their own."""
        manifest, paths = self._build.emulator.manifest, self._coverage.paths
        reference = Reference.of(manifest)
        for number in range(max(_MOST_INPUTS, 4 * len(paths))):
            chosen: Values = {}
            if paths and number % 2 == 0:
                chosen = named(manifest, paths[number // 2 % len(paths)])
                if number < 2 * len(paths):
                    chosen |= named_secrets(manifest, self._coverage.secrets[number // 2], chosen)
            elif reference and number % 4 < 2:
                chosen = reference.sample(self._rng)
            lengths = lengths_near(manifest, number // 2) | lengths_in(manifest, chosen)
            values = {a.name: self._row(a, number // 2) for a in bind(manifest, lengths).inputs}
            yield values | chosen | {name: [length] for name, length in lengths.items()}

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
        try:
            return self._build.call(values, mask, self._rng)
        finally:
            self._edges.update(self._build.emulator.edges)
