"""Ways to run a program with harness.c. Each takes the variables' bytes for every call, and gives them afterwards."""

import struct
import subprocess
import tempfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import unicorn
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const, x86_const

HERE = Path(__file__).parent
PAGE, STACK_END, STACK_BYTES, RETURN = 0x1000, 0x7000_0000, 0x100_0000, 0x7100_0000


@dataclass
class Reply:
    variables: dict[str, bytes]
    path: object = None  # equal if the same addresses were executed in the same order
    cycles: int | None = None


def tool(*command, cwd=None, given=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, input=given, capture_output=True, check=False)
    assert done.returncode == 0, f"{' '.join(map(str, command))}\n{done.stderr.decode()[:4000]}"
    return done.stdout


def symbols_of(program):
    with program.open("rb") as stream:
        table = ELFFile(stream).get_section_by_name(".symtab")
        return {symbol.name: (symbol["st_value"], symbol["st_size"]) for symbol in table.iter_symbols()}


def _exchange(command, calls, trailer=""):
    layout = struct.Struct("=" + "".join(f"{len(data)}s" for data in calls[0].values()) + trailer)
    output = tool(*command, given=b"".join(data for call in calls for data in call.values()))
    assert len(output) == len(calls) * layout.size
    return [
        Reply(dict(zip(calls[0], fields, strict=False)), *fields[len(calls[0]) :])
        for fields in layout.iter_unpack(output)
    ]


def natively(program, calls):
    return _exchange([program], calls)


@cache
def _simulator():
    folder = tempfile.TemporaryDirectory()
    tool("gcc", "-O1", HERE / "simulate_avr.c", "-lsimavr", "-o", Path(folder.name) / "simulate")
    return folder


def in_simavr(mcu):
    def run(program, calls):
        symbols, flash = symbols_of(program), program.with_suffix(".bin")
        tool("avr-objcopy", "-O", "binary", "-j", ".text", "-j", ".data", program, flash)
        places = [number for name, data in calls[0].items() for number in (symbols[name][0] & 0xFFFF, len(data))]
        code = [symbols["harness_run"][0], *symbols.get("maskc_rng_fill", (0, 0))]
        return _exchange([Path(_simulator().name) / "simulate", mcu, flash, *code, *places], calls, "QQ")

    return run


def _call_arm(cpu):
    cpu.reg_write(arm_const.UC_ARM_REG_SP, STACK_END)
    cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)


def _call_riscv(cpu):
    cpu.reg_write(riscv_const.UC_RISCV_REG_SP, STACK_END)
    cpu.reg_write(riscv_const.UC_RISCV_REG_RA, RETURN)


def _call_x86(cpu):
    cpu.reg_write(x86_const.UC_X86_REG_RSP, STACK_END - 8)
    cpu.mem_write(STACK_END - 8, RETURN.to_bytes(8, "little"))


def _load(cpu, program):
    with program.open("rb") as stream:
        segments = [(s["p_vaddr"], s["p_memsz"], s.data()) for s in ELFFile(stream).iter_segments("PT_LOAD")]
    end = max(address + size for address, size, _ in segments)
    cpu.mem_map(PAGE, end - end % PAGE)
    for address, _, data in segments:
        cpu.mem_write(address, data)
    cpu.mem_map(STACK_END - STACK_BYTES, STACK_BYTES)
    cpu.mem_map(RETURN, PAGE)


def _in_unicorn(architecture, mode, prepare_call, model=None):
    def run(program, calls):
        cpu, symbols, blocks, replies = unicorn.Uc(architecture, mode), symbols_of(program), [], []
        if model is not None:
            cpu.ctl_set_cpu_model(model)
        _load(cpu, program)
        cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _cpu, address, size, _data: blocks.append((address, size)))
        for call in calls:
            for name, data in call.items():
                cpu.mem_write(symbols[name][0], data)
            prepare_call(cpu)
            cpu.emu_start(symbols["harness_run"][0], RETURN)
            variables = {name: bytes(cpu.mem_read(symbols[name][0], len(data))) for name, data in call.items()}
            replies.append(Reply(variables, hash(tuple(blocks))))
            blocks.clear()
        return replies

    return run


as_cortex_m = _in_unicorn(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, _call_arm, arm_const.UC_CPU_ARM_CORTEX_M4)
as_big_endian_arm = _in_unicorn(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_BIG_ENDIAN, _call_arm)
as_riscv = _in_unicorn(unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32, _call_riscv)
as_x86 = _in_unicorn(unicorn.UC_ARCH_X86, unicorn.UC_MODE_64, _call_x86)
