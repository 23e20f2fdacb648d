"""The classic operators' rates, best-neurons crossover, and how studies scale."""

import argparse
import tempfile
import time

import datasets
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import ga_elm

SMALL_SETS = sorted({*datasets.SETS["regression"], "calce_cs2_35"} - {"naval"})


def problem(folder, name, seed):
    X, X_test, y, y_test = datasets.random_split(folder, name, seed)
    fitness = ga_elm.ELMFitness(X, (y - y.mean()) / y.std())
    return fitness, fitness.loss_on(X_test, (y_test - y.mean()) / y.std())


def rates(folder):
    """Training RMSE after 100 generations, as a geometric mean, relative to the defaults'."""
    problems = [problem(folder, name, 0)[0] for name in ("yacht", "energy", "concrete", "airfoil")]

    def loss(mutations=8, **settings):
        losses = []
        for fitness in problems:
            rate = mutations / np.prod(fitness.shape)
            toolbox = ga_elm.make_toolbox(fitness, mutation_rate=rate, **settings)
            losses += [ga_elm.evolve(toolbox, random_state=seed).loss for seed in range(3)]
        return np.exp(np.mean(np.log(losses)))

    default = loss()
    sweeps = {
        "death_rate": (0.3, 0.5, 0.85),
        "crossover_rate": (0.1, 0.7, 1),
        "mutations": (2, 16, 32),
    }
    for name, values in sweeps.items():
        print(name, {value: f"{loss(**{name: value}) / default:.3f}" for value in values})


def best_neurons(folder):
    rows = []
    for seed in range(-1, 9):  # The first round only warms up.
        for name in SMALL_SETS[:1] if seed < 0 else SMALL_SETS:
            fitness, test_loss = problem(folder, name, 100 + seed)
            classic = ga_elm.evolve(ga_elm.make_toolbox(fitness), 50, 200, random_state=seed + 1)
            toolbox = ga_elm.make_toolbox(fitness, crossover="best_neurons")
            early = ga_elm.evolve(toolbox, 50, 200, target=classic.loss, random_state=seed + 1)
            late = ga_elm.evolve(toolbox, seconds=classic.elapsed, random_state=seed + 1)
            tests = [test_loss(run.weights) / test_loss(classic.weights) for run in (early, late)]
            rows += [(name, early.elapsed / classic.elapsed, *tests)] * (seed >= 0)
    columns = ["set", "time to the classic's loss", "test RMSE then", "test RMSE at equal time"]
    table = pd.DataFrame(rows, columns=columns).groupby("set").median()
    print(
        "As ratios to the classic GA's:",
        table.round(3).to_string(),
        table.median().round(3),
        sep="\n",
    )


def scaling(folder):
    def seconds(repeats=16, **workers):
        with tempfile.TemporaryDirectory() as out, ga_elm.threads(1):
            start = time.perf_counter()
            data = datasets.load(folder, "kin8nm")
            ga_elm.run_study(
                data, [{}], out, repeats=repeats, evaluations=8000, report=False, **workers
            )
            return time.perf_counter() - start

    seconds(1)
    serial = seconds()
    print(f"one worker {serial:.1f} s; two processes {serial / seconds(jobs=2):.2f}× as fast")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster,
        Client(cluster) as client,
    ):
        seconds(2, client=client)  # Like the single worker, these have loaded their libraries.
        print(f"two Dask workers {serial / seconds(client=client):.2f}× as fast")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (rates, best_neurons, scaling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    for part in args.only:
        parts[part](args.folder)
