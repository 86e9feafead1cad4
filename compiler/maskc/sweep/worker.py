"""A process for each point, so that a crash costs one row and no point sees another's imports.

The process lives only as long as its standard input stays open, so it ends with whatever started it.
"""

from __future__ import annotations

import json
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from maskc.build.reads import ReadTracker
from maskc.crashes import CrashError
from maskc.errors import MaskcError
from maskc.sweep.stages import run_stages
from maskc.sweep.task import Results, Task, failure

_RESULTS = "results.json"
_running: set[subprocess.Popen[bytes]] = set()


def run_in_subprocess(task: Task) -> Results:
    with tempfile.TemporaryDirectory(prefix="maskc-", ignore_cleanup_errors=True) as scratch:
        # -P, since a file in the working folder must not stand in for a module.
        command, log = [sys.executable, "-P", "-m", __name__, scratch], Path(scratch, "log")
        with log.open("wb") as output:
            process = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=output, stderr=output, bufsize=0, start_new_session=True
            )
        with process:
            _running.add(process)
            assert process.stdin
            with suppress(BrokenPipeError, ValueError), os.fdopen(process.stdin.fileno(), "wb", closefd=False) as pipe:
                pickle.dump(task, pipe)
            status = process.wait()
            _running.discard(process)
        with suppress(OSError, ValueError):
            results: Results = json.loads(Path(scratch, _RESULTS).read_bytes())
            return results
        last_line = log.read_text(errors="replace").strip().splitlines()[-1:] if log.exists() else []
    how = f"was killed by signal {-status}" if status < 0 else f"stopped with status {status}"
    return {"build": failure(CrashError(": ".join([f"its process {how}", *last_line])))}


def stop_all() -> None:
    for process in list(_running):
        assert process.stdin
        process.stdin.close()


def _exit_with_parent(parent: int, scratch: Path) -> None:
    os.read(parent, 1)
    shutil.rmtree(scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def _has_files_of(task: Task) -> bool:
    try:
        return all(Path(name).read_bytes() == data for name, data in task.files.items())
    except OSError:
        return False


def _main(scratch: Path) -> None:
    task: Task = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_exit_with_parent, args=(os.dup(0), scratch), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    tempfile.tempdir = str(scratch)
    root = scratch.resolve() / "files"
    task = task if _has_files_of(task) else task.relocated(root)
    reads = ReadTracker(task.files)
    results = {stage: result | {"reads": reads.others} for stage, result in run_stages(task).items()}
    if reads.changed:
        results = {"build": failure(MaskcError(f"{reads.changed} changed while this point ran; sweep again"))}
    (scratch / _RESULTS).write_text(json.dumps(results).replace(json.dumps(str(root))[1:-1], ""), encoding="ascii")


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
