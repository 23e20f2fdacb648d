import subprocess
import sys
import time
from functools import partial

import pytest
from distributed import Client, LocalCluster

from ga_elm.evaluation.running import Outcome, Store, Task, cluster, run_tasks

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}


def tasks_of(work, count):
    return [Task(str(n), {"n": n}, partial(work, n)) for n in range(count)]


def inverse(n):
    return Outcome({"inverse": 1 / n})


def test_only_missing_and_failed_tasks_run_again(tmp_path):
    store = Store(tmp_path, "example", 1)
    first = run_tasks(tasks_of(inverse, 2), store)
    assert first == [
        {"n": 0, "error": "ZeroDivisionError: division by zero"},
        {"n": 1, "inverse": 1},
    ]
    second = run_tasks(tasks_of(lambda n: Outcome({"again": True}), 3), store)
    assert ["again" in record for record in second] == [True, False, True]


def test_a_serial_run_leaves_dasks_globals_alone():
    script = """
import random, distributed.scheduler, dask.sizeof
from ga_elm.evaluation.running import Outcome, Task, run_tasks
run_tasks([Task("0", {}, lambda: Outcome({}))])
assert distributed.scheduler.random is dask.sizeof.random is random
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_processes_end_in_silence():
    script = """
from ga_elm.evaluation.running import Outcome, Task, run_tasks
print(run_tasks([Task(str(n), {}, lambda: Outcome({})) for n in range(3)], jobs=2))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.stdout, ended.stderr) == ("[{}, {}, {}]\n", "")


def test_a_scheduler_without_workers_gets_a_message(monkeypatch):
    monkeypatch.setattr(cluster, "_SECONDS_WITHOUT_WORKERS", 0)
    with (
        LocalCluster(n_workers=0, **LOCAL) as empty,
        pytest.warns(UserWarning, match="has no workers; waiting"),
        pytest.raises(ConnectionError, match="has no workers; start one"),
    ):
        run_tasks(tasks_of(inverse, 2), client=empty.scheduler_address)


def test_a_lost_scheduler_gets_a_message(tmp_path):
    def slow(n):
        time.sleep(n)
        return Outcome({})

    class ClosingStore(Store):
        def add(self, *stored):
            super().add(*stored)
            doomed.close()

    store = ClosingStore(tmp_path, "example", 1)
    with (
        LocalCluster(n_workers=1, threads_per_worker=1, **LOCAL) as doomed,
        Client(doomed.scheduler_address, timeout=1) as client,
        pytest.raises(ConnectionError, match="was lost"),
    ):
        run_tasks(tasks_of(lambda n: slow(n % 2), 12), store, client=client)
    assert store.records()
