"""One Unicorn with the native hook. Engines share nothing that they write, so each thread can run its own."""

from __future__ import annotations

import ctypes
from copy import copy
from itertools import accumulate
from typing import Any

import numpy as np
import unicorn
from numpy.typing import NDArray
from unicorn import arm_const
from unicorn.unicorn_py3.unicorn import uclib

from maskc.binary.image import Image
from maskc.binary.linked import RandomSource
from maskc.binary.machine import BX_LR, CODE, DATA, REGISTERS, EmulationError, cortex_m4, stacked
from maskc.binary.memory_map import ARGUMENTS, RETURN_ADDRESS, SPARE_STACK_BYTES, STACK
from maskc.errors import MaskcError, failed_call
from maskc.leak.native import FLAGS, WATCHED_VISITS, Outcome, Region, State, library
from maskc.leak.probes import Probe
from maskc.manifest import Manifest
from maskc.thumb.micro_ops import TEMPORARY

MAX_INSTRUCTIONS = 50_000_000

_PAGE = 4096
_NOWHERE = 1  # no instruction has an odd address
_FIRST_PATH_LENGTH = 1 << 16
_ONE_SEED = np.zeros(1, np.uint64)
_REGISTER_IDS = (
    *REGISTERS.values(),
    arm_const.UC_ARM_REG_LR,
    arm_const.UC_ARM_REG_APSR_NZCV,
    arm_const.UC_ARM_REG_PRIMASK,
)


class DivergedError(Exception):
    """A call left the path after the instruction at `address`."""

    def __init__(self, address: int) -> None:
        self.address = address


class Tables:
    """The probes of one path, as hook.c reads them. `path` has the number of each step's probe."""

    def __init__(self, cells: list[int], probes: list[Probe], path: NDArray[np.intp]) -> None:
        operations: list[tuple[int, ...]] = []
        rows = []
        for probe in probes:
            start = len(operations)
            operations += probe.before + probe.after
            end = len(operations)
            operations += probe.skipped or []
            is_conditional = probe.skipped is not None
            rows.append((probe.address, start, start + len(probe.before), end, len(operations), is_conditional))
        self.cells, self.path = cells, path.astype(np.uint32)
        self.operations, self.probes = np.array(operations, np.uint32), np.array(rows, np.uint32)
        # The first sample of each step, and then the number of all.
        self.starts = np.zeros(len(path) + 1, np.intp)
        self.starts[1:] = np.array([len(probe.states) for probe in probes], np.uint16)[path]
        np.cumsum(self.starts, out=self.starts)
        self.holds = int(np.array([probe.holds for probe in probes], np.uint8)[path].sum())

    def start(self, steps: int) -> Tables:
        """Those of calls that stop after about so many steps, and outside an IT block."""
        steps = min(steps, len(self.path))
        while steps < len(self.path) and self.probes[self.path[steps - 1], -1]:
            steps += 1
        start = copy(self)
        start.starts = self.starts[: steps + 1]
        return start


def too_long(entry: str) -> MaskcError:
    return MaskcError(f"'{entry}' runs more than the {MAX_INSTRUCTIONS:,} instructions of a trace")


class Engine:
    def __init__(
        self, image: Image, manifest: Manifest, tables: Tables | None = None, held: NDArray[np.uint32] | None = None
    ) -> None:
        """With `tables` it simulates their path, and without them it records paths.

        Each call goes on with the values that are `held`, in place of those that it declassifies.
        """
        self._arguments = manifest.arguments
        self._entry = manifest.entry
        self._cpu = cortex_m4()
        self._source = source = RandomSource.of(image, manifest)
        self._buffers: list[object] = []  # all that the hook points to
        *pointers, end = accumulate((a.size_bytes for a in manifest.arguments), initial=ARGUMENTS.start)
        on_stack = stacked(pointers, b"\0")
        registers = [*(pointers + [0] * 4)[:4], *[0] * 9, STACK.stop - len(on_stack), RETURN_ADDRESS | 1]
        stack = bytes(_whole_pages(image.stack_bound(manifest) + SPARE_STACK_BYTES) - len(on_stack)) + on_stack
        regions = [
            self._map(ARGUMENTS.start, bytes(_whole_pages(end - ARGUMENTS.start + 1)), DATA),
            self._map(STACK.stop - len(stack), stack, DATA),
            *(self._map(*area) for area in _areas(image, source)),
            self._map(RETURN_ADDRESS, bytes(_PAGE), CODE),
        ]
        self._state = State(
            engine=self._cpu._uch,
            start=ctypes.cast(uclib.uc_emu_start, ctypes.c_void_p),
            stop=ctypes.cast(uclib.uc_emu_stop, ctypes.c_void_p),
            read_register=ctypes.cast(uclib.uc_reg_read, ctypes.c_void_p),
            write_register=ctypes.cast(uclib.uc_reg_write, ctypes.c_void_p),
            register_ids=self._keep(np.array(_REGISTER_IDS, np.int32)),
            regions=self._keep(np.frombuffer(bytearray((Region * len(regions))(*regions)), np.uint8)),
            region_count=len(regions),
            entry=image.address_of(manifest.entry),
            exit=RETURN_ADDRESS,
            has_status=not image.is_foreign,
            fill=source.fill or _NOWHERE,
            word=source.word or _NOWHERE,
            generator=source.register,
        )
        # Unicorn's own `hook_add` takes only Python functions. An empty range means every address.
        status = uclib.uc_hook_add(
            self._cpu._uch,
            ctypes.byref(ctypes.c_size_t()),
            unicorn.UC_HOOK_CODE,
            library().maskc_on_instruction,
            ctypes.byref(self._state),
            ctypes.c_uint64(1),
            ctypes.c_uint64(0),
        )
        if status:
            raise unicorn.UcError(status)
        state, cells = self._state, registers + (tables.cells[len(registers) :] if tables else [])
        cells += [0] * (TEMPORARY + 1 - len(cells))
        state.first_cells, state.cells = (self._keep(np.array(cells, np.uint64)) for _ in range(2))
        state.cell_count = len(cells)
        if tables:
            state.operations, state.probes = self._keep(tables.operations), self._keep(tables.probes)
            state.path = self._keep(tables.path)
            state.path_length, state.step_limit = len(tables.path), len(tables.starts) - 1
        self.declassified = np.zeros(tables.holds if tables else 0, np.uint32)  # by the last call
        state.declassified, state.held = self._keep(self.declassified), None if held is None else self._keep(held)
        self._samples = int(tables.starts[-1]) if tables else 0
        self._path = np.empty(_FIRST_PATH_LENGTH, np.uint32)

    def attempt(self, inputs: NDArray[np.uint8], limit: int) -> tuple[NDArray[np.uint32], int | None]:
        """The address of each instruction of one call, and its status. Past `limit`, only the start, and None."""
        state = self._state
        while True:
            state.path, state.path_length, state.step_limit = self._path.ctypes.data, len(self._path), limit
            _, status = self._run(inputs)
            if status is None or state.step <= len(self._path):
                return self._path[: state.step].copy(), status
            self._path = np.empty(state.step, np.uint32)

    def record_path(self, inputs: NDArray[np.uint8]) -> NDArray[np.uint32]:
        """Of a call that must succeed."""
        path, status = self.attempt(inputs, MAX_INSTRUCTIONS)
        self._require_success(status)
        return path

    def registers_at(self, inputs: NDArray[np.uint8], address: int) -> list[list[int]]:
        """Before each of the first few times that a call runs this instruction."""
        state, rows = self._state, np.zeros((WATCHED_VISITS, FLAGS), np.uint32)
        state.watched, state.watched_registers = address, rows.ctypes.data
        try:
            self.attempt(inputs, MAX_INSTRUCTIONS)
        finally:
            state.watched_registers = None
        return list(rows[: state.visits].tolist())

    def simulate(self, inputs: NDArray[np.uint8], seeds: NDArray[np.uint64], masks: bool) -> NDArray[np.uint8]:
        """A row of samples for each row of `inputs`, which holds the arguments one after the other."""
        samples, status = self._run(inputs, seeds, masks)
        self._require_success(status)
        return samples

    def trace_marks(self, inputs: NDArray[np.uint8], mark: int, *, on_public: bool) -> NDArray[np.uint8]:
        """The samples of the call that `attempt` makes, with `mark` on random words and on the inputs."""
        marks = [mark] + [mark * (a.encoding != "public" or (on_public and a.given is None)) for a in self._arguments]
        words = [1] + [argument.size_bytes // 4 for argument in self._arguments]
        self._state.input_marks = self._keep(np.repeat(np.array(marks, np.uint8), words))
        return self._run(inputs)[0].ravel()

    def _require_success(self, status: int | None) -> None:
        if status != 0:
            raise too_long(self._entry) if status is None else failed_call(self._entry, status)

    def _run(
        self, inputs: NDArray[np.uint8], seeds: NDArray[np.uint64] = _ONE_SEED, masks: bool = True
    ) -> tuple[NDArray[np.uint8], int | None]:
        state, width = self._state, self._samples
        state.masks = masks
        inputs, samples = np.ascontiguousarray(inputs), np.empty((len(inputs), width), np.uint8)
        buffers = seeds.ctypes.data, inputs.ctypes.data, inputs.shape[1], samples.ctypes.data, width
        match library().maskc_simulate(ctypes.byref(state), len(inputs), *buffers):
            case Outcome.DIVERGED:
                raise DivergedError(state.previous)
            case Outcome.FAULTED if state.detail == unicorn.UC_ERR_NOMEM:
                raise MemoryError
            case Outcome.FAULTED:
                raise EmulationError(f"{self._entry} faulted at {state.address:#x}: {unicorn.UcError(state.detail)}")
            case Outcome.BAD_FILL:
                name = self._source.name
                raise EmulationError(f"{name} was given no aligned buffer of its size at {state.previous:#x}")
            case Outcome.TOO_LONG:
                return samples, None
        return samples, ctypes.c_int32(state.detail).value

    def _keep(self, buffer: NDArray[Any]) -> int:
        self._buffers.append(buffer)
        return int(buffer.ctypes.data)

    def _map(self, address: int, content: bytes, rights: int) -> Region:
        """The memory is ours, so that the hook reads it without asking Unicorn."""
        pristine, size = np.frombuffer(content, np.uint8), len(content)
        memory = self._keep(pristine.copy())
        self._cpu.mem_map_ptr(address, size, rights, memory)
        return Region(memory, self._keep(pristine), self._keep(np.zeros(size // 4, np.uint8)), address, size, size)


def _whole_pages(size: int) -> int:
    return size + -size % _PAGE


def _areas(image: Image, source: RandomSource) -> list[tuple[int, bytes, int]]:
    """The segments and their rights, joined where they share a page, with the random function cut to its return."""
    areas: list[tuple[int, bytearray, int]] = []
    for segment in sorted(image.segments, key=lambda segment: segment.address):
        if not areas or segment.address >= areas[-1][0] + len(areas[-1][1]):
            areas.append((segment.address - segment.address % _PAGE, bytearray(), 0))
        start, content, rights = areas[-1]
        areas[-1] = start, content, rights | (DATA if segment.writable else CODE)
        offset = segment.address - start
        content += bytes(max(0, _whole_pages(offset + segment.size) - len(content)))
        content[offset : offset + len(segment.data)] = segment.data
    for start, content, _ in areas:
        if source.function and 0 <= (offset := source.function - start) < len(content):
            content[offset : offset + len(BX_LR)] = BX_LR
    if source.register:
        registers = bytearray(source.ready.to_bytes(4, "little") * (_PAGE // 4))
        areas.append((source.register - source.register % _PAGE, registers, DATA))
    return [(start, bytes(content), rights) for start, content, rights in areas]
