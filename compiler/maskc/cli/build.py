"""`maskc build`, `relink` and `run`."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections import Counter
from contextlib import ExitStack, nullcontext
from dataclasses import asdict
from pathlib import Path

from maskc.build.depfile import files_read, write_depfile
from maskc.build.driver import built, publish
from maskc.build.library_folder import relink_library
from maskc.build.options import Options
from maskc.build.program import Program
from maskc.build.project import is_project, options_for
from maskc.build.relink import relink
from maskc.build.run import check
from maskc.cli.arguments import given_options
from maskc.cli.report import Report
from maskc.cli.sources import build_of, inputs_of, is_build_folder, is_entry
from maskc.errors import MaskcError, Note, Place
from maskc.files import scratch_folder
from maskc.firmware.boards import LAB_ONLY, find_board
from maskc.library_manifest import is_library
from maskc.manifest import FIRMWARE, MANIFEST, Manifest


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


def _remarks(program: Program) -> Counter[Note]:
    """What the compiler adds, in the order of the source. A line counts again each time that it is traced."""
    with scratch_folder() as folder:
        remarks = program.run(["--mask-explain"], folder)
    remarks.sort(key=lambda note: (place.file, place.line or 0, place.column or 0) if (place := note[0]) else ())
    return Counter(remarks)


def _written(verb: str, manifest: Manifest, folder: Path) -> str:
    warning = f"\nnever ship {FIRMWARE}: {LAB_ONLY}" * find_board(manifest.board).is_lab_only
    return f"{verb} {manifest.title} in {folder}: {', '.join(manifest.files)}{warning}"


def _extract(arguments: Namespace) -> Report:
    """A build folder for one entry of a library, whose firmware runs the library's own code."""
    for option in ("explain", "depfile", "depfile_target", "relative_paths", "allow_insecure"):
        if getattr(arguments, option):
            raise MaskcError(f"--{option.replace('_', '-')} is for a source, not for a library's entry")
    with build_of(arguments) as (folder, manifest):
        publish(folder, manifest.files, arguments.output)
    text = _written("linked", manifest, arguments.output)
    return Report(text, {**manifest.to_json(), "folder": str(arguments.output), "files": manifest.files})


def build_command(arguments: Namespace) -> Report:
    if is_build_folder(arguments.source):
        if is_entry(arguments.source):
            return _extract(arguments)
        raise MaskcError("'build' needs a source, not a folder", Place(arguments.source))
    if arguments.depfile_target and not arguments.depfile:
        raise MaskcError("--depfile-target needs --depfile")
    options = options_for(arguments.source, given_options(arguments))
    manifest = _build(options, arguments)
    text = _written("built", manifest, arguments.output)
    data = {**manifest.to_json(), "folder": str(arguments.output), "files": manifest.files}
    if arguments.explain:
        lines, data["explanation"] = [], []
        for (place, remark), times in _remarks(Program.of(options)).items():
            lines.append((f"{place}: " if place else "") + remark + (f" ({times} times)" if times > 1 else ""))
            data["explanation"].append({"place": place and asdict(place), "text": remark, "times": times})
        text = "\n".join([*lines, text] if lines else [text, "nothing had to be inserted"])
    return Report(text, data)


def relink_command(arguments: Namespace) -> Report:
    folder = arguments.folder
    source = shlex.quote(str(folder) if is_build_folder(str(folder)) else f"./{folder}")
    archives = [relink_library(folder).archive] if is_library(folder) else []
    if archives and not (folder / MANIFEST).exists():
        text = f"rebuilt {folder / archives[0]}; check it with 'maskc verify {source}'"
        return Report(text, {"folder": str(folder), "files": archives})
    manifest, files = relink(folder)
    files += archives
    names = f"{', '.join(files[:-1])} and {files[-1]}"
    text = f"rebuilt {names} from {folder / manifest.code}; check them with 'maskc verify {source}'"
    return Report(text, {"entry": manifest.entry, "folder": str(folder), "files": files})


def run_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        checked = check(folder, manifest, inputs_of(arguments, manifest))
    text = f"{manifest.title}: in QEMU, {checked.values:,} results of {checked.calls} calls equal {checked.against}"
    if checked.failures:
        text += f"\n{checked.failures} of the calls failed as it states, with their outputs zeroed"
    if checked.failures == checked.calls:
        text += "; to try one that succeeds, give the gadget a sample, or give --inputs"
    text += "".join(
        f"\nlengths tried for {name}: {', '.join(map(str, tried))}" for name, tried in checked.lengths.items()
    )
    return Report(text, {**manifest.identity, "ok": True, **asdict(checked)})
