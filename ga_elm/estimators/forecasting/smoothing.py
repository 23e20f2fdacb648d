"""Exponential smoothing of what the pattern leaves. It needs few rows, so short series rely on it.

The state is a level, a damped slope (Gardner and McKenzie, 1985), a change of the season, and a
rest that fades like a first-order autoregression (Taylor, 2003).
"""

from dataclasses import dataclass
from functools import cache
from itertools import product

import numpy as np

from ...kernels.smoothing import smoothed_states, squared_errors
from ...runtime.types import Floats, Indices
from .history import History, same_phase
from .pattern import Pattern

_ALPHAS = (0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.7, 0.85, 1.0)
_SLOPES = ((0.0, 0.0), (0.03, 0.99), (0.1, 0.95), (0.3, 0.9), (0.3, 0.98), (0.8, 0.95), (0.5, 0.7))
_GAMMAS = (0.0, 0.1, 0.3, 0.6, 1.0)
_PERSISTENCES = (0.0, 0.35, 0.6, 0.8, 0.93)
_MOST_ROWS = 3000  # The latest so many choose the gains.
# Gains that suit one step may run away over many, so a far step counts as much as the first.
_FAR_SHARE = 0.5
_ROWS_PER_STEP = 20  # The far step needs so many errors that do not overlap.
_LEAST_LOG_GAIN = 6.0  # In twice the log-likelihood.
_TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Smoother:
    """A pattern, and the gains that smooth the rest. With a positive `floor`, all is in logs."""

    pattern: Pattern
    gains: Floats
    season: int
    floor: float = 0.0

    @classmethod
    def learn(cls, history: History, terms: Pattern, season: int, in_logs: bool) -> "Smoother":
        """Choose the gains by the Bayesian information criterion of their errors."""
        floor = float(np.nanmin(history.y)) / 10 if in_logs else 0.0
        history = history.in_logs(floor) if in_logs else history
        pattern = terms.fitted(history)
        history = history.rows(max(0, len(history.y) - _MOST_ROWS), len(history.y))
        rest = history.y - pattern.values(history)[: len(history.y)]
        candidates = _candidates(season > 1)
        count = max(int(np.count_nonzero(~np.isnan(rest))), 2)
        step = max(1, min(history.horizon * 2 // 3, count // _ROWS_PER_STEP))
        squares = squared_errors(rest, season, candidates, step)
        misfit = count * np.log(squares + _TINY) @ [1 - _FAR_SHARE, _FAR_SHARE]
        best = np.argmin(misfit + np.log(count) * _parameters(candidates))
        return cls(pattern, candidates[best].copy(), season, floor)

    def forecast(self, history: History, origins: Indices) -> Floats:
        states, pattern = self._states(history)
        level, slope, seasonal, rest, _ = states.T
        *_, damping, persistence = self.gains
        steps = np.arange(1, history.horizon + 1)
        forecast: Floats = pattern[history.ahead(origins)] + level[origins, None]
        forecast += np.outer(slope[origins], np.cumsum(damping**steps))
        forecast += seasonal[same_phase(origins, steps, self.season)]
        forecast += np.outer(rest[origins], persistence**steps)
        return np.exp(forecast) if self.floor else forecast

    def evidence(self, history: History) -> float:
        """How clearly the one-step errors beat a random walk's: a χ², less Akaike's penalty."""
        present = ~np.isnan(history.y)
        errors = self._states(history)[0][present, -1]
        values = history.y[present]
        changes = np.diff(np.log(values) if self.floor else values)
        gains = changes**2 - errors[1:] ** 2
        if gains.sum() <= 0:
            return 0.0
        # Twice the t statistic is the root of the χ², and stays so if the noise comes in bursts.
        chi_squared = 4 * len(gains) * gains.mean() ** 2 / (gains.var() + 1e-9 * gains.mean() ** 2)
        return float(chi_squared - 2 * (_parameters(self.gains[None])[0] + self.pattern.size))

    def _states(self, history: History) -> tuple[Floats, Floats]:
        pattern = self.pattern.values(history)
        y = history.in_logs(self.floor).y if self.floor else history.y
        return smoothed_states(y - pattern[: len(y)], self.season, self.gains), pattern


def grows_in_proportion(y: Floats) -> bool:
    """Whether changes are likelier as shares of the level than as amounts (Box and Cox, 1964)."""
    values = y[~np.isnan(y)]
    if values.min() <= 0:
        return False
    logs = np.log(values)
    as_amounts = np.log(np.diff(values).var() + _TINY)
    as_shares = np.log(np.diff(logs).var() + _TINY) + 2 * logs[1:].mean()
    return bool(len(values) * (as_amounts - as_shares) > _LEAST_LOG_GAIN)


@cache
def _candidates(has_season: bool) -> Floats:
    """Rows of α, β, γ, damping and persistence, with the random walk first."""
    gammas = _GAMMAS if has_season else _GAMMAS[:1]
    rows = [
        (alpha, beta, gamma, damping, persistence)
        for alpha, (beta, damping), gamma, persistence in product(
            _ALPHAS[::-1], _SLOPES, gammas, _PERSISTENCES
        )
        # A level that takes the whole error leaves nothing to the season or the rest.
        if alpha < 1 or gamma == persistence == 0
        # A slope and a fading rest explain the same runs, and together can be unstable.
        if beta == 0 or persistence == 0
    ]
    return np.array(rows)


def _parameters(candidates: Floats) -> Floats:
    """How many gains of each row differ from those of a random walk."""
    alpha, beta, gamma, _, persistence = candidates.T
    counts: Floats = np.sum([alpha < 1, beta > 0, gamma > 0, persistence > 0], axis=0)
    return counts
