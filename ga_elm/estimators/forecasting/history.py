"""What a forecast of one target may look at, as arrays on an even grid of steps.

An *origin* is the row after which a forecast starts. Everything in this package that is computed
for an origin reads `y` and `past` up to that row only, and `known` up to a horizon beyond it.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.signal import lfilter

from ...runtime.types import Floats, Indices


@dataclass(frozen=True, eq=False)
class History:
    """A target, and the other columns as numbers without gaps.

    Attributes
    ----------
    y : array of shape (rows,), with NaN for gaps
    past : array of shape (rows, columns)
    known : array of shape (rows + horizon, columns)
    start : the first row's place on the grid of the training rows, which sets the seasons' phase
    """

    y: Floats
    past: Floats
    known: Floats
    start: int = 0

    @property
    def horizon(self) -> int:
        return len(self.known) - len(self.y)

    @property
    def places(self) -> Indices:
        """Those of the rows, and of the horizon after them."""
        return self.start + np.arange(len(self.known))

    def rows(self, first: int, stop: int) -> "History":
        known = self.known[first : stop + self.horizon]
        return History(self.y[first:stop], self.past[first:stop], known, self.start + first)

    def in_logs(self, least: float) -> "History":
        return replace(self, y=np.log(self.y.clip(least)))

    def ahead(self, origins: Indices) -> Indices:
        """The rows that each origin forecasts, of shape (origins, horizon)."""
        return origins[:, None] + np.arange(1, self.horizon + 1)

    def outcomes(self, origins: Indices) -> Floats:
        """What came after each origin; NaN in gaps and beyond the last row."""
        return np.append(self.y, np.full(self.horizon, np.nan))[self.ahead(origins)]


def carried_forward(values: Floats) -> Floats:
    """Each gap takes the last value before it. Gaps at the very start take the first value."""
    is_present = ~np.isnan(values)
    latest = np.where(is_present, np.arange(len(values)), is_present.argmax())
    return values[np.maximum.accumulate(latest)]


def trailing_mean(values: Floats, window: int) -> Floats:
    """The mean of each row and those before it: `window` in all, or as many as there are."""
    sums = np.cumsum(values - values[0], axis=0)
    sums[window:] = sums[window:] - sums[:-window]
    means: Floats = (sums.T / np.arange(1, len(values) + 1).clip(max=window)).T + values[0]
    return means


def fading_mean(values: Floats, memory: float) -> Floats:
    """Like `trailing_mean`, with weights that fall by a factor of e in about `memory` rows."""
    keep = 1 - 1 / memory
    sums = lfilter([1], [1, -keep], values, axis=0)
    means: Floats = (sums.T / lfilter([1], [1, -keep], np.ones(len(values)))).T
    return means


def by_phase(values: Floats, season: int) -> Floats:
    """The values with a row for each season, the last row filled up with NaN."""
    return np.append(values, np.full(-len(values) % season, np.nan)).reshape(-1, season)


def same_phase(origins: Indices, steps: Indices, season: int) -> Indices:
    """For each origin and step, the latest row up to the origin that has that step's phase."""
    rows: Indices = origins[:, None] - (-steps % season)
    return rows.clip(0)


def last_season(history: History, origins: Indices, season: int) -> Floats:
    """The naive forecast that repeats the last season; with a season of 1, the last value."""
    table = by_phase(history.y, season)
    # A gap takes the value of the season before, or failing that the last value.
    latest = np.where(np.isnan(table), 0, np.arange(len(table))[:, None])
    filled = np.take_along_axis(table, np.maximum.accumulate(latest), 0).ravel()[: len(history.y)]
    filled = np.where(np.isnan(filled), carried_forward(history.y), filled)
    return filled[same_phase(origins, np.arange(1, history.horizon + 1), season)]


def thinned(origins: Indices, most: int) -> Indices:
    """At most so many origins, evenly spread, but at no fixed stride that a season could share."""
    if len(origins) <= most:
        return origins
    golden_ratio = (1 + 5**0.5) / 2
    jitter = np.arange(most) * golden_ratio % 1
    places: Indices = ((np.arange(most) + jitter) * len(origins) / most).astype(int)
    return origins[np.unique(places)]


def step_bands(horizon: int) -> list[slice]:
    """Steps that share their settings: the 1st, the next 3, the next 12, and so on."""
    edges = [0, 1]
    while edges[-1] < horizon:
        edges.append(4 * edges[-1])
    return [slice(first, min(stop, horizon)) for first, stop in pairwise(edges)]
