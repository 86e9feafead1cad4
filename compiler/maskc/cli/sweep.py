"""`maskc sweep`."""

from __future__ import annotations

import shlex
from argparse import Namespace
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from maskc.build.families import TABLE
from maskc.build.options import Options
from maskc.build.relink import require_linked
from maskc.build.user_code import own_imports
from maskc.cli.arguments import given_options
from maskc.cli.progress import progress_bar
from maskc.cli.report import Report, columns
from maskc.cli.sources import is_build_folder, is_entry
from maskc.errors import ExitStatus, MaskcError, Place
from maskc.firmware.toolchain import QEMU, require_cross_compiler
from maskc.manifest import Manifest
from maskc.output import write_together
from maskc.sweep import formatting
from maskc.sweep.fastest import fastest_plan, fastest_table
from maskc.sweep.grid import Axes, orders_from
from maskc.sweep.plan import SETTINGS, Plan, plan
from maskc.sweep.ranking import winners_text
from maskc.sweep.reports import Sweep
from maskc.sweep.rows import Row, exit_status
from maskc.sweep.runner import run
from maskc.verify.binary import is_compilers_own

_SHOWN_FAILURES = 5


def sweep_command(arguments: Namespace) -> Report:
    planned = _plan(arguments)
    require_cross_compiler()
    QEMU.locate()
    # An unwritable folder fails now, and not after an hour.
    write_together(arguments.output, {}, "the reports")
    use_cache = not arguments.no_cache
    with progress_bar("points") as progress:
        rows = run(planned.points, progress, jobs=arguments.jobs, scheduler=arguments.scheduler, use_cache=use_cache)
    if all(row.status == "inapplicable" for row in rows):
        raise MaskcError(f"no point of this sweep applies; {rows[0].name} at order {rows[0].order}: {rows[0].reason}")
    sweep = Sweep(shlex.join(["maskc", *arguments.words]), rows, planned.tables)
    files, status = sweep.files(), exit_status(rows)
    if arguments.fastest and status in (ExitStatus.FINE, ExitStatus.UNDECIDED):
        files[TABLE] = fastest_table(rows).encode()
    write_together(arguments.output, files, "the reports")
    paths = [str(arguments.output / name) for name in files]
    last = f"{formatting.tally(rows)}; {sum(row.cached for row in rows):,} from the cache\nwrote {', '.join(paths)}"
    return Report(formatting.printable("\n\n".join([*_paragraphs(sweep), last])), sweep.data | {"files": paths}, status)


def _plan(arguments: Namespace) -> Plan:
    options = given_options(arguments)
    hardenings = [name.strip() for text in options.pop("harden", []) for name in _split_names(text)]
    values: dict[str, list[str]] = {}
    for name, value in arguments.parameter:
        values.setdefault(name, []).append(value)
    options.pop("parameters", None)
    axes = Axes(
        orders=orders_from(",".join(options.pop("order"))) if "order" in options else None,
        hardenings=hardenings,
        values=values,
        options=options,
        settings={name: value for name in SETTINGS if (value := getattr(arguments, name)) is not None},
    )
    if arguments.fastest:
        if arguments.sources or axes.orders or hardenings or values or options or arguments.price is not None:
            raise MaskcError("--fastest has its own sources, orders, parameters, hardening and cost of random words")
        return fastest_plan(axes)
    if not arguments.sources:
        raise MaskcError("name what to sweep: a gadget, a family, a file or a project (see 'maskc sweep --help')")
    return plan([_options_of(Path(name)) if is_build_folder(name) else name for name in arguments.sources], axes)


def _split_names(text: str) -> list[str]:
    return [text] if Path(text).is_file() else text.split(",")


def _options_of(folder: Path) -> Options:
    if is_entry(str(folder)):
        raise MaskcError(
            "a sweep builds each gadget alone, so it takes no library; name its sources", Place(str(folder))
        )
    require_linked(folder, manifest := Manifest.read(folder))
    with own_imports():
        is_from_source = is_compilers_own(folder)
    if not is_from_source:
        message = "a sweep builds from the source, and that no longer gives this folder; build it again"
        raise MaskcError(message, Place(str(folder)))
    return Options.of(manifest)


def _paragraphs(sweep: Sweep) -> Iterator[str]:
    tested = any("leak" in row.results for row in sweep.rows)

    def cells(row: Row) -> list[str]:
        figures = (formatting.number_text(row.figures.get(name)) for name in formatting.FIGURES)
        verdicts = [row.property_name or "-", row.verdict or "-", *[row.data("leak").get("verdict", "-")] * tested]
        lengths = [row.lengths_text or "-"] * sweep.has_lengths
        return [row.name, str(row.order), row.harden, *figures, *lengths, *verdicts, formatting.status_text(row)]

    checks = [*["lengths"] * sweep.has_lengths, "property", "verdict", *["t-test"] * tested, "status"]
    heading = ["gadget", "order", "harden", *formatting.FIGURES.values(), *checks]
    table = columns([heading, *map(cells, sweep.rows)], right=[1, *range(3, 3 + len(formatting.FIGURES))])
    prices = formatting.prices_text(sweep.rows)
    yield f"One call of each, with {prices}; cycles{' and traces' * tested} are simulated.\n{table}"
    failures = [row for row in sweep.rows if row.verdict == "leak" or row.data("leak").get("verdict") == "leak"]
    for row in failures[:_SHOWN_FAILURES]:
        yield f"{row.name}, harden {row.harden}: {row.text('verify' if row.verdict == 'leak' else 'leak')}"
    if len(failures) > _SHOWN_FAILURES:
        yield f"report.html has the witnesses of {len(failures) - _SHOWN_FAILURES} more leaks."
    yield from map(_table_text, sweep.tables)
    if sweep.data["crossovers"] and not sweep.tables:
        yield "\n".join(map(_ranking_text, sweep.data["crossovers"]))


def _ranking_text(ranking: Mapping[str, Any]) -> str:
    cost = formatting.cost_text(ranking)
    return f"fastest {ranking['job']}, {ranking['hardening']}, with {cost}: {winners_text(ranking)}"


def _table_text(table: Mapping[str, Any]) -> str:
    def text(cell: Mapping[str, Any]) -> str:
        quoted = "" if cell["quoted"] is None else f" ({formatting.quoted_text(cell)})"
        return (
            formatting.ours_text(cell)
            + ("?" if cell["status"] == "undecided" and cell["ours"] is not None else "")
            + quoted
        )

    lines = [["", *table["columns"]], *([row["label"], *map(text, row["cells"])] for row in table["rows"])]
    credit = f"; in brackets, quoted from {table['quoted_from']}" if table["quoted_from"] else ""
    return (
        f"{table['title']} (simulated; ? has no verdict{credit})\n{columns(lines, '  ', right=range(1, len(lines[0])))}"
    )
