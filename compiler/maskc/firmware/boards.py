"""The boards: each is a folder with a description, a linker script and sources. docs/boards.md has the format."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from maskc.errors import MaskcError, Place, reported_at, unknown
from maskc.files import parse_toml, read_text, require_file
from maskc.generator_registers import GeneratorRegisters
from maskc.manifest import OWN_PROTOCOL, SIMPLESERIAL, Protocol
from maskc.resources import RUNTIME
from maskc.schemas import Parsed, require_format, validate

DEFAULT_BOARD = "stm32f4-discovery"
QEMU_BOARD = "qemu-mps2-an386"
FORMAT = 2  # format 1 lacks the generator
LAB_SEED = "maskc_lab_only_seed"  # the function by which a board without a generator takes its masks from the host
LAB_ONLY = "its masks follow from a seed that the host sends in the clear, so it is for the lab only"

_BOARDS = RUNTIME / "boards"
_DESCRIPTION, _LINKER_SCRIPT = "board.toml", "board.ld"
_SOURCE_SUFFIXES = (".c", ".S")


@dataclass(frozen=True)
class _Description(Parsed):
    format: object
    protocol: Protocol = OWN_PROTOCOL
    borrow: list[str] = field(default_factory=list)
    generator: GeneratorRegisters | None = None


@dataclass(frozen=True)
class Board:
    name: str  # for a user's board its absolute path, so that it cannot pass for a shipped one
    folder: Path
    protocol: Protocol
    borrowed: tuple[Path, ...]  # sources of shipped boards
    generator: GeneratorRegisters | None

    @property
    def linker_script(self) -> Path:
        return self.folder / _LINKER_SCRIPT

    @property
    def sources(self) -> list[Path]:
        return [*_files_in(self.folder, _SOURCE_SUFFIXES), *self.borrowed]

    @property
    def is_lab_only(self) -> bool:
        return any(map(_is_lab_only, self.sources))

    @property
    def users_files(self) -> list[Path]:
        """Those that a firmware follows from, and that are no part of maskc."""
        if is_shipped(self.name):
            return []
        return [self.folder / _DESCRIPTION, *_files_in(self.folder, (*_SOURCE_SUFFIXES, ".h", ".ld"))]


def board_names() -> list[str]:
    return sorted(script.parent.name for script in _BOARDS.glob(f"*/{_LINKER_SCRIPT}"))


def is_shipped(name: str) -> bool:
    return name in board_names()


def find_board(name: str, base: Path = Path()) -> Board:
    """A shipped board, or else a folder, whose path leads from `base`."""
    if is_shipped(name):
        return _read_board(name, _BOARDS / name)
    # Unlike Path's, these tests take a name that no file can have.
    if not name or not os.path.isdir(base / name):  # noqa: PTH112
        raise _no_board(name, base)
    folder = (base / name).resolve()
    for needed in (_DESCRIPTION, _LINKER_SCRIPT):
        if not (folder / needed).is_file():
            raise MaskcError(f"this is not a board's folder: it has no {needed}", Place(str(base / name)))
    return _read_board(str(folder), folder)


def _no_board(name: str, base: Path) -> MaskcError:
    if os.path.isfile(base / name):  # noqa: PTH113
        return MaskcError(f"a board is a folder, but '{base / name}' is a file")
    if os.sep in name:
        return MaskcError(f"the board's folder '{base / name}' does not exist")
    return unknown("board", name, board_names())


def _files_in(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """Without hidden files, which editors and archivers leave beside sources."""
    paths = sorted(path for path in folder.iterdir() if path.suffix in suffixes and not path.name.startswith("."))
    for path in paths:
        require_file(path)
    return paths


def _read_board(name: str, folder: Path) -> Board:
    path = folder / _DESCRIPTION
    fields = parse_toml(read_text(path), path, "the board")
    with reported_at(Place(str(path))):
        if "format" not in fields:
            raise MaskcError(f"a board's description needs the line 'format = {FORMAT}'")
        require_format(fields["format"], FORMAT, "this board has")
        # Every build reads a board. Those that maskc ships are not worth the time that pydantic takes to load.
        description = _trusted(**fields) if is_shipped(name) else validate(_Description, fields)
        if description.generator:
            description.generator.check()
        borrowed = tuple(map(_borrow, dict.fromkeys(description.borrow)))
        board = Board(name, folder, description.protocol, borrowed, description.generator)
        if board.protocol != SIMPLESERIAL and (source := next(filter(_is_lab_only, board.borrowed), None)):
            raise MaskcError(f"only a board with the protocol '{SIMPLESERIAL}' may borrow {source.name}: {LAB_ONLY}")
        return board


def _trusted(generator: dict[str, int] | None = None, **fields: Any) -> _Description:
    return _Description(**fields, generator=GeneratorRegisters(**generator) if generator else None)


def _is_lab_only(source: Path) -> bool:
    return source.name == "lab_only_rng.c"


def _borrow(source: str) -> Path:
    shipped = [path.relative_to(_BOARDS).as_posix() for path in _BOARDS.glob("*/*.c")]
    if source not in shipped:
        raise unknown("source", source, shipped)
    if source.startswith(f"{QEMU_BOARD}/insecure"):
        raise MaskcError(f"'{source}' gives predictable masks, so no other board may borrow it")
    return _BOARDS / source
