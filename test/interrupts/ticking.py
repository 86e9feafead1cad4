"""Calling a build in QEMU while SysTick interrupts it, with the random source of the QEMU board."""

import random
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from maskc.binary.image import GADGET, Image
from maskc.sharing import combine, pack, unpack
from support.files import ROOT

CALLERS = ("thread", "critical section", "unprivileged", "supervisor call")
UNWRITTEN = b"\xc5"
PC = 14  # in a row of the log
_JOB, _FIELDS = 0x2110_0000, struct.Struct("<4Ii2I8I")
# Time then counts instructions, so two runs of one path are interrupted at the same places.
_QEMU = "qemu-system-arm -machine mps2-an386 -nodefaults -display none -nic none -semihosting -icount shift=6,sleep=off"
_SCRIPT = """SECTIONS {
  .vectors 0 : { KEEP(*(.vectors)) }
  .gadget : { *.a:*(.text*) }
  .text : { *(.text* .rodata*) }
  .data 0x21000000 : { *(.data* .bss*) }
}"""


@dataclass
class Run:
    status: int
    primask: int  # after the call
    inputs: dict  # the rows of each
    memory: dict  # the bytes of each argument afterwards
    outputs: dict  # unmasked
    log: np.ndarray  # for each interrupt: r4 to r11, r0 to r3, r12, lr, pc and xPSR
    inside: int  # the interrupts that were taken in generated code


class Ticking:
    def __init__(self, built):
        self.built, folder, manifest = built, built.folder, built.manifest
        (folder / "ticking.ld").write_text(_SCRIPT)
        runtime = ROOT / "runtime"
        sources = [Path(__file__).with_suffix(".c"), runtime / "boards/qemu-mps2-an386/insecure_test_rng.c"]
        flags = ["-mcpu=cortex-m4", "-mthumb", "-O1", "-ffreestanding", "-nostdlib", "-Tticking.ld", "-Wl,-e,reset"]
        flags += [f"-DENTRY={manifest.entry}", f"-I{runtime}/harness", f"-I{runtime}/include", "-Wl,-z,noexecstack"]
        subprocess.run(
            ["arm-none-eabi-gcc", *flags, *sources, manifest.library, "-o", "ticking.elf"], cwd=folder, check=True
        )
        start, code = Image.read(folder / "ticking.elf").sections[GADGET]
        self._code = start, start + len(code)

    def run(self, values, masks=1, caller="thread", period=37, fail_after=2**32 - 1):
        """`masks` seeds both the shares of `values` and the random source. `period` is in ticks of 0.6 instructions."""
        folder, arguments = self.built.folder, self.built.manifest.arguments
        rows = self.built.share({name: list(row) for name, row in values.items()}, random.Random(masks).randrange)
        data = [pack(a, rows[a.name]) if a.name in rows else UNWRITTEN * a.size_bytes for a in arguments]
        *starts, end = np.cumsum([_FIELDS.size, *map(len, data)]).tolist()
        pointers = [_JOB + start for start in starts] + [0] * (8 - len(starts))
        fields = _FIELDS.pack(CALLERS.index(caller), period, masks, fail_after, 0, 0, _JOB + end, *pointers)
        (folder / "job").write_bytes(fields + b"".join(data))
        command = [*_QEMU.split(), "-kernel", "ticking.elf", "-device", f"loader,file=job,addr={_JOB},force-raw=on"]
        subprocess.run(command, cwd=folder, check=True, timeout=600, capture_output=True)

        result = (folder / "result").read_bytes()
        memory = {a.name: result[start : start + a.size_bytes] for a, start in zip(arguments, starts, strict=True)}
        outputs = {a.name: combine(a, unpack(a, memory[a.name])) for a in self.built.manifest.outputs}
        log = np.frombuffer(result[end:], "<u4").reshape(-1, 16)
        inside = int(np.sum((self._code[0] <= log[:, PC]) & (log[:, PC] < self._code[1])))
        status, primask = _FIELDS.unpack_from(result)[4:6]
        return Run(status, primask, rows, memory, outputs, log, inside)
