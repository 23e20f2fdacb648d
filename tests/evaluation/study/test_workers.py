import itertools
import os
import signal
import time
from random import random

import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster

import ga_elm
from ga_elm import grid


def results(study):
    return study.runs.drop(columns="seconds")


def test_processes_equal_a_serial_run_and_survive_failures(study):
    def crash(one):
        os._exit(1)

    good = {
        "own": {"mutation": lambda one: ga_elm.mutNeuron(one)},
        "stock": {"crossover": "uniform"},
    }
    bad = {"raises": {"mutation": lambda one: 1 / 0}, "crashes": {"mutation": crash}}
    parallel = study(good | bad, "parallel", jobs=2, repeats=1)
    causes = parallel.failures.set_index("variant").error
    assert causes.str.split(":").str[0].to_dict() == {
        "raises": "ZeroDivisionError",
        "crashes": "TerminatedWorkerError",
    }
    assert parallel.losses("data").equals(study(good, repeats=1).losses("data"))


def test_a_dask_cluster_equals_a_serial_run_though_a_worker_is_killed(study, tmp_path):
    marker, parent = tmp_path / "killed", os.getpid()

    def kill_a_worker_once(one):
        if os.getpid() != parent and not marker.exists():
            marker.touch()
            time.sleep(0.2)
            os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
        return ga_elm.mutPerGene(one)

    def beside_dask(one):
        sizeof(list(range(100)))  # Samples the list, as a worker's event loop does meanwhile.
        return ga_elm.mutPerGene(one)

    def blind(problem):
        while True:
            problem([2 * random() - 1 for _ in problem.lower])

    variants = grid(mutation=[kill_a_worker_once, beside_dask])
    variants += grid(algorithm=["de", blind])
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        study(variants, "dask", client=client, repeats=3)
        remote = study(variants, "dask", client=cluster.scheduler_address, repeats=4)
    assert marker.exists()
    serial = study(variants, repeats=4)
    alike = remote.runs.mutation != "beside_dask"
    assert results(remote)[alike].equals(results(serial)[alike])
    assert remote.runs[~alike].train_loss.tolist() == (
        serial.runs.query("mutation == 'kill_a_worker_once'").train_loss.tolist()
    )


def test_each_run_starts_from_the_operator_as_it_was_given(study):
    class Cooling:
        calls = 0

        def __call__(self, one):
            self.calls += 1
            return ga_elm.mutPerGene(one, 1 / (1 + self.calls / 20))

    calls = 0

    def cooling(one):
        nonlocal calls
        calls += 1
        return ga_elm.mutPerGene(one, 1 / (1 + calls / 20))

    given = Cooling()
    variants = {"object": {"mutation": given}, "closure": {"mutation": cooling}}
    serial = study(variants)
    assert given.calls == calls == 0
    assert results(serial).equals(results(study(variants, "parallel", jobs=2)))
    losses = serial.losses("data")
    assert losses["object"].equals(losses["closure"])


def test_a_function_that_holds_the_global_generator_is_still_seeded(study):
    def imported(one, draw=random):
        return ga_elm.mutPerGene(one, draw())

    def through_the_module(one):
        import random

        return ga_elm.mutPerGene(one, random.random())

    losses = study(grid(mutation=[imported, through_the_module])).losses("data")
    assert losses["imported"].equals(losses["through_the_module"])


def test_a_function_that_cannot_be_copied_still_runs_here(study):
    rates = (0.1 for _ in itertools.count())
    with pytest.warns(UserWarning, match="cannot be copied"):
        done = study([{"mutation": lambda one: ga_elm.mutPerGene(one, next(rates))}], repeats=1)
    assert done.failures.empty
