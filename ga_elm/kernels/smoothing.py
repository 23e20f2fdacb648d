"""The recursion of exponential smoothing. `estimators.forecasting.smoothing` explains it."""

import numpy as np

from ..runtime.types import Floats
from .compiled import allocating_kernel, kernel

STATES = 5


def smoothed_states(values: Floats, season: int, gains: Floats) -> Floats:
    """A row for each value: the level, slope, season and rest after it, and its one-step error.

    `gains` holds α, β, γ, the damping of the slope, and the persistence of the rest.
    """
    _check(season, gains[None])
    states = np.empty((len(values), STATES))
    _smooth(np.ascontiguousarray(values, float), int(season), np.array(gains, float), states)
    return states


def squared_errors(values: Floats, season: int, candidates: Floats, step: int) -> Floats:
    """For each row of gains, the sums of squared errors one step ahead and `step` ahead."""
    _check(season, candidates)
    return _squared_errors(
        np.ascontiguousarray(values, float), int(season), candidates, max(step, 1)
    )


def _check(season: int, candidates: Floats) -> None:
    if season < 1 or candidates.shape[1:] != (5,):
        raise ValueError(
            f"expected a positive season and five gains, got {season} and {candidates.shape[1:]}"
        )


@kernel
def _smooth(values: Floats, season: int, gains: Floats, states: Floats) -> float:
    """Fill `states`, and return the sum of the squared errors."""
    alpha, beta, gamma, damping, persistence = gains
    level = 0.0
    slope = 0.0
    rest = 0.0
    seen = 0
    squares = 0.0
    for time in range(len(values)):
        seasonal = states[time - season, 2] if time >= season else 0.0
        slope *= damping
        level += slope
        rest *= persistence
        error = 0.0
        if not np.isnan(values[time]):
            seen += 1
            if seen == 1:
                level = values[time]
            error = values[time] - (level + seasonal + rest)
        # At first the level is the mean of all values so far, so that it needs no starting value.
        level_gain = max(alpha, 1 / max(seen, 1))
        season_gain = gamma * (1 - level_gain)
        level += level_gain * error
        slope += alpha * beta * error
        rest += (1 - level_gain - season_gain) * error
        squares += error * error
        states[time, 0] = level
        states[time, 1] = slope
        states[time, 2] = seasonal + season_gain * error
        states[time, 3] = rest
        states[time, 4] = error
    return squares


@allocating_kernel
def _squared_errors(values: Floats, season: int, candidates: Floats, step: int) -> Floats:
    states = np.empty((len(values), STATES))
    squares = np.zeros((len(candidates), 2))
    back = -step % season  # From the origin to the latest row that has the step's phase.
    for index in range(len(candidates)):
        squares[index, 0] = _smooth(values, season, candidates[index], states)
        slope_share = 0.0
        rest_share = 1.0
        for _ in range(step):
            slope_share = (slope_share + 1) * candidates[index, 3]
            rest_share *= candidates[index, 4]
        for origin in range(back, len(values) - step):
            forecast = states[origin, 0] + slope_share * states[origin, 1]
            forecast += states[origin - back, 2] + rest_share * states[origin, 3]
            if not np.isnan(values[origin + step] + values[origin]):
                squares[index, 1] += (values[origin + step] - forecast) ** 2
    return squares
