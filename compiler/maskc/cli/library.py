"""`maskc library`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from maskc.build.depfile import files_read, write_depfile
from maskc.build.driver import publish
from maskc.build.families import composes, variants
from maskc.build.library import compiled_library, pack
from maskc.build.options import Options
from maskc.build.project import is_project, options_for
from maskc.build.sources import find_source
from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.cli.sources import is_build_folder
from maskc.errors import MaskcError, Place, unknown
from maskc.gadgets import FAMILIES


def library_command(arguments: Namespace) -> Report:
    if folder := next(filter(is_build_folder, arguments.sources), None):
        raise MaskcError("'library' needs sources, not a folder", Place(folder))
    if arguments.depfile_target and not arguments.depfile:
        raise MaskcError("--depfile-target needs --depfile")
    given, output = given_options(arguments), arguments.output
    parameters = given.pop("parameters", {})
    sources = [options_for(source, given) for source in arguments.sources]
    with ExitStack() as stack:
        with files_read(*sources) if arguments.depfile else nullcontext(set[Path]()) as inputs:
            scratch, library = stack.enter_context(compiled_library(arguments.name, _given(parameters, sources)))
        pack(scratch, library.relative_to(output) if arguments.relative_paths else library)
        # The depfile comes first, so that Make sees the old outputs as stale if the rest fails.
        if arguments.depfile:
            inputs.update(map(Path, filter(is_project, arguments.sources)))
            outputs = [output / name for name in library.files]
            write_depfile(arguments.depfile, inputs, outputs, arguments.depfile_target)
        publish(scratch, library.files, output)
    titles = "".join(f"\n  {manifest.title}" for manifest in library.entries.values())
    text = f"built {library.name} in {output}: {', '.join(library.files)}{titles}"
    return Report(text, {**library.to_json(), "folder": str(output), "files": library.files})


def _given(parameters: dict[str, Any], sources: Sequence[Options]) -> list[Options]:
    """Each parameter goes to the sources that have it, unless their project file sets it."""
    if not parameters:
        return list(sources)
    declared = [_parameters_of(options.source) for options in sources]
    for name in parameters:
        if not (having := [options for options, names in zip(sources, declared, strict=True) if name in names]):
            raise unknown("parameter", name, sorted(set[str]().union(*declared)))
        if all(name in options.parameters for options in having):
            raise MaskcError(f"-p {name} would change nothing: each source that has it sets it in its project file")
    return [
        replace(options, parameters={key: parameters[key] for key in parameters if key in names} | options.parameters)
        for options, names in zip(sources, declared, strict=True)
    ]


def _parameters_of(source: str) -> set[str]:
    names = [gadget.name for gadget in variants(source) if composes(gadget)] if source in FAMILIES else [source]
    return {parameter for name in names for parameter in find_source(name).parameters}
