"""Calling a build in QEMU while SysTick interrupts it, with the random source of the QEMU board."""

import random
import struct
import subprocess
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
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
    buffers: list  # the bytes of each argument afterwards
    log: np.ndarray  # for each interrupt: r4 to r11, r0 to r3, r12, lr, pc and xPSR
    inside: int  # the interrupts that were taken in the library
    inputs: dict | None = None  # of a gadget: the rows of each
    outputs: dict | None = None  # unmasked

    def saw(self, words):
        """How many of these the handler saw."""
        return int(np.isin(np.array(words), self.log).sum())


class Ticking:
    def __init__(self, archive, entry):
        self._folder, self._elf = archive.parent, f"{entry}.elf"
        (self._folder / "ticking.ld").write_text(_SCRIPT)
        runtime = ROOT / "runtime"
        sources = [Path(__file__).with_suffix(".c"), runtime / "boards/qemu-mps2-an386/insecure_test_rng.c"]
        flags = ["-mcpu=cortex-m4", "-mthumb", "-O1", "-ffreestanding", "-nostdlib", "-Tticking.ld", "-Wl,-e,reset"]
        flags += [f"-DENTRY={entry}", f"-I{runtime}/harness", f"-I{runtime}/include"]
        subprocess.run(["arm-none-eabi-gcc", *flags, *sources, archive, "-o", self._elf], cwd=self._folder, check=True)
        start, code = Image.read(self._folder / self._elf).sections[GADGET]
        self._code = start, start + len(code)

    def call(self, *buffers, masks=1, caller="thread", period=37, fail_after=2**32 - 1):
        """A number is the size of an output. `masks` seeds the random source. An instruction takes 1.6 ticks."""
        data = [UNWRITTEN * own if isinstance(own, int) else own for own in buffers]
        *starts, end = accumulate(map(len, data), initial=_FIELDS.size)
        pointers = [_JOB + start for start in starts] + [0] * (8 - len(starts))
        fields = _FIELDS.pack(CALLERS.index(caller), period, masks, fail_after, 0, 0, _JOB + end, *pointers)
        (self._folder / "job").write_bytes(fields + b"".join(data))
        command = [*_QEMU.split(), "-kernel", self._elf, "-device", f"loader,file=job,addr={_JOB},force-raw=on"]
        subprocess.run(command, cwd=self._folder, check=True, timeout=600, capture_output=True)

        result = (self._folder / "result").read_bytes()
        log = np.frombuffer(result[end:], "<u4").reshape(-1, 16)
        inside = int(np.sum((self._code[0] <= log[:, PC]) & (log[:, PC] < self._code[1])))
        status, primask = _FIELDS.unpack_from(result)[4:6]
        return Run(status, primask, [result[first:last] for first, last in pairwise([*starts, end])], log, inside)


class TickingGadget(Ticking):
    def __init__(self, built):
        super().__init__(built.folder / built.manifest.library, built.manifest.entry)
        self._built = built

    def run(self, values, masks=1, **settings):
        """`masks` seeds the shares of `values` too."""
        arguments = self._built.manifest.arguments
        rows = self._built.share({name: list(row) for name, row in values.items()}, random.Random(masks).randrange)
        buffers = [pack(a, rows[a.name]) if a.name in rows else a.size_bytes for a in arguments]
        run = self.call(*buffers, masks=masks, **settings)
        pairs = zip(arguments, run.buffers, strict=True)
        outputs = {a.name: combine(a, unpack(a, data)) for a, data in pairs if a.direction != "in"}
        return replace(run, inputs=rows, outputs=outputs)
