"""`maskc leak`. It imports late: the grammar imports this file, and numpy and its like are slow to load."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from maskc.cli.report import Report, columns
from maskc.errors import ExitStatus, MaskcError
from maskc.leak.settings import DEFAULT_TRACES, Settings

_CONTROL_TRACES = 2000
_STATUS = {"quiet": ExitStatus.FINE, "leak": ExitStatus.CHECK_FAILED, "undecided": ExitStatus.UNDECIDED}


def _integer(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise ArgumentTypeError(f"expected an integer, but got '{text}'") from None


def add_leak_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--traces", type=_integer, metavar="N", help=f"in all (default {DEFAULT_TRACES:,}; fewer for long programs)")
    add("--test-order", type=int, choices=[1, 2], default=1, help="2 also tests all pairs of samples (default 1)")
    add("--masks", choices=["on", "off"], default="on", help="off zeroes the input masks and the random words")
    add("--noise", type=float, default=0.0, metavar="SIGMA", help="add Gaussian noise, in bits (default 0)")
    add("--seed", type=_integer, default=0, metavar="N", help="(default 0)")
    add("--fixed", type=_integer, default=0, metavar="VALUE", help="every secret of the fixed set (default 0)")
    add("--repeat", action="store_true", help="put one sharing in every element of an argument")
    add("--jobs", type=_integer, metavar="N", help="threads that simulate (default: one for each core)")
    add("-o", "--output", type=Path, metavar="DIR", help="write a plot of t over time there")
    add("--export", action="store_true", help="also write the simulated traces to DIR, as .npy")


def leak_command(arguments: Namespace) -> Report:
    from maskc.cli.commands import identity, title
    from maskc.cli.subjects import build_of, model_of
    from maskc.leak.campaign import run_campaign
    from maskc.leak.export import FILES
    from maskc.leak.simulator import Simulator
    from maskc.leak.wording import verdict_data, verdict_lines, worst_rows

    same = ("traces", "test_order", "noise", "seed", "fixed", "repeat", "jobs")
    settings = Settings(**{name: getattr(arguments, name) for name in same}, masks=arguments.masks == "on")
    output: Path | None = arguments.output
    if arguments.export and output is None:
        raise MaskcError("--export needs a folder; name one with -o DIR")
    # Seeing a flawed gadget leak is the point, and the build is thrown away.
    arguments.allow_insecure = True
    with build_of(arguments) as (folder, manifest):
        simulator = Simulator(folder, model_of(arguments, folder, manifest))
    if output:
        output.mkdir(parents=True, exist_ok=True)
    with _progress_bar() as progress:
        result = run_campaign(simulator, settings, progress, output if arguments.export else None)
    control = None
    if settings.masks and not result.leaks:
        # With the same noise, which could otherwise drown everything unnoticed.
        traces = result.traces if settings.noise else min(result.traces, _CONTROL_TRACES)
        control = run_campaign(simulator, replace(settings, masks=False, test_order=1, traces=traces))

    lines = list(verdict_lines(result, control))
    if len(rows := worst_rows(result)) > 1:
        lines += ["", columns(rows, "  ")]
    files = []
    if output:
        from maskc.leak.plot import PLOT, write_plot

        write_plot(result, title(manifest), output / PLOT)
        files = [str(output / name) for name in (PLOT, *(FILES if arguments.export else ()))]
        lines += ["", f"wrote {', '.join(files)}"]
    data = {**identity(manifest), **verdict_data(result, control), "files": files}
    return Report(f"{title(manifest)}: " + "\n".join(lines), data, _STATUS[data["verdict"]])


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    if not sys.stderr.isatty():
        yield lambda _done, _total: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        task = bar.add_task("simulated traces", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
