"""`maskc config`: what a build system needs to know of this installation."""

from __future__ import annotations

import shlex
from argparse import Namespace

from maskc.cli.report import Report
from maskc.firmware.boards import find_board
from maskc.resources import CMAKE_PACKAGE, RUNTIME


def _board_flags(name: str) -> list[str]:
    """For GCC, to compile and link a `main` of the user's with the start-up code and the board's drivers."""
    board = find_board(name)
    return [
        *(f"-I{RUNTIME / part}" for part in ("include", "cortex-m", "harness")),
        *map(str, (RUNTIME / "cortex-m" / "startup.c", RUNTIME / "cortex-m" / "memory.c", *board.sources)),
        f"-L{RUNTIME / 'cortex-m'}",
        f"-L{board.folder}",
        f"-L{board.folder}",
        f"-T{board.linker_script}",
        "-ffreestanding",
        "-nostdlib",
    ]


def config_command(arguments: Namespace) -> Report:
    if arguments.board_flags is not None:
        flags = _board_flags(arguments.board_flags)
        return Report(shlex.join(flags), {"flags": flags})
    folder = str(CMAKE_PACKAGE if arguments.cmake_dir else RUNTIME)
    return Report(folder, {"folder": folder})
