"""The optimisers beside pymoo's, on test functions and in speed, and beside each other on ELMs.

    python optimisers.py [functions] [fronts] [speed] [elm] [centre] [--cache FOLDER]

pymoo's runs on the test functions take most of the time, so they are kept in the cache.
"""

import argparse
import time
from functools import partial

import joblib
import numpy as np
import peers
import pymoo_peers
from scipy.stats import gmean, mannwhitneyu
from sklearn import datasets
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from tabulate import tabulate
from threadpoolctl import threadpool_limits

import ga_elm
from ga_elm.objectives.functions import ShiftedFunction

FUNCTIONS = ("sphere", "rosenbrock", "rastrigin", "ackley")
DIMENSIONS = (10, 30)
EVALUATIONS_PER_DIMENSION = 300
SEEDS = range(20)
SOLVED = 1e-8  # Smaller losses count as equal, as in the CEC and BBOB benchmarks.
LEVEL = 0.05
CORES = joblib.cpu_count()
SHAPES = {(300, 6, 16): 7, (1_000, 8, 32): 5, (8_000, 16, 64): 2}  # With the tries at each.

REAL = {"encoding": "real"}
SBX = REAL | {"crossover": "sbx", "mutation": "polynomial"}
# Each label's settings for `make_toolbox`, and its algorithm.
SEARCHES = {
    "binary GA": ({}, "ga"),
    "real GA": (REAL, "ga"),
    "real GA, SBX": (SBX, "ga"),
    "DE": ({}, "de"),
    "PSO": ({}, "pso"),
    "CMA-ES": ({}, "cma_es"),
    "grey wolf": ({}, "gwo"),
    "whale": ({}, "woa"),
    "sparrow": ({}, "ssa"),
    "random": ({}, "random"),
}
RIVALLED = ("real GA", "real GA, SBX", "DE", "PSO", "CMA-ES")  # pymoo has a counterpart of these.


def search(label, objective, evaluations, seed, **options):
    settings, algorithm = SEARCHES[label]
    toolbox = ga_elm.make_toolbox(objective, **settings)
    options |= {"algorithm": algorithm, "evaluations": evaluations, "random_state": seed}
    return ga_elm.evolve(toolbox, **options)


def show(title, rows, headers):
    print(f"\n{title}\n\n{tabulate(rows, headers, 'github', disable_numparse=True)}", flush=True)


def our_loss(label, function, seed):
    evaluations = EVALUATIONS_PER_DIMENSION * function.shape[0]
    return max(search(label, function, evaluations, seed, target=SOLVED).loss, SOLVED)


def compare(ours, theirs):
    """Both medians, and the verdict of a two-sided Mann-Whitney test with no correction."""
    test = mannwhitneyu(ours, theirs)
    is_lower = test.statistic < len(ours) * len(theirs) / 2
    verdict = "=" if not test.pvalue < LEVEL else "better" if is_lower else "WORSE"
    return f"{np.median(ours):.3g} / {np.median(theirs):.3g} {verdict}"


def functions(cache):
    best_so_far = cache(pymoo_peers.best_so_far)
    rows = []
    for name in FUNCTIONS:
        for dimension in DIMENSIONS:
            budget = EVALUATIONS_PER_DIMENSION * dimension
            row = [f"{name} {dimension}"]
            for label in RIVALLED:
                peer = SEARCHES[label][1]
                ours = [our_loss(label, ShiftedFunction(name, dimension, seed=s), s) for s in SEEDS]
                curves = [best_so_far(peer, name, dimension, budget, seed) for seed in SEEDS]
                row.append(compare(ours, [max(curve[:budget][-1], SOLVED) for curve in curves]))
            rows.append(row)
    show("Median loss, ours / pymoo's", rows, ["Function", *RIVALLED])


def fronts(cache):
    """ZDT1 to 3 with 30 variables, a population of 100 and 25,000 evaluations."""
    rows = []
    options = {"algorithm": "nsga2", "evaluations": 25_000, "reference_point": (1, 1)}
    for name in "zdt1", "zdt2", "zdt3":
        row = [name]
        for settings in REAL, SBX:
            toolbox = ga_elm.make_toolbox(pymoo_peers.Zdt(name), **settings)
            runs = [ga_elm.evolve(toolbox, 100, random_state=s, **options) for s in range(3)]
            row.append(f"{np.median([run.logbook[-1]['hypervolume'] for run in runs]):.4f}")
        theirs = [cache(pymoo_peers.nsga2_hypervolume)(name, 25_000, seed) for seed in range(3)]
        rows.append([*row, f"{np.median(theirs):.4f}"])
    show("NSGA-II's median hypervolume up to (1, 1)", rows, ["", "real", "real, SBX", "pymoo"])


def speed(cache):
    """The best of several tries, taken in turns so that a busy moment hits all alike.

    Ours have all cores, as by default, and pymoo has the count of threads that suits it best.
    """
    columns = []
    for (n_rows, features, neurons), tries in SHAPES.items():
        X, y = peers.make_data(n_rows, features)
        fitness = ga_elm.ELMFitness(X, y, neurons)
        evaluations = 5_000 if n_rows <= 1_000 else 1_500
        rates = dict.fromkeys(SEARCHES, 0)
        for _ in range(tries):
            for label in SEARCHES:
                run = partial(search, label, fitness, evaluations, 0)
                rates[label] = max(rates[label], evaluations / seconds(run, ga_elm.threads, CORES))
        column = {label: f"{rate / rates['binary GA']:.0%}" for label, rate in rates.items()}
        column["binary GA"] = f"{rates['binary GA']:,.0f}/s"
        for label in RIVALLED:
            count = evaluations // 5
            peer = partial(pymoo_peers.run_on_elm, SEARCHES[label][1], X, y, neurons, count)
            their_rate = count / min(seconds(peer, threadpool_limits, n) for n in (1, 1, CORES))
            column[label] += f", {rates[label] / their_rate:.0f}×"
        columns.append(column)
    rows = [[label, *(column[label] for column in columns)] for label in SEARCHES]
    headers = ["", *("{:,} × {} × {}".format(*shape) for shape in SHAPES)]
    show("Evaluations per second: of the binary GA's, and times pymoo's", rows, headers)


def seconds(function, limit, threads):
    with limit(threads):
        start = time.perf_counter()
        function()
        return time.perf_counter() - start


def regression_tasks():
    """Three splits each of four sets, scaled on their training rows."""
    tables = [
        datasets.load_diabetes(return_X_y=True),
        datasets.make_friedman1(600, noise=1, random_state=0),
        datasets.make_friedman2(600, noise=20, random_state=0),
        datasets.make_friedman3(600, noise=0.05, random_state=0),
    ]
    for X, y in tables:
        for seed in range(3):
            train, test = train_test_split(np.column_stack([X, y]), random_state=seed)
            scaler = StandardScaler().fit(train)
            parts = [scaler.transform(part) for part in (train, test)]
            yield seed, *[(part[:, :-1], part[:, -1]) for part in parts]


def elm(cache):
    """24 neurons and 5,000 evaluations, with the default ridge and with a light one."""
    results = {label: [] for label in SEARCHES}
    for seed, train, test in regression_tasks():
        fitnesses = [ga_elm.ELMFitness(*train, 24, C=C) for C in (0.1, 100)]
        for label in SEARCHES:
            start = time.process_time()
            row = []
            for fitness in fitnesses:
                run = search(label, fitness, 5_000, seed)
                row += [run.loss, fitness.loss_on(*test)(run.weights)]
            results[label].append([*row, time.process_time() - start])
    ratios = {label: gmean(np.divide(results[label], results["binary GA"])) for label in SEARCHES}
    rows = [[label, *(f"{ratio:.2f}" for ratio in ratios[label])] for label in SEARCHES]
    headers = ["", "Train, C = 0.1", "Test, C = 0.1", "Train, C = 100", "Test, C = 100", "Time"]
    show("RMSE and time relative to the binary GA's: geometric means", rows, headers)


def centre(cache):
    """Rosenbrock's valley runs through the centre too, so it is left out."""
    names = ("sphere", "rastrigin", "ackley")
    rows = []
    for label in SEARCHES:
        row = [label]
        for name in names:
            medians = [
                np.median(
                    [our_loss(label, ShiftedFunction(name, 30, shift, s), s) for s in range(7)]
                )
                for shift in (0, 0.8)
            ]
            row.append("{:.2g} → {:.2g}".format(*medians))
        rows.append(row)
    show("Median loss in 30 dimensions: optimum at the centre → shifted", rows, ["", *names])


def main():
    parts = {part.__name__: part for part in (functions, fronts, speed, elm, centre)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    parser.add_argument("--cache", default="results/benchmark_cache")
    args = parser.parse_args()
    cache = joblib.Memory(args.cache, verbose=0).cache
    with ga_elm.threads(1), threadpool_limits(1):
        for name in args.parts or parts:
            parts[name](cache)


if __name__ == "__main__":
    main()
