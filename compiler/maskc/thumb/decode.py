"""From Thumb-2 code to micro-operations. No other part of the checker, the simulator or the timing knows a mnemonic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import capstone
from capstone import arm

from maskc.thumb import dsp
from maskc.thumb.micro_ops import (
    CARRY,
    CONDITIONS,
    PC,
    SP,
    TEMPORARY,
    Access,
    Branch,
    Carry,
    Compute,
    Constant,
    IfThen,
    Instruction,
    MicroOp,
    Special,
)
from maskc.thumb.terms import Term, carry_of, choice, constant

_CAPSTONE = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
_CAPSTONE.detail = True
_CAPSTONE.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME

_NUMBERS = {getattr(arm, f"ARM_REG_R{number}"): number for number in range(16)}
_SHIFT_NAMES = {getattr(arm, f"ARM_SFT_{name.upper()}"): name for name in ("lsl", "lsr", "asr", "ror", "rrx")}
_SHIFTS: dict[str, Callable[[Term, Term | int], Term]] = {
    "lsl": Term.__lshift__,
    "lsr": Term.__rshift__,
    "asr": Term.sar,
    "ror": Term.ror,
    "rrx": lambda word, _: (word >> 1) | (Term(CARRY) << 31),
}
_LOGIC: dict[str, Callable[[Term, Term], Term]] = {
    "and": lambda a, b: a & b,
    "bic": lambda a, b: a & ~b,
    "orr": lambda a, b: a | b,
    "orn": lambda a, b: a | ~b,
    "eor": lambda a, b: a ^ b,
}
# The result, and the two words whose sum gives its carry.
_SUMS: dict[str, Callable[[Term, Term], tuple[Term, Term, Term]]] = {
    "add": lambda a, b: (a + b, a, b),
    "adc": lambda a, b: (a + b + Term(CARRY), a, b),
    "sub": lambda a, b: (a - b, a, ~b),
    "sbc": lambda a, b: (a - b - (Term(CARRY) ^ 1), a, ~b),
    "rsb": lambda a, b: (b - a, b, ~a),
}
_COMPARISONS = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_MOVES = ("mov", "movs", "movw", "mvn")
_FLEXIBLE = {*_MOVES, *_SHIFTS, *_LOGIC, *_SUMS, *_COMPARISONS, "addw", "subw"}
_WITHOUT_EFFECT = ("nop", "dmb", "dsb", "pld", "pli")
_INTERRUPT_MASKS = ("primask", "basepri", "basepri_max", "faultmask")
_SPECIAL_REGISTERS = {"msr": _INTERRUPT_MASKS, "mrs": (*_INTERRUPT_MASKS, "msp", "ipsr", "control")}
_WIDTHS = {"ldr": 4, "ldrh": 2, "ldrsh": 2, "ldrb": 1, "ldrsb": 1, "str": 4, "strh": 2, "strb": 1, "tbb": 1, "tbh": 2}
_MULTIPLE = ("push", "pop", "ldm", "ldmdb", "stm", "stmdb", "ldrd", "strd")
_LOADS = ("ldr", "ldm", "pop", "vldr", "vldm", "vpop", "tbb", "tbh")
_STORES = ("str", "stm", "push", "vstr", "vstm", "vpush")

# Most code repeats a few instructions, and Capstone's details are slow to read.
_KNOWN: dict[bytes, Instruction] = {}


def decode(code: bytes, address: int) -> Instruction | None:
    """The instruction that `code` starts with, if those bytes are one. It is taken to be in no IT block."""
    if known := _KNOWN.get(code[:2]) or _KNOWN.get(code[:4]):
        return Instruction(address, known.size, known.text, known.micro_ops, known.is_modelled)
    raw = next(_CAPSTONE.disasm(code[:4], address, count=1), None)
    if raw is None:
        return None
    micro_ops, is_modelled = _micro_ops(raw)
    micro_ops = tuple(_with_old_destination(op, raw) for op in micro_ops)
    instruction = Instruction(address, raw.size, f"{raw.mnemonic} {raw.op_str}".strip(), micro_ops, is_modelled)
    if not (instruction.branch or "pc" in raw.op_str or raw.mnemonic.startswith(("adr", "tb"))):
        _KNOWN[code[: raw.size]] = instruction
    return instruction


def in_block(instruction: Instruction, condition: str | None) -> Instruction:
    """What it becomes in an IT block, where no 16-bit instruction but a comparison sets the flags."""
    mnemonic, space, operands = instruction.text.partition(" ")
    name, dot, width = mnemonic.partition(".")
    micro_ops = instruction.micro_ops
    if isinstance(op := instruction.main, Compute) and op.carry and op.results and instruction.size == 2:
        name = name.removesuffix("s")
        micro_ops = (replace(op, kind="alu" if op.kind == "compare" else op.kind, carry=None, carry_out=None),)
    text = f"{name}{condition or ''}{dot}{width}{space}{operands}"
    return replace(instruction, text=text, micro_ops=micro_ops, condition=condition)


def _micro_ops(raw: Any) -> tuple[tuple[MicroOp, ...], bool]:
    """And whether they model the instruction."""
    name = raw.insn_name()
    registers = [operand.reg for operand in raw.operands if operand.type == arm.ARM_OP_REG]
    numbers = [operand.imm % 2**32 for operand in raw.operands if operand.type == arm.ARM_OP_IMM]
    core = [_NUMBERS[register] for register in registers if register in _NUMBERS]
    if raw.mnemonic.split(".")[0] in _WITHOUT_EFFECT:
        return (), True
    if name == "it":
        return (_if_then(raw),), True
    if name in ("b", "bl", "bx", "blx", "cbz", "cbnz"):
        return (_branch(raw, name, core, numbers),), not (name == "blx" and numbers)
    if name.startswith(_LOADS + _STORES):
        *_, last = transfer = _transfer(raw, name, registers)
        steps_pc = isinstance(last, Compute) and PC in last.results
        return transfer, (name in _WIDTHS or name in _MULTIPLE) and not steps_pc
    if special := _special(raw, core):
        return special, True
    if core and len(core) == len(registers):
        with_pc = name == "adr" or PC in core
        if op := (_with_pc if with_pc else _computation)(raw, name, core, numbers):
            return (op,), True
    read, written = ([_NUMBERS[own] for own in side if own in _NUMBERS] for side in raw.regs_access())
    first, second = (*(own for own in read if own != PC), None, None)[:2]
    moves = 2 if name == "vmov" and len(registers) > 2 else 1
    return (Compute("alu", tuple(written), first=first, second=second),) * moves, False


def _special(raw: Any, registers: list[int]) -> tuple[MicroOp, ...]:
    """Nothing for any other instruction, or for one that is not modelled."""
    name = raw.mnemonic.split(".")[0]
    if name == "isb":
        return (Special("barrier"),)
    if name in ("cpsid", "cpsie"):
        masks = [mask for letter, mask in (("i", "primask"), ("f", "faultmask")) if letter in raw.op_str]
        return tuple(Special("mask" if name == "cpsid" else "unmask", mask) for mask in masks)
    special = next((own for own in _SPECIAL_REGISTERS.get(name, ()) if own in raw.op_str.split(", ")), None)
    if special is None or registers[0] in (SP, PC):
        return ()
    if name == "msr":
        return (Special("write", special, registers[0]),)
    return Compute("constant", (registers[0],)), Special("read", special, registers[0])


def _condition(raw: Any) -> str | None:
    return CONDITIONS[raw.cc - arm.ARM_CC_EQ] if arm.ARM_CC_EQ <= raw.cc <= arm.ARM_CC_LE else None


def _if_then(raw: Any) -> IfThen:
    condition = _condition(raw)
    opposite = condition and CONDITIONS[CONDITIONS.index(condition) ^ 1]
    return IfThen(tuple(condition if letter == "t" else opposite for letter in raw.mnemonic[1:]))


def _with_old_destination(op: MicroOp, raw: Any) -> MicroOp:
    if not isinstance(op, Compute) or not op.results:
        return op
    is_narrow_move = op.kind == "move" and raw.size == 2
    reads_it = is_narrow_move or raw.mnemonic.startswith(("movw", "movt", "ubfx", "sbfx", "bfi", "bfc"))
    return replace(op, old=op.results[0]) if reads_it else op


def _branch(raw: Any, name: str, registers: list[int], numbers: list[int]) -> Branch:
    if name in ("cbz", "cbnz"):
        return Branch(Constant(numbers[0]), "eq" if name == "cbz" else "ne", registers[0])
    return Branch(Constant(numbers[0]) if numbers else registers[0], _condition(raw), links=name in ("bl", "blx"))


def _with_pc(raw: Any, name: str, registers: list[int], numbers: list[int]) -> MicroOp | None:
    pc = raw.address + 4
    if raw.mnemonic in ("adr", "adr.w", "addw", "subw") and registers[0] != PC:
        offset = -numbers[0] if name.startswith("sub") else numbers[0]
        return Compute("constant", (registers[0],), (constant((pc & ~3) + offset).tree,))
    if raw.size != 2 or name not in ("mov", "add") or len(registers) != 2:
        return None
    old, source = (constant(pc) if register == PC else Term(register) for register in registers)
    value = (source if name == "mov" else old + source).tree
    if registers[0] == PC:
        return Branch(value)
    if name == "mov":
        return Compute("constant", (registers[0],), (value,))
    return Compute("alu", (registers[0],), (value,), first=registers[0])


def _transfer(raw: Any, name: str, registers: list[int]) -> tuple[MicroOp, ...]:
    access = Access("load" if name.startswith(_LOADS) else "store", None, SP)
    memory = next((operand for operand in raw.operands if operand.type == arm.ARM_OP_MEM), None)
    if memory is None:
        is_stack = name.endswith(("push", "pop"))
        moved = [
            own for own in registers[not is_stack :] for _ in range(1 + (arm.ARM_REG_D0 <= own <= arm.ARM_REG_D31))
        ]
        step = 4 * len(moved) * (-1 if name.endswith(("push", "db")) else 1)
        access = replace(access, base=SP if is_stack else _NUMBERS[registers[0]], offset=min(step, 0))
        return *_each_word(access, moved), *[_write_back(access.base, step)] * (is_stack or "!" in raw.op_str)
    access = replace(
        access,
        register=_NUMBERS.get(registers[0]) if registers else TEMPORARY,
        base=_NUMBERS[memory.mem.base],
        offset=memory.mem.disp % 2**32,
        index=_NUMBERS.get(memory.mem.index),
        amount=memory.shift.value or memory.mem.lshift,
        width=_WIDTHS.get(name, 4),
        is_signed=name in ("ldrsb", "ldrsh"),
    )
    if name in ("tbb", "tbh"):
        # Here pc is not rounded down.
        table = replace(access, offset=raw.address & 2 if access.base == PC else 0)
        return table, Branch((constant(raw.address + 4) + (Term(TEMPORARY) << 1)).tree)
    transfers = _each_word(access, registers) if name in ("ldrd", "strd") else [access]
    if (last := raw.operands[-1]).type == arm.ARM_OP_IMM:
        return *transfers, _write_back(access.base, last.imm)
    return *transfers, *[_write_back(access.base, access.offset)] * ("!" in raw.op_str)


def _each_word(first: Access, registers: list[int]) -> list[MicroOp]:
    """A word that is loaded into the base waits until the rest have their addresses."""
    transfers: list[MicroOp] = []
    delayed: list[MicroOp] = []
    for position, own in enumerate(registers):
        register = _NUMBERS.get(own)
        if first.kind == "load" and register == first.base and position < len(registers) - 1:
            register, delayed = TEMPORARY, [Compute(None, (first.base,), (TEMPORARY,), first=TEMPORARY)]
        offset = (first.offset + 4 * position) % 2**32
        transfers.append(replace(first, register=register, offset=offset, is_multiple=True))
    return transfers + delayed


def _write_back(base: int, step: int) -> Compute:
    return Compute(None, (base,), ((Term(base) + step).tree,), first=base)


def _computation(raw: Any, name: str, registers: list[int], numbers: list[int]) -> Compute | None:
    """None for one that is not modelled."""
    shift = raw.operands[-1].shift
    if shift.type and shift.type not in _SHIFT_NAMES:
        return None
    how = (_SHIFT_NAMES[shift.type], shift.value) if shift.type else None
    # Capstone says that `adc` and `sbc` always set the flags.
    sets_flags = raw.update_flags and raw.mnemonic.split(".")[0] not in ("adc", "sbc")
    if name == "movt":
        joined = (Term(registers[0]) & 0xFFFF) | numbers[0] << 16
        return Compute("constant", (registers[0],), (joined.tree,), first=registers[0])
    if name in _SHIFTS and (numbers or name == "rrx"):
        return _flexible("mov", registers, None, (name, numbers[0] if numbers else 0), sets_flags)
    if name in _FLEXIBLE:
        return _flexible(name.removesuffix("w"), registers, numbers[0] if numbers else None, how, sets_flags)
    last = Term(registers[-1])
    own = dsp.computation(name, registers, numbers, _SHIFTS[how[0]](last, how[1]) if how else last)
    return replace(own, carry="kept") if own and name == "mul" and sets_flags else own


def _flexible(
    name: str, registers: list[int], number: int | None, shift: tuple[str, int] | None, sets_flags: bool
) -> Compute:
    """The second operand is `number`, or else a register that may be shifted."""
    second = registers[-1] if number is None else None
    operand = Term(registers[-1]) if number is None else constant(number)
    carry: Carry = "kept"
    carry_out = None
    if shift:
        carry, carry_out = "shift", operand >> (32 - shift[1] if shift[0] == "lsl" else max(shift[1] - 1, 0))
        operand = _SHIFTS[shift[0]](operand, shift[1])
    elif number is not None and number > 0xFF:
        is_rotated = number >> 16 != number & 0xFFFF  # the others repeat a byte
        carry, carry_out = "maybe", constant(number >> 31) if is_rotated else Term(CARRY)

    # The 16-bit encodings leave out the first source when it is the destination.
    first = None if name in _MOVES else registers[-min(len(registers), 2) if number is None else -1]
    kind, operation = "compare" if sets_flags else "alu", _COMPARISONS.get(name, name)
    if first is None:
        kind, value = "constant" if second is None else "move", ~operand if name == "mvn" else operand
    elif name in _SHIFTS:
        kind, value = "shift", _SHIFTS[name](Term(first), operand)
        carry, carry_out = "maybe", _shifted_out(name, Term(first), operand)
    elif operation in _SUMS:
        value, a, b = _SUMS[operation](Term(first), operand)
        carry, carry_out = "sum", carry_of(a, b, value)
    else:
        value = _LOGIC[operation](Term(first), operand)
    own = Compute(kind, (registers[0],), (value.tree,), first, second, shifted=operand.tree if shift else None)
    if sets_flags or name in _COMPARISONS:
        own = replace(own, carry=carry, carry_out=carry_out.tree if carry_out else None)
    return replace(own, kind="compare", results=()) if name in _COMPARISONS else own


def _shifted_out(name: str, word: Term, amount: Term) -> Term:
    """C after a shift by the low byte of a register."""
    almost = _SHIFTS[name](word, amount - 1)
    return choice(((amount & 0xFF) - 1) >> 31, Term(CARRY), almost >> 31 if name == "lsl" else almost)
