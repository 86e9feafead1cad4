"""A linked ELF file: its segments, its symbols and its instructions."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from elftools.common.exceptions import ELFError
from elftools.elf.constants import P_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from maskc.errors import ExitStatus, MaskcError, Place
from maskc.manifest import STACK_SYMBOL, Manifest
from maskc.thumb.decode import decode
from maskc.thumb.micro_ops import Instruction

FILL = "maskc_rng_fill"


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


@dataclass(frozen=True)
class Image:
    path: Path
    segments: tuple[Segment, ...]
    symbols: dict[str, int]  # a function's address has no Thumb bit
    section_sizes: dict[str, int]
    _decoded: dict[int, Instruction] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def read(cls, path: Path) -> Image:
        try:
            with path.open("rb") as stream:
                elf = ELFFile(stream)
                if elf["e_machine"] != "EM_ARM" or elf["e_type"] != "ET_EXEC":
                    raise ELFError("it is not a linked program for Arm")
                return cls(path, _segments(elf), _symbols(elf), {s.name: s["sh_size"] for s in elf.iter_sections()})
        except (OSError, ELFError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise MaskcError(f"cannot read the firmware: {reason}", Place(str(path))) from error

    def address_of(self, symbol: str) -> int:
        if symbol not in self.symbols:
            raise MaskcError(f"the firmware has no symbol '{symbol}'", Place(str(self.path)))
        return self.symbols[symbol]

    def instruction_at(self, address: int) -> Instruction:
        """One whose leakage is modelled."""
        if address not in self._decoded:
            offsets = ((s.data, address - s.address) for s in self.segments)
            code = next((data[offset : offset + 4] for data, offset in offsets if 0 <= offset < len(data)), b"")
            if (found := decode(code, address)) is None:
                raise UnknownInstructionError(f"the bytes at {address:#x} are no instruction")
            if not found.is_modelled:
                raise UnknownInstructionError(f"'{found.text}' at {address:#x} is not an instruction that maskc models")
            self._decoded[address] = found
        return self._decoded[address]

    def stack_bound(self, manifest: Manifest) -> int:
        """For C, which has no bound of its own, what the link reserved."""
        return self.symbols.get(STACK_SYMBOL, 0) if manifest.stack_bytes is None else manifest.stack_bytes


def _segments(elf: ELFFile) -> tuple[Segment, ...]:
    return tuple(
        Segment(s["p_vaddr"], s["p_paddr"], s["p_memsz"], s.data(), writable=bool(s["p_flags"] & P_FLAGS.PF_W))
        for s in elf.iter_segments("PT_LOAD")
        if s["p_memsz"]
    )


def _symbols(elf: ELFFile) -> dict[str, int]:
    """ELF lists global symbols last, so they win over local ones of the same name."""
    table = elf.get_section_by_name(".symtab")
    if not isinstance(table, SymbolTableSection):
        raise ELFError("it has no symbol table")
    return {s.name: s["st_value"] & ~int(s["st_info"]["type"] == "STT_FUNC") for s in table.iter_symbols()}
