"""The classic operators' rates, best-neurons crossover, held-out fitness, and how studies scale."""

import argparse
import tempfile
import time
import timeit
from itertools import product

import datasets
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

import ga_elm

SMALL_SETS = sorted({*datasets.SETS["regression"], "calce_cs2_35"} - {"naval"})
PENALTY_SETS = ("yacht", "energy", "concrete", "airfoil", "auto_mpg", "wine_red")  # Two are noisy.
SHAPES = ((300, 6, 16), (1000, 8, 32), (8000, 16, 64), (50_000, 32, 128))


def problem(folder, name, seed, **settings):
    X, X_test, y, y_test = datasets.random_split(folder, name, seed)
    fitness = ga_elm.ELMFitness(X, (y - y.mean()) / y.std(), **settings)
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


def penalties(folder):
    """Test RMSE relative to the classic GA's, with 24 neurons and 5,000 evaluations."""
    searches = {
        "classic": ("per_gene", 50, {}),
        "C=100": ("best_neurons", 10, {"C": 100}),
        "C=auto": ("best_neurons", 10, {"C": "auto"}),
        "C=auto, cv=loo": ("best_neurons", 10, {"C": "auto", "cv": "loo"}),
    }
    logs = []
    for name, seed in product(PENALTY_SETS, range(5)):
        row = {"set": name}
        for search, (crossover, population, settings) in searches.items():
            fitness, test_loss = problem(folder, name, 200 + seed, n_hidden=24, **settings)
            toolbox = ga_elm.make_toolbox(fitness, crossover=crossover)
            run = ga_elm.evolve(toolbox, population, evaluations=5000, random_state=seed)
            row[search] = np.log(test_loss(run.weights))
        logs.append(row)
    table = pd.DataFrame(logs).groupby("set", sort=False).mean()
    table.loc["all"] = table.mean()
    ratios = np.exp(table.sub(table.pop("classic"), axis=0))
    print("best_neurons, as geometric means over 5 splits:", ratios.round(3).to_string(), sep="\n")


def held_out_cost(_):
    """The time of a held-out fitness, as a multiple of the training RMSE's."""

    def seconds(fitness, Ws):
        fitness.many(Ws)
        return min(timeit.repeat(lambda: fitness.many(Ws), number=1, repeat=9))

    rng = np.random.default_rng(0)
    ratios = {}
    for rows, features, neurons in SHAPES:
        X = rng.normal(size=(rows, features))
        y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=rows)
        Ws = rng.uniform(-1, 1, (min(50, 100_000 // rows), neurons, features + 1))
        training, *held_out = (
            seconds(ga_elm.ELMFitness(X, y, neurons, cv=cv), Ws) for cv in (None, "loo", 5)
        )
        ratios[f"{rows} × {features} × {neurons}"] = np.divide(held_out, training)
    print(pd.DataFrame(ratios, index=["leave-one-out", "5 folds"]).round(1).to_string())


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
    parts = {
        part.__name__: part for part in (rates, best_neurons, penalties, held_out_cost, scaling)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    for part in args.only:
        parts[part](args.folder)
