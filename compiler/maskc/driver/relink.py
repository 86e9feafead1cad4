"""From a build folder's edited code to its library and firmware."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

from maskc.binary.image import Image
from maskc.driver.files import require_file
from maskc.driver.output import write_together
from maskc.errors import MaskcError, Place
from maskc.firmware.boards import find_board, is_shipped
from maskc.firmware.link import build_library, link_firmware
from maskc.firmware.toolchain import ToolFailedError, require_cross_compiler
from maskc.manifest import FIRMWARE, STACK_SYMBOL, Manifest

_SHOWN_FAULTS = 10


def relink(folder: Path) -> tuple[Manifest, list[str]]:
    """Returns the names of the files that it replaced. After a failure, the folder is as it was."""
    manifest = Manifest.read(folder)
    require_file(folder / manifest.code)
    require_cross_compiler()
    if (protocol := find_board(manifest.board).protocol) != manifest.protocol:
        raise MaskcError(f"the board's protocol has changed to '{protocol}'; build this again", Place(str(folder)))
    names = [manifest.library, *manifest.firmware]
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        scratch = Path(name)
        try:
            build_library(folder, manifest, scratch)
            link_firmware(scratch, manifest, manifest.board, scratch / FIRMWARE)
        except ToolFailedError as failure:
            raise _in_users_terms(failure, folder / manifest.code) from failure
        write_together(folder, {file: (scratch / file).read_bytes() for file in names}, "the build")
    return manifest, names


def require_linked(folder: Path, manifest: Manifest) -> None:
    """Refuses a folder whose assembly or board is not what was last linked: a result would be about other code."""
    _require_code_linked(folder, manifest)
    _require_board_linked(folder, manifest)


def _require_board_linked(folder: Path, manifest: Manifest) -> None:
    """The firmware outlives a board's folder that is gone, as it does on another machine."""
    files = (folder / manifest.library, folder / FIRMWARE)
    if is_shipped(manifest.board) or not (Path(manifest.board).is_dir() and all(map(Path.is_file, files))):
        return
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        # The reserve is no part of the board, and that of C differs between releases.
        reserve = Image.read(folder / FIRMWARE).symbols.get(STACK_SYMBOL) if manifest.backend == "c" else None
        link_firmware(folder, manifest, manifest.board, again := Path(name, FIRMWARE), reserve)
        if again.read_bytes() != (folder / FIRMWARE).read_bytes():
            message = f"this board has changed since {folder} was linked: run 'maskc relink {folder}'"
            raise MaskcError(message, Place(manifest.board))


def _require_code_linked(folder: Path, manifest: Manifest) -> None:
    code, library = folder / manifest.code, folder / manifest.library
    for path in (folder / name for name in manifest.files):
        if path.exists():
            require_file(path)
    if manifest.backend == "c" or not (code.is_file() and library.is_file()):
        return
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        try:
            build_library(folder, manifest, Path(name))
        except ToolFailedError as failure:
            raise _in_users_terms(failure, code) from failure
        if (Path(name) / manifest.library).read_bytes() != library.read_bytes():
            raise MaskcError(f"this has changed since it was linked: run 'maskc relink {folder}'", Place(str(code)))


def _in_users_terms(failure: ToolFailedError, code: Path) -> MaskcError:
    """The tools saw a copy of `code`. What they say of no line of it is passed on as it is."""
    pattern = rf"(?mi)^{re.escape(code.name)}:(\d+):(?:\d+:)? (?:fatal )?error: (.*)$"
    faults = [(Place(str(code), int(line)), text) for line, text in re.findall(pattern, failure.output)]
    if not faults:
        return MaskcError(failure.message, Place(str(code)))
    (place, text), *others = faults
    return MaskcError(text, place, others[:_SHOWN_FAULTS])
