"""The boards: each is a folder of the runtime, with a linker script and C sources."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from maskc.errors import unknown
from maskc.resources import RUNTIME

DEFAULT_BOARD = "stm32f4-discovery"
QEMU_BOARD = "qemu-mps2-an386"

_BOARDS = RUNTIME / "boards"
_LINKER_SCRIPT = "board.ld"


@dataclass(frozen=True)
class Board:
    name: str
    folder: Path

    @property
    def linker_script(self) -> Path:
        return self.folder / _LINKER_SCRIPT

    @property
    def sources(self) -> list[Path]:
        return sorted(self.folder.glob("*.c"))


def board_names() -> list[str]:
    return sorted(script.parent.name for script in _BOARDS.glob(f"*/{_LINKER_SCRIPT}"))


def find_board(name: str) -> Board:
    if name not in (names := board_names()):
        raise unknown("board", name, names)
    return Board(name, _BOARDS / name)
