"""`maskc leak`. It imports late: the grammar imports this file, and numpy and its like are slow to load."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import nullcontext
from pathlib import Path

from maskc.cli.progress import progress_bar
from maskc.cli.report import Report, columns
from maskc.errors import MaskcError
from maskc.language.parameters import parse_integer
from maskc.leak.settings import DEFAULT_TRACES, Settings
from maskc.parallel import cluster


def integer(text: str) -> int:
    try:
        return parse_integer(text)
    except ValueError:
        raise ArgumentTypeError(f"expected an integer, but got '{text}'") from None


def add_leak_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--traces", type=integer, metavar="N", help=f"in all (default {DEFAULT_TRACES:,}; fewer for long programs)")
    add("--test-order", type=int, choices=[1, 2], default=1, help="2 also tests all pairs of samples (default 1)")
    add("--masks", choices=["on", "off"], default="on", help="off zeroes the input masks and the random words")
    add("--noise", type=float, default=0.0, metavar="SIGMA", help="add Gaussian noise, in bits (default 0)")
    add("--seed", type=integer, default=0, metavar="N", help="(default 0)")
    add("--fixed", type=integer, default=0, metavar="VALUE", help="every secret of the fixed set (default 0)")
    add("--repeat", action="store_true", help="put one sharing in every element of an argument")
    add("-o", "--output", type=Path, metavar="DIR", help="write a plot of t over time there")
    add("--export", action="store_true", help="also write the simulated traces to DIR, as .npy")


def leak_command(arguments: Namespace) -> Report:
    from maskc.cli.subjects import build_of
    from maskc.driver.models import model_for
    from maskc.leak.campaign import run_campaign, run_control
    from maskc.leak.export import FILES
    from maskc.leak.remote import RemoteSimulator
    from maskc.leak.simulator import Simulator
    from maskc.leak.wording import verdict_data, verdict_lines, worst_rows
    from maskc.proof.whole import status_of

    same = ("traces", "test_order", "noise", "seed", "fixed", "repeat", "jobs")
    settings = Settings(**{name: getattr(arguments, name) for name in same}, masks=arguments.masks == "on")
    output: Path | None = arguments.output
    if arguments.export and output is None:
        raise MaskcError("--export needs a folder; name one with -o DIR")
    # Seeing a flawed gadget leak is the point, and the build is thrown away.
    arguments.allow_insecure = True
    with nullcontext() if arguments.scheduler is None else cluster(arguments.scheduler) as client:
        with build_of(arguments) as (folder, manifest):
            model = model_for(arguments.model, folder, manifest)
            simulator = RemoteSimulator(folder, model, client) if client else Simulator(folder, model)
        if output:
            output.mkdir(parents=True, exist_ok=True)
        with progress_bar("simulated traces") as progress:
            result = run_campaign(simulator, settings, progress, output if arguments.export else None)
        control = run_control(result)

    lines = list(verdict_lines(result, control))
    if len(rows := worst_rows(result)) > 1:
        lines += ["", columns(rows, "  ")]
    files = []
    if output:
        from maskc.leak.plot import PLOT, write_plot

        write_plot(result, manifest.title, output / PLOT)
        files = [str(output / name) for name in (PLOT, *(FILES if arguments.export else ()))]
        lines += ["", f"wrote {', '.join(files)}"]
    data = {**manifest.identity, **verdict_data(result, control), "files": files}
    return Report(f"{manifest.title}: " + "\n".join(lines), data, status_of(data["verdict"]))
