"""The fitted forecast of one target: its members, their shares, a safeguard, and intervals."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...runtime.types import Floats, Indices
from .bands import Bands, change_sizes
from .blend import blended
from .guard import Guard, quick_forecasts, watched_origins
from .history import History, last_season
from .lags import without_pattern
from .learners import Inputs, Learner
from .smoothing import Smoother
from .spikes import without_spikes

_FEWEST_ROWS = 8
_VALUES_AT_ONCE = 200_000  # Origins times steps, so that memory stays bounded.
_ORIGINS_AT_ONCE = (256, 8192)


class Forecast(NamedTuple):
    """Arrays of shape (origins, steps)."""

    prediction: Floats
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Members:
    """Everything that forecasts: the last value, the last season, smoothers and learners."""

    season: int
    smoothers: tuple[Smoother, ...]  # The first is not in logs.
    inputs: Inputs | None = None
    learners: tuple[Learner, ...] = ()

    def forecasts(self, history: History, origins: Indices) -> Floats:
        """Of shape (members, origins, steps)."""
        forecasts = [last_season(history, origins, season) for season in (1, self.season)]
        forecasts += [smoother.forecast(history, origins) for smoother in self.smoothers]
        if self.inputs is not None:
            examples = self.inputs.examples(history, origins)
            for learner in self.learners:
                changes = learner.predict(examples.X).reshape(len(origins), -1)
                forecasts.append(examples.no_change + changes * self.inputs.units)
        return np.array(forecasts)


@dataclass(frozen=True, eq=False)
class TargetModel:
    """A blend of members.

    Attributes
    ----------
    shares : array of shape (members, steps)
    sign : 1 or −1 if the target never had the other sign, or else 0
    memory : how many rows before an origin matter
    spike_size : see `find_spikes`
    """

    members: Members
    shares: Floats
    bands: Bands
    sign: float
    guard: Guard
    memory: int
    spike_size: float = 0.0

    @property
    def fewest_rows(self) -> int:
        """How many rows a forecast needs before it: a season, and the latest lags."""
        return max(self.members.season, _FEWEST_ROWS)

    def forecast(self, history: History, origins: Indices, coverage: float) -> Forecast:
        """`origins` must be in order."""
        parts = []
        at_once = int(np.clip(_VALUES_AT_ONCE // history.horizon, *_ORIGINS_AT_ONCE))
        for start in range(0, len(origins), at_once):
            some = origins[start : start + at_once]
            has_value = np.flatnonzero(~np.isnan(history.y[: some[0] + 1]))
            first = has_value[has_value >= has_value[-1] - self.memory][0]
            parts.append(self._forecast(history.rows(first, some[-1] + 1), some - first, coverage))
        return Forecast(*np.concatenate(parts, axis=1))

    def _forecast(self, history: History, origins: Indices, coverage: float) -> Floats:
        history = without_spikes(history, self.members.smoothers[0].pattern, self.spike_size)
        pattern = self.members.smoothers[0].pattern.values(history)
        rest = without_pattern(history, pattern)
        watched = watched_origins(origins, history.horizon)
        forecasts = self.members.forecasts(history, watched)
        naive = [*forecasts[:2], *quick_forecasts(history, watched, pattern, rest)]
        candidates = np.array([blended(forecasts, self.shares), *naive])
        prediction, recent_error = self.guard.watch(candidates, watched, origins, history.y)
        changes = change_sizes(history, rest)
        half_widths = self.bands.half_widths(changes, origins, recent_error, coverage)
        forecast = np.array([prediction, prediction - half_widths, prediction + half_widths])
        # Once the series itself has changed its sign, so may the forecast.
        keeps_sign = ~np.logical_or.accumulate(self.sign * history.y < 0)[origins, None]
        return np.where(keeps_sign & (self.sign * forecast < 0), 0.0, forecast)
