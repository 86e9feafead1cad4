"""What a command works on: its SOURCE, which may be a build folder."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maskc.build.driver import built
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.project import options_for
from maskc.build.relink import require_linked
from maskc.build.sources import find_reference
from maskc.cli.arguments import given_options
from maskc.errors import MaskcError, Place
from maskc.files import require_file
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.manifest import MANIFEST, Manifest


def is_build_folder(source: str) -> bool:
    """A library name wins over a folder of that name, which is then written ./NAME."""
    return source not in LIBRARY and source not in FAMILIES and Path(source).is_dir()


def _manifest_of(arguments: Namespace) -> Manifest:
    manifest = Manifest.read(folder := Path(arguments.source))
    if options := [name for name in given_options(arguments) if name != "allow_insecure"]:
        raise MaskcError(f"this folder is built already, so its {', '.join(options)} cannot change", Place(str(folder)))
    if not manifest.arguments:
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
    options = options_of(arguments)
    if not is_build_folder(arguments.source):
        # Only a build reads these two, and a wrong one must not pass for want of a build.
        if options.reference is not None:
            find_reference(options.reference)
        if model := options.model_file:
            require_file(model)
        return Program.of(options)
    if (program := Program.of(options)).digest == _manifest_of(arguments).source_digest:
        return program
    message = f"{options.source}, or maskc itself, has changed since this was built; build it again"
    raise MaskcError(message, Place(arguments.source))
