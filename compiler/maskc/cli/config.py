"""`maskc config`: what a build system needs to know of this installation."""

from __future__ import annotations

import shlex
from argparse import Namespace

from maskc.cli.report import Report
from maskc.firmware.boards import find_board
from maskc.firmware.link import board_flags
from maskc.resources import CMAKE_PACKAGE, RUNTIME


def config_command(arguments: Namespace) -> Report:
    if arguments.board_flags is not None:
        flags = board_flags(find_board(arguments.board_flags))
        return Report(shlex.join(flags), {"flags": flags})
    folder = str(CMAKE_PACKAGE if arguments.cmake_dir else RUNTIME)
    return Report(folder, {"folder": folder})
