"""A linked ELF file: its segments, its symbols, its instructions and the compiler's hints."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS, SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from maskc.errors import ExitStatus, MaskcError, Place
from maskc.files import require_file
from maskc.manifest import STACK_SYMBOL, Manifest
from maskc.programs import run_checker
from maskc.thumb.decode import decode, in_block
from maskc.thumb.micro_ops import IfThen, Instruction

GADGET, HINTS = ".gadget", ".maskc.hints"  # sections, as runtime/cortex-m/sections.ld lays them out

_HINT_RECORD = struct.Struct("<IBBH")
_MAX_SEGMENT_BYTES = 2**28
_TRUSTED_HINTS = ("declassified", "hiding")  # the others can make a proof fail, but not succeed


class UnknownInstructionError(MaskcError):
    """What is not understood is never skipped."""

    status = ExitStatus.UNDECIDED


@dataclass(frozen=True)
class Segment:
    address: int
    load_address: int  # where `data` lies in flash
    size: int  # with the zeros that follow `data`
    data: bytes
    writable: bool


class Hint(NamedTuple):
    """What the compiler says of an instruction. docs/leakage-model.md gives the format."""

    address: int
    kind: str  # as verifier/model/Hints.h names it, such as "clear"
    register: int
    number: int


@dataclass(frozen=True)
class Image:
    path: Path
    segments: tuple[Segment, ...]
    symbols: dict[str, int]  # a function's address has no Thumb bit
    sections: dict[str, tuple[int, bytes]]  # the address and content of GADGET and HINTS, unless they are empty
    functions: frozenset[int] = frozenset()  # where each starts
    code_starts: frozenset[int] = frozenset()  # where the assembler says that instructions follow data
    ambiguous: frozenset[str] = frozenset()  # the names of several functions
    is_foreign: bool = False  # maskc did not compile it, so its hints are not taken on trust
    _decoded: dict[int, Instruction] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def read(cls, path: Path, *, is_foreign: bool = False) -> Image:
        if is_foreign:
            require_file(path)
        try:
            with path.open("rb") as stream:
                if stream.read(4) != b"\x7fELF":
                    raise ELFError("it is not an ELF file")
                elf = ELFFile(stream)
                if elf["e_machine"] != "EM_ARM" or elf["e_type"] != "ET_EXEC" or not elf.little_endian:
                    raise ELFError("it is not a linked program for little-endian Arm")
                table = _symbol_table(elf)
                functions = frozenset(own.address for own in table if own.is_function and own.is_thumb)
                if not functions and any(own.name.partition(".")[0] == "$a" for own in table):
                    raise ELFError("its code is not Thumb; compile it with -mcpu=cortex-m4 -mthumb")
                code_starts = frozenset(own.address for own in table if own.name.partition(".")[0] == "$t")
                symbols = {own.name: own.address for own in table}
                ambiguous = frozenset(own.name for own in table if own.is_function and symbols[own.name] != own.address)
                parts = tuple(_segments(elf)), symbols, _sections(elf)
                return cls(path, *parts, functions, code_starts, ambiguous, is_foreign)
        # pyelftools passes on what a damaged file's offsets and sizes cause.
        except (OSError, ELFError, ValueError, OverflowError, MemoryError, AssertionError) as error:
            reason = error.strerror if isinstance(error, OSError) else error if isinstance(error, ELFError) else None
            raise MaskcError(f"cannot read the firmware: {reason or 'it is damaged'}", Place(str(path))) from error

    @cached_property
    def hints(self) -> list[Hint]:
        _, data = self.sections.get(HINTS, (0, b""))
        if len(data) % _HINT_RECORD.size:
            raise MaskcError(f"the section {HINTS} does not hold whole records", Place(str(self.path)))
        records, kinds = _HINT_RECORD.iter_unpack(data), _hint_kinds()
        hints = [Hint(address & ~1, kinds.get(kind, "none"), *rest) for address, kind, *rest in records]
        if not self.is_foreign:
            return hints
        # The register of a leaf's beginning says that the leaf is built in, or that it recombines.
        kept = (hint for hint in hints if hint.kind not in _TRUSTED_HINTS)
        return [hint if hint.kind == "output" else hint._replace(register=0) for hint in kept]

    def address_of(self, symbol: str) -> int:
        if symbol not in self.symbols:
            raise MaskcError(f"the firmware has no symbol '{symbol}'", Place(str(self.path)))
        return self.symbols[symbol]

    def bytes_at(self, address: int, size: int) -> bytes:
        """Fewer where its segment ends."""
        offsets = ((s.data, address - s.address) for s in self.segments)
        return next((data[offset : offset + size] for data, offset in offsets if 0 <= offset < len(data)), b"")

    def instruction_at(self, address: int) -> Instruction:
        """One whose leakage is modelled. Only `block_of` knows whether it is conditional."""
        if address not in self._decoded:
            if (found := decode(self.bytes_at(address, 4), address)) is None:
                raise UnknownInstructionError(f"the bytes at {address:#x} are no instruction")
            if not found.is_modelled:
                why = ", since it uses the floating-point unit" * found.text.startswith("v")
                message = f"'{found.text}' at {address:#x} is not an instruction that maskc models{why}"
                raise UnknownInstructionError(message)
            self._decoded[address] = found
        return self._decoded[address]

    def block_of(self, instruction: Instruction) -> list[Instruction]:
        """The instructions that it makes conditional, if it is an `it`."""
        block = [instruction]
        for condition in instruction.main.conditions if isinstance(instruction.main, IfThen) else ():
            block.append(in_block(self.instruction_at(block[-1].address + block[-1].size), condition))
        return block[1:]

    def stack_bound(self, manifest: Manifest) -> int:
        """For C, which has no bound of its own, what the link reserved."""
        return self.symbols.get(STACK_SYMBOL, 0) if manifest.stack_bytes is None else manifest.stack_bytes


def _segments(elf: ELFFile) -> Iterator[Segment]:
    for s in elf.iter_segments("PT_LOAD"):
        if s["p_filesz"] > s["p_memsz"] or s["p_memsz"] > _MAX_SEGMENT_BYTES or len(data := s.data()) < s["p_filesz"]:
            raise ELFError(f"its segment at {s['p_vaddr']:#x} is cut short or too large")
        writable = bool(s["p_flags"] & P_FLAGS.PF_W)
        if not (writable and s["p_flags"] & P_FLAGS.PF_X):
            yield from [Segment(s["p_vaddr"], s["p_paddr"], s["p_memsz"], data, writable)] * bool(s["p_memsz"])
            continue
        # Only the sections tell its code from its variables.
        for own in elf.iter_sections():
            offset, size, flags = own["sh_addr"] - s["p_vaddr"], own["sh_size"], own["sh_flags"]
            if flags & SH_FLAGS.SHF_ALLOC and 0 <= offset < offset + size <= s["p_memsz"]:
                writable = bool(flags & SH_FLAGS.SHF_WRITE) and own.name != ".text"  # which `ld -N` marks so
                yield Segment(own["sh_addr"], s["p_paddr"] + offset, size, data[offset : offset + size], writable)


def _sections(elf: ELFFile) -> dict[str, tuple[int, bytes]]:
    return {s.name: (s["sh_addr"], s.data()) for s in elf.iter_sections() if s.name in (GADGET, HINTS) and s["sh_size"]}


class _Symbol(NamedTuple):
    name: str
    address: int
    is_function: bool
    is_thumb: bool


def _symbol_table(elf: ELFFile) -> list[_Symbol]:
    """ELF lists global symbols last, so they win over local ones of the same name."""
    table = elf.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        raise ELFError("it has no symbol table; link it without stripping")
    typed = ((s, s["st_info"]["type"] == "STT_FUNC") for s in table.iter_symbols())
    return [
        _Symbol(s.name, s["st_value"] & ~int(is_function), is_function, s["st_value"] % 2 == 1)
        for s, is_function in typed
    ]


def symbols_of(elf: ELFFile) -> dict[str, int]:
    return {own.name: own.address for own in _symbol_table(elf)}


@cache
def _hint_kinds() -> dict[int, str]:
    return dict(enumerate(run_checker(list[str], ["hints"])))
