"""From an address to its source line and its function, by the ELF's own tables."""

from __future__ import annotations

from bisect import bisect_right

from elftools.common.exceptions import DWARFError, ELFError
from elftools.elf.elffile import ELFFile
from elftools.elf.sections import SymbolTableSection

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place


class LineTable:
    def __init__(self, image: Image) -> None:
        try:
            with image.path.open("rb") as stream:
                elf = ELFFile(stream)
                self._rows = sorted(_rows(elf), key=lambda row: (row[0], row[1] is not None))
                self._functions = _functions(elf)
        except (OSError, ELFError, DWARFError, LookupError, ValueError, AssertionError) as error:
            raise MaskcError(f"cannot read the line table: {error}", Place(str(image.path))) from error

    def at(self, address: int) -> Place | None:
        position = bisect_right(self._rows, address, key=lambda row: row[0])
        return self._rows[position - 1][1] if position else None

    def function_at(self, address: int) -> str | None:
        return next((name for name, addresses in self._functions.items() if address in addresses), None)


def _functions(elf: ELFFile) -> dict[str, range]:
    table = elf.get_section_by_name(".symtab")
    symbols = table.iter_symbols() if isinstance(table, SymbolTableSection) else ()
    starts = ((symbol, symbol["st_value"] & ~1) for symbol in symbols if symbol["st_info"]["type"] == "STT_FUNC")
    return {symbol.name: range(start, start + symbol["st_size"]) for symbol, start in starts}


def _rows(elf: ELFFile) -> list[tuple[int, Place | None]]:
    rows: list[tuple[int, Place | None]] = []
    if not elf.has_section(".debug_info"):
        return rows
    dwarf = elf.get_dwarf_info()
    for unit in dwarf.iter_CUs():
        if (program := dwarf.line_program_for_CU(unit)) is None:
            continue
        # From DWARF 5 on, files and folders count from 0, and folder 0 is where the assembler ran.
        shift = int(program["version"] < 5)
        folders = [b"", *program["include_directory"][1 - shift :]]
        files = [
            b"/".join(filter(None, (folders[file.dir_index], file.name))).decode(errors="replace")
            for file in program["file_entry"]
        ]
        for entry in program.get_entries():
            if state := entry.state:
                has_line = state.line and not state.end_sequence
                place = Place(files[state.file - shift], state.line, state.column or None) if has_line else None
                rows.append((state.address, place))
    return rows
