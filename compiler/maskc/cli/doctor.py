"""`maskc doctor`: whether all that maskc runs is there and works."""

from __future__ import annotations

import platform
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from maskc.cli.report import Report, columns
from maskc.errors import ExitStatus, MaskcError
from maskc.files import scratch_folder
from maskc.firmware.toolchain import AR, GCC, OBJCOPY, QEMU, Tool
from maskc.leak import native
from maskc.programs import run_checker, run_passes
from maskc.resources import PACKAGE

_BUILDING = ("build", "library", "kem", "sign", "run", "bench", "verify", "leak", "sweep")
_REINSTALL = "install maskc again"


@dataclass(frozen=True)
class _Requirement:
    name: str
    commands: tuple[str, ...]
    remedy: str
    probe: Callable[[Path], object]  # given a scratch folder, raises MaskcError if the tool does not work
    version: Callable[[], str] = lambda: version("maskc")
    is_optional: bool = False

    def check(self) -> dict[str, Any]:
        found = problem = None
        try:
            with scratch_folder() as folder:
                self.probe(folder)
            found = self.version()
        except MaskcError as error:
            # What follows a semicolon is advice, which the remedy gives in full.
            problem = error.message.partition("; ")[0]
        state = {"name": self.name, "ok": problem is None, "version": found, "problem": problem}
        return state | {"optional": self.is_optional, "needed_by": self.commands, "remedy": self.remedy}


def _probe_compiler(folder: Path) -> None:
    (folder / "probe.c").write_text("#include <stdint.h>\nuint64_t _start(uint64_t x) { return 1 / x; }\n")
    GCC.run(["-mcpu=cortex-m4", "-mthumb", "-ffreestanding", "-nostdlib", "probe.c", "-lgcc"], folder)


def _probe_emulator(folder: Path) -> None:
    if b"mps2-an386" not in QEMU.run(["-machine", "help"], folder):
        raise MaskcError(f"{QEMU.program} {QEMU.version()} does not have the machine mps2-an386")


def _package_version(name: str) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        raise MaskcError(f"the Python package {name} is not installed") from None


def _library(name: str, module: str, commands: tuple[str, ...]) -> _Requirement:
    """An installed package may still not load, as SCALib does not on a processor without AVX2."""

    def probe(_folder: Path) -> None:
        try:
            import_module(module)
        except Exception as error:
            raise MaskcError(f"the Python package {name} does not import: {error}") from error

    remedy = f"pip install --force-reinstall {name}, in the version that maskc asks for"
    return _Requirement(name, commands, remedy, probe, partial(_package_version, name))


def _program(tool: Tool, commands: tuple[str, ...], probe: Callable[[Path], object]) -> _Requirement:
    elsewhere = "QEMU's Arm system emulator" if tool is QEMU else "the Arm GNU Toolchain"
    remedy = f"on Debian, apt-get install {tool.debian_package}; elsewhere, put {elsewhere} on the PATH"
    return _Requirement(tool.program, commands, remedy, probe, tool.version)


_REQUIREMENTS = (
    _Requirement("maskc-opt", (*_BUILDING, "export"), _REINSTALL, lambda folder: run_passes("", [], folder, None)),
    _Requirement("maskc-check", _BUILDING, _REINSTALL, lambda _: run_checker(list[str], ["hints"])),
    _Requirement("simulator hook", ("leak", "sweep --leak"), _REINSTALL, lambda _: native.library()),
    _library("SCALib", "scalib.metrics", ("leak", "sweep --leak")),
    _library("trsfile", "trsfile", ("leak --from FILE.trs",)),
    _library("Unicorn", "unicorn", ("run", "bench", "leak", "sweep")),
    _library("Matplotlib", "matplotlib.figure", ("leak -o", "sweep")),
    _program(GCC, (*_BUILDING, "relink"), _probe_compiler),
    _program(AR, (*_BUILDING, "relink"), partial(AR.run, ["rcD", "probe.a"])),
    _program(OBJCOPY, ("boards that speak SimpleSerial",), partial(OBJCOPY.run, ["--info"])),
    _program(QEMU, ("run", "sweep"), _probe_emulator),
    _Requirement(
        "Dask",
        ("leak --scheduler", "sweep --scheduler"),
        "pip install distributed",
        lambda _: None,
        partial(_package_version, "distributed"),
        is_optional=True,
    ),
)


def doctor_command(_arguments: Namespace) -> Report:
    tools = [requirement.check() for requirement in _REQUIREMENTS]
    is_well = all(tool["ok"] or tool["optional"] for tool in tools)
    table = [("tool", "version", "needed by")]
    for tool in tools:
        state = tool["version"] or ("absent (optional)" if tool["optional"] else "NOT WORKING")
        table.append((tool["name"], state, ", ".join(tool["needed_by"])))
    paragraphs = [
        f"maskc {version('maskc')} in {PACKAGE}, on Python {platform.python_version()}",
        columns(table),
        *(f"{tool['problem']}\n  to get it: {tool['remedy']}" for tool in tools if not tool["ok"]),
        *(["All that is required works."] if is_well else []),
    ]
    data = {"ok": is_well, "maskc": version("maskc"), "tools": tools}
    return Report("\n\n".join(paragraphs), data, ExitStatus.FINE if is_well else ExitStatus.CHECK_FAILED)
