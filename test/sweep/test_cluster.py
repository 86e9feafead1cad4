"""Sweeps and trace campaigns on a Dask cluster of this machine, which loses a worker on the way."""

import os
import signal
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

from maskc.sweep.plan import Axes, plan
from maskc.sweep.task import Task
from maskc.sweep.worker import run_in_subprocess
from support.sources import marked_line, write_source


@pytest.fixture
def cluster(maskc):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1, "memory_limit": None}
    with LocalCluster(n_workers=2, **options) as local, Client(local, set_as_default=False) as client:
        yield client


class Killer(threading.Thread):
    """Kills a busy worker once so many tasks have finished."""

    def __init__(self, client, name, after):
        super().__init__(daemon=True)
        self.client, self.prefix, self.after, self.victim = client, name, after, None
        self.pids = client.run(os.getpid)
        self.start()

    def run(self):
        scheduler = self.client.cluster.scheduler
        while self.victim is None:
            tasks = scheduler.task_prefixes.get(self.prefix)
            busy = [address for address, worker in list(scheduler.workers.items()) if worker.processing]
            if tasks and tasks.state_counts["memory"] >= self.after and busy:
                self.victim = busy[0]
                os.kill(self.pids[self.victim], signal.SIGKILL)
            time.sleep(0.002)


def test_a_sweep_survives_a_worker(maskc, cluster):
    words = ["sweep", "secand", "refresh", "--orders", "1-2", "--property", "ni", "-o", "out", "--json"]
    killer = Killer(cluster, "run_in_subprocess", 1)
    outcome = maskc(*words, "--scheduler", cluster.scheduler.address)
    assert killer.victim
    assert (outcome.status, [point["verdict"] for point in outcome.json["points"]]) == (0, ["proved"] * 8)
    assert outcome.json["points"][3]["cycles"] == maskc("bench", "secand.pini", "--order", 2, "--json").json["cycles"]
    assert all(point["cached"] for point in maskc(*words).json["points"])


def test_a_campaign_survives_a_worker_and_gives_the_same_result(maskc, cluster):
    words = ["leak", "a2b.one_hot", "--traces", 60_000, "--noise", 1, "--json"]
    killer = Killer(cluster, "simulate", 5)
    outcome = maskc(*words, "--scheduler", cluster.scheduler.address)
    assert killer.victim
    assert (outcome.status, outcome.json) == (0, maskc(*words).json)


def test_a_worker_needs_none_of_the_users_files(tmp_path):
    (tmp_path / "far_neighbour.py").write_text("def expected(x): return x")
    source = write_source(
        tmp_path,
        """
        from far_neighbour import expected

        @gadget(claims=PROBING, reference=expected)
        def f(x: B) -> B:
            return Shares([x[0] ^ x[1], x[1] & 0])  # here
        """,
    )
    (point,) = plan([str(source)], Axes(orders=[1])).points
    task, line = Task.of(point, use_cache=False), marked_line(source)
    for name in task.files:
        Path(name).unlink()
    results = run_in_subprocess(task)
    assert results["run"]["data"]["against"] == "the reference function"
    assert f": {source}:{line}:" in results["verify"]["text"]
    assert "other code" in run_in_subprocess(replace(task, source_digest="0"))["build"]["error"]


@pytest.mark.parametrize("command", [["sweep", "-o", "out"], ["leak"]])
def test_without_dask_the_message_names_the_extra(maskc, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = maskc(*command, "secand.isw", "--scheduler", "tcp://127.0.0.1:8786")
    assert (outcome.status, "pip install distributed" in outcome.err) == (2, True)
