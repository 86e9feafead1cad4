"""`maskc build`, `run` and `bench`."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from maskc.binary.clears import clear_cycles
from maskc.binary.measure import measure
from maskc.cli.arguments import given_options
from maskc.cli.report import Report, columns
from maskc.cli.subjects import build_of, is_build_folder
from maskc.driver.amortize import amortize
from maskc.driver.build import build
from maskc.driver.check import check
from maskc.driver.explain import explain
from maskc.driver.options import Options
from maskc.driver.program import Program
from maskc.driver.project import options_for
from maskc.errors import MaskcError, Place
from maskc.manifest import Manifest


def title(manifest: Manifest) -> str:
    how = "C" if manifest.backend == "c" else f"harden {manifest.harden}"
    return f"{manifest.entry} at order {manifest.order} ({how}{', INSECURE' if manifest.insecure else ''})"


def identity(manifest: Manifest) -> dict[str, Any]:
    return {key: getattr(manifest, key) for key in ("entry", "order", "backend", "harden", "parameters")}


def build_command(arguments: Namespace) -> Report:
    if is_build_folder(arguments.source):
        raise MaskcError("'build' needs a source, not a folder", Place(arguments.source))
    options = options_for(arguments.source, given_options(arguments))
    manifest = build(options, arguments.output)
    text = f"built {title(manifest)} in {arguments.output}: {', '.join(manifest.files)}"
    data = {**manifest.to_json(), "folder": str(arguments.output), "files": manifest.files}
    if arguments.explain:
        decisions = explain(Program.of(options))
        text = "\n".join([*map(str, decisions), text] if decisions else [text, "nothing had to be inserted"])
        data["explanation"] = [asdict(decision) for decision in decisions]
    return Report(text, data)


def run_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        checked = check(folder, manifest)
    text = f"{title(manifest)}: in QEMU, {checked.values:,} results of {checked.calls} calls equal {checked.against}"
    return Report(text, {**identity(manifest), "ok": True, **asdict(checked)})


def bench_command(arguments: Namespace) -> Report:
    with build_of(arguments) as (folder, manifest):
        cost, clears = measure(folder), clear_cycles(folder)
    rows = [
        ["cycles", f"{cost.cycles:,}", "simulated, with 10 for each random word"],
        ["  of them, clears", f"{clears:,}", ""],
        ["random words", f"{cost.random_words:,}", ""],
        ["stack", f"{cost.stack_bytes:,}", "bytes"],
        ["code size", f"{cost.code_bytes:,}", "bytes"],
    ]
    data = {**identity(manifest), **asdict(cost), "clear_cycles": clears, "simulated": True}
    # A build folder is measured as it is, whether or not its source is still there.
    if not is_build_folder(arguments.source) and (split := amortize(Options.of(manifest))):
        rows.append(["precomputation", f"{split.call_cycles:,}", "simulated cycles, once in each call"])
        rows.append(["conversion", f"{split.value_cycles:,.0f}", "simulated cycles for each value"])
        data |= {"precomputation_cycles": split.call_cycles, "conversion_cycles": split.value_cycles}
    return Report(f"{title(manifest)}, one call:\n{columns(rows, '  ')}", data)
