"""Which instructions of one call work on values that derive from its inputs. The hook's marks carry the taint."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from maskc.binary.image import FILL, Image
from maskc.leak.engine import Engine, Tables
from maskc.leak.native import LEFT_OUT, MARKED
from maskc.leak.probes import CARRY, OVERFLOW, SIGN_AND_ZERO, Probe, ProbeBuilder
from maskc.leakage_model import Model
from maskc.manifest import Manifest
from maskc.thumb.micro_ops import PC, Access, Branch, Compute, Instruction


class Taint(NamedTuple):
    operands: set[int]  # the instructions that read a tainted value, or branch on one
    has_tainted_store_address: bool


class _TaintBuilder(ProbeBuilder):
    """Gives each instruction two samples: one has the marks of all it reads, and one those of where it stores."""

    def __init__(self) -> None:
        super().__init__(Model("taint"), track_marks=True)

    def probe(self, instruction: Instruction) -> Probe:
        probe = self.build(instruction, None, reveals=False)
        read: Sequence[int | None] = ()
        place: Sequence[int | None] = ()
        match op := instruction.main:
            case Compute():
                # It may overwrite its operands, but its result inherits their marks.
                read = [*op.results, *op.reads]
            case Access(is_multiple=False):
                read = [op.base, op.index] if op.register == PC else [op.register]
                place = [op.base, op.index] if op.kind == "store" else []
            case Branch(condition=str(), tested=None):
                is_simple = op.condition in ("eq", "ne", "mi", "pl")
                read = [*map(self._flag, [SIGN_AND_ZERO] if is_simple else [SIGN_AND_ZERO, CARRY, OVERFLOW])]
            case Branch(target, tested=tested):
                read = [target if isinstance(target, int) else tested]
        self._leak("taint", self._zero, self._join(None, *(cell for cell in read if cell != PC)))
        self._leak("place", self._zero, self._join(None, *place))
        return probe


def taint_of(
    image: Image,
    manifest: Manifest,
    inputs: NDArray[np.uint8],
    path: NDArray[np.uint32],
    *,
    by_public: bool,
) -> Taint:
    """Shares and random words taint, and with `by_public` so do public inputs. `path` is that of `inputs`."""
    builder, fill = _TaintBuilder(), image.address_of(FILL)
    addresses, steps = np.unique(path, return_inverse=True)
    probes = [Probe(at) if at == fill else builder.probe(image.instruction_at(at)) for at in addresses.tolist()]
    traced = path[path != fill]
    engine = Engine(image, manifest)
    engine.follow(Tables.of(builder.cells, probes, steps.astype(np.uint32), 2 * len(traced)))
    samples = engine.trace_marks(inputs, MARKED, on_public=by_public)
    operands, places = (samples == LEFT_OUT).reshape(-1, 2).T
    return Taint(set(np.unique(traced[operands]).tolist()), bool(places.any()))
