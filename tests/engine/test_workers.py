import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from functools import partial

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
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

        scheduler = start("scheduler", "--port", "0")
        workers = [start("worker", "--nthreads", "1", "--no-nanny") for _ in range(2)]
        with Client(
            scheduler_file=tmp_path / "scheduler.json", timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(2, timeout=90)
            address = client.scheduler.address
        yield address, scheduler, workers


def test_a_cluster_fits_and_evaluates_as_one_machine_does(cluster):
    address, on_cluster = cluster[0], partial(spread, workers=cluster[0])
    structure, rng = random_graph(6, 2, seed=1), np.random.default_rng(0)
    known = structure.state_matrix()[rng.integers(structure.count_states(), size=100)]
    answers = pd.DataFrame(1 * (known ^ (rng.random(known.shape) < 0.1)), columns=structure.items)

    with Client(address, set_as_default=False) as client:

        def tasks_done():
            return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

        for kind, options in ("classes", {"starts": 3}), ("slm", {"restarts": 2}):
            before = tasks_done()
            remote = kst.fit(structure, answers, kind, map=on_cluster, **options)
            assert tasks_done() == before + 3
            local = kst.fit(structure, answers, kind, **options)
            assert remote.model.to_dict() == local.model.to_dict()
        before = tasks_done()
        remote = engine.evaluate(answers, structure, workers=address)
        assert tasks_done() == before + 2 * 4 + 3  # the starts of two fits, and three predictors
    for workers in 1, None:
        assert remote.to_dict() == engine.evaluate(answers, structure, workers=workers).to_dict()


def test_a_cluster_that_loses_a_worker_gives_the_same_results(cluster, tmp_path):
    address, _, workers = cluster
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


def test_a_scheduler_that_stops_midway_gets_a_message(cluster):
    address, scheduler, _ = cluster
    results = spread(time.sleep, [0.05] * 100, address)
    next(results)
    scheduler.kill()
    with pytest.raises(kst.KstError, match="stopped"):
        list(results)


def test_without_workers_there_is_a_note_and_then_a_message(caplog, monkeypatch):
    monkeypatch.setattr("engine.workers._GLANCE", 0.05)
    caplog.set_level("INFO", "kst")
    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://"}
    with (
        dask.config.set({"distributed.comm.timeouts.connect": "1s"}),
        LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **where) as local,
    ):
        results = spread(abs, range(-50, 0), local.scheduler_address)
        assert next(results) == 50
        local.scale(0)
        while local.scheduler.workers:
            time.sleep(0.01)
        for rest in results, spread(abs, [1], local.scheduler_address):  # midway, and at the start
            with pytest.raises(kst.KstError, match="has had no workers for 1 seconds"):
                list(rest)
        assert caplog.text.count("has no workers. Waiting 1 s for one.") == 2

        threading.Timer(0.3, local.scale, [1]).start()
        assert list(spread(abs, [-1, -2], local.scheduler_address)) == [1, 2]


def test_local_workers_are_other_processes_and_keep_the_order():
    results = list(spread(lambda job: (job, os.getpid()), range(9), workers=2))
    assert [job for job, _ in results] == list(range(9))
    assert os.getpid() not in {pid for _, pid in results}


def test_short_compiled_jobs_run_at_once_in_threads_and_keep_the_order():
    meeting = threading.Barrier(2, timeout=30)  # a job alone would wait in vain
    results = spread(lambda job: (job, meeting.wait() < 2, os.getpid()), range(6), compiled=True)
    assert list(results) == [(job, True, os.getpid()) for job in range(6)]


def test_an_address_that_is_none_gets_a_message():
    with pytest.raises(kst.KstError, match="No Dask scheduler"):
        list(spread(abs, [1], workers="nonsense://127.0.0.1:1"))


def test_a_local_worker_that_dies_gets_a_message():
    with pytest.raises(kst.KstError, match="died"):
        list(spread(os._exit, [1, 1], workers=2))
