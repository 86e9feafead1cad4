"""`maskc new` and `config`: a small project that works, and what its build system must know of this installation."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace

from maskc.cli.report import Report
from maskc.errors import MaskcError, Place
from maskc.firmware.boards import find_board
from maskc.firmware.link import board_flags
from maskc.output import write_together
from maskc.resources import CMAKE_PACKAGE, NEW_PROJECT, RUNTIME


def new_command(arguments: Namespace) -> Report:
    folder = arguments.folder
    files = {path.name: path.read_bytes() for path in sorted(NEW_PROJECT.iterdir()) if path.is_file()}
    if taken := [name for name in files if os.path.lexists(folder / name)]:
        raise MaskcError(f"'new' overwrites nothing, and this folder has {', '.join(taken)}", Place(str(folder)))
    write_together(folder, files, "the project")
    text = f"""\
started a project in {folder}: {", ".join(files)}. Next:
  cd {shlex.quote(str(folder))}
  maskc run maskc.toml       # compare the gadget with its reference function, in QEMU
  maskc verify maskc.toml    # prove it
  make run                   # link it with main.c, and boot that in QEMU"""
    return Report(text, {"ok": True, "folder": str(folder), "files": list(files)})


def config_command(arguments: Namespace) -> Report:
    if arguments.board_flags is not None:
        flags = board_flags(find_board(arguments.board_flags))
        return Report(shlex.join(flags), {"flags": flags})
    folder = str(CMAKE_PACKAGE if arguments.cmake_dir else RUNTIME)
    return Report(folder, {"folder": folder})
