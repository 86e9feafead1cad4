"""What the compiler says of its code, in a section of the ELF. docs/leakage-model.md gives the format."""

from __future__ import annotations

import struct
from functools import cache
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place
from maskc.programs import run_checker

_SECTION = ".maskc.hints"
_RECORD = struct.Struct("<IBBH")


class Hint(NamedTuple):
    address: int
    kind: str  # as verifier/model/Hints.h names it, such as "clear"
    register: int
    number: int


def read_hints(image: Image) -> list[Hint]:
    with image.path.open("rb") as stream:
        section = ELFFile(stream).get_section_by_name(_SECTION)
        data = b"" if section is None else section.data()
    if len(data) % _RECORD.size:
        raise MaskcError(f"the section {_SECTION} does not hold whole records", Place(str(image.path)))
    records, kinds = _RECORD.iter_unpack(data), _kinds()
    return [Hint(address & ~1, kinds.get(kind, "none"), *rest) for address, kind, *rest in records]


@cache
def _kinds() -> dict[int, str]:
    return dict(enumerate(run_checker(list[str], ["hints"])))
