"""Thumb-2 instructions as a leakage model sees them: a kind, and the register in each role."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import capstone
from capstone import arm

from maskc.errors import ExitStatus, MaskcError

SP, LR, PC = 13, 14, 15

# What else an instruction that sets flags writes: C and V of a sum; C as the last bit that is shifted out; or perhaps
# C, after a shift by a register, which may be 0, or with a constant, which may be a rotated one.
Carry = Literal["sum", "shift", "maybe"]

_NUMBERS = {getattr(arm, f"ARM_REG_R{n}"): n for n in range(13)} | {
    arm.ARM_REG_SP: SP,
    arm.ARM_REG_LR: LR,
    arm.ARM_REG_PC: PC,
}
_SHIFTS = {arm.ARM_SFT_LSL: "lsl", arm.ARM_SFT_LSR: "lsr", arm.ARM_SFT_ASR: "asr", arm.ARM_SFT_ROR: "ror"}
_CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
_ALU = {"and", "bic", "orr", "orn", "eor", "add", "addw", "sub", "subw", "rsb"}
_PRODUCTS = {"mul", "mla", "mls", "smmulr", "smulwb", "smulwt", "smlawb", "smlawt", "smlabb"}
_LONG_PRODUCTS = {"umull", "smull", "umlal", "smlal"}
_WIDTHS = {"": 4, "h": 2, "b": 1}


class UnknownInstructionError(MaskcError):
    """What is not understood is never skipped."""

    status = ExitStatus.UNDECIDED


@dataclass(frozen=True)
class Instruction:
    """`operation` is the mnemonic, except that a shift by a constant is a `mov`, `uxtb` and `uxth` are `ubfx`, and
    `push` and `pop` are a `str` and an `ldr` with a `register_list`. Branches and `nop` have no kind.
    """

    address: int
    size: int
    text: str
    operation: str
    kind: str | None = None  # as in a model file
    results: tuple[int, ...] = ()
    first: int | None = None
    second: int | None = None
    third: int | None = None
    fourth: int | None = None  # with `third`, the 64-bit sum that a product is added to
    data: int | None = None  # what a store writes
    base: int | None = None
    index: int | None = None
    immediate: int | None = None  # the second operand, an offset, a field's width, or a branch's target
    shift: str | None = None  # of `second` or `index`, by `amount`
    amount: int = 0  # also the start of a field
    width: int = 4  # the bytes of an access
    register_list: tuple[int, ...] = ()
    writeback: int | None = None  # added to `base` after the access
    sets_flags: bool = False  # N and Z
    carry: Carry | None = None
    condition: str | None = None  # of a branch


class Memory(Protocol):
    @property
    def segments(self) -> Any:
        """Each has an `address` and `data`."""


class Decoder:
    def __init__(self, image: Memory) -> None:
        self._image = image
        self._capstone = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
        self._capstone.detail = True
        self._capstone.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME
        self._known: dict[int, Instruction] = {}

    def at(self, address: int) -> Instruction:
        if address not in self._known:
            segments = (s for s in self._image.segments if 0 <= address - s.address < len(s.data))
            code = next((s.data[address - s.address :][:4] for s in segments), b"")
            raw = next(self._capstone.disasm(code, address, count=1), None)
            if raw is None:
                raise UnknownInstructionError(f"the bytes at {address:#x} are no instruction")
            plain = Instruction(address, raw.size, f"{raw.mnemonic} {raw.op_str}".strip(), raw.insn_name())
            try:
                known = _describe(raw, replace(plain, sets_flags=raw.update_flags))
            except (KeyError, ValueError):
                known = None
            if known is None:
                raise UnknownInstructionError(f"'{plain.text}' at {address:#x} is not an instruction that maskc models")
            self._known[address] = replace(known, carry=_carry_of(known) if known.sets_flags else None)
        return self._known[address]


def _carry_of(instruction: Instruction) -> Carry | None:
    if instruction.operation in ("add", "sub", "rsb", "cmp", "cmn"):
        return "sum"
    if instruction.shift and instruction.amount:
        return "shift"
    return "maybe" if instruction.kind == "shift" or (instruction.immediate or 0) > 0xFF else None


def _describe(raw: Any, plain: Instruction) -> Instruction | None:
    name, operands = plain.operation, raw.operands
    registers = [_NUMBERS[operand.reg] for operand in operands if operand.type == arm.ARM_OP_REG]
    numbers = [operand.imm % 2**32 for operand in operands if operand.type == arm.ARM_OP_IMM]
    if plain.text.split(".")[0] == "nop":
        return replace(plain, operation="nop")
    if name in ("b", "bl", "bx", "cbz", "cbnz"):
        condition = _CONDITIONS[raw.cc - arm.ARM_CC_EQ] if arm.ARM_CC_EQ <= raw.cc <= arm.ARM_CC_LE else None
        return replace(
            plain, first=next(iter(registers), None), immediate=next(iter(numbers), None), condition=condition
        )
    if name in ("push", "pop"):
        operation, kind = ("str", "store") if name == "push" else ("ldr", "load")
        return replace(plain, operation=operation, kind=kind, base=SP, register_list=tuple(registers))
    if name[:3] in ("ldr", "str"):
        return _access(raw, replace(plain, operation=name[:3], width=_WIDTHS[name[3:]]), registers[0])
    return None if PC in registers else _computation(raw, plain, registers, numbers)


def _access(raw: Any, plain: Instruction, register: int) -> Instruction:
    _, memory, *after = raw.operands
    amount = memory.shift.value or memory.mem.lshift
    located = replace(
        plain,
        base=_NUMBERS[memory.mem.base],
        index=_NUMBERS[memory.mem.index] if memory.mem.index else None,
        immediate=memory.mem.disp % 2**32,
        shift="lsl" if amount else None,
        amount=amount,
        writeback=after[0].imm % 2**32 if after else memory.mem.disp % 2**32 if raw.writeback else None,
    )
    if plain.operation == "ldr":
        return replace(located, kind="load", results=(register,))
    return replace(located, kind="store", data=register)


def _computation(raw: Any, plain: Instruction, registers: list[int], numbers: list[int]) -> Instruction | None:
    name, last = plain.operation, raw.operands[-1] if raw.operands else None
    if last is None or not registers:
        return None
    result = replace(plain, results=(registers[0],))
    shift: dict[str, Any] = {"shift": _SHIFTS[last.shift.type], "amount": last.shift.value} if last.shift.type else {}
    operand2: dict[str, Any] = {"immediate": numbers[0]} if numbers else {"second": registers[-1], **shift}
    # The 16-bit encodings leave out the first source when it is the destination.
    first = registers[-1 if numbers else -2] if numbers or len(registers) > 1 else None
    if name in ("mov", "movs", "movw", "mvn"):
        return replace(result, operation=name[:3], kind="constant" if numbers else "move", **operand2)
    if name == "movt":
        return replace(result, kind="constant", first=registers[0], immediate=numbers[0])
    if name in _SHIFTS.values() and numbers:
        return replace(result, operation="mov", kind="move", second=registers[-1], shift=name, amount=numbers[0])
    if name in _SHIFTS.values():
        return replace(result, kind="shift", first=first, second=registers[-1])
    if name in _ALU:
        return replace(
            result, operation=name[:3], kind="compare" if plain.sets_flags else "alu", first=first, **operand2
        )
    if name in ("cmp", "cmn", "tst", "teq"):
        return replace(plain, kind="compare", sets_flags=True, first=registers[0], **operand2)
    if name == "ubfx" or (name in ("uxtb", "uxth") and not shift):
        start, width = numbers or (0, 8 if name == "uxtb" else 16)
        return replace(result, operation="ubfx", kind="extract", first=registers[1], amount=start, immediate=width)
    if name == "clz":
        return replace(result, kind="move", second=registers[1])
    if name in ("qadd16", "qsub16", "pkhtb"):
        return replace(result, kind="alu", first=first, **operand2)
    if name in _PRODUCTS:
        return replace(
            result, kind="multiply", first=registers[1], second=registers[2], third=next(iter(registers[3:]), None)
        )
    if name in _LONG_PRODUCTS:
        low, high, *factors = registers
        product = replace(plain, kind="multiply", results=(low, high), first=factors[0], second=factors[1])
        return replace(product, third=low, fourth=high) if name.endswith("lal") else product
    return None
