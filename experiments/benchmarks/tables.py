"""The default GA-ELM against CatBoost, each given a table as it is, with its text and gaps.

Each score is stored in --out as it is measured, and the same command does only what is missing.
"""

import argparse
import json
import time
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from scipy.stats import gmean
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

import ga_elm

SMALL_TABLE = 3000  # Rows. A smaller table gets three splits, and a larger one gets one.
FIRST_SEED = 100


def predictions(name, classes, X, y, X_test, seed):
    """Probabilities or values for the test rows, and the seconds that the fit took."""
    kind = "Classifier" if classes else "Regressor"
    if name == "CatBoost":
        model, X, X_test = datasets.catboost_on(kind, X, X_test, seed)
    else:
        model = getattr(ga_elm, f"GAELM{kind}")(random_state=seed)
    start = time.perf_counter()
    model.fit(X, y)
    seconds = time.perf_counter() - start
    return (model.predict_proba if classes else model.predict)(X_test), seconds


def error(metric, y, predicted):
    if metric == "roc_auc":
        return 1 - roc_auc_score(y, predicted[:, 1])
    return {"rmse": root_mean_squared_error, "log_loss": log_loss}[metric](y, predicted)


def mixed_cases(folder):
    for path in sorted(Path(folder).glob("mixed/*/*.csv")):
        _, y = datasets.load(folder, path.stem)
        classes = path.parent.name == "classification"
        for seed in range(FIRST_SEED, FIRST_SEED + (3 if len(y) < SMALL_TABLE else 1)):
            rows = np.arange(len(y))
            labels = y if classes else None
            _, test = train_test_split(rows, test_size=1 / 3, random_state=seed, stratify=labels)
            for model in "GA-ELM", "CatBoost":
                yield "mixed", path.stem, seed, model, "log_loss" if classes else "rmse", test


def tabarena_cases(folder):
    test_rows = json.loads(Path(folder, "tabarena/test_rows.json").read_text())
    for row in pd.read_csv(Path(folder, "tabarena/published.csv")).itertuples():
        yield "tabarena", row.set, 0, "GA-ELM", row.metric, test_rows[row.set]


def run(folder, out):
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text("part,set,seed,model,metric,error,seconds\n")
    done = set(pd.read_csv(out).iloc[:, :4].itertuples(index=False, name=None))
    for *case, metric, test_rows in [*mixed_cases(folder), *tabarena_cases(folder)]:
        if tuple(case) in done:
            continue
        _, name, seed, model = case
        X, y = datasets.load(folder, name)
        test = np.isin(np.arange(len(y)), test_rows)
        predicted, seconds = predictions(model, metric != "rmse", X[~test], y[~test], X[test], seed)
        with out.open("a") as file:
            print(*case, metric, error(metric, y[test], predicted), seconds, sep=",", file=file)


def summarise(title, ratios):
    is_aside = ratios.index.isin(datasets.SET_ASIDE)
    print(f"\n{title}: {gmean(ratios):.3f}; on the sets set aside {gmean(ratios[is_aside]):.3f}")
    print(ratios.round(3).to_dict())


def report(folder, scores):
    mixed = scores[scores.part == "mixed"].pivot_table("error", ["metric", "set"], "model")
    for metric, errors in mixed.groupby("metric"):
        ratios = (errors["GA-ELM"] / errors.CatBoost).droplevel(0)
        summarise(f"{metric} against default CatBoost", ratios)
    published = pd.read_csv(Path(folder, "tabarena/published.csv"), index_col="set")
    tuned = published.catboost_tuned.where(
        published.metric != "roc_auc", 1 - published.catboost_tuned
    )
    ours = scores[scores.part == "tabarena"].set_index("set").error
    summarise("Error against TabArena's tuned CatBoost", ours / tuned)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--out", type=Path, default=Path("results/tables.csv"))
    args = parser.parse_args()
    run(args.folder, args.out)
    report(args.folder, pd.read_csv(args.out))


if __name__ == "__main__":
    main()
