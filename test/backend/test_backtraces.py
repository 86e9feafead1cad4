"""At each instruction that runs, the .cfi directives give the callers that the emulator saw."""

import random
import re
import struct

import pytest
import unicorn
from elftools.dwarf.callframe import FDE, RegisterRule
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from maskc.binary.image import GADGET, Image
from maskc.binary.memory_map import RETURN_ADDRESS
from maskc.build.relink import relink
from maskc.manifest import FIRMWARE
from support.builds import Built
from support.emulation import Emulator
from support.sources import write_source

SP, LR = 13, 14
KEPT = {number: getattr(arm_const, f"UC_ARM_REG_R{number}") for number in (*range(4, 12), SP, LR)}
# Six arguments, and a frame whose size is no immediate.
LARGE = """
    W = Annotated[Secret, UInt(32)]

    @gadget(claims=PINI, outputs="z")
    def f(a: W, b: W, c: W, d: W, i: Int) -> W:
        require(i < 1031)
        many = array(UInt(32), 1031)
        many[i] = a + b
        return many[1030 - i] + c + d
"""
NESTED = """
    Row = Annotated[Array[Secret], ArrayOf(UInt(32), 2, "inout")]

    @gadget(claims=PINI)
    def inner(x: Row) -> None:
        x[0] &= x[1]

    @gadget(claims=PINI)
    def outer(x: Row) -> None:
        inner(x)
        inner(x)

    @gadget(claims=PINI)
    def f(x: Row) -> None:
        outer(x)
        outer(x)
"""
GADGETS = {
    "a leaf": ("refresh.linear", {"order": 0}),
    "a gate": ("secand.pini", {}),
    "a large frame": (LARGE, {}),
    "nested calls": (NESTED, {}),
}


class Unwinder:
    def __init__(self, emulator):
        self.machine, image = emulator.machine, emulator.image
        with image.path.open("rb") as file:
            entries = [entry for entry in ELFFile(file).get_dwarf_info().CFI_entries() if isinstance(entry, FDE)]
            self.tables = {entry["initial_location"]: entry.get_decoded().table for entry in entries}
        self.callers, self.seen, self.wrong, self.deepest = [], set(), [], 0
        start, code = image.sections[GADGET]
        self.machine.cpu.hook_add(unicorn.UC_HOOK_CODE, self.step, begin=start, end=start + len(code) - 1)

    def step(self, cpu, address, *_):
        if self.callers and address == self.callers[-1][LR] & ~1:
            self.callers.pop()
        if address in self.seen and address not in self.tables:
            return
        registers = {number: cpu.reg_read(name) for number, name in KEPT.items()}
        if address in self.tables:
            self.callers = [registers] if registers[LR] & ~1 == RETURN_ADDRESS else [*self.callers, registers]
        self.seen.add(address)
        self.deepest, at = max(self.deepest, len(self.callers)), address
        for expected in reversed(self.callers):
            if (registers := self.unwind(at, registers)) != expected:
                self.wrong.append(address)
                return
            at = (registers[LR] & ~1) - 1

    def unwind(self, address, registers):
        table = self.tables[max(start for start in self.tables if start <= address)]
        row = [row for row in table if row["pc"] <= address][-1]
        top = registers[row["cfa"].reg] + row["cfa"].offset
        saved = {n: top + row[n].arg for n in KEPT if n in row and row[n].type == RegisterRule.OFFSET}
        return registers | {n: struct.unpack("<I", self.machine.read(at, 4))[0] for n, at in saved.items()} | {SP: top}


def unwound(built):
    """A good call, one whose fill fails, and one that is refused."""
    emulator, chance = Emulator(built.folder), random.Random(0)
    unwinder, manifest = Unwinder(emulator), built.manifest
    rows = built.share({a.name: [1] * a.count for a in manifest.inputs}, chance.randrange)
    assert emulator.call(rows, lambda words: chance.randbytes(4 * words)).status == 0
    emulator.call(rows, lambda _: None)
    emulator.machine.prepare_call([1] * len(manifest.arguments))
    assert emulator.machine.run(manifest.entry) == -5
    return unwinder


@pytest.mark.parametrize("name", GADGETS)
def test_every_instruction_has_the_right_backtrace(tmp_path, name):
    source, options = GADGETS[name]
    built = Built(tmp_path, f"{write_source(tmp_path, source)}:f" if source in {LARGE, NESTED} else source, **options)
    unwinder = unwound(built)
    assert unwinder.wrong == []
    image = Image.read(tmp_path / FIRMWARE)
    start, code = image.sections[GADGET]
    assert {own for own in image.functions if start <= own < start + len(code)} == unwinder.tables.keys()
    if name == "a large frame":
        assert re.search(r"sub\.w\tsp, sp, r", (tmp_path / built.manifest.code).read_text())
    if name == "nested calls":
        assert unwinder.deepest >= 3


@pytest.mark.parametrize("directive", [r"\.cfi_offset\tlr.*", r"\.cfi_offset\tr4.*", r"\.cfi_def_cfa_offset.*"])
def test_a_missing_directive_is_seen(tmp_path, directive):
    built = Built(tmp_path, "secand.pini", order=3)
    code = tmp_path / built.manifest.code
    code.write_text(re.sub(directive, "", code.read_text()))
    relink(tmp_path)
    assert unwound(built).wrong
