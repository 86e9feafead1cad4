"""Cycle costs of the Cortex-M4 with no wait states, after its Technical Reference Manual.

Fetching never stalls, and an instruction that an IT block skips costs as much as one that runs.
"""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from enum import Enum, auto

import capstone
from capstone import arm

from maskc.errors import CheckFailedError, MaskcError

CYCLES_PER_RANDOM_WORD = 10
# The STM32F4's generator takes up to 40 ticks of 48 MHz for a word, whatever the core's clock.
RNG_PRESETS = {"24mhz": 20, "168mhz": 140}
MOST_RNG_CYCLES = 1_000_000


def rng_cycles_from(given: object) -> int:
    """The price of a random word, from a number or the name of a preset."""
    text = "".join(str(given).lower().split())
    if text in RNG_PRESETS:
        return RNG_PRESETS[text]
    if not (text.isdecimal() and len(text) < 10 and int(text) <= MOST_RNG_CYCLES):
        choices = f"from 0 to {MOST_RNG_CYCLES:,}, or {' or '.join(RNG_PRESETS)}"
        raise MaskcError(f"the cycles of a random word must be {choices}, but are '{given}'")
    return int(text)


class _Unit(Enum):
    """The part of the pipeline that an instruction occupies, as far as its neighbours can tell."""

    ARITHMETIC = auto()
    LOAD = auto()
    STORE = auto()
    IF_THEN = auto()
    OTHER = auto()


# The cycles to refill the pipeline after a jump, by where the target comes from.
_REFILL_IMMEDIATE, _REFILL_REGISTER, _REFILL_MEMORY = 1, 2, 3

_BRANCHES = {"b", "bl", "bx", "blx", "cbz", "cbnz"}
_STACK_TRANSFERS = {"push", "pop", "vpush", "vpop"}
_BLOCK_TRANSFERS = ("ldm", "stm", "vldm", "vstm")
_LOADS = ("ldr", "vldr", "tbb", "tbh")
_STORES = ("str", "vstr")
_FIXED_CYCLES = {"ldrd": 3, "strd": 3, "udiv": 7, "sdiv": 7}

_DECODER = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
_DECODER.detail = True


@dataclass(frozen=True)
class _Timing:
    width: int
    unit: _Unit
    cycles: int
    refill: int = _REFILL_REGISTER
    results: frozenset[int] = frozenset()  # registers that the next instruction may have to wait for
    address: frozenset[int] = frozenset()

    def cycles_behind(self, previous: _Timing) -> int:
        if self.unit is _Unit.IF_THEN:
            return 0 if previous.width == 2 else self.cycles
        if self.unit not in (_Unit.LOAD, _Unit.STORE):
            return self.cycles
        if self.address.isdisjoint(previous.results):
            return 1 if previous.unit is _Unit.LOAD else self.cycles
        return self.cycles + (previous.unit is _Unit.ARITHMETIC)


def _time(instruction: capstone.CsInsn) -> _Timing:
    name, width, operands = instruction.insn_name(), instruction.size, instruction.operands
    registers = [operand.reg for operand in operands if operand.type == arm.ARM_OP_REG]
    if name in _FIXED_CYCLES:
        return _Timing(width, _Unit.OTHER, _FIXED_CYCLES[name])
    if name in _BRANCHES:
        to_label = operands[-1].type == arm.ARM_OP_IMM
        return _Timing(width, _Unit.OTHER, 1, _REFILL_IMMEDIATE if to_label else _REFILL_REGISTER)
    if name in _STACK_TRANSFERS or name.startswith(_BLOCK_TRANSFERS):
        moved = registers if name in _STACK_TRANSFERS else registers[1:]
        doubles = sum(arm.ARM_REG_D0 <= register <= arm.ARM_REG_D31 for register in moved)
        return _Timing(width, _Unit.OTHER, 1 + len(moved) + doubles, _REFILL_MEMORY)
    if name.startswith(_LOADS + _STORES):
        places = [operand.mem for operand in operands if operand.type == arm.ARM_OP_MEM]
        address = frozenset(register for place in places for register in (place.base, place.index) if register)
        if name.startswith(_LOADS):
            return _Timing(width, _Unit.LOAD, 2, _REFILL_MEMORY, frozenset(registers[:1]), address)
        return _Timing(width, _Unit.STORE, 1 + any(place.index for place in places), address=address)
    if name == "it":
        return _Timing(width, _Unit.IF_THEN, 1)
    _, written = instruction.regs_access()
    moves_a_pair = name == "vmov" and len(registers) > 2
    return _Timing(width, _Unit.ARITHMETIC, 1 + moves_a_pair, results=frozenset(written))


class Block:
    """A straight run of code. Its cost depends on the block before it only through its first instruction."""

    def __init__(self, address: int, code: bytes) -> None:
        self._timings = {instruction.address: _time(instruction) for instruction in _DECODER.disasm(code, address)}
        decoded = sum(timing.width for timing in self._timings.values())
        if decoded != len(code):
            raise CheckFailedError(f"cannot decode the instruction at {address + decoded:#010x}")
        self.start, self.last_address, self._end = address, max(self._timings), address + decoded
        self._first, self._last = self._timings[address], self._timings[self.last_address]
        self._cycles = sum(self.costs().values())

    def costs(self, without: Container[int] = ()) -> dict[int, int]:
        """The cycles of the instruction at each address, if the block ran alone and lacked some of them."""
        costs, previous = {}, None
        for address, timing in self._timings.items():
            if address not in without:
                costs[address] = timing.cycles_behind(previous) if previous else timing.cycles
                previous = timing
        return costs

    def follows(self, previous: Block) -> bool:
        return previous._end == self.start

    def entry_cycles(self, previous: Block | None) -> int:
        """What it costs besides `costs` to come from `previous`, which is None for the first block of a call."""
        if previous is None:
            return 0
        if self.follows(previous):
            return self._first.cycles_behind(previous._last) - self._first.cycles
        needs_two_fetches = self._first.width == 4 and self.start % 4 != 0
        return min(previous._last.refill + needs_two_fetches, _REFILL_MEMORY)

    def cycles_after(self, previous: Block | None) -> int:
        return self.entry_cycles(previous) + self._cycles
