"""Cycle costs of the Cortex-M4 with no wait states, after its Technical Reference Manual.

Fetching never stalls, and an instruction that an IT block skips costs as much as one that runs.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Set
from dataclasses import dataclass
from enum import Enum, auto

from maskc.errors import CheckFailedError
from maskc.thumb.decode import decode
from maskc.thumb.micro_ops import Access, Branch, Compute, Constant, IfThen, Instruction, Special


class _Unit(Enum):
    """The part of the pipeline that an instruction occupies, as far as its neighbours can tell."""

    ARITHMETIC = auto()
    LOAD = auto()
    STORE = auto()
    IF_THEN = auto()
    OTHER = auto()


# The cycles to refill the pipeline after a jump, by where the target comes from.
_REFILL_IMMEDIATE, _REFILL_REGISTER, _REFILL_MEMORY = 1, 2, 3
_DIVIDE_CYCLES = 7


@dataclass(frozen=True)
class _Timing:
    width: int
    unit: _Unit
    cycles: int
    refill: int = _REFILL_REGISTER
    results: Set[int | None] = frozenset()  # registers that the next instruction may have to wait for
    address: Set[int | None] = frozenset()

    def cycles_behind(self, previous: _Timing) -> int:
        if self.unit is _Unit.IF_THEN:
            return 0 if previous.width == 2 else self.cycles
        if self.unit not in (_Unit.LOAD, _Unit.STORE):
            return self.cycles
        if self.address.isdisjoint(previous.results):
            return 1 if previous.unit is _Unit.LOAD else self.cycles
        return self.cycles + (previous.unit is _Unit.ARITHMETIC)


def _time(instruction: Instruction) -> _Timing:
    width, micro_ops = instruction.size, instruction.micro_ops
    match instruction.main:
        case Branch(target):
            return _Timing(
                width, _Unit.OTHER, 1, _REFILL_IMMEDIATE if isinstance(target, Constant) else _REFILL_REGISTER
            )
        case Access(is_multiple=True):
            return _Timing(width, _Unit.OTHER, 1 + sum(isinstance(op, Access) for op in micro_ops), _REFILL_MEMORY)
        case Access(kind, register, base, index=index):
            if kind == "load":
                return _Timing(width, _Unit.LOAD, 2, _REFILL_MEMORY, {register} - {None}, {base, index})
            return _Timing(width, _Unit.STORE, 1 + (index is not None), address={base, index})
        case IfThen():
            return _Timing(width, _Unit.IF_THEN, 1)
        case Compute(is_variable_time=True):
            return _Timing(width, _Unit.OTHER, _DIVIDE_CYCLES)
        case Special(kind="barrier"):
            return _Timing(width, _Unit.OTHER, 1 + _REFILL_REGISTER)
    steps = sum(isinstance(op, Compute) for op in micro_ops)
    return _Timing(width, _Unit.ARITHMETIC, max(steps, 1), results=set(instruction.writes))


def _needs_two_fetches(address: int, width: int) -> bool:
    return width == 4 and address % 4 != 0


def costs_in(instructions: Iterable[Instruction]) -> dict[int, tuple[int, int, int]]:
    """At each address: the most cycles after the instruction before it, those after a jump, and what its jump adds."""
    timings = {own.address: _time(own) for own in instructions}
    costs = {}
    for address, own in timings.items():
        before = [other for size in (2, 4) if (other := timings.get(address - size)) and other.width == size]
        in_line = max(map(own.cycles_behind, before), default=own.cycles)
        costs[address] = in_line, own.cycles + _needs_two_fetches(address, own.width), own.refill
    return costs


class Block:
    """A straight run of code. Its cost depends on the block before it only through its first instruction."""

    def __init__(self, address: int, code: bytes) -> None:
        self._timings: dict[int, _Timing] = {}
        self.end = address
        while (offset := self.end - address) < len(code):
            if (instruction := decode(code[offset : offset + 4], self.end)) is None:
                raise CheckFailedError(f"cannot decode the instruction at {self.end:#010x}")
            self._timings[self.end] = _time(instruction)
            self.end += instruction.size
        self.start, self.last_address = address, max(self._timings)
        self._first, self._last = self._timings[address], self._timings[self.last_address]
        self._costs = self.costs()
        self._cycles = sum(self._costs.values())

    def costs(self, without: Container[int] = ()) -> dict[int, int]:
        """The cycles of the instruction at each address, if the block ran alone and lacked some of them."""
        costs, previous = {}, None
        for address, timing in self._timings.items():
            if address not in without:
                costs[address] = timing.cycles_behind(previous) if previous else timing.cycles
                previous = timing
        return costs

    def cycles_beyond(self, address: int) -> int:
        """Of the instructions after the one at `address`."""
        return sum(cycles for own, cycles in self._costs.items() if own > address)

    def follows(self, previous: Block) -> bool:
        return previous.end == self.start

    def entry_cycles(self, previous: Block | None) -> int:
        """What it costs besides `costs` to come from `previous`, which is None for the first block of a call."""
        if previous is None:
            return 0
        if self.follows(previous):
            return self._first.cycles_behind(previous._last) - self._first.cycles
        return min(previous._last.refill + _needs_two_fetches(self.start, self._first.width), _REFILL_MEMORY)

    def cycles_after(self, previous: Block | None) -> int:
        return self.entry_cycles(previous) + self._cycles

    def cycles_without(self, omitted: Container[int], previous: Block | None) -> int:
        """`cycles_after`, if both blocks lacked the instructions at those addresses. A jump costs what it did."""
        costs = self.costs(omitted)
        if previous is None or not self.follows(previous):
            return self.entry_cycles(previous) + sum(costs.values())
        if costs and (before := previous.costs(omitted)):
            first = min(costs)
            costs[first] = self._timings[first].cycles_behind(previous._timings[max(before)])
        return sum(costs.values())
