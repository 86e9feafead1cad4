"""The figures of `maskc bench`, which a sweep reports too."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from maskc.binary.emulator import Emulator
from maskc.binary.floor import floor_of
from maskc.binary.lines import LineTable
from maskc.binary.measure import (
    PURPOSES,
    Measurement,
    Purpose,
    Spending,
    in_chacha8,
    measure,
    measurement_of,
    priced_emulator,
    spending,
    total,
)
from maskc.binary.price import Price, flat
from maskc.build.callees import Callees
from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.retries import retries
from maskc.build.sources import COUNT, find_source
from maskc.build.timed_inputs import as_given, call_to_time
from maskc.contract import Linked
from maskc.errors import MaskcError
from maskc.lengths import Given

Figures = dict[str, Any]  # as `maskc bench --json` prints them

# Whole words of bytes, and large enough that the loop and the batches of randomness have their final form.
# Wider elements get fewer, since a share beyond the reach of an offset would cost each value more.
_FEW, _ROW_BYTES = 256, 512


def bench(
    linked: Linked, prices: Sequence[Price | None], *, has_source: bool, profile: bool = False, given: Given = ()
) -> list[Figures]:
    """For each price. Only with its source can a gadget be built again, to tell its precomputation from the rest."""
    emulators = [priced_emulator(linked, price) for price in prices]
    figures = [_one_call(emulator, given, has_source=has_source, profile=profile) for emulator in emulators]
    if has_source:
        phases = amortize(Options.of(emulators[0].manifest), [emulator.price for emulator in emulators])
        return [own | more for own, more in zip(figures, phases, strict=True)]
    return figures


def _one_call(emulator: Emulator, given: Given, *, has_source: bool, profile: bool) -> Figures:
    call, inputs = call_to_time(emulator, given, has_source=has_source)
    spent, price, manifest = spending(emulator, call), emulator.price, emulator.manifest
    source_cycles = total(spent, "randomness") if manifest.generator else call.source_cycles.total()
    is_timed = isinstance(price, str) and call.random_words
    figures: Figures = asdict(measurement_of(emulator, call)) | {
        "floor_cycles": floor_of(emulator, call),
        "clear_cycles": total(spent, "clears"),
        "clock": price if isinstance(price, str) else None,
        "rng_cycles": round(source_cycles / call.random_words) if is_timed else flat(price),
        "random_cycles": source_cycles,
        "simulated": True,
        "public_inputs": as_given(manifest, inputs),
        "returned": call.status,
    }
    if emulator.chacha8:
        figures["chacha8_cycles"] = sum(spent[address].total() for address in in_chacha8(emulator, spent))
        figures["chacha8_words"] = emulator.generated_words
    if profile:
        figures["profile"] = _profile(emulator, spent)
    kept = {own.name for own in manifest.inputs if own.encoding == "public"} | {name for name, _ in given}
    return figures | retries(emulator, {name: inputs[name] for name in kept}, has_source=has_source)


def amortize(options: Options, prices: Sequence[Price | None]) -> list[Figures]:
    """What is spent once in a call, and what for each value: a line through builds at two counts.

    Empty if the gadget declares no `count`, or refuses those two.
    """
    source = find_source(options.source)
    if not source.adds_count and COUNT.name in source.parameters:
        with suppress(MaskcError):
            few, widest = _measure_at(options, _FEW, prices)
            if (count := min(_FEW, _ROW_BYTES // widest)) != _FEW:
                few, _ = _measure_at(options, count, prices)
            many, _ = _measure_at(options, 2 * count, prices)
            return [_phases(count, *pair) for pair in zip(few, many, strict=True)]
    return [{} for _ in prices]


def _phases(count: int, few: Measurement, many: Measurement) -> Figures:
    cycles, words = (many.cycles - few.cycles) / count, (many.random_words - few.random_words) / count
    return {
        "precomputation_cycles": max(round(few.cycles - count * cycles), 0),
        "conversion_cycles": cycles,
        "precomputation_words": max(round(few.random_words - count * words), 0),
        "conversion_words": words,
    }


def _measure_at(options: Options, count: int, prices: Sequence[Price | None]) -> tuple[list[Measurement], int]:
    """Also returns the size of the widest element, in bytes."""
    with built(replace(options, parameters={**options.parameters, COUNT.name: count})) as (folder, manifest):
        return [measure(folder, price) for price in prices], max(own.element_bytes for own in manifest.arguments)


def with_rng_cycles(figures: Mapping[str, Any], rng_cycles: int) -> Figures:
    """From one flat price for each random word to another."""
    words_of = {"cycles": "random_words"}
    words_of |= {
        f"{part}_cycles": f"{part}_words" for part in ("random", "precomputation", "conversion", "mean", "attempt")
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
