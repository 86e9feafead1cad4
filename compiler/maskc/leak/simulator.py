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
from maskc.errors import CheckFailedError
from maskc.leak.declassified import declassified_registers, revealing_instructions
from maskc.leak.engine import DivergedError, Engine, Tables
from maskc.leak.inputs import draw_inputs, one_call
from maskc.leak.native import MIXED, SHARE
from maskc.leak.path import instructions_along, with_skipped
from maskc.leak.probes import Probe, ProbeBuilder
from maskc.leak.public_inputs import Publics, draw_publics, for_traces
from maskc.leak.secret_inputs import Secrets, draw_secrets
from maskc.leak.settings import Settings
from maskc.leak.side_file import Site
from maskc.leakage_model import read_model
from maskc.lengths import Given
from maskc.parallel import cores, in_order
from maskc.thumb.micro_ops import Instruction

_CHUNK_BYTES = 1 << 22
_CHUNK_TRACES = 1024
_FEWEST_PAIRS, _MOST_PAIRS, _INSTRUCTIONS_OF_PAIRS = 2, 64, 2_000_000

T = TypeVar("T")


@dataclass(frozen=True)
class Chunk:
    samples: NDArray[np.uint8]  # a row for each trace
    labels: NDArray[np.uint16]
    rng: np.random.Generator  # for noise


class Simulator:
    """Runs the gadget once, on `secrets`, to learn its path and the values that it declassifies.

    Later calls have the same public inputs and go on with those values, whatever their own secrets give. So they must
    take that path too.
    """

    def __init__(
        self, linked: Linked, model: Path, publics: Publics | None = None, given: Given = (), secrets: Secrets = ()
    ) -> None:
        self._image, manifest = load(linked)
        self.manifest = for_traces(manifest, given)
        self.publics = draw_publics(self.manifest, 0) if publics is None else publics
        self.secrets = secrets
        self.model = read_model(model)
        self._source = RandomSource.of(self._image, self.manifest)
        self.lines = LineTable(self._image)
        self._engines = threading.local()
        inputs = one_call(self.manifest, self.publics, secrets)
        ran = Engine(self._image, self.manifest).record_path(inputs)
        self._instructions = instructions_along(self._image, ran, self._source)
        self.addresses = with_skipped(self._image, ran, self._instructions)
        self.reveals, self._last_shares = revealing_instructions(self._image, self.addresses)
        self._declassifying = declassified_registers(self._image)
        builder = ProbeBuilder(self.model, track_marks=bool(self.reveals))
        # A branch has one probe for each place that it goes to.
        steps = self.addresses.astype(np.uint64) << 32 | np.append(self.addresses[1:], np.uint32(0))
        distinct, path = np.unique(steps, return_inverse=True)
        self._probes = [self._probe(builder, *divmod(int(step), 1 << 32)) for step in distinct]
        self._tables = Tables(builder.cells, self._probes, path)
        self.instructions, self.samples = len(self.addresses), int(self._tables.starts[-1])
        self.held: NDArray[np.uint32] | None = None
        # Where a share meets the sum that reveals a value. Those samples are left out, and may hide a leak.
        self.mixed: list[Site] = []
        if self._tables.holds:
            engine = Engine(self._image, self.manifest, self._tables)
            samples = np.flatnonzero(engine.trace_marks(inputs, SHARE, on_public=False) == MIXED)
            _, firsts = np.unique(self.addresses[self.steps_of(samples)], return_index=True)
            self.held, self.mixed = engine.declassified, [self.site(int(own)) for own in samples[np.sort(firsts)]]

    def start(self, steps: int) -> Simulator:
        """One that simulates only the first steps of each trace, and does so on this machine."""
        start = Simulator.__new__(Simulator)
        vars(start).update(vars(self), _tables=self._tables.start(steps), _engines=threading.local())
        start.instructions, start.samples = len(start._tables.starts) - 1, int(start._tables.starts[-1])
        return start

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
        try:
            return self._engine.simulate(inputs, seeds, masks)
        except DivergedError as error:
            divergence = f"the simulated traces take different paths after {error.address:#x}"
            raise CheckFailedError(
                f"the code is not constant time: {divergence}", self.lines.at(error.address)
            ) from None

    @cached_property
    def held_at(self) -> NDArray[np.uint32]:
        """The address of the instruction that declassifies each of `held`."""
        holds = np.array([probe.holds for probe in self._probes], np.uint8)[self._tables.path]
        return np.repeat(self.addresses, holds)

    @cached_property
    def mask_dependent(self) -> list[int]:
        """Where two sharings of one secret declassify different values. Holding those would hide a mask."""
        if self.held is None:
            return []
        differs = np.zeros(len(self.held), np.bool_)
        for pair in range(min(max(_INSTRUCTIONS_OF_PAIRS // self.instructions, _FEWEST_PAIRS), _MOST_PAIRS)):
            secrets, values = draw_secrets(self.manifest, 0, pair) if pair else self.secrets, []
            # A test of a mask against 0 would all but never show under random masks.
            for seed, masks in ((2 * pair, True), (2 * pair + 1, pair % 2 == 0)):
                inputs = one_call(self.manifest, self.publics, secrets, seed=seed, masks=masks)
                self.simulate(inputs, np.array([seed], np.uint64), masks)
                values.append(self._engine.declassified.copy())
            differs |= values[0] != values[1]
        return list(np.unique(self.held_at[differs]).tolist())

    @property
    def _engine(self) -> Engine:
        if not hasattr(self._engines, "own"):
            self._engines.own = Engine(self._image, self.manifest, self._tables, self.held)
        engine: Engine = self._engines.own
        return engine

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
        shadow = self._shadow_of(instruction) if taken else None
        probe = builder.build(instruction, shadow, address in self.reveals, gives_share=address in self._last_shares)
        for register in (register for at, register in self._declassifying if at == address):
            builder.add_hold(probe, register)
        return probe

    def _shadow_of(self, jump: Instruction) -> Instruction | None:
        try:
            return self._image.instruction_at(jump.address + jump.size)
        except UnknownInstructionError:
            # Data may follow a jump that is always taken.
            if not (jump.branch and jump.branch.condition):
                return None
            raise
