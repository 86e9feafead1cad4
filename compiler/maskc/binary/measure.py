"""What one call of a built gadget costs."""

from __future__ import annotations

import random
from dataclasses import dataclass
from pathlib import Path

from maskc.binary.emulator import Call, Emulator
from maskc.errors import failed_call
from maskc.manifest import Argument
from maskc.sharing import Rows, split

_GADGET_SECTION = ".gadget"  # where runtime/cortex-m/sections.ld puts the gadget's code and constants


@dataclass(frozen=True)
class Measurement:
    cycles: int  # simulated
    random_words: int
    stack_bytes: int  # without maskc_rng_fill's own
    code_bytes: int


def measure(folder: Path) -> Measurement:
    emulator = Emulator(folder)
    return measurement_of(emulator, typical_call(emulator))


def typical_call(emulator: Emulator) -> Call:
    """On seeded random secrets, with public inputs of zero."""
    chance = random.Random(0)
    inputs = {a.name: _sample(a, chance) for a in emulator.manifest.arguments if a.direction != "out"}
    call = emulator.call(inputs, lambda words: chance.randbytes(4 * words))
    if call.status != 0:
        raise failed_call(emulator.manifest.entry, call.status)
    return call


def measurement_of(emulator: Emulator, call: Call) -> Measurement:
    code_bytes = emulator.image.section_sizes.get(_GADGET_SECTION, 0)
    return Measurement(call.cycles, call.random_words, call.stack_bytes, code_bytes)


def _sample(argument: Argument, chance: random.Random) -> Rows:
    limit = 1 if argument.encoding == "public" else argument.limit
    return split(argument, [chance.randrange(limit) for _ in range(argument.count)], chance.randrange)
