"""The figures of `maskc bench`, which a sweep reports too."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from maskc.binary.emulator import Emulator
from maskc.binary.lines import LineTable
from maskc.binary.measure import (
    PURPOSES,
    Measurement,
    Purpose,
    Spending,
    measure,
    measurement_of,
    spending,
    total,
)
from maskc.build.callees import Callees
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.sources import COUNT, find_source
from maskc.build.timed_inputs import call_to_time
from maskc.contract import Linked
from maskc.errors import MaskcError
from maskc.lengths import Given
from maskc.thumb.timing import CYCLES_PER_RANDOM_WORD

Figures = dict[str, Any]  # as `maskc bench --json` prints them

# Whole words of bytes, and large enough that the loop and the batches of randomness have their final form.
# Wider elements get fewer, since a share beyond the reach of an offset would cost each value more.
_FEW, _ROW_BYTES = 256, 512


def bench(
    linked: Linked,
    *,
    has_source: bool,
    rng_cycles: int = CYCLES_PER_RANDOM_WORD,
    profile: bool = False,
    given: Given = (),
) -> Figures:
    """Only with its source can a gadget be built again, to tell its precomputation from its conversions."""
    emulator = Emulator(linked)
    call, public_inputs = call_to_time(emulator, given, has_source=has_source)
    spent = spending(emulator, call, rng_cycles)
    figures: Figures = asdict(measurement_of(emulator, call))
    figures |= {"clear_cycles": total(spent, "clears"), "rng_cycles": CYCLES_PER_RANDOM_WORD, "simulated": True}
    figures |= {"public_inputs": public_inputs, "returned": call.status}
    if has_source:
        figures |= amortize(Options.of(emulator.manifest))
    if profile:
        figures["profile"] = _profile(emulator, spent)
    return with_rng_cycles(figures, rng_cycles)


def amortize(options: Options) -> Figures:
    """What is spent once in a call, and what for each value: a line through builds at two counts.

    Empty if the gadget declares no `count`, or refuses those two.
    """
    source = find_source(options.source)
    if source.adds_count or COUNT.name not in source.parameters:
        return {}
    try:
        few, widest = _measure_at(options, _FEW)
        if (count := min(_FEW, _ROW_BYTES // widest)) != _FEW:
            few, _ = _measure_at(options, count)
        many, _ = _measure_at(options, 2 * count)
    except MaskcError:
        return {}
    cycles, words = (many.cycles - few.cycles) / count, (many.random_words - few.random_words) / count
    return {
        "precomputation_cycles": max(round(few.cycles - count * cycles), 0),
        "conversion_cycles": cycles,
        "precomputation_words": max(round(few.random_words - count * words), 0),
        "conversion_words": words,
    }


def _measure_at(options: Options, count: int) -> tuple[Measurement, int]:
    """Also returns the size of the widest element, in bytes."""
    with built(replace(options, parameters={**options.parameters, COUNT.name: count})) as (folder, manifest):
        return measure(folder), max(argument.element_bytes for argument in manifest.arguments)


def with_rng_cycles(figures: Mapping[str, Any], rng_cycles: int) -> Figures:
    """With another price for each random word."""
    words_of = {
        "cycles": "random_words",
        "precomputation_cycles": "precomputation_words",
        "conversion_cycles": "conversion_words",
    }
    rise = rng_cycles - figures["rng_cycles"]
    changed = {name: figures[name] + rise * figures[words] for name, words in words_of.items() if name in figures}
    return {**figures, **changed, "rng_cycles": rng_cycles}


def _profile(emulator: Emulator, spent: Spending) -> dict[str, Any]:
    lines = LineTable(emulator.image)

    def line_at(address: int) -> str:
        return f"{place.file}:{place.line}" if (place := lines.at(address)) else "unknown"

    def by(name_at: Callable[[int], str | None]) -> list[dict[str, Any]]:
        groups: dict[str, Counter[Purpose]] = defaultdict(Counter)
        for address, cycles in spent.items():
            groups[name_at(address) or "unknown"].update(cycles)
        rows = [{"name": name, **_split(cycles)} for name, cycles in sorted(groups.items())]
        return sorted(rows, key=lambda row: -row["cycles"])

    return {
        "total": _split(Counter({purpose: total(spent, purpose) for purpose in PURPOSES})),
        "lines": by(line_at),
        "callees": by(Callees(emulator.manifest, lines).at),
        "subroutines": by(lines.function_at),
    }


def _split(cycles: Counter[Purpose]) -> dict[str, Any]:
    return {"cycles": cycles.total(), **{purpose: cycles[purpose] for purpose in PURPOSES}}
