"""A sweep does again exactly what may have changed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from maskc.build.installation import Installation
from maskc.resources import MODELS
from maskc.sweep import runner
from support.sources import write_source


@pytest.fixture
def work(maskc, monkeypatch):
    """Sweeps, and gives the order and the stages of each task that was run."""
    tasks, examine = [], runner.run_in_subprocess
    monkeypatch.setattr(runner, "run_in_subprocess", lambda task: tasks.append(task) or examine(task))

    def sweep(*words, status=0):
        tasks.clear()
        outcome = maskc("sweep", *words, "-o", "out")
        assert outcome.status == status, outcome.out + outcome.err
        return {task.point.options.order: " ".join(task.stages) for task in tasks}

    return sweep


ALL = "build run verify"


def test_a_wider_sweep_adds_only_what_is_new(work, tmp_path):
    assert work("refresh.sni", "--order", 1) == {1: ALL}
    assert work("refresh.sni", "--orders", "1-2", "-p", "bits=0x20") == {2: ALL}
    assert work("refresh.sni", "--orders", "1-2", "--rng-cycles", 0, "--time-limit", 99, "--harden", "m4") == {}
    assert work("refresh.sni", "--order", 1, "--traces", 200, "--property", "ni") == {1: "verify leak"}
    assert work("refresh.sni", "--order", 1, "--no-cache") == {1: ALL}
    for entry in (tmp_path / "cache/points").iterdir():
        entry.write_text(entry.read_text()[:100])
    assert work("refresh.sni", "--order", 1) == {1: ALL}


def test_an_undecided_point_is_tried_again_with_other_limits(work):
    words = ["secand.pini", "--order", 3]
    assert work(*words, "--time-limit", 0.000001, status=3) == {3: ALL}
    assert work(*words, "--time-limit", 0.000001, status=3) == {}
    assert work(*words) == {3: "verify"}


def test_so_is_one_that_only_hides_since_its_check_of_timing_has_limits(work):
    words = ["ntt", "--order", 0, "-p", "masks=1"]
    assert work(*words, "--time-limit", 0.000001, status=3) == {0: ALL}
    assert work(*words, status=3) == {0: "verify"}


def test_whatever_a_users_gadget_follows_is_a_part_of_the_key(work, tmp_path, monkeypatch):
    write_source(
        tmp_path,
        """
        import os
        from neighbour_of_swept import expected

        @gadget(claims=PINI, reference=expected)
        def f(x: B) -> B:
            return x ^ int(os.environ["FLIP"])
        """,
    )
    neighbour, model = tmp_path / "neighbour_of_swept.py", tmp_path / "own.toml"
    neighbour.write_text("def expected(x): return x")
    model.write_text((MODELS / "m4.toml").read_text())
    monkeypatch.setenv("FLIP", "0")
    words = ["source.py", "--order", 1, "--model", "own.toml"]
    assert (work(*words), work(*words)) == ({1: ALL}, {})
    model.write_text((MODELS / "strict.toml").read_text())
    assert work(*words) == {1: "verify"}
    monkeypatch.setenv("FLIP", "1")
    assert (work(*words[:3], status=1), work(*words[:3], status=1)) == ({1: ALL}, {})
    neighbour.write_text("def expected(x): return x ^ 1")
    assert work(*words[:3]) == {1: ALL}


def test_another_installation_shares_nothing(work, monkeypatch):
    work("refresh.sni", "--order", 1)
    other = Installation("0", Installation.here().versions)
    monkeypatch.setattr(Installation, "here", lambda: other)
    assert work("refresh.sni", "--order", 1, status=2) == {1: ALL}
    assert "a worker has another build of maskc" in Path("out/report.csv").read_text()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_killed_sweep_loses_only_the_point_in_flight(work, tmp_path, stop):
    write_source(
        tmp_path,
        """
        import os, pathlib, time

        def expected(x, n):
            if n == 2 and pathlib.Path("hold").exists():
                pathlib.Path("worker").write_text(str(os.getpid()))
                time.sleep(600)
            return x

        @gadget(claims=PINI, reference=expected)
        def f(x: B, *, n: int = 0) -> B:
            return x
        """,
    )
    Path("hold").touch()
    words = ["source.py", "--order", "1", "--jobs", "1"]
    command = [Path(sys.executable).with_name("maskc"), "sweep", *words, "-p", "n=1,2,3", "-o", "out"]
    with subprocess.Popen(command) as sweep:
        wait_until(lambda: Path("worker").exists() and Path("worker").read_text())
        os.kill(sweep.pid, stop)
    assert sweep.returncode == (130 if stop == signal.SIGINT else -stop)
    status = Path("/proc", Path("worker").read_text(), "cmdline")
    wait_until(lambda: not status.exists() or not status.read_bytes())
    Path("hold").unlink()
    assert (work(*words, "-p", "n=1"), work(*words, "-p", "n=2")) == ({}, {1: ALL})


def test_so_is_whatever_else_its_reference_reads(work, tmp_path):
    write_source(
        tmp_path,
        """
        import pathlib, runpy

        @gadget(claims=PINI, reference=lambda x: x ^ runpy.run_path("by-path.py")["FLIP"])
        def f(x: B) -> B:
            return x
        """,
    )
    Path("by-path.py").write_text("FLIP = 0")
    assert (work("source.py", "--order", 1), work("source.py", "--order", 1)) == ({1: ALL}, {})
    Path("by-path.py").write_text("FLIP = 1")
    assert work("source.py", "--order", 1, status=1) == {1: ALL}


def test_a_source_that_is_saved_while_its_point_runs_gets_no_verdict(work, tmp_path):
    source = write_source(
        tmp_path,
        """
        import pathlib

        def expected(x):
            if pathlib.Path("edited.txt").exists():
                pathlib.Path("edited.txt").replace(__file__)
            return x

        @gadget(claims=SNI, reference=expected)
        def f(x: B) -> B:
            return refresh(x, "linear")
        """,
    )
    original = source.read_text()
    Path("edited.txt").write_text(original.replace("=SNI", "=NI"))
    assert work("source.py", "--order", 2, status=2) == {2: ALL}
    assert "changed while this point ran" in Path("out/report.csv").read_text()
    source.write_text(original)
    assert work("source.py", "--order", 2, status=1) == {2: ALL}
    assert "LEAK, not SNI" in Path("out/report.csv").read_text()
