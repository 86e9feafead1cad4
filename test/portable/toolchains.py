"""The compilers and processors that the C output is tried on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pytest

from portable import machines

STRICT = ("-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror")
LEVELS = ("-O0", "-O1", "-O2", "-O3", "-Os", "-Oz")


@dataclass(frozen=True)
class Toolchain:
    name: str
    command: tuple[str, ...]
    run: Callable
    byte_order: str = "<"
    libraries: tuple[str, ...] = ()

    def __call__(self, *flags):
        return replace(self, name="".join([self.name, *flags]), command=(*self.command, *flags))

    def __str__(self):
        return self.name


_BARE = ("-ffreestanding", "-nostdlib", "-static", "-Wl,-e,harness_run")
_CLANG = ("clang-22", "-fuse-ld=lld")


def _arm_gcc(name, cpu):
    command = ("arm-none-eabi-gcc", f"-mcpu={cpu}", "-mthumb", *_BARE)
    return Toolchain(name, command, machines.as_cortex_m, libraries=("-lgcc",))


def _bare_clang(name, target, run, *flags, **rest):
    return Toolchain(name, (*_CLANG, f"--target={target}", *_BARE, *flags), run, **rest)


def avr(mcu):
    return Toolchain(mcu, ("avr-gcc", f"-mmcu={mcu}"), machines.in_simavr(mcu))


GCC = Toolchain("gcc", ("gcc",), machines.natively)
CLANG = Toolchain("clang", _CLANG, machines.natively)
TCC = Toolchain("tcc", ("tcc",), machines.natively)  # it has no __GNUC__
SANITIZE = ("-fsanitize=address,undefined", "-fno-sanitize-recover=all")
M4_GCC = _arm_gcc("m4-gcc", "cortex-m4")
M4_CLANG = _bare_clang("m4-clang", "thumbv7em-none-eabi", machines.as_cortex_m, "-mcpu=cortex-m4", "-mfloat-abi=soft")
M0_GCC = _arm_gcc("m0-gcc", "cortex-m0")
X86_GCC = Toolchain("x86-gcc", ("x86_64-linux-gnu-gcc", *_BARE), machines.as_x86)
X86_CLANG = _bare_clang("x86-clang", "x86_64-linux-gnu", machines.as_x86)
RV32I = _bare_clang("rv32i", "riscv32-none-elf", machines.as_riscv, "-march=rv32i")
BIG_ENDIAN = Toolchain(
    "big-endian",
    ("arm-none-eabi-gcc", "-march=armv6", "-marm", "-mbig-endian", "-mbe32", *_BARE),
    machines.as_big_endian_arm,
    byte_order=">",
)
AVR = avr("atmega1284p")  # 16 KiB of RAM
UNO = avr("atmega328p")  # 2 KiB
TINY = avr("attiny84")  # 512 bytes, and no multiplier


def at_every_level(*toolchains):
    """With and without LTO. avr-gcc 5 has no -Oz."""
    return [
        toolchain(level, *lto)
        for toolchain in toolchains
        for level in LEVELS
        for lto in ((), ("-flto",))
        if not (toolchain.command[0] == "avr-gcc" and level == "-Oz")
    ]


def campaign(quick, more):
    """Parameters, of which only `quick` run by default."""
    marks = {**dict.fromkeys(more, pytest.mark.long), **dict.fromkeys(quick, ())}
    return [pytest.param(case, marks=mark, id=str(case)) for case, mark in marks.items()]
