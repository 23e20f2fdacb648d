"""GA-ELM against PSO-ELM, the default forecaster and the naive forecasts, on a series."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import ga_elm

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", nargs="?", help="a file; by default a generated daily series")
parser.add_argument("--target", nargs="+", help="by default the last column")
parser.add_argument("--known", nargs="+", default=(), help="columns whose future is known")
parser.add_argument("--horizon", type=int, default=7)
parser.add_argument("--algorithms", nargs="+", default=["ga", "pso"])
parser.add_argument("--repeats", type=int, default=10)
parser.add_argument("--evaluations", type=int, default=5000, help="each search's budget")
parser.add_argument("--jobs", type=int, default=1, help="local processes")
parser.add_argument("--scheduler", help="a Dask scheduler's address")
parser.add_argument("--out", type=Path, default=Path("results/forecast"))
args = parser.parse_args()


def generated_demand(days=500):
    """A trend, a week, and demand that follows the warmth of two days before."""
    rng = np.random.default_rng(0)
    warmth = np.convolve(rng.normal(size=days + 6), np.ones(5), "valid")
    week = np.resize([4, 5, 5, 4, 2, -8, -12], days)
    demand = 100 + 0.05 * np.arange(days) + week + 3 * abs(warmth[:-2]) + rng.normal(size=days)
    dates = pd.date_range("2023-01-02", periods=days)
    return pd.DataFrame({"date": dates, "warmth": warmth[2:], "demand": demand})


forecasters = {"default": ga_elm.Forecaster(args.horizon)}
for algorithm in args.algorithms:
    model = ga_elm.GAELMRegressor(
        method="classic", algorithm=algorithm, evaluations=args.evaluations
    )
    forecasters[f"{algorithm.upper()}-ELM"] = ga_elm.Forecaster(args.horizon, model)
result = ga_elm.backtest(
    forecasters,
    args.data or generated_demand(),
    args.target,
    known=args.known,
    repeats=args.repeats,
    out=args.out,
    jobs=args.jobs,
    client=args.scheduler,
    progress=True,
)
print(result)
print(f"The report is {result.report(args.out)}")
