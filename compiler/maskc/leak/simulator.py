"""Simulated traces of linked code, and what each of their samples stands for."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import UnknownInstructionError
from maskc.binary.lines import LineTable
from maskc.binary.linked import RandomSource, load
from maskc.contract import Linked
from maskc.errors import CheckFailedError, ExitStatus, MaskcError
from maskc.leak.declassified import revealing_instructions
from maskc.leak.engine import DivergedError, Engine, Tables
from maskc.leak.inputs import draw_inputs, one_call
from maskc.leak.native import MIXED, SHARE
from maskc.leak.path import instructions_along, with_skipped
from maskc.leak.probes import Probe, ProbeBuilder
from maskc.leak.public_inputs import Publics, draw_publics, for_traces
from maskc.leak.settings import Settings
from maskc.leak.side_file import Site
from maskc.leakage_model import read_model
from maskc.lengths import Given
from maskc.parallel import cores, in_order
from maskc.thumb.micro_ops import Instruction

_CHUNK_BYTES = 1 << 22
_CHUNK_TRACES = 1024

T = TypeVar("T")


class UndecidedPathError(MaskcError):
    status = ExitStatus.UNDECIDED


@dataclass(frozen=True)
class Chunk:
    samples: NDArray[np.uint8]  # a row for each trace
    labels: NDArray[np.uint16]
    rng: np.random.Generator  # for noise


class Simulator:
    """Runs the gadget once to learn its path. Later calls have the same public inputs, and must take it too."""

    def __init__(self, linked: Linked, model: Path, publics: Publics | None = None, given: Given = ()) -> None:
        self._image, manifest = load(linked)
        self.manifest = for_traces(manifest, given)
        self.publics = draw_publics(self.manifest, 0) if publics is None else publics
        self.model = read_model(model)
        self._source = RandomSource.of(self._image, self.manifest)
        self.lines = LineTable(self._image)
        self._engines = threading.local()
        ran = Engine(self._image, self.manifest).record_path(one_call(self.manifest, self.publics))
        self._instructions = instructions_along(self._image, ran, self._source)
        self.addresses = with_skipped(self._image, ran, self._instructions)
        self.reveals = revealing_instructions(self._image, self.addresses)
        builder = ProbeBuilder(self.model, track_marks=bool(self.reveals))
        # A branch has one probe for each place that it goes to.
        steps = self.addresses.astype(np.uint64) << 32 | np.append(self.addresses[1:], np.uint32(0))
        distinct, path = np.unique(steps, return_inverse=True)
        self._probes = [self._probe(builder, *divmod(int(step), 1 << 32)) for step in distinct]
        self._tables = Tables(builder.cells, self._probes, path)
        self.instructions, self.samples = len(self.addresses), int(self._tables.starts[-1])

    def steps_of(self, samples: NDArray[np.intp]) -> NDArray[np.intp]:
        return np.searchsorted(self._tables.starts, samples, side="right") - 1

    def site(self, sample: int) -> Site:
        step = int(self._tables.starts.searchsorted(sample, side="right")) - 1
        probe = self._probes[self._tables.path[step]]
        address, state = probe.address, probe.states[sample - self._tables.starts[step]]
        text = self._instructions[address].text if address in self._instructions else f"({self._source.name} returns)"
        place = self.lines.at(address)
        file, line = (place.file, place.line) if place else (None, None)
        return Site(step, address, state, text, self.lines.function_at(address), file, line)

    def simulate(self, inputs: NDArray[np.uint8], seeds: NDArray[np.uint64], masks: bool = True) -> NDArray[np.uint8]:
        if not hasattr(self._engines, "own"):
            self._engines.own = Engine(self._image, self.manifest, self._tables)
        engine: Engine = self._engines.own
        try:
            return engine.simulate(inputs, seeds, masks)
        except DivergedError as error:
            place = self.lines.at(error.address)
            divergence = f"the simulated traces take different paths after {error.address:#x}"
            if self.reveals:
                reason = "a declassified value may decide that, but the test needs one path"
                raise UndecidedPathError(f"{divergence}; {reason}", place) from None
            raise CheckFailedError(f"the code is not constant time: {divergence}", place) from None

    @cached_property
    def mixed(self) -> list[Site]:
        """Where shares are combined with a declassified value. Those samples are left out, and may hide a leak."""
        if not self.reveals:
            return []
        engine, inputs = Engine(self._image, self.manifest, self._tables), one_call(self.manifest, self.publics)
        samples = np.flatnonzero(engine.trace_marks(inputs, SHARE, on_public=False) == MIXED)
        _, firsts = np.unique(self.addresses[self.steps_of(samples)], return_index=True)
        return [self.site(int(sample)) for sample in samples[np.sort(firsts)]]

    def chunk_starts(self, traces: int) -> range:
        return range(0, traces, 2 * max(1, min(_CHUNK_BYTES // max(self.samples, 1), _CHUNK_TRACES) // 2))

    def chunk(self, settings: Settings, traces: int, first: int) -> Chunk:
        """It depends on only the seed and its place among the traces."""
        rng = np.random.default_rng([settings.seed, first, 2])
        labels = (np.arange(min(self.chunk_starts(traces).step, traces - first)) % 2).astype(np.uint16)
        inputs = draw_inputs(self.manifest, settings, labels, rng, self.publics)
        seeds = rng.integers(2**64, size=len(labels), dtype=np.uint64)
        return Chunk(self.simulate(inputs, seeds, settings.masks), labels, rng)

    def chunks(self, settings: Settings, traces: int, process: Callable[[Chunk], T]) -> Iterator[T]:
        """Simulates and processes chunks on all jobs, and yields in order."""
        jobs = settings.jobs or cores()
        with ThreadPoolExecutor(jobs) as pool:

            def start(first: int) -> Future[T]:
                return pool.submit(lambda: process(self.chunk(settings, traces, first)))

            yield from in_order(map(start, self.chunk_starts(traces)), jobs)

    def _probe(self, builder: ProbeBuilder, address: int, following: int) -> Probe:
        if address == self._source.function:
            return builder.random_word(address) if self._source.word else Probe(address)
        instruction = self._instructions[address]
        taken = self.model.branch_shadow and following != address + instruction.size
        return builder.build(instruction, self._shadow_of(instruction) if taken else None, address in self.reveals)

    def _shadow_of(self, jump: Instruction) -> Instruction | None:
        try:
            return self._image.instruction_at(jump.address + jump.size)
        except UnknownInstructionError:
            # Data may follow a jump that is always taken.
            if not (jump.branch and jump.branch.condition):
                return None
            raise
