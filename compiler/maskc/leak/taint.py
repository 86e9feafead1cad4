"""Which instructions of one call work on values that derive from its inputs. The hook's marks carry the taint."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import Image
from maskc.binary.linked import RandomSource
from maskc.leak.declassified import declassified_registers
from maskc.leak.engine import Engine, Tables
from maskc.leak.native import LEFT_OUT, MARKED
from maskc.leak.path import instructions_along
from maskc.leak.probes import CARRY, OVERFLOW, SIGN_AND_ZERO, Probe, ProbeBuilder
from maskc.leakage_model import Model
from maskc.manifest import Manifest
from maskc.thumb.micro_ops import PC, Access, Branch, Compute, IfThen, Instruction, registers_in


class Taint(NamedTuple):
    operands: set[int]  # the instructions that read a tainted value, or branch on one
    has_tainted_store_address: bool


class _TaintBuilder(ProbeBuilder):
    """Gives each instruction two samples: one has the marks of all it reads, and one those of where it stores."""

    def __init__(self) -> None:
        super().__init__(Model("taint"), track_marks=True)

    def probe(self, instruction: Instruction) -> Probe:
        probe = self.build(replace(instruction, condition=None), None, reveals=False)
        read: Sequence[int | None] = ()
        place: Sequence[int | None] = ()
        match op := instruction.main:
            case Compute():
                # It may overwrite its operands, but its result inherits their marks.
                read = [*op.results, *op.reads]
            case Access(is_multiple=False):
                read = [op.base, op.index] if instruction.is_indirect_jump else [op.register]
                place = [op.base, op.index] if op.kind == "store" else []
            case Branch(condition=str(condition), tested=None) | IfThen((str(condition), *_)):
                is_simple = condition in ("eq", "ne", "mi", "pl")
                read = [*map(self._flag, [SIGN_AND_ZERO] if is_simple else [SIGN_AND_ZERO, CARRY, OVERFLOW])]
            case Branch(target, tested=tested):
                read = [*registers_in(target), tested]
        self._leak("taint", self._zero, self._join(None, *(cell for cell in read if cell != PC)))
        self._leak("place", self._zero, self._join(None, *place))
        return probe


def taint_of(
    image: Image, manifest: Manifest, inputs: NDArray[np.uint8], path: NDArray[np.uint32], *, by_public: bool
) -> Taint:
    """Shares and random words taint, and with `by_public` so do public inputs and declassified values.

    `path` is that of `inputs`.
    """
    builder, source = _TaintBuilder(), RandomSource.of(image, manifest)
    instructions = instructions_along(image, path, source)
    addresses = np.unique(path)
    drawing = {source.fill: Probe(source.fill), source.word: builder.random_word(source.word)}
    probes = [builder.probe(instructions[at]) if at in instructions else drawing[at] for at in addresses.tolist()]
    for address, register in declassified_registers(image):
        if address in addresses:
            builder.add_hold(probes[addresses.searchsorted(address)], register, MARKED * by_public)
    engine = Engine(image, manifest, Tables(builder.cells, probes, addresses.searchsorted(path)))
    samples = engine.trace_marks(inputs, MARKED, on_public=by_public)
    operands, places = (samples == LEFT_OUT).reshape(-1, 2).T
    return Taint(set(np.unique(path[path != source.function][operands]).tolist()), bool(places.any()))
