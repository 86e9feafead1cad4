"""`maskc doctor`: whether all that maskc runs is there and works."""

from __future__ import annotations

import platform
import tempfile
from argparse import Namespace
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from maskc.cli.report import Report, columns
from maskc.errors import ExitStatus, MaskcError
from maskc.firmware.toolchain import AR, GCC, OBJCOPY, QEMU, Tool
from maskc.leak import native
from maskc.programs import run_checker, run_passes
from maskc.resources import PACKAGE

_BUILDING = ("build", "kem", "run", "bench", "verify", "leak", "sweep")
_REINSTALL = "install maskc again"


@dataclass(frozen=True)
class _Need:
    name: str
    commands: tuple[str, ...]
    remedy: str
    probe: Callable[[Path], str]  # given a scratch folder, returns the version or raises
    is_optional: bool = False


def _compiler(folder: Path) -> str:
    run_passes("", [], folder, None)
    run_checker(list[str], ["hints"])
    return version("maskc")


def _hook(folder: Path) -> str:
    native.library()
    return version("maskc")


def _cross_compiler(folder: Path) -> str:
    (folder / "probe.c").write_text("#include <stdint.h>\nuint64_t _start(uint64_t x) { return 1 / x; }\n")
    GCC.run(["-mcpu=cortex-m4", "-mthumb", "-ffreestanding", "-nostdlib", "probe.c", "-lgcc"], folder)
    return GCC.version()


def _archiver(folder: Path) -> str:
    AR.run(["rcD", "probe.a"], folder)
    return AR.version()


def _converter(folder: Path) -> str:
    OBJCOPY.run(["--info"], folder)
    return OBJCOPY.version()


def _emulator(folder: Path) -> str:
    if b"mps2-an386" not in QEMU.run(["-machine", "help"], folder):
        raise MaskcError(f"{QEMU.program} {QEMU.version()} does not have the machine mps2-an386")
    return QEMU.version()


def _package(name: str, folder: Path) -> str:
    try:
        return version(name)
    except PackageNotFoundError:
        raise MaskcError(f"the Python package {name} is not installed") from None


def _library(name: str, module: str, commands: tuple[str, ...]) -> _Need:
    """An installed package may still not load, as SCALib does not on a processor without AVX2."""

    def probe(folder: Path) -> str:
        try:
            import_module(module)
        except Exception as error:
            raise MaskcError(f"the Python package {name} does not import: {error}") from error
        return _package(name, folder)

    return _Need(name, commands, f"pip install --force-reinstall {name}, in the version that maskc asks for", probe)


def _program(tool: Tool, commands: tuple[str, ...], elsewhere: str, probe: Callable[[Path], str]) -> _Need:
    remedy = f"on Debian, apt-get install {tool.debian_package}; elsewhere, put {elsewhere} on the PATH"
    return _Need(tool.program, commands, remedy, probe)


_NEEDS = (
    _Need("maskc-opt", (*_BUILDING, "export"), _REINSTALL, _compiler),
    _Need("simulator hook", ("leak", "sweep --leak"), _REINSTALL, _hook),
    _library("SCALib", "scalib.metrics", ("leak", "sweep --leak")),
    _library("Unicorn", "unicorn", ("run", "bench", "leak", "sweep")),
    _library("Matplotlib", "matplotlib.figure", ("leak -o", "sweep")),
    _program(GCC, (*_BUILDING, "relink"), "the Arm GNU Toolchain", _cross_compiler),
    _program(AR, (*_BUILDING, "relink"), "the Arm GNU Toolchain", _archiver),
    _program(OBJCOPY, ("boards that speak SimpleSerial",), "the Arm GNU Toolchain", _converter),
    _program(QEMU, ("run", "sweep"), "QEMU's Arm system emulator", _emulator),
    _Need(
        "Dask",
        ("leak --scheduler", "sweep --scheduler"),
        "pip install distributed",
        partial(_package, "distributed"),
        is_optional=True,
    ),
)


@dataclass(frozen=True)
class _Finding:
    need: _Need
    version: str | None = None
    problem: str | None = None

    @classmethod
    def of(cls, need: _Need) -> _Finding:
        with tempfile.TemporaryDirectory(prefix="maskc-") as folder:
            try:
                return cls(need, version=need.probe(Path(folder)))
            except MaskcError as error:
                # What follows a semicolon is advice, which the remedy gives in full.
                return cls(need, problem=error.message.partition("; ")[0])

    @property
    def state(self) -> str:
        return self.version or ("absent (optional)" if self.need.is_optional else "NOT WORKING")

    def to_json(self) -> dict[str, object]:
        need = self.need
        found = {"name": need.name, "ok": self.problem is None, "version": self.version, "problem": self.problem}
        return found | {"optional": need.is_optional, "needed_by": need.commands, "remedy": need.remedy}


def doctor_command(arguments: Namespace) -> Report:
    findings = [_Finding.of(need) for need in _NEEDS]
    failures = [finding for finding in findings if finding.problem]
    is_well = all(failure.need.is_optional for failure in failures)
    table = [(finding.need.name, finding.state, ", ".join(finding.need.commands)) for finding in findings]
    paragraphs = [
        f"maskc {version('maskc')} in {PACKAGE}, on Python {platform.python_version()}",
        columns([("tool", "version", "needed by"), *table]),
        *(f"{failure.problem}\n  to get it: {failure.need.remedy}" for failure in failures),
        *(["All that is required works."] if is_well else []),
    ]
    data = {"ok": is_well, "maskc": version("maskc"), "tools": [finding.to_json() for finding in findings]}
    return Report("\n\n".join(paragraphs), data, ExitStatus.FINE if is_well else ExitStatus.CHECK_FAILED)
