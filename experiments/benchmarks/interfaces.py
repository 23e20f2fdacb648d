"""Each feature through each interface, on awkward shapes, beside a peer or an arithmetic floor.

Times are CPU seconds on one thread. The floor is the matrix products of the fitness formula, at
OpenBLAS's float32 rate on large matrices.
"""

import argparse
import ctypes
import os
import shutil
import subprocess
import sys
import tempfile
import tracemalloc
from contextlib import chdir
from functools import cache, partial
from pathlib import Path

import joblib
import numpy as np
import onnxruntime
import pandas as pd
import pymoo_peers
from cpu_time import one_thread, seconds
from deap import algorithms
from numpy.lib.stride_tricks import sliding_window_view
from peers import make_data
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GroupKFold, TimeSeriesSplit

import ga_elm
from ga_elm.estimators.catalogue import MODELS, make_model

ROWS = 2300
FITNESS_SETTINGS = ("activation", "p", "C", "loss", "cv", "groups")
# Rows, features and classes.
TABLES = ((40, 5, 0), (250, 120, 0), (700, 11, 7))
LARGE_TABLES = ((1000, 500, 0), (5000, 16, 26), (10**6, 8, 0))
WEEK = 168  # Hours.


def show(case, ours, yardstick, theirs):
    print(f"  {case:46}{ours:9.4f} s {ours / theirs:8.2f}× {yardstick}", flush=True)


def name_of(case):
    shown = {name: getattr(value, "__name__", value) for name, value in case.items()}
    return ", ".join(f"{name}={value}" for name, value in shown.items()) or "defaults"


@cache
def operations_per_second():
    A = np.random.default_rng(0).random((1536, 1536), dtype=np.float32)
    return 2 * len(A) ** 3 / seconds(np.matmul, A, A)


def search(rows=ROWS, features=11, neurons=40, population=50, generations=10, **settings):
    """Seconds for a run, and for its evaluations' matrix products alone."""
    X, y = make_data(rows, features)
    classes = settings.pop("classes", 0)
    y = pd.qcut(y, classes, labels=False) if classes else y
    algorithm = settings.pop("algorithm", "ga")
    own = {name: settings.pop(name) for name in FITNESS_SETTINGS if name in settings}
    counts = []

    def run():
        # A new fitness for each run, so that none finds the last one's neurons in its cache.
        toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(X, y, neurons, **own), **settings)
        if algorithm == "eaSimple":
            first = toolbox.population(n=population)
            _, log = algorithms.eaSimple(first, toolbox, 0.9, 1, generations, verbose=False)
        else:
            plan = {"algorithm": algorithm, "random_state": 0}
            log = ga_elm.evolve(toolbox, population, generations, **plan).logbook
        counts.append(sum(log.select("nevals")))

    spent = seconds(run)
    operations = counts[0] * rows * neurons * (2 * features + 2 + neurons)
    return spent, operations / operations_per_second()


def beside_the_floor(cases):
    for case in cases:
        ours, floor = search(**case)
        show(name_of(case), ours, "the floor", floor)


def toolbox(_):
    shapes = [{}, {"rows": 40}, {"bits": 13}, {"population": 1000, "generations": 2}]
    shapes += [{"features": 500, "generations": 2}]
    shapes += [{"rows": 10**6, "population": 4, "generations": 1}]
    shapes += [{"neurons": 1000, "population": 4, "generations": 1}]
    beside_the_floor(shapes)
    beside_the_floor(shape | {"algorithm": "eaSimple"} for shape in shapes[:4])
    beside_the_floor([{"p": 2.3}, {"C": np.inf}])
    beside_the_floor({"activation": name} for name in ("sigmoid", "tanh", "relu", np.sin))


def operators(_):
    beside_the_floor(
        {"encoding": encoding, kind: name}
        for encoding in ("binary", "real")
        for kind in ga_elm.OPERATORS
        for name in ga_elm.operator_names(kind, encoding)
    )
    beside_the_floor([{"gray": True}])


def optimisers(_):
    beside_the_floor({"algorithm": name} for name in ga_elm.ALGORITHMS)
    function = ga_elm.ShiftedFunction("rastrigin", 70)
    real = ga_elm.make_toolbox(function, encoding="real")
    evaluations = 3000
    for name in pymoo_peers.PEERS:
        ours = seconds(ga_elm.evolve, real, algorithm=name, evaluations=evaluations, random_state=0)
        theirs = seconds(pymoo_peers.best_so_far, name, "rastrigin", 70, evaluations, seed=0)
        show(f"{name}, Rastrigin in 70 dimensions", ours, "pymoo", theirs)


def median_error(y, prediction):
    return np.median(np.abs(y - prediction))


def losses(_):
    training, _ = search()
    splits = {
        "None": {},
        "loo": {"cv": "loo"},
        "5": {"cv": 5},
        "GroupKFold": {"cv": GroupKFold(), "groups": np.arange(ROWS) % 37},
        "TimeSeriesSplit": {"cv": TimeSeriesSplit()},
    }
    cases = [{"loss": loss} for loss in ("rmse", "mae", "mape", median_error)]
    cases += [{"loss": loss, "classes": 3} for loss in ("error", "log_loss")]
    for case in cases:
        for name, split in splits.items():
            ours, _ = search(**case, **split)
            show(f"{name_of(case)}, cv={name}", ours, "the training RMSE", training)


def front_seconds(population, generations):
    zdt = ga_elm.make_toolbox(pymoo_peers.Zdt("zdt2"), encoding="real")
    return seconds(ga_elm.evolve, zdt, population, generations, algorithm="nsga2", random_state=0)


def fronts(_):
    theirs = seconds(pymoo_peers.nsga2_hypervolume, "zdt2", 100 * 51, seed=0)
    show("nsga2, ZDT2", front_seconds(100, 50), "pymoo", theirs)
    tenfold("nsga2, population", 100, partial(front_seconds, generations=10))
    tenfold("nsga2, generations", 50, partial(front_seconds, 100))


def tenfold(case, size, measure):
    small = measure(size)
    show(f"{case}: {10 * size:,}", measure(10 * size), "a tenth as many", small)


def search_seconds(setting, size, **others):
    spent, _ = search(**{setting: size}, **others)
    return spent


def fit_seconds(name, rows):
    return seconds(make_model(name, False, random_state=0).fit, *make_data(rows, 11))


def growth(large):
    for setting, size in ("rows", 7000), ("population", 70), ("generations", 30):
        tenfold(f"evolve, {setting}", size, partial(search_seconds, setting))
    tenfold("evolve, cv=5, rows", 3000, partial(search_seconds, "rows", cv=5))
    for name in ga_elm.ALGORITHMS:
        small_network = {"algorithm": name, "rows": 200, "neurons": 8}
        for setting, size in ("population", 50), ("generations", 15):
            tenfold(f"{name}, {setting}", size, partial(search_seconds, setting, **small_network))
    for name in MODELS:
        for rows in (300, 3000, 30_000) if large else (300,):
            tenfold(f"{name}, rows", rows, partial(fit_seconds, name))

    X, y = make_data(10**6, 8)
    tracemalloc.start()
    ga_elm.evolve(ga_elm.make_toolbox(ga_elm.ELMFitness(X, y)), 4, 1)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    extra = peak / (X.nbytes + y.nbytes)
    print(f"  a million-row evolution needs {extra:.2f}× the data's size in extra memory")


def estimators(large):
    for rows, features, classes in TABLES + LARGE_TABLES if large else TABLES:
        X, y = make_data(rows, features)
        y = pd.qcut(y, classes, labels=False) if classes else y
        peer = HistGradientBoostingClassifier() if classes else HistGradientBoostingRegressor()
        fit = seconds(peer.fit, X, y)
        predict = seconds(peer.predict, X)
        for name in MODELS:
            model = make_model(name, bool(classes), random_state=0)
            case = f"{name} {X.shape}" + (f", {classes} classes" if classes else "")
            show(f"{case} fit", seconds(model.fit, X, y), "histogram boosting", fit)
            show(f"{case} predict", seconds(model.predict, X), "histogram boosting", predict)


def expectiles(_):
    X, y = make_data(300, 11)
    for name in MODELS:
        mean = seconds(make_model(name, False, random_state=0).fit, X, y)
        expectile = seconds(make_model(name, False, tau=0.8, random_state=0).fit, X, y)
        show(f"{name}, tau=0.8", expectile, "tau=0.5", mean)


def kernels(_):
    X, y = make_data(ROWS, 11)
    model = ga_elm.KernelELMRegressor(random_state=0)
    peer = KernelRidge(kernel="rbf")
    show("fit, with tuning", seconds(model.fit, X, y), "one KernelRidge", seconds(peer.fit, X, y))
    show("predict", seconds(model.predict, X), "KernelRidge", seconds(peer.predict, X))


def hourly_series(rows):
    hours = np.arange(rows)
    seasons = np.sin(2 * np.pi * hours / 24) + 0.5 * np.sin(2 * np.pi * hours / WEEK)
    noise = 0.2 * np.random.default_rng(0).normal(size=rows)
    return pd.Series(seasons + noise, pd.date_range("2020-01-01", periods=rows, freq="h"))


def forecast_seconds(rows, horizon):
    return seconds(ga_elm.Forecaster(horizon).fit, hourly_series(rows))


def forecasts(_):
    horizon = 18
    series = hourly_series(ROWS)
    forecaster = ga_elm.Forecaster(horizon)
    fit = seconds(forecaster.fit, series)
    windows = sliding_window_view(series.to_numpy(), WEEK + horizon)
    peer = seconds(RidgeCV().fit, windows[:, :WEEK], windows[:, WEEK:])
    show("Forecaster.fit", fit, "RidgeCV on a week of lags", peer)
    show("predict, from a newer table", seconds(forecaster.predict, series), "the fit", fit)
    show(
        "backtest, every origin in the last fifth",
        seconds(ga_elm.backtest, forecaster, series),
        "the fit",
        fit,
    )
    show("10 × the rows", forecast_seconds(10 * ROWS, horizon), "the fit", fit)
    show("10 × the horizon", forecast_seconds(ROWS, 10 * horizon), "the fit", fit)


C_LOOP = """#include "model.c"
void every_row(const double *X, double *y, long rows, long width) {
    for (long row = 0; row < rows; row++) model_predict(X + row * width, y + row);
}
"""


def c_seconds(X):
    Path("loop.c").write_text(C_LOOP)
    folder = tempfile.mkdtemp(dir=".")  # A library is loaded only once under one name.
    command = ["cc", "-O2", "-shared", "-fPIC", "loop.c", "-o", f"{folder}/loop.so", "-lm"]
    subprocess.run(command, check=True)
    y = np.empty(len(X))
    every_row = ctypes.CDLL(f"{folder}/loop.so").every_row
    return seconds(every_row, X.ctypes, y.ctypes, *map(ctypes.c_long, X.shape))


def onnx_seconds(X):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession("model.onnx", options)
    return seconds(session.run, None, {session.get_inputs()[0].name: X})


def exports(_):
    X, y = make_data(ROWS, 11)
    for name in MODELS:
        model = make_model(name, False, random_state=0).fit(X[:300], y[:300])
        save = seconds(ga_elm.save_model, model, "model.npz")
        predict = seconds(model.predict, X)
        for path, measure in ("model.onnx", onnx_seconds), ("model.c", c_seconds):
            write = seconds(ga_elm.export_model, model, path)
            show(f"{name}, write {path}", write, "save_model", save)
            show(f"{name}, run {path}", measure(X), "predict", predict)


def files(_):
    X, y = make_data(300_000, 8)
    table = pd.DataFrame(X).round(6).add_prefix("x").assign(kind=np.where(y > 0, "high", "low"))
    table.to_csv("large.csv", index=False)
    peer = seconds(pd.read_csv, "large.csv")
    show("read_table, 300,000 rows", seconds(ga_elm.read_table, "large.csv"), "read_csv", peer)
    table[:5000].to_excel("book.xlsx", index=False)
    peer = seconds(pd.read_excel, "book.xlsx", engine="calamine")
    show("read_table, xlsx", seconds(ga_elm.read_table, "book.xlsx"), "read_excel", peer)

    model = ga_elm.GAELMRegressor(random_state=0).fit(X[:300], y[:300])
    peer = seconds(joblib.dump, model, "pickle")
    show("save_model", seconds(ga_elm.save_model, model, "model.npz"), "joblib", peer)
    peer = seconds(joblib.load, "pickle")
    show("load_model", seconds(ga_elm.load_model, "model.npz"), "joblib", peer)

    studies = []

    def run_study():
        data = X[:1000], y[:1000]
        folder = tempfile.mkdtemp(dir=".")
        studies.append(ga_elm.run_study(data, [{}], folder, repeats=5, jobs=1, report=False))

    one_search, _ = search(rows=800, features=8, neurons=32, generations=100)
    show("run_study, 5 runs", seconds(run_study), "five searches", 5 * one_search)
    show("Study.report", seconds(studies[0].report), "five searches", 5 * one_search)


def process_seconds(*arguments):
    """A new process. It finds the kernels that the sections before it have compiled."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "LOKY_MAX_CPU_COUNT": "1"}

    def run():
        shutil.rmtree("out", ignore_errors=True)
        command = [sys.executable, *arguments]
        subprocess.run(command, check=True, capture_output=True, env=environment)

    return seconds(run)


def commands(_):
    table = pd.DataFrame(np.column_stack(make_data(300, 8))).add_prefix("x")
    table.to_csv("small.csv", index=False)
    hourly_series(600).rename("load").to_csv("series.csv", index_label="time")
    numpy = process_seconds("-c", "import numpy")
    show("--help", process_seconds("-m", "ga_elm", "--help"), "import numpy", numpy)
    imports = process_seconds("-c", "import pandas, sklearn.linear_model, matplotlib.figure")
    for command in (
        "fit small.csv --out model --overwrite",
        "predict model small.csv",
        "export model --out shipped.c --overwrite",
        "forecast series.csv --horizon 12 --out out",
        "study small.csv --selection death_list,sus --repeats 3 --out out",
    ):
        ours = process_seconds("-m", "ga_elm", *command.split())
        show(command.split()[0], ours, "importing pandas, scikit-learn and Matplotlib", imports)


SECTIONS = {
    section.__name__: section
    for section in (
        *(toolbox, operators, optimisers, losses, fronts, growth),
        *(estimators, expectiles, kernels, forecasts, exports, files, commands),
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    parser.add_argument("--large", action="store_true", help="also fit up to a million rows")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), one_thread():
        for name in args.only:
            print(name, flush=True)
            SECTIONS[name](args.large)


if __name__ == "__main__":
    main()
