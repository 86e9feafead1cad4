"""`maskc build` and `run`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from pathlib import Path

from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.cli.subjects import build_of, is_build_folder
from maskc.driver.build import build
from maskc.driver.check import check
from maskc.driver.depfile import files_read, write_depfile
from maskc.driver.explain import explain
from maskc.driver.options import Options
from maskc.driver.program import Program
from maskc.driver.project import is_project, options_for
from maskc.errors import MaskcError, Place
from maskc.manifest import Manifest


def _build_with_depfile(options: Options, arguments: Namespace) -> Manifest:
    with files_read(options) as inputs:
        manifest = build(options, arguments.output)
    if is_project(arguments.source):
        inputs.add(Path(arguments.source))
    write_depfile(arguments.depfile, [arguments.output / name for name in manifest.files], inputs)
    return manifest


def build_command(arguments: Namespace) -> Report:
    if is_build_folder(arguments.source):
        raise MaskcError("'build' needs a source, not a folder", Place(arguments.source))
    options = options_for(arguments.source, given_options(arguments))
    manifest = _build_with_depfile(options, arguments) if arguments.depfile else build(options, arguments.output)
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
