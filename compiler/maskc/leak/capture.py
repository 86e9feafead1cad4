"""Capturing fixed and random traces of a board that speaks SimpleSerial, with any scope."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from maskc.binary.emulator import Call, Emulator
from maskc.build.reference import Reference, Values
from maskc.build.relink import require_linked
from maskc.build.run import compare, unmask
from maskc.errors import CheckFailedError, MaskcError, Place
from maskc.firmware.glue import identity_of
from maskc.firmware.protocol import Reply
from maskc.firmware.simpleserial import LineError, Port, Target
from maskc.leak.coverage import gaps_of_seed
from maskc.leak.inputs import draw_inputs
from maskc.leak.public_inputs import draw_publics, for_traces, named
from maskc.leak.recorder import Recorder
from maskc.leak.settings import DEFAULT_TRACES, Progress, Settings
from maskc.leak.side_file import FILES, INPUT_SETTINGS, SYNCED_EVERY, TRACES, SideFile
from maskc.leak.stored import StoredTraces
from maskc.lengths import bind, largest_lengths, lengths_in
from maskc.manifest import SIMPLESERIAL, Manifest
from maskc.sharing import Rows, combine, unpack

_ATTEMPTS = 3
_BOARDS = "--board cw308-stm32f415 or --board cw308-stm32f303"

Inputs = dict[str, bytes]


class Scope(Protocol):
    name: str
    most_samples: int

    def select(self, offset: int, samples: int) -> None:
        """The samples of each trace, counted from the trigger's rise."""

    def arm(self) -> None: ...

    def read(self) -> tuple[NDArray[np.int16], int] | None:
        """The trace, and for how many samples the trigger was high. None if there is no trace."""


@dataclass(frozen=True)
class Firmware:
    """A build folder that can be measured."""

    folder: Path
    manifest: Manifest
    identity: bytes
    expected: Callable[[Values, dict[str, Rows]], Values]  # from the inputs, plain and shared
    against: str

    @classmethod
    def read(cls, folder: Path) -> Firmware:
        manifest = Manifest.read(folder)
        if manifest.protocol != SIMPLESERIAL:
            message = f"the board {manifest.board} does not speak SimpleSerial; build with {_BOARDS}"
            raise MaskcError(message, Place(str(folder)))
        require_linked(folder, manifest)
        identity = identity_of((folder / manifest.library).read_bytes(), manifest)
        if reference := Reference.of(manifest):
            return cls(folder, manifest, identity, lambda values, _: reference(values), "the reference function")
        return cls(folder, manifest, identity, partial(_emulated, Emulator(folder)), "the same code in emulation")

    def random_words(self, inputs: Inputs) -> int:
        """How many a call draws in emulation."""
        rows = {a.name: unpack(a, inputs[a.name]) for a in self._bound_to(inputs).inputs}
        return _emulate(Emulator(self.folder), rows).random_words

    def _bound_to(self, inputs: Inputs) -> Manifest:
        return bind(self.manifest, {n: int.from_bytes(inputs[n], "little") for n in largest_lengths(self.manifest)})

    def check(self, inputs: Inputs, status: int, outputs: dict[str, bytes]) -> None:
        manifest = self._bound_to(inputs)
        if status:
            error = CheckFailedError(f"'{manifest.entry}' returned {status} on the board")
            error.notes.append((None, "the random source returns 1 if its generator fails, or has no clock or no seed"))
            raise error
        rows = {a.name: unpack(a, inputs[a.name]) for a in manifest.inputs}
        values = {a.name: combine(a, rows[a.name]) for a in manifest.inputs}
        reply = Reply(0, {a.name: unpack(a, outputs[a.name]) for a in manifest.outputs})
        compare(manifest, values, unmask(manifest, reply), self.expected(values, rows), self.against)


class Bench:
    """A scope, and a board that runs `firmware`."""

    def __init__(self, firmware: Firmware, port: Port, scope: Scope) -> None:
        self.firmware, self.scope, self.target = firmware, scope, Target(port, firmware.manifest)
        self.target.synchronise()
        if self.target.identity() != firmware.identity:
            raise MaskcError("the board runs other firmware; flash this one", Place(str(firmware.folder)))
        self._needs_seeds = self.target.needs_seeds()
        self._random_words: int | None = None

    def measure(self, inputs: Inputs, samples: int) -> tuple[NDArray[np.int16], int]:
        """A trace of a call whose result is right, and the length of its trigger."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._attempt(inputs, samples)
            except LineError:
                self.target.synchronise()
        return self._attempt(inputs, samples)

    def _attempt(self, inputs: Inputs, samples: int) -> tuple[NDArray[np.int16], int]:
        self.target.send_inputs(inputs)
        if self._needs_seeds:
            if self._random_words is None:
                self._random_words = self.firmware.random_words(inputs)
            # Not from the capture's own seed, which would repeat the masks of an earlier capture.
            self.target.send_seed(self._random_words)
        self.scope.arm()
        try:
            status = self.target.call()
        finally:
            measured = self.scope.read()  # which also disarms it
        self.firmware.check(inputs, status, {} if status else self.target.fetch_outputs())
        if measured is None or len(measured[0]) != samples:
            raise LineError(f"the scope gave no trace of {samples:,} samples; check the trigger's wire")
        return measured


def capture(
    bench: Bench,
    folder: Path,
    settings: Settings,
    offset: int = 0,
    samples: int | None = None,
    progress: Progress = lambda *_: None,
) -> int:
    """Adds to what `folder` has of the same capture, until it has the traces of `settings`. Returns their samples.

    By default a trace lasts to the trigger's fall, or is as long as the scope allows.
    """
    manifest, wanted = bench.firmware.manifest, settings.traces or DEFAULT_TRACES
    side = SideFile.of(
        manifest,
        settings,
        simulated=False,
        board=manifest.board,
        firmware=bench.firmware.identity.hex(),
        scope=bench.scope.name,
        offset=offset,
    )
    if earlier := _resumable_traces(folder, side, samples):
        side, samples = earlier.side, earlier.samples
    elif samples is None:
        samples = _default_samples(bench, settings, offset)
    if offset < 0 or not 0 < samples <= bench.scope.most_samples:
        raise MaskcError(f"a trace has 1 to {bench.scope.most_samples:,} samples, from an offset of at least 0")
    side = replace(
        side, uncovered=list(map(str, gaps_of_seed(bench.firmware.folder, settings.seed, settings.inputs))) or None
    )
    bench.scope.select(offset, samples)
    recorder = Recorder(folder, samples, earlier.count if earlier else 0)
    side.write(folder)
    while recorder.count < wanted:
        for label, inputs in _chunk(manifest, settings, recorder.count, min(SYNCED_EVERY, wanted - recorder.count)):
            trace, length = bench.measure(inputs, samples)
            lengths = [known for known in (length, side.shortest_trigger, side.longest_trigger) if known is not None]
            if (wider := replace(side, shortest_trigger=min(lengths), longest_trigger=max(lengths))) != side:
                (side := wider).write(folder)
            recorder.add(trace[np.newaxis], np.array([label], np.uint16))
            progress(recorder.count, wanted)
        recorder.sync()
    return samples


def _resumable_traces(folder: Path, side: SideFile, samples: int | None) -> StoredTraces | None:
    """Hours of traces are never overwritten, nor mixed with others."""
    if not any((folder / name).exists() for name in FILES):
        return None
    earlier = StoredTraces(folder / TRACES)
    reason = side.difference(earlier.side, also=INPUT_SETTINGS)
    if earlier.side.simulated is None:
        reason = "they have no side file"
    elif not earlier.is_as_recorded:
        reason = "they were saved again in another form"
    elif samples not in (None, earlier.samples):
        reason = reason or f"they have {earlier.samples:,} samples"
    if reason and earlier.count:
        raise MaskcError(f"this folder has traces of another capture: {reason}; name a new one", Place(str(folder)))
    return earlier if earlier.count else None


def _default_samples(bench: Bench, settings: Settings, offset: int) -> int:
    bench.scope.select(0, bench.scope.most_samples)
    _, inputs = next(_chunk(bench.firmware.manifest, settings, 0, 1))
    _, length = bench.measure(inputs, bench.scope.most_samples)
    if offset >= length:
        raise MaskcError(f"the offset {offset:,} is past the end of a call, which takes {length:,} samples")
    return min(length - offset, bench.scope.most_samples)


def _chunk(manifest: Manifest, settings: Settings, first: int, size: int) -> Iterator[tuple[int, Inputs]]:
    """As many of one set as of the other, in a random order, so that no drift can pass for a leak."""
    rng = np.random.default_rng([settings.seed, first, 3, settings.masks])
    labels = rng.permutation(np.arange(first, first + size) % 2).astype(np.uint16)
    manifest = for_traces(manifest, settings.inputs)
    call = bind(manifest, lengths_in(manifest, named(manifest, draw_publics(manifest, settings.seed))))
    for label, row in zip(labels, draw_inputs(manifest, settings, labels, rng), strict=True):
        memory = io.BytesIO(row.tobytes())
        parts = [
            (a, memory.read(room.size_bytes)[: a.size_bytes])
            for a, room in zip(call.arguments, manifest.arguments, strict=True)
        ]
        yield int(label), {argument.name: data for argument, data in parts if argument.direction != "out"}


def _emulate(emulator: Emulator, rows: dict[str, Rows]) -> Call:
    rng = np.random.default_rng(0)
    return emulator.call(rows, lambda words: rng.bytes(4 * words))


def _emulated(emulator: Emulator, _: Values, rows: dict[str, Rows]) -> Values:
    call = _emulate(emulator, rows)
    return unmask(emulator.manifest, Reply(call.status, call.outputs))
