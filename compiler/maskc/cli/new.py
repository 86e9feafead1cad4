"""`maskc new`: a small project that works."""

from __future__ import annotations

import os
import shlex
from argparse import Namespace

from maskc.cli.report import Report
from maskc.errors import MaskcError, Place
from maskc.output import write_together
from maskc.resources import NEW_PROJECT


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
