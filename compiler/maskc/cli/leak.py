"""`maskc leak`. It imports late, since stored traces need no compiler and few tests need a plot."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Iterable
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from maskc.cli.progress import progress_bar
from maskc.cli.report import Report, columns
from maskc.errors import MaskcError
from maskc.leak.settings import Settings
from maskc.parallel import cluster

_FOR_STORED = ("stored", "labels", "control", "window")
_FOR_BOTH = ("command", "words", "json", "test_order", "span", "output")


def leak_command(arguments: Namespace) -> Report:
    # 0 is falsy, but counts as given.
    given = [
        name for name, value in vars(arguments).items() if value is not None and value is not False and value != []
    ]
    if arguments.stored is not None:
        if extra := [name for name in given if name not in (*_FOR_STORED, *_FOR_BOTH)]:
            what = "SOURCE" if "source" in extra else f"--{extra[0].replace('_', '-')}"
            raise MaskcError(f"--from tests traces that are made already, so it takes no {what}")
        return _test_stored(arguments)
    if extra := [name for name in given if name in _FOR_STORED]:
        raise MaskcError(f"--{extra[0]} goes only with --from TRACES")
    if arguments.source is None:
        raise MaskcError("'leak' needs a SOURCE to simulate, or --from TRACES (see 'maskc leak --help')")
    return _test_simulated(arguments)


def _test_stored(arguments: Namespace) -> Report:
    from maskc.leak.analysis import analyse, analyse_control, control_of
    from maskc.leak.report import worst_rows
    from maskc.leak.stored import StoredTraces
    from maskc.leak.stored_report import stored_data, stored_lines, title_of

    settings = Settings(test_order=arguments.test_order, span=arguments.span)
    stored = StoredTraces(arguments.stored, arguments.labels)
    unmasked = control_of(stored, arguments.control)
    if output := arguments.output:
        output.mkdir(parents=True, exist_ok=True)
    with progress_bar("traces, read twice") as progress:
        result = analyse(stored, settings.test_order, arguments.window, progress, settings.span)
    control = analyse_control(result, unmasked)
    files = []
    if output:
        from maskc.leak.plot import PLOT, write_plot

        write_plot(result, title_of(stored), output / PLOT)
        files = [output / PLOT]
    lines = stored_lines(result, control)
    return _report(title_of(stored), lines, worst_rows(result), stored_data(result, control), files)


def _test_simulated(arguments: Namespace) -> Report:
    from maskc.cli.sources import has_source, inputs_of, linked_of
    from maskc.leak.assessment import assess
    from maskc.leak.remote import RemoteSimulator
    from maskc.leak.report import verdict_data, verdict_lines, worst_rows
    from maskc.leak.side_file import CONTROL, FILES, require_no_capture
    from maskc.leak.simulator import Simulator
    from maskc.leakage_model import model_for

    same = ("traces", "test_order", "span", "noise", "seed", "fixed", "repeat", "jobs")
    given = {name: value for name in same if (value := getattr(arguments, name)) is not None}
    settings = Settings(**given, masks=arguments.masks != "off")
    output: Path | None = arguments.output
    if arguments.export and output is None:
        raise MaskcError("--export needs a folder; name one with -o DIR")
    if arguments.export and output:
        require_no_capture(output)
    # Seeing a flawed gadget leak is the point, and the build is thrown away.
    if not arguments.contract:
        arguments.allow_insecure = True
    with (
        nullcontext() if arguments.scheduler is None else cluster(arguments.scheduler) as client,
        linked_of(arguments) as (folder, manifest),
    ):
        settings = replace(settings, inputs=inputs_of(arguments, manifest))
        model = model_for(arguments.model, folder, manifest)
        if output:
            output.mkdir(parents=True, exist_ok=True)
        with progress_bar("simulated traces") as progress:
            simulator_of = partial(RemoteSimulator, client=client) if client else Simulator
            export, source = output if arguments.export else None, has_source(arguments)
            assessment = assess(folder, model, settings, progress, export, simulator_of, has_source=source)
    result = assessment.result

    files = []
    if output:
        from maskc.leak.plot import PLOT, write_plot

        write_plot(result, manifest.title, output / PLOT)
        exported = (*FILES, *[CONTROL] * settings.masks) if arguments.export else ()
        files = [output / name for name in (PLOT, *exported)]
    data = {**manifest.identity, **verdict_data(assessment)}
    return _report(manifest.title, verdict_lines(assessment), worst_rows(result), data, files)


def _report(
    title: str, verdict: Iterable[str], rows: list[list[str]], data: dict[str, Any], files: list[Path]
) -> Report:
    from maskc.verify.verdict import status_of

    lines, names = list(verdict), list(map(str, files))
    lines += ["", columns(rows, "  ")] * (len(rows) > 1) + ["", f"wrote {', '.join(names)}"] * bool(names)
    return Report(f"{title}: " + "\n".join(lines), {**data, "files": names}, status_of(data["verdict"]))
