"""The default regressor's times against default CatBoost's, and how it keeps to a time limit."""

import argparse
import time
import timeit

import catboost
import datasets
import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

import ga_elm

PREDICTED_ROWS = 50_000
PUBLIC_SETS = ("airfoil", "power_plant", "protein")


def measure(model, X, y, X_test, y_test):
    """Seconds to fit, to predict many rows and to predict one, and the test RMSE."""
    start = time.perf_counter()
    model.fit(X, y)
    fit = time.perf_counter() - start
    many = min(timeit.repeat(lambda: model.predict(X_test), number=1, repeat=3))
    one = min(timeit.repeat(lambda: model.predict(X_test[:1]), number=50, repeat=3)) / 50
    return fit, many, one, root_mean_squared_error(y_test, model.predict(X_test))


def compare(label, *split):
    rival = catboost.CatBoostRegressor(verbose=False, allow_writing_files=False)
    models = ga_elm.GAELMRegressor(random_state=0), rival
    ours, theirs = (measure(model, *split) for model in models)
    cells = [f"{a:.3g} / {b:.3g} = {a / b:.2f}" for a, b in zip(ours, theirs, strict=True)]
    print(f"{label:>11}:", *cells, sep="   ", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**3, 3000, 10**4, 10**5, 10**6])
    parser.add_argument("--data", help="also time some public sets from this folder")
    args = parser.parse_args()
    X, y = make_friedman1(max(*args.rows, 30_000) + PREDICTED_ROWS, 12, noise=1, random_state=0)
    test = X[-PREDICTED_ROWS:], y[-PREDICTED_ROWS:]
    measure(ga_elm.GAELMRegressor(), X[:4000], y[:4000], *test)  # Compiles.
    print("rows: ours / CatBoost's = ratio, for fit, predicting many rows, one row, and RMSE")
    for rows in args.rows:
        compare(f"{rows:,}", X[:rows], y[:rows], *test)
    for name in PUBLIC_SETS if args.data else ():
        table, target = datasets.load(args.data, name)
        split = train_test_split(table.to_numpy(), target, test_size=1 / 3, random_state=0)
        X_train, X_test, y_train, y_test = split
        repeated = np.arange(PREDICTED_ROWS) % len(y_test)
        compare(name, X_train, y_train, X_test[repeated], y_test[repeated])
    for rows, limit in (1000, 0.3), (1000, 6), (30_000, 1), (30_000, 4):
        model = ga_elm.GAELMRegressor(time_limit=limit, random_state=0)
        seconds, *_, rmse = measure(model, X[:rows], y[:rows], *test)
        print(f"{rows:,} rows in {limit} s: took {seconds:.2f} s, RMSE {rmse:.4f}")


if __name__ == "__main__":
    main()
