"""The default regressor's times against default CatBoost's, and how it keeps to a time limit."""

import argparse
import time
import timeit

import catboost
from sklearn.datasets import make_friedman1
from sklearn.metrics import root_mean_squared_error

import ga_elm

PREDICTED_ROWS = 50_000


def measure(model, X, y, X_test, y_test):
    """Seconds to fit, to predict many rows and to predict one, and the test RMSE."""
    start = time.perf_counter()
    model.fit(X, y)
    fit = time.perf_counter() - start
    many = min(timeit.repeat(lambda: model.predict(X_test), number=1, repeat=3))
    one = min(timeit.repeat(lambda: model.predict(X_test[:1]), number=50, repeat=3)) / 50
    return fit, many, one, root_mean_squared_error(y_test, model.predict(X_test))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**3, 3000, 10**4, 10**5, 10**6])
    args = parser.parse_args()
    X, y = make_friedman1(max(*args.rows, 30_000) + PREDICTED_ROWS, 12, noise=1, random_state=0)
    test = X[-PREDICTED_ROWS:], y[-PREDICTED_ROWS:]
    measure(ga_elm.GAELMRegressor(), X[:4000], y[:4000], *test)  # Compiles.
    print("rows: ours / CatBoost's = ratio, for fit, predicting many rows, one row, and RMSE")
    for rows in args.rows:
        rival = catboost.CatBoostRegressor(verbose=False, allow_writing_files=False)
        models = ga_elm.GAELMRegressor(random_state=0), rival
        ours, theirs = (measure(model, X[:rows], y[:rows], *test) for model in models)
        cells = [f"{a:.3g} / {b:.3g} = {a / b:.2f}" for a, b in zip(ours, theirs, strict=True)]
        print(f"{rows:>9,}:", *cells, sep="   ", flush=True)
    for rows, limit in (1000, 0.3), (1000, 6), (30_000, 1), (30_000, 4):
        model = ga_elm.GAELMRegressor(time_limit=limit, random_state=0)
        seconds, *_, rmse = measure(model, X[:rows], y[:rows], *test)
        print(f"{rows:,} rows in {limit} s: took {seconds:.2f} s, RMSE {rmse:.4f}")


if __name__ == "__main__":
    main()
