"""The inputs of the learners at each origin, in named groups that evolution keeps or drops.

The target enters only as differences, so a level beyond the training range looks like any other.
The one exception, the group "level", is held to that range.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...runtime.types import Floats, Indices
from .history import History, by_phase, carried_forward, fading_mean, trailing_mean
from .pattern import waves

_LAG_GROUPS = (1, 2, 3, 5, 9, 17, 25)  # Each group runs from one of these up to the next.
_WINDOWS = ((4, 8, 16), (32, 64), (128, 256), (512, 1024))
_MEDIAN_OF = 5
_SEASON_MEMORIES = (1, 5, 25)  # In seasons.
_MOST_POINTS = 24  # Of a season's course, or a known column's, over the horizon.
_PHASE_HARMONICS = 3
_OTHER_LAGS = 72  # Shared among the other columns.
_MOST_OTHER_LAGS = 24
_ROWS_PER_LAG = 6  # Nothing looks further back than this share of the training rows.


@dataclass(frozen=True, eq=False)
class Lags:
    """Which inputs there are.

    Attributes
    ----------
    seasons : their lengths in steps
    reach : the most steps that a lag or a window goes back
    past_names, known_names : for each of the history's columns, the table's column that it is from
    """

    seasons: tuple[float, ...]
    reach: int
    past_names: tuple[str, ...]
    known_names: tuple[str, ...]

    @classmethod
    def for_rows(
        cls, rows: int, seasons: tuple[float, ...], past: tuple[str, ...], known: tuple[str, ...]
    ) -> "Lags":
        return cls(seasons, max(2, rows // _ROWS_PER_LAG), past, known)

    def groups(
        self, history: History, rest: Floats, level: Floats, origins: Indices
    ) -> list[tuple[str, Floats]]:
        """Each group's name, and its columns with a row for each origin.

        `rest` is the target less its pattern, without gaps. `level` is the target, standardised.
        """
        groups = [*self._of_target(rest, origins), ("level", level[origins, None])]
        for season in self.seasons:
            groups += self._of_season(history, rest, origins, season)
        return [*groups, *self._of_past(history, origins), *self._of_known(history, origins)]

    def _of_target(self, rest: Floats, origins: Indices) -> Iterator[tuple[str, Floats]]:
        now = rest[origins, None]
        for first, stop in pairwise(_LAG_GROUPS):
            lags = np.arange(first, min(stop, self.reach + 1))
            if len(lags):
                name = f"lag {first}" if len(lags) == 1 else f"lags {first} to {lags[-1]}"
                yield name, _back(rest, origins, lags) - now
        for windows in _WINDOWS:
            fitting = [window for window in windows if window <= self.reach]
            if fitting:
                means = np.column_stack([trailing_mean(rest, size)[origins] for size in fitting])
                yield f"means of up to {fitting[-1]} steps", means - now
        # A median sees through a spike, which a sum of lags cannot.
        latest = _back(rest, origins, np.arange(_MEDIAN_OF))
        yield f"median of {_MEDIAN_OF} steps", np.median(latest, axis=1, keepdims=True) - now

    def _of_season(
        self, history: History, rest: Floats, origins: Indices, season: float
    ) -> Iterator[tuple[str, Floats]]:
        length = round(season)
        harmonics = np.arange(1, min(length // 2, _PHASE_HARMONICS) + 1)
        yield f"phase in {length} steps", waves(history.start + origins, harmonics / season)
        if length > self.reach:
            return
        # The course that the horizon took in earlier seasons, around the level of its time.
        swings = by_phase(rest - trailing_mean(rest, length), length)
        steps = _spread(0, min(history.horizon, length - 1))
        for memory in _SEASON_MEMORIES:
            if memory * length <= 2 * self.reach:
                usual = fading_mean(swings, memory).ravel()
                name = "last season" if memory == 1 else f"last {memory} seasons"
                yield f"{name} of {length} steps", _back(usual, origins, length - steps)

    def _of_past(self, history: History, origins: Indices) -> Iterator[tuple[str, Floats]]:
        names = np.array(self.past_names)
        distinct = dict.fromkeys(self.past_names)
        for name in distinct:
            columns = history.past[:, names == name]
            yield f"{name} now", columns[origins]
            if columns.shape[1] == 1:  # Categories have no changes.
                count = min(max(_OTHER_LAGS // len(distinct), 2), _MOST_OTHER_LAGS, self.reach)
                values = columns[:, 0]
                lagged = _back(values, origins, np.arange(1, count + 1))
                mean = trailing_mean(values, 4 * count)[origins]
                yield f"{name} before", np.column_stack([lagged, mean]) - values[origins, None]

    def _of_known(self, history: History, origins: Indices) -> Iterator[tuple[str, Floats]]:
        names = np.array(self.known_names)
        most = min(max(_OTHER_LAGS // max(len(names), 1), 2), _MOST_POINTS, self.reach)
        steps = np.append([-1, 0], _spread(1, history.horizon, most))
        for name in dict.fromkeys(self.known_names):
            ahead = _back(history.known[:, names == name], origins, -steps)
            yield f"{name} ahead", ahead.reshape(len(origins), -1)


def without_pattern(history: History, pattern: Floats) -> Floats:
    """What the pattern leaves. In a gap that stays as it was, so the seasons go on."""
    return carried_forward(history.y - pattern[: len(history.y)])


def _back(values: Floats, origins: Indices, lags: Indices) -> Floats:
    return values.take(origins[:, None] - lags, axis=0, mode="clip")


def _spread(first: int, last: int, most: int = _MOST_POINTS + 1) -> Indices:
    return np.unique(np.linspace(first, last, most).round().astype(int))
