"""`maskc build` and `run`."""

from __future__ import annotations

from argparse import Namespace
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

from maskc.build.depfile import files_read, write_depfile
from maskc.build.driver import built, publish
from maskc.build.explain import explain
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.project import is_project, options_for
from maskc.build.run import check
from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.cli.sources import build_of, is_build_folder
from maskc.errors import MaskcError, Place
from maskc.manifest import Manifest


def _build(options: Options, arguments: Namespace) -> Manifest:
    with ExitStack() as stack:
        with files_read(options) if arguments.depfile else nullcontext(set[Path]()) as inputs:
            scratch, manifest = stack.enter_context(built(options))
        if arguments.relative_paths:
            manifest.relative_to(arguments.output).write(scratch)
        # The depfile comes first, so that Make sees the old outputs as stale if the rest fails.
        if arguments.depfile:
            inputs.update([Path(arguments.source)] if is_project(arguments.source) else [])
            outputs = [arguments.output / name for name in manifest.files]
            write_depfile(arguments.depfile, inputs, outputs, arguments.depfile_target)
        publish(scratch, manifest.files, arguments.output)
    return manifest


def build_command(arguments: Namespace) -> Report:
    if is_build_folder(arguments.source):
        raise MaskcError("'build' needs a source, not a folder", Place(arguments.source))
    if arguments.depfile_target and not arguments.depfile:
        raise MaskcError("--depfile-target needs --depfile")
    options = options_for(arguments.source, given_options(arguments))
    manifest = _build(options, arguments)
    text = f"built {manifest.title} in {arguments.output}: {', '.join(manifest.files)}"
    data = {**manifest.to_json(), "folder": str(arguments.output), "files": manifest.files}
    if arguments.explain:
        decisions = explain(Program.of(options))
        text = "\n".join([*map(str, decisions), text] if decisions else [text, "nothing had to be inserted"])
        data["explanation"] = [asdict(decision) for decision in decisions]
    return Report(text, data)


def run_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        checked = check(folder, manifest)
    text = f"{manifest.title}: in QEMU, {checked.values:,} results of {checked.calls} calls equal {checked.against}"
    return Report(text, {**manifest.identity, "ok": True, **asdict(checked)})
