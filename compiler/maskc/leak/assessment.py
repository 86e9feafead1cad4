"""All that `maskc leak` simulates for one build: a campaign on each path, and a control with the masks off."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from maskc.contract import Linked
from maskc.leak.campaign import Destination, Result, default_traces, run_campaign, run_control
from maskc.leak.coverage import Gap, cover
from maskc.leak.public_inputs import Publics
from maskc.leak.secret_inputs import Secrets
from maskc.leak.settings import Progress, Settings
from maskc.leak.side_file import CONTROL
from maskc.leak.simulator import Simulator
from maskc.lengths import Given


@dataclass(frozen=True)
class Assessment:
    results: list[Result]  # one for each path, up to the first that leaks
    result: Result  # the one that is reported
    control: Result | None
    gaps: list[Gap]


def assess(
    linked: Linked,
    model: Path,
    settings: Settings,
    progress: Progress = lambda *_: None,
    export: Path | None = None,
    simulator_of: Callable[[Linked, Path, Publics, Given, Secrets], Simulator] = Simulator,
    *,
    has_source: bool = False,
) -> Assessment:
    """The path that is reported and exported is the one that leaks, or else the longest.

    With its source, a gadget that declassifies is also tried on its `sample`.
    """
    coverage = cover(linked, settings.seed, settings.inputs, has_source=has_source)
    paths = [
        (
            simulator_of(linked, model, publics, settings.inputs, secrets),
            Destination(export, list(map(str, gaps))) if export else None,
        )
        for publics, secrets, gaps in zip(coverage.paths, coverage.secrets, coverage.gaps_of, strict=True)
    ]
    paths.sort(key=lambda path: -path[0].instructions)
    settings = replace(settings, traces=settings.traces or default_traces(sum(s.instructions for s, _ in paths)))
    results: list[Result] = []
    for simulator, destination in paths:
        result = run_campaign(simulator, settings, progress, None if results else destination)
        results.append(replace(result, paths=len(paths)))
        if results[-1].leaks:
            break
    position = len(results) - 1 if results[-1].leaks else 0
    result, (simulator, destination) = results[position], paths[position]
    if position and destination:
        run_campaign(simulator, settings, progress, destination)
    control = run_control(result, destination and replace(destination, folder=destination.folder / CONTROL))
    # The longest path may handle no secret.
    for other in results[1:]:
        if control and not control.leaks:
            control = run_control(other)
    return Assessment(results, result, control, coverage.gaps)
