"""The results of earlier sweeps, each under a digest of what it depends on."""

from __future__ import annotations

import json
from contextlib import suppress

from typing_extensions import TypedDict

from maskc.build.reads import digest_of
from maskc.errors import MaskcError
from maskc.output import write_together
from maskc.schemas import validate
from maskc.sweep.task import Result, Results, Task
from maskc.verify.cache import cache_home


class _Entry(TypedDict):
    key: str
    result: Result


def load_results(task: Task) -> Results:
    """An entry counts as missing if it is damaged, or if a file that the user's code read has changed."""
    results: Results = {}
    for stage in task.stages:
        for with_limits in (False, True):
            with suppress(OSError, RuntimeError, ValueError, MaskcError):
                key = task.key(stage, with_limits=with_limits)
                entry = validate(_Entry, json.loads((cache_home() / "points" / key).read_bytes()))
                reads = validate(dict[str, str | None], entry["result"].get("reads"))
                if entry["key"] == key and all(digest_of(name) == was for name, was in reads.items()):
                    results[stage] = entry["result"]
                    break
    return results


def save_results(task: Task, results: Results) -> None:
    """A proof or a leak holds under any limits on time and memory. Any other verdict is kept for its limits only."""
    entries = {}
    for stage, result in results.items():
        if result["cacheable"]:
            is_final = stage != "verify" or result.get("data", {}).get("verdict") in ("proved", "leak")
            key = task.key(stage, with_limits=not is_final)
            entries[key] = json.dumps({"key": key, "result": result}).encode()
    with suppress(MaskcError, RuntimeError):
        write_together(cache_home() / "points", entries, "the cache")
