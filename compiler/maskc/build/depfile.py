"""Depfiles: what a build read, in the syntax that Make, Ninja and CMake share."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from maskc.build.options import Options
from maskc.build.reads import ReadTracker
from maskc.build.user_code import own_imports
from maskc.errors import MaskcError, Place
from maskc.files import FileReference
from maskc.firmware.boards import find_board
from maskc.output import write_together
from maskc.resources import MASKC_OPT


@contextmanager
def files_read(*builds: Options) -> Iterator[set[Path]]:
    """Afterwards the set holds all that the build inside depends on, data files that its Python opened included."""
    opened = ReadTracker({})
    try:
        with own_imports() as paths:
            yield paths
    finally:
        opened.stop()
    paths.update(Path(name) for name, digest in opened.digests.items() if digest)
    for options in builds:
        if source := FileReference.parse(options.source):
            paths.add(source.path)
        if options.model_file:
            paths.add(options.model_file)
        board = find_board(options.board)
        # Installing maskc again writes its compiler again.
        paths.update([board.linker_script, *board.sources, *board.users_files, MASKC_OPT])


def write_depfile(path: Path, inputs: Collection[Path], outputs: Collection[Path], target: Path | None) -> None:
    if path.resolve() in {other.resolve() for other in (*inputs, *outputs)}:
        raise MaskcError("the depfile would overwrite a file that the build reads or writes", Place(str(path)))
    # Make would take the first input, or the target of a rule, for an assignment if it had an "=".
    names = sorted({_escaped(_from_here(name)) for name in inputs}, key=lambda name: ("=" in name, name))
    rule = " \\\n  ".join([" ".join(map(_escaped, [target] if target else outputs)) + ":", *names])
    # An empty rule for each input, so that Make goes on when one has been deleted.
    empty_rules = [name.replace("%", r"\%") + ":" for name in names if "=" not in name]
    text = "\n\n".join([rule, *empty_rules]) + "\n"
    write_together(path.parent, {path.name: os.fsencode(text)}, "the depfile")


def _from_here(path: Path) -> Path:
    """Relative where it lies below the current folder, so that a copy of the project depends on its own files."""
    path = path.absolute()
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def _escaped(path: Path) -> str:
    if found := re.search(r"[\x00-\x1f\\;|]", str(path)):
        raise MaskcError(f"a depfile cannot name a path with {found[0]!r} in it", Place(str(path)))
    return re.sub(r"[ #:]", r"\\\g<0>", str(path)).replace("$", "$$")
