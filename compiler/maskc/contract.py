"""Contracts: how to call the entry of an ELF file that maskc did not compile, and what it claims."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Required

from typing_extensions import TypedDict

from maskc.errors import MaskcError, Place, cited, reported_at
from maskc.limits import MAX_ELEMENTS, MAX_ORDER
from maskc.manifest import FILL, FIRMWARE, MANIFEST, MAX_ARGUMENTS, Argument, Manifest, check_argument
from maskc.toml_file import TomlFile

FORMAT = 1
_SOURCES = ("random_word", "random_fill", "random_register")


@dataclass(frozen=True, kw_only=True)
class Contract(Manifest):
    """It has at most one source of randomness."""

    path: Path
    elf: Path
    random_word: str | None = None  # uint32_t f(void)
    random_fill: str | None = None  # as maskc_rng_fill
    random_register: int | None = None

    @classmethod
    def of_build(cls, folder: Path, manifest: Manifest) -> Contract:
        """For the firmware that a C compiler made of maskc's C."""
        return cls(**vars(manifest), path=folder / MANIFEST, elf=folder / FIRMWARE, random_fill=FILL)

    @property
    def title(self) -> str:
        return f"{self.entry} at order {self.order} ({self.elf})"

    @property
    def identity(self) -> dict[str, Any]:
        return super().identity | {"backend": None, "harden": None}


Linked = Path | Contract  # a build folder, or foreign code


class _ContractFile(TypedDict, total=False):
    entry: Required[str]
    order: Required[int]
    claim: Literal["probing", "ni", "sni", "pini"]
    random_word: str
    random_fill: str
    random_register: int
    argument: Required[list[dict[str, Any]]]


class _Argument(TypedDict, total=False):
    name: Required[str]
    direction: Required[Literal["in", "out", "inout"]]
    encoding: Required[Literal["boolean", "arithmetic", "public"]]
    bits: int
    modulus: int
    below: int
    kept: bool
    shares: int
    count: int
    count_from: str
    element_bytes: int
    stride_bytes: int


def read_contract(path: Path, elf: Path) -> Contract:
    file = TomlFile(path, "contract", FORMAT)
    if isinstance(claim := file.fields.get("claim"), str):
        file.fields["claim"] = claim.lower()
    with reported_at(Place(str(path))):
        fields = file.checked(file.fields, _ContractFile)
    if not 0 <= (order := fields["order"]) <= MAX_ORDER:
        raise MaskcError(f"the order must be from 0 to {MAX_ORDER}, but is {order}", file.place_of("order"))
    if len(sources := [key for key in _SOURCES if key in fields]) > 1:
        raise MaskcError(f"give one source of randomness, not {' and '.join(sources)}", file.place_of(sources[1]))
    if (register := fields.get("random_register", 4)) not in range(4, 2**32, 4):
        message = f"random_register must be the address of a word, but is {register:#x}"
        raise MaskcError(message, file.place_of("random_register"))
    arguments = _arguments(file, fields.pop("argument"), order)
    fields.setdefault("claim", "probing")
    return Contract(**fields, arguments=arguments, path=path, elf=elf)


def place_in(contract: Contract, key: str) -> Place:
    is_file = contract.path.name != MANIFEST
    return TomlFile(contract.path, "contract", FORMAT).place_of(key) if is_file else Place(str(contract.path))


def _arguments(file: TomlFile, tables: list[dict[str, Any]], order: int) -> tuple[Argument, ...]:
    whole = file.place_of("argument")
    if len(tables) > MAX_ARGUMENTS:
        raise MaskcError(f"there are more than {MAX_ARGUMENTS} arguments", whole)
    starts = [number for number, line in enumerate(file.lines, 1) for _ in re.findall(r"\{|\[\[", line.split("#")[0])]
    if len(starts) != len(tables):
        starts = [whole.line or 0] * len(tables)
    arguments: dict[str, Argument] = {}
    for table, line in zip(tables, starts, strict=True):
        with reported_at(Place(str(file.path), line or None)):
            argument = _argument(file.checked(table, _Argument, line), order)
            if arguments.setdefault(argument.name, argument) is not argument:
                raise MaskcError(f"two arguments have the name {cited(argument.name)}")
    listed = Manifest(entry="", order=order, arguments=tuple(arguments.values()))
    for argument, line in zip(listed.arguments, starts, strict=True):
        with reported_at(Place(str(file.path), line or None)):
            listed.check_length(argument)
    if all(argument.encoding == "public" for argument in arguments.values()):
        raise MaskcError("no argument is boolean or arithmetic, so there is no secret to check", whole)
    return listed.arguments


def _argument(given: dict[str, Any], order: int) -> Argument:
    """With the defaults of what is left out."""
    name = cited(given["name"])
    if not given["name"].isprintable():
        raise MaskcError(f"the name {name} has a character that cannot be printed")
    if given["encoding"] != "arithmetic":
        if "modulus" in given:
            raise MaskcError(f"argument {name} is {given['encoding']}, so it has bits and no modulus")
        bits = given.setdefault("bits", 8 * given.get("element_bytes", 4))
    elif "bits" in given or "modulus" not in given:
        raise MaskcError(f"argument {name} is arithmetic, so it has a modulus and no bits")
    else:
        bits = (given["modulus"] - 1).bit_length()
    given.setdefault("element_bytes", next((size for size in (1, 2, 4) if bits <= 8 * size), 8))
    given.setdefault("shares", 1 if given["encoding"] == "public" else order + 1)
    if "count_from" in given:
        if "count" in given or "stride_bytes" in given:
            raise MaskcError(f"argument {name} has count_from, so it has no count or stride_bytes")
        check_argument(argument := Argument(**given), order)
        return argument
    row_bytes = given.setdefault("count", 1) * given["element_bytes"]
    least = row_bytes + -row_bytes % 4
    stride = given.pop("stride_bytes", least)
    check_argument(argument := Argument(**given, stride_bytes=least), order)
    if argument.shares == 1 and row_bytes <= stride <= least:
        return argument
    if stride % 4 or not least <= stride <= 8 * MAX_ELEMENTS:
        error = MaskcError(f"stride_bytes of argument {name} must be a multiple of 4, from {least} on, but is {stride}")
        if row_bytes <= stride < least:
            error.notes.append((None, "two shares in one word cross the bus together; give each its own words"))
        raise error
    return replace(argument, stride_bytes=stride)
