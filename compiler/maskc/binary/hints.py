"""What the compiler says of its code, in a section of the ELF. docs/leakage-model.md gives the format."""

from __future__ import annotations

import struct
from enum import IntEnum
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place

_SECTION = ".maskc.hints"
_RECORD = struct.Struct("<IBBH")


class HintKind(IntEnum):
    LEAF_BEGINS = 1
    LEAF_ENDS = 2
    OUTPUT = 3
    DOMAIN = 4
    DECLASSIFIED = 5
    CLEAR = 6
    HIDING = 7
    SPILL = 8


class Hint(NamedTuple):
    address: int
    kind: int
    register: int
    number: int


def read_hints(image: Image) -> list[Hint]:
    with image.path.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(_SECTION)
        data = b"" if section is None else section.data()
    if len(data) % _RECORD.size:
        raise MaskcError(f"the section {_SECTION} does not hold whole records", Place(str(image.path)))
    return [Hint(address & ~1, *rest) for address, *rest in _RECORD.iter_unpack(data)]
