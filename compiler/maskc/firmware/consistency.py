"""Whether a firmware holds the code of a library.

Linking the whole firmware again and comparing would not tell, since the runtime differs between releases and compilers.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from elftools.elf.elffile import ELFFile

from maskc.binary.image import Image
from maskc.files import scratch_folder
from maskc.firmware.toolchain import GCC, OBJCOPY, ToolFailedError

_GADGET, _HINTS = ".gadget", ".maskc.hints"  # as runtime/cortex-m/sections.ld lays them out
_SCRIPT = """SECTIONS {{
  .gadget {address} : {{ *(.text .text.* .rodata .rodata.*) }}
  .maskc.hints 0 (INFO) : {{ *(.maskc.hints) }}
}}"""


def holds_library(firmware: Path, library: Path, entry: str) -> bool:
    """Links the library alone, at the gadget's address and against the firmware's symbols."""
    image, sections = Image.read(firmware), _sections(firmware)
    if _GADGET not in sections:
        return False
    with scratch_folder() as scratch:
        shutil.copyfile(firmware, scratch / "whole.elf")
        shutil.copyfile(library, scratch / "gadget.a")
        (scratch / "alone.ld").write_text(_SCRIPT.format(address=sections[_GADGET][0]), encoding="ascii")
        inputs = "-Wl,--whole-archive,gadget.a,--no-whole-archive,--allow-multiple-definition,--just-symbols=whole.elf"
        try:
            GCC.run(["-nostdlib", "-Talone.ld", inputs, "-oalone.elf"], scratch)
        except ToolFailedError:
            return False
        alone = scratch / "alone.elf"
        return _sections(alone) == sections and Image.read(alone).symbols.get(entry) == image.symbols.get(entry)


def is_hex_of(firmware: Path, hex_file: Path) -> bool:
    with scratch_folder() as scratch:
        OBJCOPY.run(["-O", "ihex", firmware.absolute(), "again.hex"], scratch)
        return (scratch / "again.hex").read_bytes().split() == hex_file.read_bytes().split()


def _sections(path: Path) -> dict[str, tuple[int, bytes]]:
    with path.open("rb") as stream:
        found = (section for section in ELFFile(stream).iter_sections() if section.name in (_GADGET, _HINTS))
        return {section.name: (section["sh_addr"], section.data()) for section in found if section["sh_size"]}
