"""The default GA-ELM beside the models that people would pick instead, on the same splits.

Each score is stored in --out as it is measured, and the same command does only what is missing.
"""

import argparse
import itertools
import subprocess
import sys
import time
import warnings
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, neural_network, svm
from sklearn.exceptions import ConvergenceWarning

RIVALS = {
    "regression": ["linear", "CatBoost"],
    "classification": ["linear", "SVM", "forest", "boosting", "MLP", "CatBoost"],
}
TAKE_TABLES = ["GA-ELM", "CatBoost"]
INTELELM = ["IntelELM", "IntelELM tuned"]
# One test row moves a small set's error rate by a point or two, so classes need more splits.
SEEDS = {"regression": range(100, 105), "classification": range(100, 120)}
PUBLISHED = {  # The best of six methods in Table 1 of the Wasserstein Gradient Boosting paper.
    "concrete": 4.15,
    "energy": 0.42,
    "kin8nm": 0.07,
    "power_plant": 3.19,
    "protein": 3.85,
    "wine_red": 0.61,
    "yacht": 0.48,
}


def make_model(name, task, seed):
    if name in INTELELM:
        from intelelm import MhaElmRegressor

        search = {"epoch": 40, "pop_size": 30}
        tuned = {"layer_sizes": (50,), "act_name": "tanh", "optim_params": search}
        tuned |= {"lb": -1.0, "ub": 1.0}
        return MhaElmRegressor(seed=seed, **(tuned if name == "IntelELM tuned" else {}))
    kind = "Regressor" if task == "regression" else "Classifier"
    if name == "GA-ELM":
        import ga_elm

        return getattr(ga_elm, f"GAELM{kind}")(random_state=seed)
    linear, kernel = {
        "regression": (linear_model.RidgeCV(np.logspace(-6, 4, 21)), svm.SVR()),
        "classification": (linear_model.LogisticRegression(max_iter=1000), svm.SVC()),
    }[task]
    return {
        "linear": linear,
        "SVM": kernel,
        "forest": getattr(ensemble, f"RandomForest{kind}")(random_state=seed, n_jobs=-1),
        "boosting": getattr(ensemble, f"HistGradientBoosting{kind}")(random_state=seed),
        "MLP": getattr(neural_network, f"MLP{kind}")(max_iter=1000, random_state=seed),
    }[name]


def measure(name, task, split, seed):
    """Test RMSE or test error in percent, and the seconds that the fit took."""
    X_train, X_test, y_train, y_test = split
    regression = task == "regression"
    if name == "CatBoost":
        kind = "Regressor" if regression else "Classifier"
        model, X_train, X_test = datasets.catboost_on(kind, X_train, X_test, seed)
    else:
        model = make_model(name, task, seed)
    start = time.perf_counter()
    model.fit(X_train, (y_train - y_train.mean()) / y_train.std() if regression else y_train)
    seconds = time.perf_counter() - start
    predicted = np.ravel(model.predict(X_test))
    if regression:
        errors = predicted * y_train.std() + y_train.mean() - y_test
        return np.sqrt(np.mean(errors**2)), seconds
    return 100 * np.mean(predicted != y_test), seconds


def run(folder, out, models, seeds):
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text("task,set,seed,model,error,seconds\n")
    done = set(pd.read_csv(out)[["set", "seed", "model"]].itertuples(index=False, name=None))
    warm = set()
    for task, names in datasets.SETS.items():
        for seed, name in itertools.product(seeds[task], names):
            for model in models:
                others = INTELELM if task == "regression" else []
                if (name, seed, model) in done or model not in ["GA-ELM", *RIVALS[task], *others]:
                    continue
                form = datasets.as_it_is if model in TAKE_TABLES else datasets.prepare
                split = datasets.random_split(folder, name, seed, form)
                if model not in warm:  # Imports and compilation are not the fit.
                    measure(model, task, split, seed)
                    warm.add(model)
                error, seconds = measure(model, task, split, seed)
                with out.open("a") as file:
                    print(task, name, seed, model, error, seconds, sep=",", file=file)


def report(scores, seeds):
    def geometric_mean(ratios):
        return np.exp(np.log(ratios).mean())

    for task, names in datasets.SETS.items():
        chosen = scores[(scores.task == task) & scores.seed.isin(seeds[task])]
        means = chosen.groupby(["set", "model"]).mean(numeric_only=True)
        errors, seconds = (means[column].unstack().loc[[*names]] for column in ("error", "seconds"))
        ours, field = errors["GA-ELM"], errors[["GA-ELM", *RIVALS[task]]]
        print(
            f"\n{task}\n{errors.assign(seconds=seconds['GA-ELM']).to_string(float_format='%.3g')}"
        )
        print("mean ranks:", field.rank(axis=1).mean().sort_values().round(2).to_dict())
        if task == "classification":
            print(f"most points behind logistic regression: {(ours - errors.linear).max():.2f}")
            continue
        print(f"worst against ridge regression: {(ours / errors.linear).max():.3f}")
        print(f"against CatBoost: {geometric_mean((ours / errors.CatBoost).drop('naval')):.3f}")
        if "IntelELM" in errors:
            print(f"against IntelELM: {geometric_mean(ours / errors[INTELELM].min(axis=1)):.3f}")
            print("fit time against IntelELM:", end=" ")
            print((seconds["GA-ELM"] / seconds.IntelELM).round(2).to_dict())


def report_standard_splits(folder):
    for name, published in PUBLISHED.items():
        errors = [
            measure("GA-ELM", "regression", split, seed)[0]
            for seed, split in enumerate(datasets.standard_splits(folder, name))
        ]
        spread = np.std(errors, ddof=1) / np.sqrt(len(errors))
        print(f"{name:12} {np.mean(errors):.4g} ± {spread:.2g}, published {published}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--out", type=Path, default=Path("results/accuracy.csv"))
    parser.add_argument("--seeds", type=int, nargs="+", help="the splits, for both tasks")
    parser.add_argument("--intelelm", metavar="PYTHON", help="a Python that has IntelELM installed")
    parser.add_argument("--only", nargs="+", metavar="MODEL", help="measure these, with no report")
    parser.add_argument("--standard", action="store_true", help="use the published 90/10 splits")
    args = parser.parse_args()
    seeds = dict.fromkeys(SEEDS, args.seeds) if args.seeds else SEEDS
    warnings.simplefilter("ignore", ConvergenceWarning)
    if args.standard:
        return report_standard_splits(args.folder)
    if args.only:
        return run(args.folder, args.out, args.only, seeds)
    if args.intelelm:
        subprocess.run([args.intelelm, *sys.argv, "--only", *INTELELM], check=True)
    run(args.folder, args.out, [*RIVALS["classification"], "GA-ELM"], seeds)
    return report(pd.read_csv(args.out), seeds)


if __name__ == "__main__":
    main()
