"""The command line's grammar."""

from __future__ import annotations

import argparse
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from maskc.cli.leak import add_leak_options
from maskc.errors import MaskcError
from maskc.proof.limits import Limits
from maskc.proof.verify import PROPERTIES

_LARGEST_LIMIT = 10**7
_OPTIONS = ("order", "backend", "harden", "board", "entry", "reference", "allow_insecure")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise MaskcError(f"{message} (see '{self.prog} --help')")


def _add_build_options(parser: argparse.ArgumentParser, folder: bool) -> None:
    kinds = "a library gadget, FILE.py[:FUNCTION], FILE.mlir[:FUNCTION] or a project FILE.toml"
    parser.add_argument("source", metavar="SOURCE", help=kinds + ", or a build folder" * folder)
    parser.add_argument("--order", type=int, metavar="D", help="mask with D + 1 shares (default 1)")
    parser.add_argument(
        "-p", "--parameter", action="append", default=[], metavar="NAME=VALUE", help="set a parameter of the gadget"
    )
    parser.add_argument("--backend", metavar="m4|c", help="Cortex-M4 assembly (default) or portable C")
    parser.add_argument("--harden", metavar="MODEL", help="none, m4 (default; none for C), strict or FILE.toml")
    parser.add_argument("--board", metavar="NAME", help="what firmware.elf is linked for (default stm32f4-discovery)")
    parser.add_argument("--entry", metavar="NAME", help="the C function's name (default: the gadget's)")
    parser.add_argument("--reference", metavar="FILE.py:FUNCTION", help="the plain function that 'run' compares with")
    parser.add_argument(
        "--allow-insecure", action="store_true", default=None, help="build a source that leaks, and mark the output"
    )


def _positive(text: str) -> float:
    try:
        if 0 < (number := float(text)) < _LARGEST_LIMIT:
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected a number above 0 and below {_LARGEST_LIMIT:,}, but got '{text}'")


def _add_model_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="NAME|FILE.toml", help="what to check against (default: the build's, or m4)")


def _add_verify_options(parser: argparse.ArgumentParser) -> None:
    _add_model_option(parser)
    limits = Limits()
    parser.add_argument("--property", type=str.lower, choices=PROPERTIES, help="what to prove (default: its claim)")
    parser.add_argument(
        "--time-limit", type=_positive, default=limits.seconds, metavar="SECONDS", help="(default %(default)s)"
    )
    parser.add_argument(
        "--memory-limit", type=_positive, default=limits.mebibytes, metavar="MIB", help="(default %(default)s)"
    )
    parser.add_argument("--source-only", action="store_true", help="do not build and check the binary")
    parser.add_argument("--no-cache", action="store_true", help="neither use nor keep earlier proofs")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="maskc", description="A masking compiler for the Cortex-M4.", allow_abbrev=False)
    root.add_argument("--version", action="version", version=f"maskc {version('maskc')}")
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        return sub

    listing = command("list", "show the gadget library")
    listing.add_argument("name", metavar="NAME", nargs="?", help="a gadget or family")
    listing.add_argument("--markdown", action="store_true", help="write the library's reference page")
    build = command("build", "write the code, its header, a library, firmware and a manifest")
    _add_build_options(build, folder=False)
    build.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="the build folder")
    build.add_argument("--explain", action="store_true", help="say what was converted, refreshed and sliced, and why")
    _add_build_options(command("run", "boot the firmware in QEMU and check its results"), folder=True)
    _add_build_options(command("bench", "count simulated cycles, random words, stack and code size"), folder=True)
    relink = command("relink", "assemble and link a build folder's code again, after you have edited it")
    relink.add_argument("folder", type=Path, metavar="DIR", help="the build folder")
    verify = command("verify", "prove the source and then the binary secure, or show a leak")
    _add_build_options(verify, folder=True)
    _add_verify_options(verify)
    leak = command("leak", "run a fixed-versus-random t-test on simulated power traces")
    _add_build_options(leak, folder=True)
    add_leak_options(leak)
    _add_model_option(leak)
    export = command("export", "write the gadget as input for another verifier")
    _add_build_options(export, folder=True)
    export.add_argument("--to", choices=["ironmask"], required=True, help="the verifier")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
    return root


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only what the user typed, so that a project file can supply the rest."""
    options = {name: value for name in _OPTIONS if (value := getattr(arguments, name)) is not None}
    for setting in arguments.parameter:
        name, equals, value = setting.partition("=")
        if not equals:
            raise MaskcError(f"a parameter is written -p NAME=VALUE, not '{setting}'")
        options.setdefault("parameters", {})[name.strip()] = value
    return options
