"""From an instruction and the model to the small program that gives its samples.

A program works on cells: the registers first, then hidden states, temporaries and constants. Unicorn
computes every register, so a program works out only what no register shows, such as an address.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from maskc.leak.model import Model
from maskc.leak.native import FLAGS, OPENS, Code
from maskc.thumb.decode import LR, PC, SP, Instruction

_NAMES = (*(f"r{number}" for number in range(13)), "sp", "lr")
_PAIRED_REGISTERS = 12
_COMPARISONS = {"cmp": Code.SUB, "cmn": Code.ADD, "tst": Code.AND, "teq": Code.XOR}
_ARITHMETIC = ("add", "sub", "rsb", "adc", "sbc", "cmp", "cmn")
SIGN_AND_ZERO, CARRY, OVERFLOW = "N, Z", "C", "V"
_FLAG_BITS = {SIGN_AND_ZERO: 0xC000_0000, CARRY: 0x2000_0000, OVERFLOW: 0x1000_0000}

Operation = tuple[int, int, int, int]  # code, target, a, b
Ports = Mapping[str, int | None]  # the cell of each port


@dataclass
class Probe:
    """What happens around one instruction. `states` names its samples in order."""

    address: int
    before: list[Operation] = field(default_factory=list)
    after: list[Operation] = field(default_factory=list)
    states: list[str] = field(default_factory=list)


class ProbeBuilder:
    def __init__(self, model: Model, track_marks: bool) -> None:
        self.cells = [0] * len(_NAMES)  # their first values
        self._model = model
        self._track_marks = track_marks
        self._named: dict[object, int] = {}
        self._temporaries = 0
        self._written: set[str] = set()  # the hidden states, by this instruction
        self._probe = Probe(0)
        self._code = self._probe.before
        self._zero = self._constant(0)

    def build(self, instruction: Instruction, shadow: Instruction | None, reveals: bool) -> Probe:
        """`shadow` follows a branch that is taken. If the instruction `reveals`, its result is declassified."""
        self._probe, self._temporaries = Probe(instruction.address), 0
        self._code, self._written = self._probe.after, set()
        mark = self._constant(OPENS) if reveals else self._zero
        if instruction.register_list:
            self._stack_transfer(instruction)
        elif instruction.kind in ("load", "store"):
            self._single_transfer(instruction, mark)
        elif instruction.kind:
            self._computation(instruction, mark)
        elif instruction.operation == "bl":
            self._write_register(LR, self._read(LR))
        if reveals:
            # The shares that open a value may follow each other in a latch, and so give a part of its sum.
            for state in sorted(self._written):
                self._code.append((Code.COPY, self._cell(state), self._cell(state), mark))
        if shadow:
            self._shadow(shadow)
        return self._probe

    def _computation(self, instruction: Instruction, mark: int) -> None:
        ports = {"first": instruction.first, "second": instruction.second, "third": instruction.third}
        mark = self._join(None, *ports.values(), instruction.fourth, mark)
        operand = instruction.second
        if operand is None:
            operand = self._constant(instruction.immediate or 0)
        elif instruction.shift:
            operand = ports["shifted"] = self._shift(operand, instruction)
        values = [self._read(register, mark) for register in instruction.results]
        if values:
            result = values[0]
        else:
            result = self._emit(_COMPARISONS[instruction.operation], self._join(instruction.first), operand)
        self._expose(instruction.kind, {**ports, "result": result})
        for high_word in values[1:]:
            self._expose(instruction.kind, {"result": high_word, "third": instruction.fourth})
        if instruction.sets_flags:
            self._write_flags(instruction, result, mark)
        for register, value in zip(instruction.results, values, strict=True):
            self._write_register(register, value)

    def _write_flags(self, instruction: Instruction, result: int, mark: int) -> None:
        """The model's state holds the whole result. The real flags leak too, since C and V outlast that result."""
        states = self._model.states_of("compare", "result") - self._model.states_of("alu", "result")
        if instruction.kind != "compare":
            self._expose("compare", {"result": result}, lambda state: state in states)
        flags = self._read(FLAGS, mark)
        for name, is_certain in _flags_written(instruction).items():
            held = self._flag(name)
            new = self._join(
                self._emit(Code.AND, flags, self._constant(_FLAG_BITS[name])), None if is_certain else held
            )
            if states:
                self._leak(f"{min(states)} ({name})", held, new)
            self._code.append((Code.COPY, held, new, self._zero))

    def _single_transfer(self, instruction: Instruction, mark: int) -> None:
        self._code = self._probe.before
        base = self._constant((instruction.address + 4) & ~3) if instruction.base == PC else instruction.base
        ports = {"base": base, "index": instruction.index}
        offset = instruction.index
        if offset is None:
            offset = self._constant(instruction.immediate or 0)
        elif instruction.shift:
            offset = ports["shifted"] = self._shift(offset, instruction)
        address = ports["address"] = self._emit(Code.ADD, self._join(base), offset)
        word = self._emit(Code.FETCH, address, mark)
        self._code = self._probe.after
        if instruction.data is None:
            self._load(ports, word, instruction.results[0])
        else:
            self._store(ports, address, word, instruction.data, narrow=instruction.width < 4)
        if instruction.writeback is not None and instruction.base is not None:
            self._write_register(instruction.base, self._read(instruction.base, instruction.base))

    def _stack_transfer(self, instruction: Instruction) -> None:
        registers = sorted(instruction.register_list)
        start = -4 * len(registers) if instruction.kind == "store" else 0
        for position, register in enumerate(registers):
            self._code = self._probe.before
            address = self._emit(Code.ADD, SP, self._constant((start + 4 * position) % 2**32))
            word = self._emit(Code.FETCH, address, self._zero)
            self._code = self._probe.after
            if instruction.kind == "store":
                self._store({"base": SP, "address": address}, address, word, register, narrow=False)
            else:
                self._load({"base": SP, "address": address}, word, register)
        self._write_register(SP, self._read(SP))

    def _load(self, ports: Ports, word: int, register: int) -> None:
        if register == PC:
            self._expose("load", {**ports, "data": word, "result": word})
            return
        value = self._read(register, word)
        self._expose("load", {**ports, "data": word, "result": value, "old": register})
        self._write_register(register, value)

    def _store(self, ports: Ports, address: int, old: int, data: int, narrow: bool) -> None:
        self._code.append((Code.MARK, 0, address, self._join(data, old if narrow else None)))
        new = self._emit(Code.FETCH, address, self._zero)
        # What loads share with stores is a bus, which carries whole words. The rest sees the register.
        buses = self._model.states_of("load", "data")
        self._expose("store", {**ports, "data": data}, lambda state: state not in buses)
        self._expose("store", {**ports, "data": new}, lambda state: state in buses)
        if self._model.memory:
            self._leak("memory", old, new)

    def _shadow(self, instruction: Instruction) -> None:
        """A squashed instruction gets as far as the operand latches."""
        latches = self._model.states_of("alu", "first", "second")
        roles = ("first", "second", "third", "base", "index", "data")
        ports = {role: register for role in roles if (register := getattr(instruction, role)) != PC}
        if instruction.kind == "store" and instruction.register_list:
            ports["data"] = min(instruction.register_list)
        self._expose(instruction.kind, ports, lambda state: state in latches)
        self._expose(instruction.kind, {"third": instruction.fourth}, lambda state: state in latches)

    def _expose(self, kind: str | None, ports: Ports, wanted: Callable[[str], bool] = lambda _: True) -> None:
        arrivals: dict[str, list[int]] = {}
        for effect in self._model.effects:
            if effect.kind == kind and (value := ports.get(effect.port)) is not None and wanted(effect.state):
                if effect.stays:
                    arrivals.setdefault(effect.state, []).append(value)
                else:
                    self._leak(effect.state, self._cell(effect.state), value)
        for state, values in arrivals.items():
            held = self._cell(state)
            self._written.add(state)
            # The order of one instruction's values is unknown, so each also meets the old one.
            for value in values[1:]:
                self._leak(state, held, value)
            for value in values:
                self._leak(state, held, value, replaces=True)

    def _write_register(self, register: int, value: int) -> None:
        if self._model.neighbours and register < _PAIRED_REGISTERS:
            self._leak(f"{_NAMES[register]} beside {_NAMES[register ^ 1]}", register ^ 1, value)
        if self._model.registers:
            self._leak(_NAMES[register], register, value, replaces=True)
        else:
            self._code.append((Code.COPY, register, value, self._zero))

    def _leak(self, state: str, old: int, new: int, replaces: bool = False) -> None:
        self._code.append((Code.LEAK, old if replaces else self._cell(None), old, new))
        self._probe.states.append(state)

    def _read(self, register: int, mark: int | None = None) -> int:
        return self._emit(Code.READ, register, self._zero if mark is None else mark)

    def _shift(self, cell: int, instruction: Instruction) -> int:
        return self._emit(Code[str(instruction.shift).upper()], cell, self._constant(instruction.amount))

    def _join(self, first: int | None, *others: int | None) -> int:
        """The value of `first`, marked if any of the cells is."""
        joined = self._zero if first is None else first
        for other in others:
            if other is not None and self._track_marks:
                joined = self._emit(Code.COPY, joined, other)
        return joined

    def _emit(self, code: Code, a: int, b: int) -> int:
        self._temporaries += 1
        target = self._cell(("temporary", self._temporaries))
        self._code.append((code, target, a, b))
        return target

    def _flag(self, name: str) -> int:
        return self._cell(("flag", name))

    def _constant(self, value: int) -> int:
        return self._cell(value, value)

    def _cell(self, key: object, value: int = 0) -> int:
        if key not in self._named:
            self._named[key] = len(self.cells)
            self.cells.append(value)
        return self._named[key]


def _flags_written(instruction: Instruction) -> dict[str, bool]:
    """The flags that a flag-setting instruction may write, and whether it always does."""
    if instruction.operation in _ARITHMETIC:
        return dict.fromkeys(_FLAG_BITS, True)
    # C comes from the shifter, which a shift by zero and an immediate without a rotation bypass.
    if instruction.shift or instruction.kind == "shift" or instruction.immediate is not None:
        return {SIGN_AND_ZERO: True, CARRY: bool(instruction.shift and instruction.amount)}
    return {SIGN_AND_ZERO: True}
