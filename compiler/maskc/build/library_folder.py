"""A library's folder as the user has it: whether its files agree, and one entry as a build folder."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from maskc.build.header import header_text
from maskc.build.library import completed_archive
from maskc.build.relink import errors_in
from maskc.errors import MaskcError, Place
from maskc.files import read_bytes, require_file, scratch_folder
from maskc.firmware.archives import exported_functions
from maskc.firmware.link import build_library, link_firmware
from maskc.firmware.toolchain import require_cross_compiler
from maskc.library_manifest import LIBRARY_MODEL, Library
from maskc.manifest import FIRMWARE, LIBRARY_MANIFEST, MODEL, Manifest
from maskc.output import write_together


@dataclass(frozen=True)
class Assembled:
    """The folder's code, as it is now."""

    folder: Path
    library: Library
    of_entries: Path  # an archive without the glue

    @contextmanager
    def entry(self, manifest: Manifest) -> Iterator[tuple[Path, Manifest]]:
        """A build folder that holds all the library's code, with a firmware that calls this entry."""
        with scratch_folder() as view:
            shutil.copyfile(self.folder / self.library.whole.code, view / manifest.code)
            shutil.copyfile(self.of_entries, view / manifest.library)
            (view / f"{manifest.entry}.h").write_text(header_text(manifest), encoding="utf-8")
            if MODEL in manifest.files:
                (view / MODEL).write_bytes(read_bytes(self.folder / LIBRARY_MODEL))
            link_firmware(view, manifest, manifest.board, view / FIRMWARE)
            manifest.write(view)
            yield view, manifest

    def archive(self) -> bytes:
        with errors_in(self.folder / (self.library.glue.file if self.library.glue else self.library.archive)):
            return completed_archive(self.of_entries, self.folder, self.library)


@contextmanager
def assembled(folder: Path, library: Library) -> Iterator[Assembled]:
    code = folder / library.whole.code
    for name in (code.name, *([library.glue.file] if library.glue else [])):
        require_file(folder / name)
    require_cross_compiler()
    with scratch_folder() as scratch:
        with errors_in(code):
            build_library(folder, library.whole, scratch)
        yield Assembled(folder, library, scratch / library.whole.library)


@contextmanager
def opened(folder: Path, library: Library) -> Iterator[Assembled]:
    """Refuses a folder whose files disagree: a result would be about other code than the user links."""
    with assembled(folder, library) as code:
        archive, listed = folder / library.archive, {manifest.entry for manifest in library.entries.values()}
        if archive.exists():
            require_file(archive)
            if archive.read_bytes() != code.archive():
                sources = " and ".join([library.whole.code, *([library.glue.file] if library.glue else [])])
                raise MaskcError(f"this does not hold {sources}: run 'maskc relink {folder}'", Place(str(archive)))
        if names := sorted(exported_functions(code.of_entries) ^ listed):
            how = "lists" if names[0] in listed else "does not list"
            message = f"it {how} the entry {names[0]}, unlike {library.whole.code}; build the library again"
            raise MaskcError(message, Place(str(folder / LIBRARY_MANIFEST)))
        yield code


def relink_library(folder: Path) -> Library:
    with assembled(folder, library := Library.read(folder)) as code:
        write_together(folder, {library.archive: code.archive()}, "the library")
    return library
