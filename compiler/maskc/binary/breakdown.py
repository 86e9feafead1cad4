"""What each instruction of a call spends its cycles on, by the firmware's own hints."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import Literal, get_args

from maskc.binary.emulator import Call, Emulator
from maskc.binary.hints import read_hints
from maskc.binary.image import FILL
from maskc.thumb.timing import Block

Purpose = Literal["work", "clears", "spills", "randomness"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
Spending = dict[int, Counter[Purpose]]  # by address


def spending(emulator: Emulator, call: Call, rng_cycles: int) -> Spending:
    """For the emulator's latest call. The random source is charged to the instruction that calls it."""
    hints, fill = read_hints(emulator.image), emulator.image.address_of(FILL)
    clears = {hint.address for hint in hints if hint.kind == "clear"}
    purposes: dict[int, Purpose] = {hint.address: "spills" for hint in hints if hint.kind == "spill"}
    purposes.update(dict.fromkeys(clears, "clears"))
    purposes.update(dict.fromkeys(call.draws, "randomness"))
    spent: Spending = defaultdict(Counter)
    runs: Counter[Block] = Counter()

    def charge(address: int, cycles: int) -> None:
        spent[address][purposes.get(address, "work")] += cycles

    for previous, block, times in emulator.profiler.steps():
        if previous and block.start == fill:
            spent[previous.last_address]["randomness"] += times * block.cycles_after(previous)
            continue
        runs[block] += times
        if previous and previous.start == fill:
            spent[block.start - 4]["randomness"] += times * block.entry_cycles(previous)
        elif previous:
            charge(
                block.start if block.follows(previous) else previous.last_address, times * block.entry_cycles(previous)
            )
    for block, times in runs.items():
        # A clear also changes what its neighbours cost, and that is put down to clearing.
        uncleared = block.costs(without=clears)
        for address, cycles in block.costs().items():
            charge(address, times * uncleared.get(address, 0))
            spent[address]["clears"] += times * (cycles - uncleared.get(address, 0))
    for address, words in call.draws.items():
        charge(address, rng_cycles * words)
    return spent


def total(spent: Spending, purpose: Purpose) -> int:
    return sum(cycles[purpose] for cycles in spent.values())
