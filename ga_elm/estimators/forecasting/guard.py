"""A safeguard: while the blend's latest errors show that it is lost, a naive forecast takes over.

After a jump of the level or a turn of the trend, members with a long memory keep pulling back to
the old course. This is a tracking signal in the sense of Trigg (1964).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.types import Floats, Indices
from .blend import ramp
from .history import History, carried_forward, fading_mean, trailing_mean


class _Alarm(NamedTuple):
    """Judges the mean squared error of the latest `rows`. It rings as both ratios cross a range."""

    rows: int
    surprise: tuple[
        float, float
    ]  # To the level that 99 in 100 such means stayed below in training.
    defeat: tuple[float, float]  # To the mean of the best naive forecast.


# A few rows show a jump quickly, and many show a lasting bias that is smaller.
_ALARMS = (
    _Alarm(2, (1.2, 2.0), (1.3, 2.0)),
    _Alarm(6, (1.0, 1.6), (1.3, 2.0)),
    _Alarm(24, (0.9, 1.3), (1.0, 1.3)),
)
_LONGEST_ALARM = max(alarm.rows for alarm in _ALARMS)
_USUAL_QUANTILE = 0.99
_FURTHEST_STEP = 6  # The errors of further steps come too late to help.
_QUICK_MEMORY = 2
_TINY = 1e-100


class Watched(NamedTuple):
    prediction: Floats  # Of shape (origins, steps).
    recent_error: Floats  # For each origin, the RMSE of late at `watched_steps(horizon)[-1]`.


@dataclass(frozen=True, eq=False)
class Guard:
    """`usual` holds the held-out mean squared errors, for each watched step and each alarm."""

    usual: Floats
    may_take_over: bool

    @classmethod
    def learn(cls, errors: Floats, may_take_over: bool) -> "Guard":
        """`errors` has a row for each held-out origin, and NaN where there was no outcome."""
        usual = []
        for step in watched_steps(errors.shape[1]):
            squares = errors[:, step - 1] ** 2
            squares = squares[~np.isnan(squares)] if np.isfinite(squares).any() else np.zeros(1)
            means = [trailing_mean(squares, alarm.rows) for alarm in _ALARMS]
            usual.append(np.quantile(means, _USUAL_QUANTILE, axis=1).clip(0))
        return cls(np.array(usual), may_take_over)

    def watch(self, candidates: Floats, watched: Indices, origins: Indices, y: Floats) -> Watched:
        """The first candidate, moved towards the best other one as far as an alarm rings.

        `candidates` has the shape (candidates, watched origins, steps).
        """
        latest = (origins[:, None] - np.arange(_LONGEST_ALARM)).clip(0)
        share = np.zeros(len(origins))
        record = np.zeros((len(candidates), len(origins)))
        for step, usual in zip(watched_steps(candidates.shape[2]), self.usual, strict=True):
            made = candidates[:, np.searchsorted(watched, (latest - step).clip(0)), step - 1]
            squares = np.nan_to_num(made - y[latest]) ** 2
            for alarm, usual_loss in zip(_ALARMS, usual, strict=True):
                losses = squares[:, :, : alarm.rows].mean(axis=2)
                surprise = ramp(losses[0] / (usual_loss + _TINY), *alarm.surprise)
                defeat = ramp(losses[0] / (losses[1:].min(axis=0) + _TINY), *alarm.defeat)
                share = np.maximum(share, surprise * defeat)
                record += np.sqrt(alarm.rows) * np.log(losses + _TINY)
        if not self.may_take_over:
            share[:] = 0

        best = (1 + record[1:].argmin(axis=0), np.arange(len(origins)))
        current = candidates[:, np.searchsorted(watched, origins)]
        prediction = current[0] + share[:, None] * (current[best] - current[0])
        recent = losses[0] + share * (losses[best] - losses[0])
        return Watched(prediction, np.sqrt(recent))


def watched_steps(horizon: int) -> Indices:
    return np.unique([1, min(horizon, _FURTHEST_STEP)])


def watched_origins(origins: Indices, horizon: int) -> Indices:
    """The origins, and the earlier ones whose errors are known by then."""
    back = np.arange(_LONGEST_ALARM + watched_steps(horizon)[-1])
    return np.unique((origins[:, None] - back).clip(0))


def quick_forecasts(
    history: History, origins: Indices, pattern: Floats, rest: Floats
) -> list[Floats]:
    """Forecasts that forget at once: the latest level, with the pattern and without it."""
    course = pattern[history.ahead(origins)]
    level = fading_mean(carried_forward(history.y), _QUICK_MEMORY)
    return [
        course + rest[origins, None],
        course + fading_mean(rest, _QUICK_MEMORY)[origins, None],
        np.broadcast_to(level[origins, None], course.shape),
    ]
