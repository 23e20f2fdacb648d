"""Each feature through each interface, on awkward shapes, beside a peer or an arithmetic floor."""

import argparse
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
from contextlib import chdir
from functools import cache

import joblib
import numpy as np
import pandas as pd
from deap import algorithms
from peers import make_data
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from speed import matrix_product_rate

import ga_elm
from ga_elm.estimators.catalogue import MODELS, make_model

peak = cache(matrix_product_rate)


def seconds(function, *arguments, **options):
    """The best of up to three calls, as far as they fit in a second."""
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - start)
    return min(times)


def show(case, ours, yardstick, theirs):
    print(f"  {case:46}{ours:9.4f} s {ours / theirs:8.2f}× {yardstick}", flush=True)


def search(
    rows=1000, features=8, neurons=32, population=50, generations=20, loop=False, **settings
):
    """Seconds for a run, and for its evaluations' matrix products alone."""
    activation = {name: settings.pop(name) for name in ("activation", "p", "C") if name in settings}
    fitness = ga_elm.ELMFitness(*make_data(rows, features), neurons, **activation)
    toolbox, counts = ga_elm.make_toolbox(fitness, **settings), []

    def run():
        if loop:
            first = toolbox.population(n=population)
            log = algorithms.eaSimple(first, toolbox, 0.9, 1, generations, verbose=False)[1]
        else:
            log = ga_elm.evolve(toolbox, population, generations, random_state=0).logbook
        counts.append(sum(log.select("nevals")))

    ga_elm.evolve(toolbox, 2, 1, cxpb=1)
    return seconds(run), counts[0] * rows * neurons * (2 * features + 2 + neurons) / peak()


def toolbox():
    shapes = [
        {},
        {"rows": 40},
        {"features": 500, "generations": 5},
        {"population": 1000},
        {"bits": 13},
    ]
    shapes += [{"rows": 10**6, "generations": 1}, {"neurons": 1000, "generations": 1}]
    cases = [*shapes, *(shape | {"loop": True} for shape in shapes), {"p": 2.3}, {"C": np.inf}]
    cases += [{"activation": name} for name in ("sigmoid", "tanh", "relu", np.sin)]
    cases += [{kind: name} for kind, names in ga_elm.OPERATORS.items() for name in names]
    for case in cases:
        ours, floor = search(**case)
        show(
            ", ".join(f"{name}={value}" for name, value in case.items()) or "defaults",
            ours,
            "the floor",
            floor,
        )


def growth():
    for name, size in ("rows", 20_000), ("population", 100), ("generations", 100):
        small, large = (search(**{name: factor * size})[0] for factor in (1, 10))
        show(f"{10 * size:,} {name}", large, "a tenth as many", small)
    fit = ga_elm.GAELMRegressor(random_state=0).fit
    fit(*make_data(100, 8))  # Compilation would flatter the first ratio.
    for rows in 1000, 10_000:
        small, large = (seconds(fit, *make_data(factor * rows, 8)) for factor in (1, 10))
        show(f"GAELMRegressor.fit, {10 * rows:,} rows", large, "a tenth as many", small)
    X, y = make_data(10**6, 8)
    tracemalloc.start()
    ga_elm.evolve(ga_elm.make_toolbox(ga_elm.ELMFitness(X, y)), 20, 1)
    extra = tracemalloc.get_traced_memory()[1] / (X.nbytes + y.nbytes)
    tracemalloc.stop()
    print(f"  a million-row evolution needs {extra:.2f}× the data's size in extra memory")


def estimators():
    for rows, features, classes in (40, 5, 0), (1000, 500, 0), (5000, 16, 26), (10**6, 8, 0):
        X, y = make_data(rows, features)
        y = pd.qcut(y, classes, labels=False) if classes else y
        peer = HistGradientBoostingClassifier() if classes else HistGradientBoostingRegressor()
        fit, predict = seconds(peer.fit, X, y), seconds(peer.predict, X)
        for name in MODELS:
            model, case = make_model(name, bool(classes), random_state=0), f"{name} {X.shape}"
            show(f"{case} {classes or ''} fit", seconds(model.fit, X, y), "histogram boosting", fit)
            show(f"{case} predict", seconds(model.predict, X), "histogram boosting", predict)


def files():
    X, y = make_data(10**6, 8)
    table = pd.DataFrame(X).round(6).add_prefix("x").assign(kind=np.where(y > 0, "high", "low"))
    table.to_csv("large.csv", index=False)
    peer = seconds(pd.read_csv, "large.csv")
    show("read_table, a million rows", seconds(ga_elm.read_table, "large.csv"), "read_csv", peer)
    table[:20_000].to_excel("book.xlsx", index=False)
    peer = seconds(pd.read_excel, "book.xlsx", engine="calamine")
    show("read_table, xlsx", seconds(ga_elm.read_table, "book.xlsx"), "read_excel", peer)
    model = ga_elm.GAELMRegressor().fit(X[:500], y[:500])
    peer = seconds(joblib.dump, model, "pickle"), seconds(joblib.load, "pickle")
    show("save_model", seconds(ga_elm.save_model, model, "model.npz"), "joblib", peer[0])
    show("load_model", seconds(ga_elm.load_model, "model.npz"), "joblib", peer[1])
    start = time.perf_counter()
    study = ga_elm.run_study((X[:1000], y[:1000]), [{}], "study", repeats=10, report=False)
    show("run_study", time.perf_counter() - start, "its searches", study.runs.seconds.sum())
    show("Study.report", seconds(study.report), "its searches", study.runs.seconds.sum())


def commands():
    def cold(*arguments):
        def run():
            shutil.rmtree("out", ignore_errors=True)
            subprocess.run([sys.executable, *arguments], check=True, capture_output=True)

        return seconds(run)

    pd.DataFrame(np.column_stack(make_data(1000, 8))).add_prefix("x").to_csv(
        "small.csv", index=False
    )
    show("--help", cold("-m", "ga_elm", "--help"), "import numpy", cold("-c", "import numpy"))
    imports = cold("-c", "import pandas, sklearn.linear_model, matplotlib.figure")
    for command in (
        "fit small.csv --out model --overwrite",
        "predict model small.csv",
        "compare small.csv --repeats 1 --out out",
        "demo --out out",
        "study small.csv --selection death_list,sus --repeats 5 --out stored",
        "report stored",
        "plot stored/logs --out out",
    ):
        ours = cold("-m", "ga_elm", *command.split())
        show(command.split()[0], ours, "importing pandas, scikit-learn and Matplotlib", imports)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (toolbox, growth, estimators, files, commands)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in parser.parse_args().only:
            print(name)
            parts[name]()
