"""Whether a firmware holds the code of a library.

Linking the whole firmware again and comparing would not tell, since the runtime differs between releases and compilers.
"""

from __future__ import annotations

import shutil
from pathlib import Path

from maskc.binary.image import GADGET, Image
from maskc.files import scratch_folder
from maskc.firmware.toolchain import GCC, OBJCOPY, ToolFailedError

_SCRIPT = """SECTIONS {{
  .gadget {address} : {{ *(.text .text.* .rodata .rodata.*) }}
  .maskc.hints 0 (INFO) : {{ *(.maskc.hints) }}
}}"""


def holds_library(firmware: Path, library: Path, entry: str) -> bool:
    """Links the library alone, at the gadget's address and against the firmware's symbols."""
    image = Image.read(firmware)
    if GADGET not in image.sections:
        return False
    with scratch_folder() as scratch:
        shutil.copyfile(firmware, scratch / "whole.elf")
        shutil.copyfile(library, scratch / "gadget.a")
        (scratch / "alone.ld").write_text(_SCRIPT.format(address=image.sections[GADGET][0]), encoding="ascii")
        inputs = "-Wl,--whole-archive,gadget.a,--no-whole-archive,--allow-multiple-definition,--just-symbols=whole.elf"
        try:
            GCC.run(["-nostdlib", "-Talone.ld", inputs, "-oalone.elf"], scratch)
        except ToolFailedError:
            return False
        alone = Image.read(scratch / "alone.elf")
        return alone.sections == image.sections and alone.symbols.get(entry) == image.symbols.get(entry)


def is_hex_of(firmware: Path, hex_file: Path) -> bool:
    with scratch_folder() as scratch:
        OBJCOPY.run(["-O", "ihex", firmware.absolute(), "again.hex"], scratch)
        return (scratch / "again.hex").read_bytes().split() == hex_file.read_bytes().split()
