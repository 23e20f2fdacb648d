"""The forecasts that any other must beat: the last value, the last season, and ridge on lags."""

from collections.abc import Callable

import numpy as np

from ...estimators.forecasting.history import History, carried_forward, last_season, thinned
from ...estimators.forecasting.model import Forecast
from ...objectives.lags import Moments
from ...runtime.types import Floats, Indices

LAST_VALUE = "last value"
LAST_SEASON = "last season"
RIDGE = "ridge on lags"
NAIVE = (LAST_VALUE, LAST_SEASON)
BASELINES = (*NAIVE, RIDGE)

_FEWEST_LAGS = 24
_MOST_LAGS = 400
_RIDGES = np.geomspace(1e-6, 10, 15)  # For each row, on standardised values.
_MOST_ORIGINS = 20_000


def baseline_forecast(
    name: str, history: History, cut: int, origins: Indices, season: int, coverage: float
) -> Forecast:
    """Learns from the first `cut` rows. Their last quarter's errors set the intervals."""
    training = history.rows(0, cut)
    present = np.flatnonzero(~np.isnan(training.y))
    split = int(present[min(3 * len(present) // 4, len(present) - history.horizon - 1)])
    checked = thinned(present[present >= split - 1], _MOST_ORIGINS)
    if name == RIDGE:
        held_out, prediction = _ridge_on_lags(history, split, cut, checked, origins, season)
    else:
        repeated = season if name == LAST_SEASON else 1
        held_out = last_season(training, checked, repeated)
        prediction = last_season(history, origins, repeated)
    sizes = np.abs(held_out - training.outcomes(checked))
    sizes[0, np.isnan(sizes).all(axis=0)] = np.nanmax(sizes)  # A step whose outcomes are all gaps.
    half_widths = np.nanquantile(sizes, coverage, axis=0)
    return Forecast(prediction, prediction - half_widths, prediction + half_widths)


def _ridge_on_lags(
    history: History, split: int, cut: int, checked: Indices, origins: Indices, season: int
) -> tuple[Floats, Floats]:
    """Forecasts from `checked` by the rows before `split`, and from `origins` by all to `cut`.

    The inputs are two seasons of the target's own values. The ridge does best on `checked`.
    """
    mean = np.nanmean(history.y[:cut])
    scale = np.nanstd(history.y[:cut]) or 1.0
    values = (carried_forward(history.y) - mean) / scale
    count = min(max(2 * season, _FEWEST_LAGS), _MOST_LAGS, max(1, (split - history.horizon) // 4))

    def lags(rows: Indices) -> Floats:
        return values.take(rows[:, None] - np.arange(count), mode="clip")

    def learn(stop: int) -> Callable[[Floats, float], Floats]:
        rows = thinned(np.arange(count - 1, stop - history.horizon), _MOST_ORIGINS)
        X = lags(rows)
        Y = values[history.ahead(rows)]
        centre = X.mean(axis=0)
        usual = Y.mean(axis=0)
        moments = Moments.of(X - centre, Y - usual)
        return lambda X, ridge: mean + scale * ((X - centre) @ moments.solve(ridge) + usual)

    earlier = learn(split)
    inputs = lags(checked)
    outcomes = history.rows(0, cut).outcomes(checked)
    ridge = min(_RIDGES, key=lambda ridge: np.nansum((earlier(inputs, ridge) - outcomes) ** 2))
    return earlier(inputs, ridge), learn(cut)(lags(origins), ridge)
