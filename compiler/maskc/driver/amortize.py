"""What a gadget with a `count` costs once in a call, and what it costs for each value."""

from __future__ import annotations

from dataclasses import dataclass, replace

from maskc.binary.measure import Measurement, measure
from maskc.driver.build import built
from maskc.driver.options import Options
from maskc.driver.sources import COUNT, find_source

# Both are whole words of bytes, and large enough that the loop and the batches of randomness have their final form.
_FEW, _MANY = 256, 512


@dataclass(frozen=True)
class Amortized:
    """A call on n values takes about `call_cycles + n * value_cycles`, and likewise for random words."""

    call_cycles: int  # for a table gadget, the precomputation
    value_cycles: float
    call_random_words: int
    value_random_words: float


def amortize(options: Options) -> Amortized | None:
    """From builds at two counts, whichever count `options` has. None unless the gadget has its own count."""
    source = find_source(options.source)
    if source.adds_count or COUNT.name not in source.parameters:
        return None
    few, many = _measure_at(options, _FEW), _measure_at(options, _MANY)
    return Amortized(*_line(few.cycles, many.cycles), *_line(few.random_words, many.random_words))


def _measure_at(options: Options, count: int) -> Measurement:
    with built(replace(options, parameters={**options.parameters, COUNT.name: count})) as (folder, _):
        return measure(folder)


def _line(few: int, many: int) -> tuple[int, float]:
    slope = (many - few) / (_MANY - _FEW)
    return max(round(few - _FEW * slope), 0), slope
