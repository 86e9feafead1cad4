"""The command line's grammar."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Collection
from contextlib import suppress
from importlib.metadata import version
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from maskc.binary.price import DEFAULT_CLOCK, PERIODS, clock_from, rng_cycles_from
from maskc.errors import MaskcError, nearest, unknown
from maskc.language.parameters import parse_integer
from maskc.leak.settings import DEFAULT_TRACES, MAX_TEST_ORDER
from maskc.limits import DEFAULT_LATENCY, MAX_JOBS
from maskc.manifest import DEFAULT_RNG, RNGS
from maskc.verify.limits import LARGEST_LIMIT, PROPERTIES, Limits

_SOURCES = "a library gadget, FILE.py[:FUNCTION], FILE.mlir[:FUNCTION] or a project FILE.toml"
_OPTIONS = (
    "order",
    "backend",
    "harden",
    "rng",
    "interrupts",
    "interrupt_latency",
    "board",
    "entry",
    "reference",
    "allow_insecure",
)


class _Parser(argparse.ArgumentParser):
    """Raises its errors, and suggests what a misspelt command or option meant."""

    def __init__(self, **settings: Any) -> None:
        self.commands: Collection[str] = ()
        super().__init__(allow_abbrev=False, **settings)

    def error(self, message: str) -> NoReturn:
        raise MaskcError(f"{message} (see '{self.prog} --help')")

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """A misspelt word is the cause of whatever else is then missing or left over, so it is reported first."""
        for word in args[:1] if self.commands else takewhile(lambda word: word != "--", args):
            if self.commands and word not in self.commands and not word.startswith("-"):
                raise unknown("command", word, self.commands)
            self._check_option(word.partition("=")[0])
        return super().parse_known_args(args, namespace)

    def _check_option(self, word: str) -> None:
        options = [option for option in self._option_string_actions if option.startswith("--")]
        # With one dash, --order would be read as -o rder.
        if f"-{word}" in options or (word.startswith("--") and " " not in word and word not in [*options, "--"]):
            longer = [option for option in options if option.startswith(word)]
            advice = longer[0] if longer else nearest(word, options)
            self.error(f"unknown option '{word}'" + (f"; did you mean '{advice}'?" if advice else ""))


def _add_choice(
    parser: _Parser, option: str, choices: Collection[Any], parse: Callable[[str], Any] = str, **settings: Any
) -> None:
    def choice(text: str) -> Any:
        if (value := parse(text)) not in choices:
            raise unknown(f"value for {option}:", str(value), map(str, choices))
        return value

    parser.add_argument(option, type=choice, choices=choices, **settings)


def integer(text: str) -> int:
    try:
        return parse_integer(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected an integer, but got '{text}'") from None


def _source_or_folder(text: str) -> str:
    manifests = (os.path.join(text, name) for name in ("manifest.json", "library.json"))  # noqa: PTH118
    if "/" not in text and any(map(os.path.isfile, manifests)):
        # Slow to load.
        from maskc.gadgets import FAMILIES, LIBRARY

        if text in LIBRARY or text in FAMILIES:
            print(f"maskc: note: '{text}' is the library's gadget; the folder is written ./{text}", file=sys.stderr)
    return text


def _add_build_options(parser: _Parser, folder: bool, nargs: str | None = None) -> None:
    text = _SOURCES + ", a build folder, or a library's DIR/ENTRY" * folder
    parser.add_argument("source", type=_source_or_folder if folder else str, metavar="SOURCE", nargs=nargs, help=text)
    _add_point_options(parser)
    _add_entry_options(parser)


def _add_contract_option(parser: _Parser) -> None:
    text = "how to call SOURCE, which is then a linked ELF file of any origin"
    parser.add_argument("--contract", type=Path, metavar="FILE.toml", help=text)


def _add_parameter_option(parser: _Parser, **settings: Any) -> None:
    def pair(text: str) -> tuple[str, str]:
        name, equals, value = text.partition("=")
        if not equals:
            raise MaskcError(f"a parameter is written -p NAME=VALUE, not '{text}'")
        return name.strip(), value

    parser.add_argument("-p", "--parameter", type=pair, action="append", default=[], **settings)


def _add_point_options(parser: _Parser) -> None:
    parser.add_argument("--order", type=integer, metavar="D", help="mask with D + 1 shares (default 1)")
    _add_parameter_option(parser, metavar="NAME=VALUE", help="set a parameter of the gadget")
    parser.add_argument("--harden", metavar="MODEL", help="none, m4 (default; none for C), strict or FILE.toml")
    _add_target_options(parser)


def _add_target_options(parser: _Parser) -> None:
    parser.add_argument("--backend", metavar="m4|c", help="Cortex-M4 assembly (default) or portable C")
    parser.add_argument("--rng", metavar="|".join(RNGS), help=f"the source of masks (default {DEFAULT_RNG})")
    parser.add_argument(
        "--interrupts", metavar="masked|allowed", help="while a secret is in the core (default masked; allowed for C)"
    )
    parser.add_argument(
        "--interrupt-latency",
        type=integer,
        metavar="CYCLES",
        help=f"the longest that they may stay masked, in simulated cycles (default {DEFAULT_LATENCY})",
    )
    parser.add_argument(
        "--board", metavar="NAME|DIR", help="what firmware.elf is linked for (default stm32f4-discovery)"
    )


def _add_entry_options(parser: _Parser) -> None:
    parser.add_argument("--entry", metavar="NAME", help="the C function's name (default: the gadget's)")
    parser.add_argument("--reference", metavar="FILE.py:FUNCTION", help="the plain function that 'run' compares with")
    _add_insecure_option(parser)


def _add_insecure_option(parser: _Parser) -> None:
    parser.add_argument(
        "--allow-insecure", action="store_true", default=None, help="build a source that leaks, and mark the output"
    )


def _add_build_system_options(parser: _Parser) -> None:
    add = parser.add_argument
    add("--depfile", type=Path, metavar="FILE", help="also list the files that were read, for Make")
    add("--depfile-target", type=Path, metavar="FILE", help="its target (default: all that is written)")
    add("--relative-paths", action="store_true", help="name sources in the manifest from DIR, not /")


def _add_inputs_option(parser: _Parser) -> None:
    parser.add_argument("--inputs", type=Path, metavar="FILE.json", help="the values of some arguments, by their names")


def _positive(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) < LARGEST_LIMIT:
            return number
    raise argparse.ArgumentTypeError(f"expected a number above 0 and below {LARGEST_LIMIT:,}, but got '{text}'")


def _add_model_option(parser: _Parser) -> None:
    parser.add_argument("--model", metavar="NAME|FILE.toml", help="what to check against (default: the build's, or m4)")


def _add_verify_options(parser: _Parser) -> None:
    _add_model_option(parser)
    _add_choice(parser, "--property", PROPERTIES, str.lower, help="what to prove (default: its claim)")
    parser.add_argument(
        "--time-limit", type=_positive, metavar="SECONDS", help=f"(default {Limits.seconds}, or more for large code)"
    )
    parser.add_argument("--memory-limit", type=_positive, metavar="MIB", help=f"(default {Limits.mebibytes})")
    parser.add_argument("--source-only", action="store_true", default=None, help="do not check the binary")
    parser.add_argument("--no-cache", action="store_true", help="neither use nor keep earlier results")


def _add_price_options(parser: _Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    text = f"count the board's random source, and its waiting, at this clock of the core (default {DEFAULT_CLOCK})"
    add("--clock", dest="price", type=clock_from, metavar="|".join(PERIODS), help=text)
    add("--rng-cycles", dest="price", type=rng_cycles_from, metavar="N", help="charge so much for each word instead")


def _jobs(text: str) -> int:
    if not 1 <= (jobs := integer(text)) <= MAX_JOBS:
        raise MaskcError(f"the number of jobs must be from 1 to {MAX_JOBS}, but is {jobs}")
    return jobs


def _add_job_options(parser: _Parser) -> None:
    add = parser.add_mutually_exclusive_group().add_argument
    add("--jobs", type=_jobs, metavar="N", help="how many run at once (default: one for each core)")
    add("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def _window(text: str) -> range:
    start, colon, stop = text.partition(":")
    if not colon or not (window := range(integer(start or "0"), integer(stop))) or window.start < 0:
        raise argparse.ArgumentTypeError(f"expected START:STOP with 0 <= START < STOP, but got '{text}'")
    return window


def _add_leak_options(parser: _Parser) -> None:
    add = parser.add_argument
    add(
        "--traces",
        type=integer,
        metavar="N",
        help=f"on each path (default {DEFAULT_TRACES:,}; fewer for long programs)",
    )
    orders = "2 adds all pairs of samples, 3 also nearby triples (default: the build's, up to 3, on nearby samples)"
    _add_choice(parser, "--test-order", range(1, MAX_TEST_ORDER + 1), integer, help=orders)
    add("--span", type=integer, metavar="N", help="multiply only samples that are at most N apart")
    _add_choice(parser, "--masks", ["on", "off"], help="off zeroes the input masks and the random words")
    add("--noise", type=float, metavar="SIGMA", help="add Gaussian noise, in bits (default 0)")
    add("--seed", type=integer, metavar="N", help="(default 0)")
    add("--fixed", type=integer, metavar="VALUE", help="every secret of the fixed set (default 0)")
    add("--repeat", action="store_true", help="put one sharing in every element of an argument")
    add("-o", "--output", type=Path, metavar="DIR", help="write a plot of t over time there")
    add("--export", action="store_true", help="also write the simulated traces to DIR, as .npy")
    add("--from", dest="stored", type=Path, metavar="TRACES", help="test this .npy, .npz or .trs, and take no SOURCE")
    add("--labels", type=Path, metavar="FILE", help="with --from: 0 for fixed, 1 for random (default: by name)")
    add("--control", type=Path, metavar="FILE", help="with --from: traces with masks off, which must leak")
    add("--window", type=_window, metavar="START:STOP", help="with --from: test only these samples")


def _add_sweep_options(parser: _Parser) -> None:
    add = parser.add_argument
    add("sources", metavar="SOURCE", nargs="*", help=f"{_SOURCES}; a family is all its sound variants")
    add("-o", "--output", type=Path, metavar="DIR", required=True, help="where the reports go")
    add("--orders", "--order", dest="order", action="append", metavar="1-7", help="or 1,3,7 (default 1-3)")
    _add_parameter_option(parser, metavar="NAME=VALUES", help="such as bits=8,16 or chunk=4,[4,3]")
    add("--harden", action="append", metavar="MODELS", help="such as none,m4,strict (default m4; none for C)")
    _add_target_options(parser)
    _add_entry_options(parser)
    _add_verify_options(parser)
    add("--leak", action="store_true", default=None, help="also t-test each point")
    add("--traces", type=integer, metavar="N", help="t-test each point, with so many simulated traces")
    _add_price_options(parser)
    _add_job_options(parser)
    add("--fastest", action="store_true", help="sweep the library's families, and write the table behind their names")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="maskc", description="A masking compiler for the Cortex-M4.")
    root.add_argument(
        "--version", action="version", version=f"maskc {version('maskc')}", help="show the version and exit"
    )
    commands = root.add_subparsers(dest="command", metavar="COMMAND", required=True)
    root.commands = commands.choices

    def command(name: str, summary: str) -> _Parser:
        sub = commands.add_parser(name, help=summary, description=summary)
        sub.add_argument("--json", action="store_true", help="print one JSON object")
        return sub

    listing = command("list", "show the gadget library")
    listing.add_argument("name", metavar="NAME", nargs="?", help="a gadget or family")
    listing.add_argument("--markdown", action="store_true", help="write the library's reference page")
    build = command("build", "write the code, its header, a library, firmware and a manifest")
    _add_build_options(build, folder=False)
    build.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="the build folder")
    build.add_argument("--explain", action="store_true", help="say what was converted, refreshed and sliced, and why")
    _add_build_system_options(build)
    library = command("library", "write several entries as one program, with one header and one archive")
    library.add_argument("sources", metavar="SOURCE", nargs="+", help=_SOURCES)
    library.add_argument("--name", metavar="NAME", required=True, help="gives NAME.h, NAME.S and libNAME.a")
    library.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="where it goes")
    _add_point_options(library)
    _add_insecure_option(library)
    _add_build_system_options(library)
    for kind, summary in (
        ("kem", "write ML-KEM as a library with crypto_kem_keypair, _enc and _dec"),
        ("sign", "write ML-DSA as a library with crypto_sign_keypair, _signature and _verify"),
    ):
        _add_point_options(scheme := command(kind, summary))
        text = f"of the functions' names (default crypto_{kind})"
        scheme.add_argument("--prefix", dest="entry", metavar="NAME", help=text)
        scheme.add_argument("-o", "--output", type=Path, metavar="DIR", required=True, help="where it goes")
    run = command("run", "boot the firmware in QEMU and check its results")
    _add_build_options(run, folder=True)
    _add_inputs_option(run)
    bench = command("bench", "count simulated cycles and their floor, random words, stack and code size")
    _add_build_options(bench, folder=True)
    _add_contract_option(bench)
    _add_inputs_option(bench)
    _add_price_options(bench)
    bench.add_argument("--profile", action="store_true", help="split the cycles by source line and by callee")
    relink = command("relink", "assemble and link a build folder's code again, after you have edited it")
    relink.add_argument("folder", type=Path, metavar="DIR", help="the build folder")
    verify = command("verify", "prove the source and then the binary secure, or show a leak")
    _add_build_options(verify, folder=True)
    _add_contract_option(verify)
    _add_verify_options(verify)
    verify.set_defaults(time_limit=None, memory_limit=Limits.mebibytes, source_only=False)
    leak = command("leak", "run a fixed-versus-random t-test on simulated or captured power traces")
    _add_build_options(leak, folder=True, nargs="?")
    _add_contract_option(leak)
    _add_inputs_option(leak)
    _add_leak_options(leak)
    _add_job_options(leak)
    _add_model_option(leak)
    _add_sweep_options(command("sweep", "build, run, verify and measure many variants and orders, and write reports"))
    export = command("export", "write the gadget as input for another verifier")
    _add_build_options(export, folder=True)
    _add_choice(export, "--to", ["ironmask"], required=True, help="the verifier")
    export.add_argument("-o", "--output", type=Path, metavar="FILE", help="(default: standard output)")
    command("new", "start a project").add_argument("folder", type=Path, metavar="DIR", help="where it goes")
    command("doctor", "check the tools that maskc needs, and say how to get those that are missing")
    config = command("config", "print a folder or flags for a build system")
    add = config.add_mutually_exclusive_group(required=True).add_argument
    add("--cmake-dir", action="store_true", help="the folder of the CMake package")
    add("--runtime-dir", action="store_true", help="the folder of the start-up code and the boards")
    add("--board-flags", metavar="BOARD", help="GCC's arguments to link a main of your own for a board")
    return root


def given_options(arguments: argparse.Namespace) -> dict[str, Any]:
    """Only what the user typed, so that a project file can supply the rest."""
    options = {name: value for name in _OPTIONS if (value := getattr(arguments, name, None)) is not None}
    return options | ({"parameters": dict(arguments.parameter)} if arguments.parameter else {})
