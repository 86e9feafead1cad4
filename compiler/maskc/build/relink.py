"""From a build folder's edited code to its library and firmware."""

from __future__ import annotations

import re
import tempfile
from contextlib import suppress
from pathlib import Path

from maskc.binary.image import Image
from maskc.errors import MaskcError, Place
from maskc.files import require_file
from maskc.firmware.boards import find_board, is_shipped
from maskc.firmware.contents import holds_library, is_hex_of
from maskc.firmware.link import build_library, link_firmware, with_members_of
from maskc.firmware.toolchain import ToolFailedError, require_cross_compiler
from maskc.manifest import FIRMWARE, FIRMWARE_HEX, STACK_SYMBOL, Manifest
from maskc.output import write_together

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

    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        scratch = Path(name)
        if code.exists():
            try:
                build_library(folder, manifest, scratch)
            except ToolFailedError as failure:
                raise _in_users_terms(failure, code) from failure
            if not _is_linked_from(scratch, manifest, firmware):
                raise stale(code)
        fresh, library = scratch / manifest.library, folder / manifest.library
        is_fresh = fresh.exists() and library.exists() and fresh.read_bytes() == library.read_bytes()
        if library.exists() and not is_fresh and not _is_linked_from(folder, manifest, firmware):
            raise stale(library, f"this is not what {FIRMWARE} was linked from")
        # The firmware outlives a board's folder that is gone, as it does on another machine.
        has_own_board = not is_shipped(manifest.board) and Path(manifest.board).is_dir()
        holder = folder if library.exists() else scratch
        if has_own_board and (holder / manifest.library).exists() and not _links_to(holder, manifest, firmware):
            raise stale(Path(manifest.board), f"this board has changed since {folder} was linked")
        bundle = _bundle_of(folder, manifest)
        if (
            bundle
            and (holder / manifest.library).exists()
            and with_members_of(holder / manifest.library, bundle) != bundle.read_bytes()
        ):
            raise stale(bundle, f"this library does not hold the code of {folder}")
    if FIRMWARE_HEX in manifest.files and hex_file.exists() and not is_hex_of(firmware, hex_file):
        raise stale(hex_file, f"this is not the code of {FIRMWARE}")


def _bundle_of(folder: Path, manifest: Manifest) -> Path | None:
    """The library that `maskc kem` joined from this folder and its neighbours. It is what users link."""
    own = folder.resolve()
    prefix = manifest.entry.removesuffix(f"_{own.name}_gadget")
    bundle = own.parent / f"lib{prefix}.a"
    return bundle if prefix != manifest.entry and bundle.is_file() else None


def _is_linked_from(holder: Path, manifest: Manifest, firmware: Path) -> bool:
    """Code with data of its own, or a board with its own layout, shows only in a link of the whole."""
    if holds_library(firmware, holder / manifest.library, manifest.entry):
        return True
    with suppress(MaskcError):
        return _links_to(holder, manifest, firmware)
    return False


def _links_to(holder: Path, manifest: Manifest, firmware: Path) -> bool:
    # The reserve is no part of the code, and that of C differs between releases.
    reserve = Image.read(firmware).symbols.get(STACK_SYMBOL) if manifest.backend == "c" else None
    with tempfile.TemporaryDirectory(prefix="maskc-") as name:
        link_firmware(holder, manifest, manifest.board, again := Path(name, FIRMWARE), reserve)
        return again.read_bytes() == firmware.read_bytes()


def _in_users_terms(failure: ToolFailedError, code: Path) -> MaskcError:
    """The tools saw a copy of `code`. What they say of no line of it is passed on as it is."""
    pattern = rf"(?mi)^{re.escape(code.name)}:(\d+):(?:\d+:)? (?:fatal )?error: (.*)$"
    faults = [(Place(str(code), int(line)), text) for line, text in re.findall(pattern, failure.output)]
    if not faults:
        return MaskcError(failure.message, Place(str(code)))
    (place, text), *others = faults
    return MaskcError(text, place, others[:_SHOWN_FAULTS])
