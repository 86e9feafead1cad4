"""What one call of a built gadget costs, and what each of its instructions spends its cycles on."""

from __future__ import annotations

import random
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

from maskc.binary.emulator import Call, Emulator
from maskc.binary.generator import NoGeneratorError
from maskc.binary.image import GADGET
from maskc.binary.listing import Listing
from maskc.binary.price import DEFAULT_CLOCK, Price, flat
from maskc.contract import Linked
from maskc.errors import failed_call
from maskc.lengths import bind, lengths_in, lengths_near
from maskc.manifest import Argument
from maskc.sharing import Rows, combine, split
from maskc.thumb.timing import Block

TYPICAL_LENGTH = 64

Purpose = Literal["work", "clears", "spills", "randomness"]
PURPOSES: tuple[Purpose, ...] = get_args(Purpose)
Spending = dict[int, Counter[Purpose]]  # by address


@dataclass(frozen=True)
class Measurement:
    cycles: int  # simulated
    random_words: int
    stack_bytes: int  # without maskc_rng_fill's own
    code_bytes: int


def priced_emulator(linked: Linked, price: Price | None) -> Emulator:
    """By default at DEFAULT_CLOCK; or, where no driver can be timed, with that clock's period for each word."""
    if price is None:
        with suppress(NoGeneratorError):
            return Emulator(linked, price=DEFAULT_CLOCK)
    return Emulator(linked, price=flat(DEFAULT_CLOCK) if price is None else price)


def measure(folder: Path, price: Price | None = None) -> Measurement:
    emulator = priced_emulator(folder, price)
    return measurement_of(emulator, typical_call(emulator))


def typical_call(emulator: Emulator) -> Call:
    call, _ = timed_call(emulator, {})
    if call.status != 0:
        raise failed_call(emulator.manifest.entry, call.status)
    return call


def timed_call(
    emulator: Emulator, given: Mapping[str, Sequence[int]], length: int = TYPICAL_LENGTH, seed: int = 0
) -> tuple[Call, dict[str, list[int]]]:
    """With its inputs, unshared. What is not given is `length` for a length, random for a secret, and else zero."""
    rng = random.Random(seed)
    lengths = lengths_near(emulator.manifest, length) | lengths_in(emulator.manifest, given)
    manifest, given = bind(emulator.manifest, lengths), {**given, **{name: [n] for name, n in lengths.items()}}
    inputs = {
        a.name: split(a, given[a.name], rng.randrange) if a.name in given else _sample(a, rng) for a in manifest.inputs
    }
    call = emulator.call(inputs, lambda words: rng.randbytes(4 * words))
    return call, {a.name: combine(a, inputs[a.name]) for a in manifest.inputs}


def measurement_of(emulator: Emulator, call: Call) -> Measurement:
    image = emulator.image
    if image.is_foreign:
        listing = Listing(image, [image.address_of(emulator.manifest.entry)], emulator.source.function)
        code_bytes = sum(instruction.size for instruction in listing.running.values())
    else:
        code_bytes = len(image.sections.get(GADGET, (0, b""))[1])
    return Measurement(call.cycles, call.random_words, call.stack_bytes, code_bytes)


def _sample(argument: Argument, rng: random.Random) -> Rows:
    limit = 1 if argument.encoding == "public" else argument.limit
    return split(argument, [rng.randrange(limit) for _ in range(argument.count)], rng.randrange)


def spending(emulator: Emulator, call: Call) -> Spending:
    """For the emulator's latest call. The random source is charged to the instruction that calls it."""
    hints, fill = emulator.image.hints, emulator.source.function
    clears = {hint.address for hint in hints if hint.kind == "clear"}
    purposes: dict[int, Purpose] = {hint.address: "spills" for hint in hints if hint.kind == "spill"}
    purposes.update(dict.fromkeys(clears, "clears"))
    purposes.update({hint.address: "randomness" for hint in hints if hint.kind == "generator"})
    purposes.update(dict.fromkeys(call.draws, "randomness"))
    spent: Spending = defaultdict(Counter)
    runs: Counter[Block] = Counter()

    def charge(address: int, cycles: int) -> None:
        spent[address][purposes.get(address, "work")] += cycles

    for previous, block, times in emulator.timed_edges():
        if previous and block.start == fill:
            spent[previous.last_address]["randomness"] += times * block.cycles_after(previous)
            continue
        runs[block] += times
        if previous and previous.start == fill:
            spent[block.start - 4]["randomness"] += times * block.entry_cycles(previous)
        elif previous:
            payer = block.start if block.follows(previous) else previous.last_address
            charge(payer, times * block.entry_cycles(previous))
    for block, times in runs.items():
        # A clear also changes what its neighbours cost, and that is put down to clearing.
        uncleared = block.costs(without=clears)
        for address, cycles in block.costs().items():
            charge(address, times * uncleared.get(address, 0))
            spent[address]["clears"] += times * (cycles - uncleared.get(address, 0))
    for address, cycles in call.source_cycles.items():
        charge(address, cycles)
    for address in in_chacha8(emulator, spent):
        spent[address] = Counter({"randomness": spent[address].total()})
    return spent


def in_chacha8(emulator: Emulator, addresses: Iterable[int]) -> list[int]:
    """Those of `addresses` that are in the generator's functions."""
    starts, own = sorted(emulator.image.functions), emulator.chacha8
    return [address for address in addresses if own and starts[bisect_right(starts, address) - 1] in own]


def total(spent: Spending, purpose: Purpose) -> int:
    return sum(cycles[purpose] for cycles in spent.values())
