"""The figures of `maskc bench`, which a sweep reports too."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from maskc.binary.breakdown import PURPOSES, Purpose, Spending, spending, total
from maskc.binary.emulator import Emulator
from maskc.binary.lines import LineTable
from maskc.binary.measure import measurement_of, typical_call
from maskc.build.amortize import amortize
from maskc.build.callees import Callees
from maskc.build.options import Options
from maskc.thumb.timing import CYCLES_PER_RANDOM_WORD

Figures = dict[str, Any]  # as `maskc bench --json` prints them


def bench(
    folder: Path, *, has_source: bool, rng_cycles: int = CYCLES_PER_RANDOM_WORD, profile: bool = False
) -> Figures:
    """Only with its source can a gadget be built again, to tell its precomputation from its conversions."""
    emulator = Emulator(folder)
    call = typical_call(emulator)
    spent = spending(emulator, call, rng_cycles)
    figures: Figures = asdict(measurement_of(emulator, call))
    figures |= {"clear_cycles": total(spent, "clears"), "rng_cycles": CYCLES_PER_RANDOM_WORD, "simulated": True}
    if has_source and (split := amortize(Options.of(emulator.manifest))):
        figures |= {"precomputation_cycles": split.call_cycles, "conversion_cycles": split.value_cycles}
        figures |= {"precomputation_words": split.call_random_words, "conversion_words": split.value_random_words}
    if profile:
        figures["profile"] = _profile(emulator, spent)
    return with_rng_cycles(figures, rng_cycles)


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
