"""Which instructions of one call work on values that derive from its inputs. The hook's marks carry the taint."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import Image
from maskc.leak.engine import FILL, Engine, Tables
from maskc.leak.model import Model
from maskc.leak.native import LEFT_OUT, MARKED
from maskc.leak.probes import CARRY, OVERFLOW, SIGN_AND_ZERO, Probe, ProbeBuilder
from maskc.manifest import Manifest
from maskc.thumb.decode import PC, Decoder, Instruction


class Taint(NamedTuple):
    operands: set[int]  # the instructions that read a tainted value, or branch on one
    has_tainted_store_address: bool


class _TaintBuilder(ProbeBuilder):
    """Gives each instruction two samples: one has the marks of all it reads, and one those of where it stores."""

    def __init__(self) -> None:
        super().__init__(Model("taint", ()), track_marks=True)

    def probe(self, instruction: Instruction) -> Probe:
        probe = self.build(instruction, None, reveals=False)
        read = [instruction.first, instruction.second, instruction.third, instruction.fourth, instruction.data]
        if instruction.condition:
            is_simple = instruction.condition in ("eq", "ne", "mi", "pl")
            read += map(self._flag, [SIGN_AND_ZERO] if is_simple else [SIGN_AND_ZERO, CARRY, OVERFLOW])
        elif instruction.kind == "load":
            read += [instruction.base, instruction.index] if PC in instruction.results else instruction.results
        # A computation may overwrite its operands, but its result inherits their marks.
        operands = [*(instruction.results if instruction.kind != "load" else ()), *read]
        self._leak("taint", self._zero, self._join(None, *(cell for cell in operands if cell != PC)))
        place = (instruction.base, instruction.index) if instruction.kind == "store" else ()
        self._leak("place", self._zero, self._join(None, *place))
        return probe


def taint_of(
    image: Image,
    manifest: Manifest,
    decoder: Decoder,
    inputs: NDArray[np.uint8],
    path: NDArray[np.uint32],
    *,
    by_public: bool,
) -> Taint:
    """Shares and random words taint, and with `by_public` so do public inputs. `path` is that of `inputs`."""
    builder, fill = _TaintBuilder(), image.address_of(FILL)
    addresses, steps = np.unique(path, return_inverse=True)
    probes = [Probe(at) if at == fill else builder.probe(decoder.at(at)) for at in addresses.tolist()]
    traced = path[path != fill]
    engine = Engine(image, manifest)
    engine.follow(Tables.of(builder.cells, probes, steps.astype(np.uint32), 2 * len(traced)))
    samples = engine.trace_marks(inputs, MARKED, on_public=by_public)
    operands, places = (samples == LEFT_OUT).reshape(-1, 2).T
    return Taint(set(np.unique(traced[operands]).tolist()), bool(places.any()))
