"""The compact GA-ELM: the inputs that it finds, its accuracy, and what its search is worth.

Times are CPU seconds on one thread. Each result is stored in --out as it is measured, and the
same command does only what is missing.
"""

import argparse
import itertools
import os
import subprocess
import sys
import time
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

import ga_elm

SETS = (
    *("yacht", "auto_mpg", "energy", "calce_cs2_35", "concrete"),
    *("airfoil", "wine_red", "abalone", "kin8nm", "power_plant"),
)
ABLATION_SETS = ("yacht", "auto_mpg", "energy", "concrete", "airfoil", "wine_red", "friedman")
SEEDS = range(100, 105)
SIZES = (1, 2, 4, 8, 16, 32)
MOST_INPUTS = 10  # Of the budgets on which fronts are compared.
QUICK_STEPS = 30  # So that the rivals can try about as many structures as the compact method.
COLUMNS = ["part", "set", "seed", "model", "score", "seconds", "inputs", "neurons"]


def timed(model, X, y):
    start = time.process_time()
    model.fit(X, y)
    return model, time.process_time() - start


def compact(seed, **settings):
    return ga_elm.GAELMRegressor(method="compact", random_state=seed, **settings)


def find_inputs(folder, name, seed, _):
    """The score is 1 if exactly the right inputs are kept."""
    if name == "friedman":
        X, y = make_friedman1(1000, 50, noise=1, random_state=seed)
        right = [0, 1, 2, 3, 4]
    else:
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(1000, 32))
        y = X[:, 0] * X[:, 1] + 0.3 * rng.normal(size=1000)
        right = [0, 1]
    model, seconds = timed(compact(seed), X, y)
    kept = np.flatnonzero(model.support_).tolist()
    return int(kept == right), seconds, len(kept), model.n_neurons_


def accuracy(folder, name, seed, kind):
    """The score is the test RMSE."""
    X, X_test, y, y_test = datasets.random_split(folder, name, seed)
    model = compact(seed) if kind == "compact" else ga_elm.GAELMRegressor(random_state=seed)
    model, seconds = timed(model, X, y)
    sizes = (model.support_.sum(), model.n_neurons_) if kind == "compact" else ("", "")
    return root_mean_squared_error(y_test, model.predict(X_test)), seconds, *sizes


def random_structures(inputs, losses, rng):
    while True:
        columns = rng.permutation(inputs)[: rng.integers(min(inputs, MOST_INPUTS)) + 1]
        yield tuple(sorted(columns)), int(rng.choice(SIZES))


def greedy_structures(inputs, losses, rng, neurons=8):
    """Adds the input that helps most, and tries each size on the result."""
    kept = ()
    while len(kept) < min(inputs, MOST_INPUTS):
        trials = [((*kept, column), neurons) for column in range(inputs) if column not in kept]
        yield from trials
        kept, _ = min(trials, key=losses.get)
        yield from ((kept, size) for size in SIZES if size != neurons)


def wrapper_front(propose, X, y, seconds, seed):
    """Scores the proposed structures with the gradient ELM, on a fifth of the rows.

    The front's members are then fitted to all rows with a C of their own, free of charge.
    """
    end = time.process_time() + seconds
    X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.2, random_state=seed)
    C = ga_elm.GradientELMRegressor(8, max_iter=3 * QUICK_STEPS, random_state=seed)
    C = C.fit(X_fit, y_fit).C_
    losses = {}
    for columns, neurons in propose(X.shape[1], losses, np.random.default_rng(seed)):
        model = ga_elm.GradientELMRegressor(neurons, C=C, max_iter=QUICK_STEPS, random_state=seed)
        predicted = model.fit(X_fit[:, columns], y_fit).predict(X_held[:, columns])
        losses[columns, neurons] = root_mean_squared_error(y_held, predicted)
        if time.process_time() > end:
            break
    front = []
    for (columns, neurons), loss in sorted(losses.items(), key=lambda item: item[1]):
        if not any(inputs <= len(columns) and size <= neurons for inputs, size, *_ in front):
            model = ga_elm.GradientELMRegressor(neurons, random_state=seed).fit(X[:, columns], y)
            front.append((len(columns), neurons, loss, model, columns))
    return front


def ablation(folder, name, seed, kind, seconds):
    """The score is the geometric mean of the test RMSE over budgets of inputs and neurons.

    Within each budget, a front offers the member with the least held-out loss, or else the mean.
    """
    if name == "friedman":
        X, y = make_friedman1(3000, 50, noise=1, random_state=seed)
        X, X_test, y, y_test = train_test_split(X, y, train_size=1000, random_state=seed)
    else:
        X, X_test, y, y_test = datasets.random_split(folder, name, seed)
    if kind in ("nsga2", "random"):
        model, seconds = timed(compact(seed, algorithm=kind), X, y)
        front = [(*member, slice(None)) for member in model.front_.itertuples(index=False)]
    else:
        propose = greedy_structures if kind == "greedy wrapper" else random_structures
        front = wrapper_front(propose, X, y, seconds, seed)

    offers = [(0, 0, np.inf, np.std(y_test, mean=y.mean()))]
    for inputs, neurons, loss, model, columns in front:
        error = root_mean_squared_error(y_test, model.predict(X_test[:, columns]))
        offers.append((inputs, neurons, loss, error))
    offers = pd.DataFrame(offers, columns=["inputs", "neurons", "loss", "error"])
    offers = offers.sort_values("loss")
    budgets = itertools.product(range(1, min(X.shape[1], MOST_INPUTS) + 1), SIZES)
    errors = [offers.query(f"inputs <= {i} and neurons <= {n}").error.iloc[0] for i, n in budgets]
    return geometric_mean(errors), seconds, "", ""


def geometric_mean(values):
    return np.exp(np.mean(np.log(values), axis=0))


def run(args, part, names, seeds, kinds):
    for seed, name, kind in itertools.product(seeds, names, kinds):
        stored = pd.read_csv(args.out).set_index(COLUMNS[:4]).seconds.to_dict()
        if (part, name, seed, kind) in stored:
            continue
        if part == "ablation":
            seconds = stored.get((part, name, seed, "nsga2"))
            result = ablation(args.folder, name, seed, kind, seconds)
        else:
            result = (find_inputs if part == "inputs" else accuracy)(args.folder, name, seed, kind)
        with args.out.open("a") as file:
            print(part, name, seed, kind, *result, sep=",", file=file)


def report(results):
    found = results[results.part == "inputs"].groupby("set")
    print("exactly the right inputs (target: 9 of 10)")
    print(found.agg(right=("score", "sum"), of=("score", "size"), seconds=("seconds", "mean")))

    scores = results[results.part == "accuracy"].set_index(["model", "set", "seed"]).sort_index()
    ours = scores.loc["compact"]
    table = ours.groupby("set")[["inputs", "neurons", "score"]].mean()
    table["RMSE ratio"] = table.score / scores.loc["released"].groupby("set").score.mean()
    table["time ratio"] = (ours.seconds / scores.loc["released"].seconds).groupby("set").mean()
    print(f"\nagainst the released default\n{table.loc[[*SETS]].to_string(float_format='%.3g')}")
    print(f"most neurons: {ours.neurons.max():.0f} (target: at most 32)")
    print(f"RMSE ratio, geometric mean: {geometric_mean(table['RMSE ratio']):.3f} (at most 1.15)")
    print(f"largest time ratio: {table['time ratio'].max():.2f} (at most 2)")

    fronts = results[results.part == "ablation"].pivot_table("score", ["set", "seed"], "model")
    ratios = np.log(fronts.div(fronts.nsga2, axis=0)).groupby("set").mean()
    ratios.loc["geometric mean"] = ratios.mean()
    print(f"\ntest RMSE along the front, against NSGA-II's\n{np.exp(ratios).round(3).to_string()}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("released", help="a checkout of 13ee5e8, whose default is the yardstick")
    parser.add_argument("--out", type=Path, default=Path("results/compact.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--ablation-seeds", type=int, nargs="+", default=SEEDS[:1])
    parser.add_argument("--as-released", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.out.exists():
        args.out.parent.mkdir(parents=True, exist_ok=True)
        args.out.write_text(",".join(COLUMNS) + "\n")
    warm_up = make_friedman1(300, 5, noise=0.01, random_state=0)  # Compilation is not the fit.
    with ga_elm.threads(1):
        if args.as_released:
            ga_elm.GAELMRegressor().fit(*warm_up)
            return run(args, "accuracy", SETS, args.seeds, ["released"])
        compact(0).fit(*warm_up)
        ga_elm.GradientELMRegressor().fit(*warm_up)
        run(args, "accuracy", SETS, args.seeds, ["compact"])
        run(args, "inputs", ["friedman", "interaction"], range(110, 120), ["compact"])
        kinds = ["nsga2", "random", "random wrapper", "greedy wrapper"]
        run(args, "ablation", ABLATION_SETS, args.ablation_seeds, kinds)
    environment = os.environ | {"PYTHONPATH": args.released}
    subprocess.run([sys.executable, *sys.argv, "--as-released"], env=environment, check=True)
    return report(pd.read_csv(args.out))


if __name__ == "__main__":
    main()
