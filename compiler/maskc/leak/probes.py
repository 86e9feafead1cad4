"""From an instruction and the model to the small program that gives its samples.

A program works on cells: the registers first, then hidden states, temporaries and constants. Unicorn
computes every register, so a program works out only what no register shows, such as an address.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from maskc.leak.native import FLAGS, OPENS, Code
from maskc.leakage_model import Model
from maskc.thumb import micro_ops
from maskc.thumb.micro_ops import (
    GE,
    LR,
    PC,
    TEMPORARY,
    Access,
    Binary,
    Branch,
    Compute,
    Constant,
    Expression,
    Instruction,
    registers_in,
)

_NAMES = (*(f"r{number}" for number in range(13)), "sp", "lr")
_PAIRED_REGISTERS = 12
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
    skipped: list[Operation] | None = None  # what happens instead if its condition fails
    holds: int = 0  # the values that it declassifies


class ProbeBuilder:
    def __init__(self, model: Model, track_marks: bool) -> None:
        self.cells = [0] * (TEMPORARY + 1)  # their first values
        self._model = model
        self._track_marks = track_marks
        self._named: dict[object, int] = {}
        self._temporaries = 0
        self._written: set[str] = set()  # the hidden states, by this instruction
        self._probe = Probe(0)
        self._code = self._probe.before
        self._zero = self._constant(0)

    def build(
        self, instruction: Instruction, shadow: Instruction | None, reveals: bool, *, gives_share: bool = False
    ) -> Probe:
        """`shadow` follows a branch that is taken. If the instruction `reveals`, its result is declassified.

        If it `gives_share` to one that does, so is its result, but not what it reads.
        """
        self._probe, self._temporaries = Probe(instruction.address), 0
        mark = self._constant(OPENS) if reveals else self._zero
        self._decode(instruction, mark)
        mark = self._constant(OPENS) if gives_share else mark
        self._code, self._written = self._probe.after, set()
        for op in instruction.micro_ops:
            if isinstance(op, Access):
                self._access(op, mark)
            elif isinstance(op, Compute):
                self._computation(op, mark if op.kind else self._zero)
            elif isinstance(op, Branch) and op.links:
                self._write_register(LR, self._read(LR))
        if reveals:
            # The shares of a declassified value may follow each other in a latch, and so give a part of its sum.
            for state in sorted(self._written):
                self._code.append((Code.COPY, self._cell(state), self._cell(state), mark))
        if shadow:
            self._shadow(shadow)
        if instruction.condition:
            self._add_skipping(instruction)
        return self._probe

    def add_hold(self, probe: Probe, register: int, marks: int = 0) -> None:
        """Before the instruction, the register gets the value that is held for it, which has only these marks."""
        probe.before.insert(0, (Code.HOLD, register, self._zero, self._constant(marks << 32)))
        probe.holds += 1

    def random_word(self, address: int) -> Probe:
        """The random function is not followed. Its word, whose marks the hook puts in a cell, comes as by a load."""
        self._probe, self._temporaries = Probe(address), 0
        self._code = self._probe.after
        word = self._read(0, TEMPORARY)
        self._expose("load", {"data": word, "result": word})
        self._write_register(0, word)
        return self._probe

    def _add_skipping(self, instruction: Instruction) -> None:
        """Running and being skipped each have their own samples, and give zeros for those of the other."""
        probe, nothing = self._probe, (Code.LEAK, self._cell(None), self._zero, self._zero)
        own = len(probe.states)
        self._code = probe.skipped = [nothing] * own
        self._shadow(instruction)
        self._code = probe.after
        self._code += [nothing] * (len(probe.states) - own)

    def _decode(self, instruction: Instruction, mark: int) -> None:
        """The read ports get each register as it was before the instruction ahead wrote it."""
        self._code = self._probe.before
        kind, registers = _decoded_registers(instruction)
        latest: dict[str, int] = {}
        for read in self._model.reads:
            if read.kind == kind and (register := registers.get(read.port)) not in (None, PC):
                value = self._emit(Code.KEPT, self._kept(register), register)
                self._leak(read.state, self._emit(Code.KEPT, self._kept(read.state), self._zero), value)
                if read.state in latest:
                    self._leak(read.state, latest[read.state], value)
                latest[read.state] = value
        if self._model.reads and not instruction.branch and PC not in instruction.writes:
            kept = [*latest.items(), *((register, register) for register in _written_last(instruction))]
            self._code += [(Code.KEEP, self._kept(key), value, mark) for key, value in kept]

    def _computation(self, op: Compute, mark: int) -> None:
        ports = {"first": op.first, "second": op.second, "third": op.third, "old": op.old}
        mark = self._join(None, *op.reads, mark)
        if self._track_marks and any(micro_ops.CARRY in registers_in(value) for value in op.values):
            mark = self._join(None, self._flag(CARRY), mark)
        if op.shifted:
            ports["shifted"] = self._evaluate(op.shifted)
        if GE in op.results:
            self._write_lane_flags(self._evaluate(op.values[-1]))
        values = [self._read(register, mark) for register in op.results if register != GE]
        result = values[0] if values else self._evaluate(op.values[0])
        self._expose(op.kind, {**ports, "result": result})
        for high_word in values[1:]:
            self._expose(op.kind, {"result": high_word, "third": op.fourth})
        if op.carry:
            self._write_flags(op, result, mark)
        for register, value in zip(op.results, values, strict=False):
            self._write_register(register, value)

    def _flag_states(self) -> set[str]:
        return self._model.states_of("compare", "result") - self._model.states_of("alu", "result")

    def _write_lane_flags(self, mask: int) -> None:
        new = self._emit(Code.AND, mask, self._constant(0x0101_0101))
        if states := self._flag_states():
            self._leak(f"{min(states)} (GE)", GE, new)
        self._code.append((Code.COPY, GE, new, self._zero))

    def _write_flags(self, op: Compute, result: int, mark: int) -> None:
        """The model's state holds the whole result. The real flags leak too, since C and V outlast that result."""
        states = self._flag_states()
        if op.kind != "compare":
            self._expose("compare", {"result": result}, lambda state: state in states)
        flags = self._read(FLAGS, mark)
        for name, is_certain in _flags_written(op).items():
            held = self._flag(name)
            new = self._join(
                self._emit(Code.AND, flags, self._constant(_FLAG_BITS[name])), None if is_certain else held
            )
            if states:
                self._leak(f"{min(states)} ({name})", held, new)
            self._code.append((Code.COPY, held, new, self._zero))

    def _access(self, op: Access, mark: int) -> None:
        assert op.register is not None
        self._code = self._probe.before
        base = self._constant((self._probe.address + 4) & ~3) if op.base == PC else op.base
        if op.index is not None and op.offset:
            base = self._emit(Code.ADD, base, self._constant(op.offset))
        ports = {"base": base, "index": op.index}
        offset = self._constant(op.offset) if op.index is None else op.index
        if op.amount:
            offset = ports["shifted"] = self._emit(Code.SHL, offset, self._constant(op.amount))
        address = ports["address"] = self._emit(Code.ADD, base, offset)
        word = self._emit(Code.FETCH, address, mark)
        self._code = self._probe.after
        if op.kind == "load":
            self._load(ports, word, op.register)
        else:
            self._store(ports, address, word, op.register, narrow=op.width < 4)

    def _load(self, ports: Ports, word: int, register: int) -> None:
        if register >= PC:
            self._expose("load", {**ports, "data": word, "result": word})
            self._code.append((Code.COPY, register, word, self._zero))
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
        match op := instruction.main:
            case Compute():
                ports = {"first": op.first, "second": op.second, "third": op.third, "old": op.old}
                self._expose(op.kind, ports, lambda state: state in latches)
                self._expose(op.kind, {"third": op.fourth}, lambda state: state in latches)
            case Access():
                data = op.register if op.kind == "store" else None
                roles = {"base": op.base, "index": op.index, "data": data}
                ports = {role: register for role, register in roles.items() if register != PC}
                self._expose(op.kind, ports, lambda state: state in latches)

    def _expose(self, kind: str | None, ports: Ports, wanted: Callable[[str], bool] = lambda _: True) -> None:
        arrivals: dict[str, list[int]] = {}
        for effect in self._model.effects:
            if effect.kind == kind and (value := ports.get(effect.port)) is not None and wanted(effect.state):
                if effect.changes:
                    arrivals.setdefault(effect.state, []).append(value)
                else:
                    self._leak(effect.state, self._cell(effect.state), value)
        for state, values in arrivals.items():
            held = self._cell(state)
            self._written.add(state)
            # The order of one instruction's values is unknown, so each may be the one that follows the old value.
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

    def _evaluate(self, value: Expression) -> int:
        if isinstance(value, Binary):
            return self._emit(Code[value.opcode.upper()], self._evaluate(value.lhs), self._evaluate(value.rhs))
        if value == micro_ops.CARRY:
            return self._emit(Code.SHR, self._flag(CARRY), self._constant(_FLAG_BITS[CARRY].bit_length() - 1))
        return self._constant(value.value) if isinstance(value, Constant) else value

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

    def _kept(self, key: object) -> int:
        """A cell whose value lasts for one instruction. hook.c times that in the cell behind it."""
        cell = self._cell(("kept", key))
        self._cell(("kept until", key))
        return cell

    def _flag(self, name: str) -> int:
        return self._cell(("flag", name))

    def _constant(self, value: int) -> int:
        return self._cell(value, value)

    def _cell(self, key: object, value: int = 0) -> int:
        if key not in self._named:
            self._named[key] = len(self.cells)
            self.cells.append(value)
        return self._named[key]


def _decoded_registers(instruction: Instruction) -> tuple[str | None, Ports]:
    match op := instruction.main:
        case Compute():
            return op.kind, {"first": op.first, "second": op.second, "third": op.third, "old": op.old}
        case Access():
            # A list of registers is read later, one by one.
            own = None if op.is_multiple else op.register
            return op.kind, {"base": op.base, "index": op.index, "data" if op.kind == "store" else "old": own}
    return None, {}


def _written_last(instruction: Instruction) -> list[int]:
    """Of several transfers, only the last is still under way when the next instruction is decoded."""
    finished = [op.register for op in instruction.micro_ops if isinstance(op, Access) and op.kind == "load"][:-1]
    return [register for register in instruction.writes if register < PC and register not in finished]


def _flags_written(op: Compute) -> dict[str, bool]:
    """The flags that have a sample, and whether the instruction always writes each."""
    if op.carry == "sum":
        return dict.fromkeys(_FLAG_BITS, True)
    # Every constant passes the shifter, which gives C, even if it is not rotated.
    if op.carry != "kept" or op.second is None:
        return {SIGN_AND_ZERO: True, CARRY: op.carry == "shift"}
    return {SIGN_AND_ZERO: True}
