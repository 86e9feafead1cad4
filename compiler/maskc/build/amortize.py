"""What a gadget with a `count` costs once in a call, and what it costs for each value."""

from __future__ import annotations

from dataclasses import dataclass, replace

from maskc.binary.measure import Measurement, measure
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.sources import COUNT, find_source
from maskc.errors import MaskcError

# Whole words of bytes, and large enough that the loop and the batches of randomness have their final form.
# Wider elements get fewer, since a share beyond the reach of an offset would cost each value more.
_FEW, _ROW_BYTES = 256, 512


@dataclass(frozen=True)
class Amortized:
    """A call on n values takes about `call_cycles + n * value_cycles`, and likewise for random words."""

    call_cycles: int  # for a table gadget, the precomputation
    value_cycles: float
    call_random_words: int
    value_random_words: float


def amortize(options: Options) -> Amortized | None:
    """Fits a line through builds at two counts. None if the gadget declares no `count`, or refuses those two."""
    source = find_source(options.source)
    if source.adds_count or COUNT.name not in source.parameters:
        return None
    try:
        few, widest = _measure_at(options, _FEW)
        if (count := min(_FEW, _ROW_BYTES // widest)) != _FEW:
            few, _ = _measure_at(options, count)
        many, _ = _measure_at(options, 2 * count)
    except MaskcError:
        return None
    return Amortized(*_line(count, few.cycles, many.cycles), *_line(count, few.random_words, many.random_words))


def _measure_at(options: Options, count: int) -> tuple[Measurement, int]:
    """Also returns the size of the widest element, in bytes."""
    with built(replace(options, parameters={**options.parameters, COUNT.name: count})) as (folder, manifest):
        return measure(folder), max(argument.element_bytes for argument in manifest.arguments)


def _line(count: int, few: int, many: int) -> tuple[int, float]:
    slope = (many - few) / count
    return max(round(few - count * slope), 0), slope
