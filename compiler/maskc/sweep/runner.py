"""Taking every point through its stages: from the cache, on this machine, or on a cluster."""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import dataclass, replace

from maskc.crashes import CrashError
from maskc.errors import MaskcError
from maskc.parallel import cluster, cores
from maskc.sweep.point import Point
from maskc.sweep.rows import Row
from maskc.sweep.store import recall, remember
from maskc.sweep.task import Results, Task, failure
from maskc.sweep.worker import examine_apart, stop_all

Finished = Generator[tuple[int, Results], None, None]  # by the task's position


@dataclass(frozen=True, kw_only=True)
class Means:
    jobs: int | None = None
    scheduler: str | None = None
    use_cache: bool = True


def run(points: Sequence[Point], means: Means, progress: Callable[[int, int], None]) -> list[Row]:
    results: list[Results] = [{} for _ in points]
    tasks: dict[int, Task] = {}
    cached = set()
    for number, point in enumerate(points):
        if point.refusal:
            continue
        try:
            task = Task.of(point, means.use_cache)
        except MaskcError as error:
            results[number] = {"build": failure(error)}
            continue
        known = results[number] = recall(task) if means.use_cache else {}
        missing = tuple(stage for stage in task.stages if stage not in known)
        if missing and "error" not in known.get("build", {}):
            tasks[number] = replace(task, stages=missing)
        else:
            cached.add(number)
    progress(done := len(points) - len(tasks), len(points))
    if tasks:
        finished = _here(tasks, means.jobs or cores()) if means.scheduler is None else _remotely(tasks, means.scheduler)
        with closing(finished):
            for number, fresh in finished:
                if means.use_cache:
                    remember(tasks[number], fresh)
                results[number] = fresh if "error" in fresh.get("build", {}) else results[number] | fresh
                progress(done := done + 1, len(points))
    return [Row.of(point, results[number], cached=number in cached) for number, point in enumerate(points)]


def _here(tasks: dict[int, Task], jobs: int) -> Finished:
    pool = ThreadPoolExecutor(jobs)
    try:
        futures = {pool.submit(examine_apart, task): number for number, task in tasks.items()}
        yield from ((futures[future], future.result()) for future in as_completed(futures))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        stop_all()


def _remotely(tasks: dict[int, Task], address: str) -> Finished:
    with cluster(address) as client:
        from distributed import KilledWorker
        from distributed import as_completed as as_finished

        futures = {client.submit(examine_apart, task, pure=False): number for number, task in tasks.items()}
        for future in as_finished(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except KilledWorker:
                yield futures[future], {"build": failure(CrashError("each worker that took it died"))}
