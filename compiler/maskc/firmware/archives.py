"""What an archive with one object holds."""

from __future__ import annotations

import io
from pathlib import Path

from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import Symbol, SymbolTableSection

from maskc.firmware.toolchain import AR, AR_TARGET


def _object_in(library: Path) -> tuple[ELFFile, list[Symbol]]:
    elf = ELFFile(io.BytesIO(AR.run([AR_TARGET, "p", library.absolute()], Path("/"))))
    table = elf.get_section_by_name(".symtab")
    return elf, list(table.iter_symbols()) if isinstance(table, SymbolTableSection) else []


def exported_functions(library: Path) -> set[str]:
    _, symbols = _object_in(library)
    return {s.name for s in symbols if s["st_info"]["type"] == "STT_FUNC" and s["st_info"]["bind"] != "STB_LOCAL"}


def reachable_bytes(library: Path, entry: str) -> int:
    """Of the code and the constants that a link with --gc-sections keeps for this entry."""
    elf, symbols = _object_in(library)
    relocations = {own["sh_info"]: own for own in elf.iter_sections() if isinstance(own, RelocationSection)}
    reached = [symbol["st_shndx"] for symbol in symbols if symbol.name == entry]
    for section in reached:
        for use in relocations[section].iter_relocations() if section in relocations else ():
            target = symbols[use["r_info_sym"]]["st_shndx"]
            if isinstance(target, int) and target not in reached:
                reached.append(target)
    return sum(int(elf.get_section(section)["sh_size"]) for section in reached)
