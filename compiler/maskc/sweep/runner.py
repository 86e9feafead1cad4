"""Taking every point through its stages: from the cache, on this machine, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import replace

from maskc.errors import CrashError, MaskcError
from maskc.parallel import cluster, cores
from maskc.sweep.cache import load_results, save_results
from maskc.sweep.formatting import progress_text
from maskc.sweep.point import Point
from maskc.sweep.rows import Row
from maskc.sweep.task import Results, Task, failure
from maskc.sweep.worker import run_in_subprocess, stop_all

Finished = Generator[tuple[int, Results], None, None]  # by the task's position


def run(
    points: Sequence[Point],
    progress: Callable[[int, int, str], None],
    *,
    jobs: int | None,
    scheduler: str | None,
    use_cache: bool,
) -> list[Row]:
    results: list[Results] = [{} for _ in points]
    tasks: dict[int, Task] = {}
    cached = set()
    for number, point in enumerate(points):
        if point.refusal:
            continue
        try:
            task = Task.of(point, use_cache)
        except MaskcError as error:
            results[number] = {"build": failure(error)}
            continue
        known = results[number] = load_results(task) if use_cache else {}
        missing = tuple(stage for stage in task.stages if stage not in known)
        if missing and "error" not in known.get("build", {}):
            tasks[number] = replace(task, stages=missing)
        else:
            cached.add(number)
    if tasks:
        progress(done := len(points) - len(tasks), len(points), f"{len(tasks):,} to run")
        finished = _run_locally(tasks, jobs or cores()) if scheduler is None else _run_on_cluster(tasks, scheduler)
        with closing(finished):
            for number, fresh in finished:
                if use_cache:
                    save_results(tasks[number], fresh)
                results[number] = fresh if "error" in fresh.get("build", {}) else results[number] | fresh
                row = Row.of(points[number], results[number], cached=False)
                progress(done := done + 1, len(points), progress_text(row))
    return [Row.of(point, results[number], cached=number in cached) for number, point in enumerate(points)]


def _run_locally(tasks: dict[int, Task], jobs: int) -> Finished:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(run_in_subprocess, task): number for number, task in tasks.items()}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_all()


def _run_on_cluster(tasks: dict[int, Task], address: str) -> Finished:
    with cluster(address) as client:
        from distributed import KilledWorker
        from distributed import as_completed as as_finished

        futures = {client.submit(run_in_subprocess, task, pure=False): number for number, task in tasks.items()}
        for future in as_finished(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except KilledWorker:
                yield futures[future], {"build": failure(CrashError("each worker that took it died"))}
