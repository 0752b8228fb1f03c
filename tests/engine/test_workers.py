import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from distributed import Client
from random_graphs import random_graph

import engine
import kst
from engine.workers import spread


@pytest.fixture
def cluster(tmp_path):
    """A real scheduler with two worker processes, all on loopback."""
    with ExitStack() as stack:

        def start(program, *options):
            command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options]
            command += ["--scheduler-file", tmp_path / "scheduler.json", "--host", "127.0.0.1"]
            command += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(
                subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL)
            )
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(
            scheduler_file=tmp_path / "scheduler.json", timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, workers


def test_a_cluster_that_loses_a_worker_gives_the_same_results(cluster, tmp_path):
    address, workers = cluster
    model, killed_at = kst.Model(random_graph(40, 2, seed=3, reach=8)), []

    def kill_one(done, total):
        if not killed_at:
            workers[0].kill()
            killed_at.append(done)

    remote = engine.simulate(
        model, 400, tmp_path / "remote.db", learn=3, workers=address, progress=kill_one
    )
    local = engine.simulate(model, 400, tmp_path / "local.db", learn=3, workers=1)
    assert killed_at[0] < 100 and workers[0].wait() == -signal.SIGKILL
    assert remote == local
    with engine.Log(tmp_path / "remote.db") as a, engine.Log(tmp_path / "local.db") as b:
        assert list(a.db["answers"].rows) == list(b.db["answers"].rows)


def test_local_workers_are_other_processes_and_keep_the_order():
    results = list(spread(lambda job: (job, os.getpid()), range(9), workers=2))
    assert [job for job, _ in results] == list(range(9))
    assert os.getpid() not in {pid for _, pid in results}


def test_an_address_that_is_none_gets_a_message():
    with pytest.raises(kst.KstError, match="No Dask scheduler"):
        list(spread(abs, [1], workers="nonsense://127.0.0.1:1"))


def test_a_local_worker_that_dies_gets_a_message():
    with pytest.raises(kst.KstError, match="died"):
        list(spread(os._exit, [1, 1], workers=2))
