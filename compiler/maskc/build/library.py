"""Several entries as one program.

Each entry is compiled alone, as `maskc build` would, except that what it has in common with others is not inlined.
mask-link then keeps one of each set of equal functions and tables. So linking changes no entry's instructions.
"""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from maskc.build.driver import SAVED, compile_entry
from maskc.build.header import library_header_text
from maskc.build.names import check_entry
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.subroutines import shared_subroutines
from maskc.errors import MaskcError
from maskc.files import read_text, scratch_folder
from maskc.firmware.link import build_library, join_libraries
from maskc.leakage_model import install_model
from maskc.library_manifest import COMMON, LIBRARY_MODEL, Glue, Library
from maskc.manifest import MODEL, Manifest
from maskc.programs import STDIN, run_passes


@contextmanager
def compiled_library(name: str, sources: Sequence[Options]) -> Iterator[tuple[Path, Library]]:
    """A temporary folder with the header, the code and the model. `pack` completes it."""
    check_entry(name, "--name")
    programs = [Program.of(options) for options in sources]
    subroutines = shared_subroutines([program.module for program in programs])
    entries: dict[str, Manifest] = {}
    modules = []
    for options, program, own in zip(sources, programs, subroutines, strict=True):
        with scratch_folder() as scratch:
            manifest = compile_entry(scratch, options, replace(program, subroutines=own), save=True)
            _require_fit(manifest, list(entries.values()))
            entries[manifest.entry] = manifest
            modules.append(_with_own_file((scratch / SAVED).read_text(encoding="utf-8"), program.mlir_path))
    library = Library(name=name, archive=f"lib{name}.a", entries=entries)
    with scratch_folder() as folder:
        printing = ["--mask-to-emitc", "--mask-print-c"] if library.whole.backend == "c" else ["--m4-print"]
        printing[-1] += f"=output={library.whole.code}"
        run_passes("\n".join(["module {", *modules, "}"]), ["--mask-link", *printing], folder, None)
        (folder / f"{name}.h").write_text(library_header_text(name, list(entries.values())), encoding="utf-8")
        if model := sources[0].model_file:
            install_model(model, folder)
            (folder / MODEL).rename(folder / LIBRARY_MODEL)
        yield folder, library


def add_glue(folder: Path, library: Library, file: str, texts: Mapping[str, str]) -> Library:
    """`texts` are the glue, whose name is `file`, and the files that come with it."""
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    others = [name for name in texts if name != file]
    return replace(library, glue=Glue(file=file, digest=digest_of(folder / file), others=others))


def pack(folder: Path, library: Library) -> None:
    """Writes the archive and the manifest."""
    (folder / library.archive).write_bytes(archive_of(folder, library))
    library.write(folder)


def archive_of(folder: Path, library: Library) -> bytes:
    with scratch_folder() as scratch:
        build_library(folder, library.whole, scratch)
        return completed_archive(scratch / library.whole.library, folder, library)


def completed_archive(of_entries: Path, folder: Path, library: Library) -> bytes:
    return join_libraries(folder / library.glue.file, [of_entries]) if library.glue else of_entries.read_bytes()


def digest_of(file: Path) -> str:
    return hashlib.sha256(read_text(file).encode()).hexdigest()


def _require_fit(new: Manifest, earlier: Sequence[Manifest]) -> None:
    for other in earlier:
        # The header's macros have the name in capitals.
        if other.entry.upper() == new.entry.upper():
            raise MaskcError(
                f"the entries of {other.source} and {new.source} are both named '{new.entry}'; "
                'give one in a project file, with entry = "NAME"'
            )
        for key in COMMON:
            if (own := getattr(new, key)) != (theirs := getattr(other, key)):
                option = key.replace("model_source", "harden")
                raise MaskcError(
                    f"a library has one {option}, but {other.entry} has '{theirs}' and {new.entry} '{own}'; "
                    f"set it for all with --{option}"
                )


def _with_own_file(module: str, path: str | None) -> str:
    """An .mlir source came on the standard input, and its locations say so."""
    if path is None:
        return module
    escaped = "".join(f"\\{byte:02X}" for byte in os.fsencode(path))
    return module.replace(f'"{STDIN}"', f'"{escaped}"')
