"""`maskc build`, `run` and `bench`."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from maskc.binary.measure import measure
from maskc.cli.arguments import given_options
from maskc.cli.report import Report, columns
from maskc.driver.build import build, built
from maskc.driver.check import check
from maskc.driver.project import options_for
from maskc.errors import MaskcError, Place
from maskc.gadgets import FAMILIES, LIBRARY
from maskc.manifest import MANIFEST, Manifest


def _is_build_folder(source: str) -> bool:
    """A library name wins over a folder of that name, which is then written ./NAME."""
    return source not in LIBRARY and source not in FAMILIES and Path(source).is_dir()


@contextmanager
def build_of(arguments: Namespace) -> Iterator[tuple[Path, Manifest]]:
    """The folder that SOURCE is, or a temporary build of it."""
    options = given_options(arguments)
    if not _is_build_folder(arguments.source):
        with built(options_for(arguments.source, options)) as result:
            yield result
        return
    folder = Path(arguments.source)
    if not (folder / MANIFEST).exists():
        raise MaskcError(f"this is not a folder that 'maskc build' wrote: it has no {MANIFEST}", Place(str(folder)))
    if options:
        raise MaskcError(f"this folder is built already, so its {', '.join(options)} cannot change", Place(str(folder)))
    yield folder, Manifest.read(folder)


def title(manifest: Manifest) -> str:
    how = "C" if manifest.backend == "c" else f"harden {manifest.harden}"
    return f"{manifest.entry} at order {manifest.order} ({how})"


def identity(manifest: Manifest) -> dict[str, Any]:
    return {key: getattr(manifest, key) for key in ("entry", "order", "backend", "harden", "parameters")}


def build_command(arguments: Namespace) -> Report:
    if _is_build_folder(arguments.source):
        raise MaskcError("'build' needs a source, not a folder", Place(arguments.source))
    manifest = build(options_for(arguments.source, given_options(arguments)), arguments.output)
    text = f"built {title(manifest)} in {arguments.output}: {', '.join(manifest.files)}"
    return Report(text, {**manifest.to_json(), "folder": str(arguments.output), "files": manifest.files})


def run_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        checked = check(folder, manifest)
    text = f"{title(manifest)}: in QEMU, {checked.values:,} results of {checked.calls} calls equal {checked.against}"
    return Report(text, {**identity(manifest), "ok": True, **asdict(checked)})


def bench_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        cost = measure(folder)
    rows = [
        ["cycles", f"{cost.cycles:,}", "simulated, with 10 for each random word"],
        ["random words", f"{cost.random_words:,}", ""],
        ["stack", f"{cost.stack_bytes:,}", "bytes"],
        ["code size", f"{cost.code_bytes:,}", "bytes"],
    ]
    text = f"{title(manifest)}, one call:\n{columns(rows, '  ')}"
    return Report(text, {**identity(manifest), **asdict(cost), "simulated": True})
