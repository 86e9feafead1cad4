"""Building a point, and running, verifying and t-testing it, as the commands of those names do."""

from __future__ import annotations

import base64
import io
from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path

from maskc.binary.measure import priced_emulator
from maskc.binary.price import PERIODS
from maskc.build.bench import bench
from maskc.build.driver import built
from maskc.build.program import Program
from maskc.build.run import check
from maskc.errors import CheckFailedError, MaskcError, as_error
from maskc.given_inputs import read_inputs
from maskc.leakage_model import model_for
from maskc.lengths import Given
from maskc.manifest import Manifest
from maskc.sweep.task import Result, Results, Task, failure
from maskc.verify.prover import cache_folder
from maskc.verify.report import verdict_text
from maskc.verify.verdict import verify


def run_stages(task: Task) -> Results:
    """A stage that fails does not stop the others, unless it is the build."""
    results: Results = {}
    try:
        task.installation.require_here()
        with built(task.point.options) as (folder, manifest):
            _require_same(task.source_digest or manifest.source_digest, manifest)
            for stage in task.stages:
                try:
                    results[stage] = {"cacheable": True, **_run_stage(stage, task, folder, manifest)}
                except Exception as error:
                    results[stage] = failure(as_error(error), stage)
    except Exception as error:
        results["build"] = failure(as_error(error))
    return results


def _require_same(digest: str, manifest: Manifest) -> None:
    if digest != manifest.source_digest:
        raise MaskcError("the source gives other code each time that it runs, or on this worker")


def _run_stage(stage: str, task: Task, folder: Path, manifest: Manifest) -> Result:
    given = read_inputs(task.point.options.inputs, manifest)
    if stage == "build":
        return {"manifest": manifest.to_json(), **_figures(folder, given)}
    if stage == "run":
        return {"data": asdict(check(folder, manifest, given))}
    return _verify(task, folder, manifest) if stage == "verify" else _leak(task, folder, manifest, given)


def _figures(folder: Path, given: Given) -> Result:
    """With free random words and at each clock, so that the cache serves every price."""
    clocks = list(PERIODS) if isinstance(priced_emulator(folder, None).price, str) else []
    free, *timed = bench(folder, [0, *clocks], has_source=True, given=given)
    # A call that ends early must not be ranked among whole ones.
    for figures in (free, *timed):
        if status := figures.pop("returned"):
            message = f"the timed call fails with {status}, as the reference function states"
            raise CheckFailedError(
                f"{message}; give the gadget a sample that succeeds, or set inputs in a project file"
            )
    return {"figures": free, "clocks": dict(zip(clocks, timed, strict=True))}


def _verify(task: Task, folder: Path, manifest: Manifest) -> Result:
    program = Program.of(task.point.options)
    _require_same(program.digest, manifest)
    verdict = verify(
        program,
        lambda: nullcontext((folder, manifest)),
        task.point.settings.question(),
        cache_folder() if task.use_cache else None,
        rng=manifest.rng,
    )
    return {"data": verdict, "text": verdict_text(verdict)}


def _leak(task: Task, folder: Path, manifest: Manifest, given: Given) -> Result:
    # These are slow to load, and few sweeps need them.
    from maskc.leak.assessment import assess
    from maskc.leak.plot import write_plot
    from maskc.leak.report import verdict_data, verdict_lines
    from maskc.leak.settings import Settings

    settings, plot = task.point.settings, io.BytesIO()
    assessment = assess(
        folder,
        model_for(settings.model, folder, manifest),
        Settings(traces=settings.traces, inputs=given, jobs=1),
        has_source=True,
    )
    write_plot(assessment.result, manifest.title, plot)
    return {
        "data": verdict_data(assessment),
        "text": "\n".join(verdict_lines(assessment)),
        "plot": base64.b64encode(plot.getvalue()).decode(),
    }
