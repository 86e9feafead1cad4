"""Linking other people's kind of code, and writing its contract."""

import subprocess
from pathlib import Path

GCC = ("arm-none-eabi-gcc",)
CLANG = ("/usr/lib/llvm-22/bin/clang", "--target=arm-none-eabi", "-ffreestanding", "-fshort-enums")
TARGET = ("-mcpu=cortex-m4", "-mthumb", "-g")
GENERATOR = 0x5006_0808
# It zeroes the latches, the flags and the buses, given a zero in r7 and at sp.
CLEAR = "and.w r12, r7, r7, lsl #1; cmn r7, r7; mla r7, r7, r7, r7; str r7, [sp]; ldr r7, [sp]"


def link(source, *flags, compiler=GCC, more=()):
    """Writes f.elf. The linker gets `more`."""
    subprocess.run([*compiler, *TARGET, *flags, "-c", source, "-o", "f.o"], check=True)
    subprocess.run([*GCC, *TARGET, "-nostartfiles", "-Wl,-e,0,-z,noexecstack", "f.o", *more, "-o", "f.elf"], check=True)


def compile_c(text, *flags):
    Path("f.c").write_text(f"#include <stdint.h>\n{text}")
    link("f.c", *(flags or ["-O2"]))


def assemble(body, rest=""):
    """`f` has its arguments in r4, r5 and r6. `next` is a random function."""
    start = "push {r4-r7, lr}; sub sp, #12; mov r4, r0; mov r5, r1; mov r6, r2; mov.w r7, #0; CLEAR"
    functions = {"next": "bx lr", "f": f"{start}; {body}; add sp, #12; pop {{r4-r7, pc}}"}
    text = "".join(f".global {name}; .thumb_func; {name}: {code}; .ltorg\n" for name, code in functions.items())
    lines = f".syntax unified; .thumb; .fpu fpv4-sp-d16\n{text}{rest}\n".replace("CLEAR", CLEAR).replace("; ", "\n")
    Path("f.s").write_text(lines)
    link("f.s")


def argument(name, direction="in", encoding="boolean", **keys):
    keys = {"name": name, "direction": direction, "encoding": encoding, **keys}
    return "{ " + ", ".join(f"{key} = {value!r}" for key, value in keys.items()) + " }"


def write_contract(*arguments, **keys):
    """By default for f(y, x). Returns the words of a command line."""
    keys = {"format": 1, "entry": "f", "order": 1, **keys}
    listed = "".join(f"  {own},\n" for own in arguments or (argument("y", "out"), argument("x")))
    Path("f.toml").write_text(
        "".join(f"{key} = {value!r}\n" for key, value in keys.items()) + f"argument = [\n{listed}]\n"
    )
    return "f.elf", "--contract", "f.toml"
