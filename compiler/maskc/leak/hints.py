"""Where the firmware says that a value is declassified."""

from __future__ import annotations

import struct

from elftools.elf.elffile import ELFFile

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place

_SECTION = ".maskc.hints"
_RECORD = struct.Struct("<IBBH")  # address, kind, register, number
_DECLASSIFIED = 5


def declassified_registers(image: Image) -> list[tuple[int, int]]:
    """Pairs of an address and the register that holds a declassified value when control reaches it."""
    with image.path.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(_SECTION)
        data = b"" if section is None else section.data()
    if len(data) % _RECORD.size:
        raise MaskcError(f"the section {_SECTION} does not hold whole records", Place(str(image.path)))
    return [(at & ~1, register) for at, kind, register, _ in _RECORD.iter_unpack(data) if kind == _DECLASSIFIED]
