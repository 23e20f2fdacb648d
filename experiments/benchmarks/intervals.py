"""The coverage and width of 90% intervals, beside those of split-conformal CatBoost.

Each set is dealt into five folds, which are tested in turn until there are 1,000 test rows. Each
result is stored in --out as it is measured, and the same command does only what is missing.
"""

import argparse
import math
from pathlib import Path

import datasets
import numpy as np
import pandas as pd
from sklearn.model_selection import KFold, train_test_split

COVERAGE = 0.9
ALLOWED = (87, 93)  # In percent.
TEST_ROWS = 1000  # On so many, chance moves the coverage by a point.
CALIBRATION_SHARE = 0.2  # Of CatBoost's training rows.
RIVAL = "CatBoost"


def splits(folder, name, seed):
    X, y = datasets.load(folder, name)
    tested = 0
    for _, test in KFold(5, shuffle=True, random_state=seed).split(X):
        if tested < TEST_ROWS:
            yield datasets.prepare(X, y, test)
        tested += len(test)


def catboost_intervals(X, y, X_test, seed):
    import catboost

    X, X_held, y, y_held = train_test_split(X, y, test_size=CALIBRATION_SHARE, random_state=seed)
    model = catboost.CatBoostRegressor(random_seed=seed, verbose=False, allow_writing_files=False)
    model.fit(X, y)
    errors = np.sort(abs(y_held - model.predict(X_held)))
    half_width = errors[math.ceil(COVERAGE * (len(errors) + 1)) - 1]
    return model.predict(X_test)[:, None] + [-half_width, half_width]


def our_intervals(model, X, y, X_test, seed):
    from ga_elm.estimators.catalogue import make_model

    return make_model(model, False, random_state=seed).fit(X, y).predict_interval(X_test, COVERAGE)


def measure(folder, name, model, seed):
    """The coverage in percent and the mean width, over all test rows."""
    covered = []
    widths = []
    for X, X_test, y, y_test in splits(folder, name, seed):
        if model == RIVAL:
            lower, upper = catboost_intervals(X, y, X_test, seed).T
        else:
            lower, upper = our_intervals(model, X, y, X_test, seed).T
        covered.extend((lower <= y_test) & (y_test <= upper))
        widths.extend(upper - lower)
    return 100 * np.mean(covered), np.mean(widths)


def run(folder, out, names, models, seed):
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text("set,model,seed,coverage,width\n")
    done = set(pd.read_csv(out)[["set", "model", "seed"]].itertuples(index=False, name=None))
    for model in models:
        for name in names:
            if (name, model, seed) not in done:
                coverage, width = measure(folder, name, model, seed)
                with out.open("a") as file:
                    print(name, model, seed, coverage, width, sep=",", file=file)


def report(results, names, models):
    coverage = results.pivot(index="set", columns="model", values="coverage").loc[names]
    width = results.pivot(index="set", columns="model", values="width").loc[names]
    ratios = width[models].div(width[RIVAL], axis=0)
    print(f"coverage in percent\n{coverage[[*models, RIVAL]].round(1).to_string()}")
    print(f"\nmean width against {RIVAL}'s\n{ratios.round(2).to_string()}\n")
    for model in models:
        outside = coverage.index[~coverage[model].between(*ALLOWED)].tolist()
        print(
            f"{model}: coverage outside {ALLOWED[0]} to {ALLOWED[1]}% on {outside or 'no set'}; "
            f"width ratio {np.exp(np.log(ratios[model]).mean()):.2f} (geometric mean), "
            f"{ratios[model].mean():.2f} (mean); the target is at most 1"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--out", type=Path, default=Path("results/intervals.csv"))
    parser.add_argument("--models", nargs="+", default=["ga-elm", "gradient-elm"])
    parser.add_argument("--sets", nargs="+", help="by default, all in regression/")
    parser.add_argument("--seed", type=int, default=100)
    args = parser.parse_args()
    names = args.sets or sorted(path.stem for path in args.folder.glob("regression/*.csv"))
    run(args.folder, args.out, names, [RIVAL, *args.models], args.seed)
    results = pd.read_csv(args.out)
    report(results[results.seed == args.seed], names, args.models)


if __name__ == "__main__":
    main()
