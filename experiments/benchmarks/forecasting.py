"""The forecaster's accuracy, intervals and speed, with defaults and the last fifth held out.

    python experiments/benchmarks/forecasting.py FOLDER [--rivals PYTHON] [--parts PART ...]

FOLDER holds the series of `SERIES` as CSV files, time first and target last. PYTHON is an
interpreter that has mlforecast, lightgbm and statsforecast. The rivals' results are cached.
"""

import argparse
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import ga_elm

# Each series' horizon, and the seasons that the rivals are given. Ours are found.
SERIES = {
    "etth1": (24, [24]),
    "load_victoria": (48, [48, 336]),
    "wind_turbine": (6, [144]),
    "air_beijing": (12, [24]),
    "battery_cs2_36": (10, []),
}
THINNED_ORIGINS = 120  # statsforecast takes up to half a second for each.
NAIVE = ["last value", "last season"]
# The published protocol for etth1: the ends of the training, validation and test rows.
ETT_ENDS = (8640, 11520, 14400)
ETT_HORIZON = 96


def rmse(prediction, actual):
    return np.sqrt(np.nanmean((prediction - actual) ** 2))


def geometric_mean(values):
    return np.exp(np.log(values).mean())


def show(title, table):
    print(f"\n{title}\n{table.round(3).to_string()}", flush=True)


class Problem:
    """A series as the rivals get it: gaps carry the last value, and categories are indicators."""

    def __init__(self, path):
        self.name = path.stem
        self.horizon, self.seasons = SERIES[self.name]
        table = pd.read_csv(path).iloc[:, 1:]
        self.values = table.iloc[:, -1].to_numpy(float)
        self.y = table.iloc[:, -1].ffill().to_numpy(float)
        self.others = pd.get_dummies(table.iloc[:, :-1]).astype(float).ffill().bfill().to_numpy()
        self.cut = int(0.8 * len(table))
        self.origins = np.arange(self.cut - 1, len(table) - self.horizon)
        self.actual = self.values[self.ahead(self.origins)]
        # At random, so that no season shares their stride.
        count = min(THINNED_ORIGINS, len(self.origins))
        self.thinned = np.sort(np.random.default_rng(0).choice(len(self.origins), count, False))

    def ahead(self, origins):
        return origins[:, None] + np.arange(1, self.horizon + 1)

    def lag_models(self):
        """Ridge, and a boosted model for each step: on lags, other columns and phases."""
        lags = [*range(1, max(24, min(2 * min(self.seasons, default=0), 96)) + 1)]
        for season in self.seasons:
            lags += range(max(season - self.horizon, 1), season + 1)
        lags = np.unique(lags)
        training = np.arange(lags[-1], self.cut - self.horizon)

        def inputs(origins):
            angles = 2 * np.pi * origins[:, None] / np.array(self.seasons)
            now = self.y[origins, None]
            changes = self.y[origins[:, None] - lags] - now
            return np.hstack([changes, now, self.others[origins], np.sin(angles), np.cos(angles)])

        X = inputs(training)
        Y = self.y[self.ahead(training)] - self.y[training, None]
        later = inputs(self.origins)
        last = self.y[self.origins, None]
        scaler = StandardScaler().fit(X)
        ridge = RidgeCV(np.geomspace(0.01, 1e5, 15)).fit(scaler.transform(X), Y)
        started = time.process_time()
        boosted = [HistGradientBoostingRegressor(random_state=0).fit(X, y) for y in Y.T]
        return {
            "seconds": time.process_time() - started,
            "ridge": last + ridge.predict(scaler.transform(later)),
            "boosting": last + np.column_stack([model.predict(later) for model in boosted]),
        }

    def cached_lag_models(self, cache):
        path = cache / f"{self.name}-lags.npz"
        if not path.exists():
            np.savez(path, **self.lag_models())
        return np.load(path)

    def cached_libraries(self, cache, python):
        path = cache / f"{self.name}-libraries.npz"
        if not path.exists():
            given = cache / f"{self.name}-problem.npz"
            sizes = {"cut": self.cut, "horizon": self.horizon, "seasons": self.seasons}
            np.savez(given, y=self.y, origins=self.origins[self.thinned], **sizes)
            script = Path(__file__).with_name("forecast_rivals.py")
            subprocess.run([python, script, given, path], check=True)
        return np.load(path)


def public_series(args):
    accuracy = {}
    libraries = {}
    for name in SERIES:
        problem = Problem(args.folder / f"{name}.csv")
        result = ga_elm.backtest(ga_elm.Forecaster(problem.horizon), args.folder / f"{name}.csv")
        assert np.array_equal(result.origins, problem.origins)
        ours = result.walks[0].forecasts[0, 0]
        rivals = problem.cached_lag_models(args.cache)
        errors = result.scores.rmse
        # Ours has the target's own lags only, and the other also the other columns.
        ridge = min(errors["ridge on lags"], rmse(rivals["ridge"], problem.actual))
        boosting = rmse(rivals["boosting"], problem.actual)
        naive = errors[NAIVE].min()
        training = result.series.head(problem.cut)
        seconds = timed(ga_elm.Forecaster(problem.horizon).fit, training)[0]
        accuracy[name] = {
            "ridge / naive": ridge / naive,
            "boosting / naive": boosting / naive,
            "ours / naive": errors["forecaster"] / naive,
            "ours / better": errors["forecaster"] / min(ridge, boosting),
            "coverage": result.scores.coverage["forecaster"],
            "fit (s)": seconds,
            "fit / boosting's": seconds / float(rivals["seconds"]),
        }
        if args.rivals:
            actual = problem.actual[problem.thinned]
            unit = rmse(ours[problem.thinned], actual)
            libraries[name] = {"ga_elm": 1.0}
            for rival, forecast in problem.cached_libraries(args.cache, args.rivals).items():
                library = rival.split()[0]  # Each counts with the better of its two models.
                ratio = rmse(forecast, actual) / unit
                libraries[name][library] = min(ratio, libraries[name].get(library, np.inf))

    table = pd.DataFrame(accuracy).T
    table.loc["geometric mean"] = table.apply(geometric_mean)
    show("RMSE over all origins and steps", table)
    if libraries:
        table = pd.DataFrame(libraries).T
        table.loc["mean rank"] = table.rank(axis=1).mean()
        show(f"RMSE relative to ours, from {THINNED_ORIGINS} origins", table)


def published_protocol(args):
    table = pd.read_csv(args.folder / "etth1.csv", index_col=0)[: ETT_ENDS[2]]
    training = table[: ETT_ENDS[0]]
    table = (table - training.mean()) / training.std(ddof=0)
    series = ga_elm.load_series(table, list(table.columns))
    origins = np.arange(ETT_ENDS[1] - 1, ETT_ENDS[2] - ETT_HORIZON)
    actual = table.to_numpy()[origins[:, None] + np.arange(1, ETT_HORIZON + 1)]
    errors = {"last value": np.mean((actual - table.to_numpy()[origins, None]) ** 2)}
    for label, end in ("training rows", ETT_ENDS[0]), ("training and validation rows", ETT_ENDS[1]):
        forecaster = ga_elm.Forecaster(ETT_HORIZON).fit(series.head(end))
        forecasts = forecaster.forecast_from(series, origins).values()
        predictions = np.stack([forecast.prediction for forecast in forecasts], axis=-1)
        errors[f"ours, fitted to the {label}"] = np.mean((predictions - actual) ** 2)
    show("etth1, 96 steps of all columns: MSE", pd.Series(errors))


def generated_kinds():
    """Each kind's horizon, and a function from a generator to a series."""

    def autoregression(rng, rows, persistence):
        return lfilter([1], [1, -persistence], rng.normal(size=rows))

    def seasonal(rng, rows, season):
        return np.resize(3 * rng.normal(size=season), rows) + rng.normal(size=rows)

    def times(rows):
        return np.arange(rows)

    return {
        "random walk, 100": (5, lambda rng: rng.normal(size=100).cumsum()),
        "random walk, 1,000": (12, lambda rng: rng.normal(size=1000).cumsum()),
        "heavy-tailed walk, 500": (12, lambda rng: rng.standard_t(3, size=500).cumsum()),
        "walk with drift, 100": (5, lambda rng: rng.normal(0.5, size=100).cumsum()),
        "autoregression, 100": (5, lambda rng: autoregression(rng, 100, 0.6)),
        "season and trend, 100": (6, lambda rng: seasonal(rng, 100, 12) + 0.1 * times(100)),
        "trend, 500": (12, lambda rng: autoregression(rng, 500, 0.8) + 0.05 * times(500)),
        "late jump, 500": (7, lambda rng: seasonal(rng, 500, 7) + 10 * (times(500) > 440)),
        "late turn, 500": (7, lambda rng: rng.normal(size=500) - 0.2 * abs(times(500) - 420)),
    }


def generated(args):
    rows = {}
    for kind, (horizon, draw) in generated_kinds().items():
        ratios = []
        coverages = []
        for seed in range(1000, 1000 + args.seeds):  # Other seeds served development.
            series = draw(np.random.default_rng(seed))
            scores = ga_elm.backtest(ga_elm.Forecaster(horizon), series).scores
            ratios.append(scores.rmse["forecaster"] / scores.rmse[NAIVE].min())
            coverages.append(scores.coverage["forecaster"])
        rows[kind] = {
            "mean": geometric_mean(ratios),
            "worst": max(ratios),
            "over 1.03": np.count_nonzero(np.array(ratios) > 1.03),
            "coverage": np.mean(coverages),
        }
    show(f"RMSE relative to the better naive forecast, {args.seeds} seeds", pd.DataFrame(rows).T)


def timed(function, *arguments):
    started = time.process_time()
    result = function(*arguments)
    return time.process_time() - started, result


def growth(args):
    rows = {}
    sizes = [(count, 12) for count in (100, 1000, 10_000, 100_000)] + [
        (10_000, 120),
        (10_000, 1200),
    ]
    for count, horizon in sizes:
        noise = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=count))
        y = 3 * np.sin(np.arange(count) * np.pi / 12) + noise
        fit, forecaster = timed(ga_elm.Forecaster(horizon).fit, y)
        # Each step's boosted model takes about as long, so one stands for all.
        windows = np.lib.stride_tricks.sliding_window_view(y, 25)
        changes = windows - windows[:, -2:-1]
        boosted = timed(HistGradientBoostingRegressor().fit, changes[:, :-1], changes[:, -1])[0]
        rows[count, horizon] = {
            "fit": fit,
            "boosting": horizon * boosted,
            "predict": timed(forecaster.predict)[0],
            "backtest": timed(ga_elm.backtest, forecaster, y)[0],
        }
    show("Seconds, by rows and horizon", pd.DataFrame(rows).T)


PARTS = {
    "series": public_series,
    "etth1": published_protocol,
    "generated": generated,
    "growth": growth,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rivals", metavar="PYTHON")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--cache", type=Path, default=Path("results/forecast-rivals"))
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)
    with ga_elm.threads(1), threadpool_limits(1):
        ga_elm.Forecaster(2).fit(np.random.default_rng(0).normal(size=300))  # Compiles.
        for part in args.parts:
            PARTS[part](args)
