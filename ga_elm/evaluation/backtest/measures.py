"""The errors of forecasts, and whether two forecasts' errors differ by more than chance."""

import math

import numpy as np
from scipy import stats

from ...runtime.types import Floats

MEASURES = ("mae", "rmse", "mape", "mase", "coverage")


def measure(forecast: Floats, actual: Floats, scale: float, axis: int | None) -> dict[str, Floats]:
    """`MEASURES` over all origins and steps, or with `axis=0` for each step.

    `forecast` holds the prediction and the interval's ends. Gaps in `actual` do not count, nor do
    zeros in the MAPE, which is a percentage. `scale` is the MASE's unit.
    """
    prediction, lower, upper = forecast
    sizes = np.abs(prediction - actual)
    is_covered = np.where(np.isnan(actual), np.nan, (lower <= actual) & (actual <= upper))
    mae = mean_of_present(sizes, axis)
    return {
        "mae": mae,
        "rmse": np.sqrt(mean_of_present(sizes**2, axis)),
        "mape": 100 * mean_of_present(sizes / np.where(actual == 0, np.nan, np.abs(actual)), axis),
        "mase": mae / (scale or math.nan),
        "coverage": mean_of_present(is_covered, axis),
    }


def mean_of_present(values: Floats, axis: int | None) -> Floats:
    """Like `nanmean`, without its warning where all are NaN."""
    counts = np.count_nonzero(~np.isnan(values), axis=axis)
    return np.asarray(np.nansum(values, axis=axis) / np.where(counts > 0, counts, np.nan))


def mase_scale(training: Floats, season: int) -> float:
    """The training rows' mean change over a season (Hyndman and Koehler, 2006)."""
    return float(mean_of_present(np.abs(training[season:] - training[:-season]), None))


def diebold_mariano(gaps: Floats, overlap: int) -> tuple[float, float]:
    """The statistic and two-sided p for the differences of two losses, one for each origin.

    Forecasts from `overlap` origins in a row share outcomes, so their losses are correlated
    (Diebold and Mariano, 1995). The correction for few origins is that of Harvey, Leybourne and
    Newbold (1997). Both values are NaN if there are too few origins.
    """
    gaps = gaps[~np.isnan(gaps)]
    count = len(gaps)
    if not gaps.any():
        return 0.0, 1.0
    if count <= overlap:
        return math.nan, math.nan
    centred = gaps - gaps.mean()
    lags = np.arange(1, overlap)
    covariances = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / count
    variance = centred.var() + 2 * covariances.sum()
    if variance <= 0:  # Bartlett's weights never give a negative one.
        variance = centred.var() + 2 * covariances @ (1 - lags / overlap)
    if variance <= 0:
        return math.copysign(math.inf, gaps.mean()), 0.0
    correction = math.sqrt((count - overlap) * (count - overlap + 1)) / count
    statistic = float(correction * gaps.mean() / math.sqrt(variance / count))
    return statistic, float(2 * stats.t.sf(abs(statistic), count - 1))
