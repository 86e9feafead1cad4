"""What a command works on: its SOURCE, which may be a build folder."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maskc.cli.arguments import given_options
from maskc.driver.build import built
from maskc.driver.options import Options
from maskc.driver.program import Program
from maskc.driver.project import options_for
from maskc.driver.relink import require_linked
from maskc.errors import MaskcError, Place
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.manifest import MANIFEST, Manifest


def is_build_folder(source: str) -> bool:
    """A library name wins over a folder of that name, which is then written ./NAME."""
    return source not in LIBRARY and source not in FAMILIES and Path(source).is_dir()


def _manifest_of(arguments: Namespace) -> Manifest:
    folder = Path(arguments.source)
    if not (folder / MANIFEST).exists():
        inside = ", ".join(sorted(str(path.parent) for path in folder.glob(f"*/{MANIFEST}"))[:8])
        message = f"this is not a folder that 'maskc build' wrote: it has no {MANIFEST}"
        raise MaskcError(message + f"; these are: {inside}" * bool(inside), Place(str(folder)))
    if options := [name for name in given_options(arguments) if name != "allow_insecure"]:
        raise MaskcError(f"this folder is built already, so its {', '.join(options)} cannot change", Place(str(folder)))
    if not (manifest := Manifest.read(folder)).arguments:
        raise MaskcError("the manifest lists no arguments, so there is nothing to check", Place(str(folder / MANIFEST)))
    return manifest


@contextmanager
def build_of(arguments: Namespace) -> Iterator[tuple[Path, Manifest]]:
    """The folder that SOURCE is, or a temporary build of it."""
    if is_build_folder(arguments.source):
        folder, manifest = Path(arguments.source), _manifest_of(arguments)
        require_linked(folder, manifest)
        yield folder, manifest
    else:
        with built(options_for(arguments.source, given_options(arguments))) as result:
            yield result


def options_of(arguments: Namespace) -> Options:
    """The options of SOURCE, or those that it was built with."""
    if not is_build_folder(arguments.source):
        return options_for(arguments.source, given_options(arguments))
    return Options.of(_manifest_of(arguments))


def program_of(arguments: Namespace) -> Program:
    """The source that SOURCE is, or that it was built from."""
    program = Program.of(options := options_of(arguments))
    if is_build_folder(arguments.source) and not program.has_digest(_manifest_of(arguments).source_digest):
        raise MaskcError(f"{options.source} has changed since this was built; build it again", Place(arguments.source))
    return program
