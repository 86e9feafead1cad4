"""From a build folder's edited code to its library and firmware."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place
from maskc.files import require_file, scratch_folder
from maskc.firmware.boards import find_board, is_shipped
from maskc.firmware.consistency import holds_library, is_hex_of
from maskc.firmware.link import build_library, link_firmware, with_members_of
from maskc.firmware.toolchain import ToolFailedError, require_cross_compiler
from maskc.manifest import FIRMWARE, FIRMWARE_HEX, STACK_SYMBOL, Manifest
from maskc.output import write_together

_SHOWN_ERRORS = 10


def relink(folder: Path) -> tuple[Manifest, list[str]]:
    """Returns the names of the files that it replaced. After a failure, the folder is as it was."""
    manifest = Manifest.read(folder)
    require_file(folder / manifest.code)
    require_cross_compiler()
    if (protocol := find_board(manifest.board).protocol) != manifest.protocol:
        raise MaskcError(f"the board's protocol has changed to '{protocol}'; build this again", Place(str(folder)))
    if manifest.generator not in (None, find_board(manifest.board).generator):
        raise MaskcError("the board's generator has changed; build this again", Place(str(folder)))
    names = [manifest.library, *manifest.firmware]
    with scratch_folder() as scratch:
        with errors_in(folder / manifest.code):
            build_library(folder, manifest, scratch)
            link_firmware(scratch, manifest, manifest.board, scratch / FIRMWARE)
        files = {file: (scratch / file).read_bytes() for file in names}
        if bundle := _bundle_of(folder, manifest):
            joined = with_members_of(scratch / manifest.library, bundle)
            inside = {f"{folder.resolve().name}/{file}": data for file, data in files.items()}
            write_together(bundle.parent, inside | {bundle.name: joined}, "the build")
            return manifest, [*names, f"../{bundle.name}"]
        write_together(folder, files, "the build")
    return manifest, names


def require_linked(folder: Path, manifest: Manifest) -> None:
    """Refuses a folder whose firmware is not the code that its other files show: a result would be about other code."""
    for path in (folder / name for name in manifest.files):
        if path.exists():
            require_file(path)
    code, firmware, hex_file = folder / manifest.code, folder / FIRMWARE, folder / FIRMWARE_HEX
    if not firmware.exists():
        return

    def stale(path: Path, what: str = "this has changed since it was linked") -> MaskcError:
        return MaskcError(f"{what}: run 'maskc relink {folder}'", Place(str(path)))

    with scratch_folder() as scratch:
        if code.exists():
            with errors_in(code):
                build_library(folder, manifest, scratch)
            if not _is_linked_from(scratch, manifest, firmware):
                raise stale(code)
        fresh, library = scratch / manifest.library, folder / manifest.library
        is_fresh = fresh.exists() and library.exists() and fresh.read_bytes() == library.read_bytes()
        if library.exists() and not is_fresh and not _is_linked_from(folder, manifest, firmware):
            raise stale(library, f"this is not what {FIRMWARE} was linked from")
        library_folder = folder if library.exists() else scratch
        if (current := library_folder / manifest.library).exists():
            # Without the board's folder, as on another machine, the firmware is taken as it is.
            has_own_board = not is_shipped(manifest.board) and Path(manifest.board).is_dir()
            if has_own_board and not _links_to(library_folder, manifest, firmware):
                raise stale(Path(manifest.board), f"this board has changed since {folder} was linked")
            if (bundle := _bundle_of(folder, manifest)) and with_members_of(current, bundle) != bundle.read_bytes():
                raise stale(bundle, f"this library does not hold the code of {folder}")
    if FIRMWARE_HEX in manifest.files and hex_file.exists() and not is_hex_of(firmware, hex_file):
        raise stale(hex_file, f"this is not the code of {FIRMWARE}")


def _bundle_of(folder: Path, manifest: Manifest) -> Path | None:
    """The library that an earlier `maskc kem` joined from this folder and its neighbours. It is what users link."""
    own = folder.resolve()
    prefix = manifest.entry.removesuffix(f"_{own.name}_gadget")
    bundle = own.parent / f"lib{prefix}.a"
    return bundle if prefix != manifest.entry and bundle.is_file() else None


def _is_linked_from(library_folder: Path, manifest: Manifest, firmware: Path) -> bool:
    """The quick comparison fails for code with data of its own, or a board with its own layout. A full link decides."""
    if holds_library(firmware, library_folder / manifest.library, manifest.entry):
        return True
    with suppress(MaskcError):
        return _links_to(library_folder, manifest, firmware)
    return False


def _links_to(library_folder: Path, manifest: Manifest, firmware: Path) -> bool:
    # The size of the stack is no part of the code, and for C it may be a guess.
    reserve = Image.read(firmware).symbols.get(STACK_SYMBOL) if manifest.backend == "c" else None
    with scratch_folder() as scratch:
        link_firmware(library_folder, manifest, manifest.board, again := scratch / FIRMWARE, reserve)
        # Not byte for byte, since sections that no command reads differ between releases.
        ours, theirs = Image.read(again), Image.read(firmware)
        return (ours.segments, ours.sections, ours.symbols) == (theirs.segments, theirs.sections, theirs.symbols)


@contextmanager
def errors_in(code: Path) -> Iterator[None]:
    """The tools compile a copy of `code`. This reports their errors at its own path and lines."""
    try:
        yield
    except ToolFailedError as failure:
        pattern = rf"(?mi)^{re.escape(code.name)}:(\d+):(?:\d+:)? (?:fatal )?error: (.*)$"
        errors = [(Place(str(code), int(line)), text) for line, text in re.findall(pattern, failure.output)]
        (place, text), *others = errors or [(Place(str(code)), failure.message)]
        raise MaskcError(text, place, others[:_SHOWN_ERRORS]) from failure
