"""From Thumb-2 code to micro-operations. No other part of the checker, the simulator or the timing knows a mnemonic."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import capstone
from capstone import arm

from maskc.thumb.micro_ops import (
    PC,
    SP,
    Access,
    Binary,
    Branch,
    Carry,
    Compute,
    Constant,
    Expression,
    IfThen,
    Instruction,
    MicroOp,
    Opcode,
)

_CAPSTONE = capstone.Cs(capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS)
_CAPSTONE.detail = True
_CAPSTONE.syntax = capstone.CS_OPT_SYNTAX_NOREGNAME

_NUMBERS = {getattr(arm, f"ARM_REG_R{number}"): number for number in range(16)}
_CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
_SHIFT_NAMES = {arm.ARM_SFT_LSL: "lsl", arm.ARM_SFT_LSR: "lsr", arm.ARM_SFT_ASR: "asr", arm.ARM_SFT_ROR: "ror"}
_SHIFTS: dict[str, Opcode] = {"lsl": "shl", "lsr": "shr", "asr": "sar", "ror": "rotl"}
_ALU: dict[str, Callable[[int, Expression], Binary]] = {
    "and": lambda first, second: Binary("and", first, second),
    "bic": lambda first, second: Binary("and", first, _inverted(second)),
    "orr": lambda first, second: Binary("or", first, second),
    "orn": lambda first, second: Binary("or", first, _inverted(second)),
    "eor": lambda first, second: Binary("xor", first, second),
    "add": lambda first, second: Binary("add", first, second),
    "sub": lambda first, second: Binary("sub", first, second),
    "rsb": lambda first, second: Binary("sub", second, first),
}
_COMPARISONS: dict[str, Opcode] = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "xor"}
_PRODUCTS = {"mul", "mla", "mls", "smmulr", "smulwb", "smulwt", "smlawb", "smlawt", "smlabb"}
_LONG_PRODUCTS = {"umull", "smull", "umlal", "smlal"}
_WIDTHS = {"ldr": 4, "ldrh": 2, "ldrb": 1, "str": 4, "strh": 2, "strb": 1}
_LOADS = ("ldr", "ldm", "pop", "vldr", "vldm", "vpop", "tbb", "tbh")
_STORES = ("str", "stm", "push", "vstr", "vstm", "vpush")

# Most code repeats a few instructions, and Capstone's details are slow to read.
_KNOWN: dict[bytes, Instruction] = {}


def decode(code: bytes, address: int) -> Instruction | None:
    """The instruction that `code` starts with, if those bytes are one."""
    if known := _KNOWN.get(code[:2]) or _KNOWN.get(code[:4]):
        return Instruction(address, known.size, known.text, known.micro_ops, known.is_modelled)
    raw = next(_CAPSTONE.disasm(code[:4], address, count=1), None)
    if raw is None:
        return None
    micro_ops, is_modelled = _micro_ops(raw)
    instruction = Instruction(address, raw.size, f"{raw.mnemonic} {raw.op_str}".strip(), micro_ops, is_modelled)
    if not instruction.branch:
        _KNOWN[code[: raw.size]] = instruction
    return instruction


def _micro_ops(raw: Any) -> tuple[tuple[MicroOp, ...], bool]:
    """And whether they model the instruction."""
    name = raw.insn_name()
    registers = [operand.reg for operand in raw.operands if operand.type == arm.ARM_OP_REG]
    numbers = [operand.imm % 2**32 for operand in raw.operands if operand.type == arm.ARM_OP_IMM]
    if raw.mnemonic.split(".")[0] == "nop":
        return (), True
    if name == "it":
        return (IfThen(),), False
    if name in ("b", "bl", "bx", "blx", "cbz", "cbnz"):
        return (_branch(raw, name, [_NUMBERS[register] for register in registers], numbers),), name != "blx"
    if name.startswith(_LOADS + _STORES):
        return _transfer(raw, name, registers), name in (*_WIDTHS, "push", "pop")
    core = [_NUMBERS.get(register, PC) for register in registers]
    if core and PC not in core and (computation := _computation(raw, name, core, numbers)):
        return (computation,), True
    written = tuple(_NUMBERS[register] for register in raw.regs_access()[1] if register in _NUMBERS)
    moves = 2 if name == "vmov" and len(registers) > 2 else 1
    return (Compute("divide" if name in ("udiv", "sdiv") else None, written),) * moves, False


def _branch(raw: Any, name: str, registers: list[int], numbers: list[int]) -> Branch:
    if name in ("cbz", "cbnz"):
        return Branch(Constant(numbers[0]), "eq" if name == "cbz" else "ne", registers[0])
    condition = _CONDITIONS[raw.cc - arm.ARM_CC_EQ] if arm.ARM_CC_EQ <= raw.cc <= arm.ARM_CC_LE else None
    return Branch(Constant(numbers[0]) if numbers else registers[0], condition, links=name in ("bl", "blx"))


def _transfer(raw: Any, name: str, registers: list[int]) -> tuple[MicroOp, ...]:
    access = Access("load" if name.startswith(_LOADS) else "store", None, SP)
    memory = next((operand for operand in raw.operands if operand.type == arm.ARM_OP_MEM), None)
    if memory is None or name in ("ldrd", "strd"):
        moved = registers if memory or name.endswith(("push", "pop")) else registers[1:]
        words = [own for own in moved for _ in range(1 + (arm.ARM_REG_D0 <= own <= arm.ARM_REG_D31))]
        step = 4 * len(words) * (-1 if access.kind == "store" else 1)
        transfers = (
            replace(access, register=_NUMBERS.get(own), offset=(min(step, 0) + 4 * position) % 2**32, is_multiple=True)
            for position, own in enumerate(words)
        )
        return *transfers, _write_back(SP, step)
    access = replace(
        access,
        register=_NUMBERS.get(registers[0]) if registers else PC,
        base=_NUMBERS[memory.mem.base],
        offset=memory.mem.disp % 2**32,
        index=_NUMBERS.get(memory.mem.index),
        amount=memory.shift.value or memory.mem.lshift,
        width=_WIDTHS.get(name, 4),
    )
    if (last := raw.operands[-1]).type == arm.ARM_OP_IMM:
        return access, _write_back(access.base, last.imm)
    return (access, _write_back(access.base, access.offset)) if raw.writeback else (access,)


def _write_back(base: int, step: int) -> Compute:
    return Compute(None, (base,), (Binary("add", base, Constant(step % 2**32)),), first=base)


def _inverted(value: Expression) -> Expression:
    ones = 2**32 - 1
    return Constant(value.value ^ ones) if isinstance(value, Constant) else Binary("xor", value, Constant(ones))


def _shift(name: str, value: int, amount: int | Constant) -> Binary:
    if name != "ror":
        return Binary(_SHIFTS[name], value, amount)
    left = Constant(-amount.value % 2**32) if isinstance(amount, Constant) else Binary("sub", Constant(0), amount)
    return Binary("rotl", value, left)


def _computation(raw: Any, name: str, registers: list[int], numbers: list[int]) -> Compute | None:
    """None for one that is not modelled."""
    result, shift = (registers[0],), raw.operands[-1].shift
    if name in _PRODUCTS | _LONG_PRODUCTS:
        return replace(_product(name, registers), carry="kept" if raw.update_flags else None)
    if name == "ubfx" or (name in ("uxtb", "uxth") and not shift.type):
        start, width = numbers or (0, 8 if name == "uxtb" else 16)
        field = Binary("and", Binary("shr", registers[1], Constant(start)), Constant((2**width - 1) % 2**32))
        return Compute("extract", result, (field,), first=registers[1])
    if name == "movt":
        joined = Binary("or", Binary("and", registers[0], Constant(0xFFFF)), Constant(numbers[0] << 16))
        return Compute("constant", result, (joined,), first=registers[0])
    if name == "clz":
        return Compute("move", result, second=registers[1])
    if shift.type and shift.type not in _SHIFT_NAMES:
        return None

    # The rest have a flexible second operand: a constant, or a register that may be shifted.
    second, shifted = None if numbers else registers[-1], None
    if name in _SHIFTS and numbers:
        name, second, shifted = "mov", registers[-1], _shift(name, registers[-1], Constant(numbers[0]))
    elif shift.type:
        shifted = _shift(_SHIFT_NAMES[shift.type], registers[-1], Constant(shift.value))
    operand = shifted or (Constant(numbers[0]) if second is None else second)
    carry: Carry = "shift" if shifted else "maybe" if numbers and numbers[0] > 0xFF else "kept"
    if name in ("add", "sub", "rsb", "cmp", "cmn"):
        carry = "sum"
    own = Compute("alu", result, second=second, shifted=shifted, carry=carry if raw.update_flags else None)
    if name in ("mov", "movs", "movw", "mvn"):
        value = _inverted(operand) if name == "mvn" else operand
        return replace(own, kind="constant" if second is None else "move", values=(value,))
    # The 16-bit encodings leave out the first source when it is the destination.
    own = replace(own, first=(first := registers[-1 if numbers else -min(len(registers), 2)]))
    if name in _SHIFTS:
        return replace(own, kind="shift", values=(_shift(name, first, registers[-1]),), carry=own.carry and "maybe")
    if name in _COMPARISONS:
        return replace(
            own, kind="compare", results=(), values=(Binary(_COMPARISONS[name], first, operand),), carry=carry
        )
    if (plain := name.removesuffix("w")) in _ALU:
        return replace(own, kind="compare" if own.carry else "alu", values=(_ALU[plain](first, operand),))
    return own if name in ("qadd16", "qsub16", "pkhtb") else None


def _product(name: str, registers: list[int]) -> Compute:
    results = 2 if name in _LONG_PRODUCTS else 1
    first, second, *summands = registers[results:] + (registers[:2] if name.endswith("lal") else [])
    low = Binary("mul", first, second)
    values = {"mul": (low,), "umull": (low, Binary("mulhi", first, second))}.get(name, ())
    if name in ("mla", "mls"):
        values = (Binary("add" if name == "mla" else "sub", summands[0], low),)
    third, fourth = (*summands, None, None)[:2]
    is_unsigned = name in ("umull", "umlal")
    return Compute(
        "multiply", tuple(registers[:results]), values, first, second, third, fourth, is_unsigned_product=is_unsigned
    )
