"""What a command works on: its SOURCE, which may be a build folder, or an ELF file with a contract."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from maskc.binary.price import Price
from maskc.build.driver import built
from maskc.build.library_folder import opened
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.project import Project, is_project, options_for
from maskc.build.relink import require_linked
from maskc.build.sources import find_reference
from maskc.cli.arguments import given_options
from maskc.contract import Contract, Linked, read_contract
from maskc.errors import MaskcError, Place
from maskc.files import FileReference, require_file
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.given_inputs import read_inputs
from maskc.lengths import Given
from maskc.library_manifest import Library, is_library
from maskc.manifest import MANIFEST, Manifest


def is_build_folder(source: str) -> bool:
    """Or a library's folder or entry. A gadget's name wins over a folder of that name, which is then written ./NAME."""
    return not _is_in_library(source) and (Path(source).is_dir() or _names_entry(source))


def _names_entry(source: str) -> bool:
    path = Path(source)
    return "/" in source and not path.suffix and not path.is_dir() and is_library(path.parent)


def library_of(source: str) -> tuple[Path, Library, list[Manifest]] | None:
    """The library's folder and manifest if `source` is DIR or DIR/ENTRY, and the entries that it names."""
    if _is_in_library(source):
        return None
    if _names_entry(source):
        library = Library.read(folder := Path(source).parent)
        return folder, library, [library.entry(Path(source).name, Place(str(folder)))]
    if not is_library(folder := Path(source)):
        return None
    library = Library.read(folder)
    return folder, library, list(library.entries.values())


def is_entry(source: str) -> bool:
    """To a command on one gadget. If a gadget was built in a library's folder, the folder stands for that."""
    return not (Path(source) / MANIFEST).exists() and library_of(source) is not None


def _one_entry_of(source: str) -> tuple[Path, Library, Manifest] | None:
    if not is_entry(source) or not (found := library_of(source)):
        return None
    folder, library, (manifest, *others) = found
    if others:
        choice = ", ".join(str(folder / name) for name in library.entries)
        raise MaskcError(f"this library has several entries; choose from {choice}", Place(source))
    return folder, library, manifest


@contextmanager
def folder_of(source: str) -> Iterator[tuple[Path, Manifest]]:
    """The build folder that `source` is, or a temporary one for a library's entry. Its files must agree."""
    if found := _one_entry_of(source):
        folder, library, manifest = found
        with opened(folder, library) as code, code.entry(manifest) as result:
            yield result
    else:
        require_linked(Path(source), manifest := Manifest.read(Path(source)))
        yield Path(source), manifest


def _is_in_library(source: str) -> bool:
    return source in LIBRARY or source in FAMILIES


def require_no_options(arguments: Namespace) -> None:
    if options := [name for name in given_options(arguments) if name != "allow_insecure"]:
        message = f"this folder is built already, so its {', '.join(options)} cannot change"
        raise MaskcError(message, Place(str(Path(arguments.source))))


def _manifest_of(arguments: Namespace) -> Manifest:
    folder, found = Path(arguments.source), _one_entry_of(arguments.source)
    manifest = found[2] if found else Manifest.read(folder)
    require_no_options(arguments)
    if not manifest.arguments:
        raise MaskcError("the manifest lists no arguments, so there is nothing to check", Place(str(folder / MANIFEST)))
    return manifest


def contract_of(arguments: Namespace) -> Contract | None:
    if arguments.contract is None:
        return None
    if options := list(given_options(arguments)):
        option = "-p" if options[0] == "parameters" else f"--{options[0].replace('_', '-')}"
        raise MaskcError(f"{option} is for a source; an ELF file is linked already, and its contract describes it")
    elf = Path(arguments.source)
    is_source = is_project(arguments.source) or FileReference.parse(arguments.source)
    if is_source or elf.is_dir() or (_is_in_library(arguments.source) and not elf.exists()):
        raise MaskcError("--contract goes only with a linked ELF file", Place(arguments.source))
    return read_contract(arguments.contract, elf)


@contextmanager
def linked_of(arguments: Namespace) -> Iterator[tuple[Linked, Manifest]]:
    """`build_of`, for a command that also takes an ELF file."""
    if contract := contract_of(arguments):
        yield contract, contract
    else:
        with build_of(arguments) as result:
            yield result


def has_source(arguments: Namespace) -> bool:
    """A build folder is used as it is, whether or not its source is still there."""
    return not (arguments.contract or is_build_folder(arguments.source))


def _options_of(arguments: Namespace) -> Options:
    if arguments.source.lower().endswith((".elf", ".axf")):
        advice = "give --contract FILE.toml to 'verify', 'leak' or 'bench'"
        raise MaskcError(f"an ELF file does not say how it is called; {advice}", Place(arguments.source))
    return options_for(arguments.source, given_options(arguments))


@contextmanager
def build_of(arguments: Namespace) -> Iterator[tuple[Path, Manifest]]:
    """The folder that SOURCE is, or a temporary build of it."""
    if is_build_folder(arguments.source):
        _manifest_of(arguments)
        with folder_of(arguments.source) as result:
            yield result
    else:
        with built(_options_of(arguments)) as result:
            yield result


def inputs_of(arguments: Namespace, manifest: Manifest) -> Given:
    """Those of --inputs, or else of a project's file of inputs."""
    path = arguments.inputs
    if path is None and is_project(arguments.source) and not is_build_folder(arguments.source):
        path = Project(Path(arguments.source)).options.get("inputs")
    return read_inputs(path, manifest)


def price_of(arguments: Namespace) -> Price | None:
    """That of --clock or --rng-cycles, or else of a project."""
    if arguments.price is None and is_project(arguments.source) and not is_build_folder(arguments.source):
        return Project(Path(arguments.source)).price
    price: Price | None = arguments.price
    return price


def program_of(arguments: Namespace) -> tuple[Program, Options]:
    """The source that SOURCE is, or that it was built from, and its options."""
    if is_build_folder(arguments.source):
        manifest = _manifest_of(arguments)
        return Program.of_build(manifest, arguments.source), Options.of(manifest)
    options = _options_of(arguments)
    # Only a build reads these two, and a wrong one must not pass for want of a build.
    if options.reference is not None:
        find_reference(options.reference)
    if model := options.model_file:
        require_file(model)
    return Program.of(options), options
