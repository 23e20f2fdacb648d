"""Where newer rows belong in time, and which of the training rows come before them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from ...data.series import TimeSeries
from ...data.wording import counted
from ...runtime.types import Floats, Indices, Mask
from .columns import SeriesColumns
from .model import TargetModel
from .pattern import Pattern

_MATCHED_VALUES = 24
_FEWEST_MATCHED_VALUES = 4
_MOST_PHASES = 2000
_ROWS_FOR_PHASE = 1000
_SAME = 1e-9


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as `SeriesColumns.numbers` gives them, from the place `start` on.

    The first `length` are the past.
    """

    numbers: Floats
    start: int
    length: int

    @property
    def stop(self) -> int:
        return self.start + self.length

    @property
    def y(self) -> Floats:
        return self.numbers[: self.length, 0]

    def latest(self, count: int) -> "Rows":
        skipped = max(0, self.length - count)
        return Rows(self.numbers[skipped:], self.start + skipped, self.length - skipped)


def following_rows(
    training: Rows, series: TimeSeries, columns: SeriesColumns, models: Mapping[str, TargetModel]
) -> Rows:
    """The rows to forecast from: the series, after as many training rows as lead up to it."""
    first = models[columns.targets[0]]
    needed = max(model.fewest_rows for model in models.values())
    newer = Rows(columns.numbers(series), series.start, series.length)
    if series.clock.kind == "rows":
        start = _place_undated(training, newer.y, first.members.smoothers[0].pattern, needed)
        newer = replace(newer, start=start)
    rows = _joined(training, newer, len(columns.targets), longest_gap=needed)
    if rows.length < needed:
        raise ValueError(
            f"the table has {counted(rows.length, 'step')} that do not follow on from the training "
            f"rows; on its own it needs at least {needed}"
        )
    return rows


def with_future(rows: Rows, future: Floats) -> Rows:
    return replace(rows, numbers=np.vstack([rows.numbers[: rows.length], future]))


def _place_undated(training: Rows, y: Floats, pattern: Pattern, needed: int) -> int:
    """The place of rows that have no times: by the values that they share with the training rows.

    Failing that, a few rows follow straight on, and many go where the seasons fit them best.
    """
    found = _occurrences(y[:_MATCHED_VALUES], training.y)
    if len(found):
        return training.start + int(found[0])
    ending = training.y[-_MATCHED_VALUES:]
    found = _occurrences(ending, y)
    if len(found):
        return training.stop - len(ending) - int(found[0])
    for shared in range(min(len(y), len(ending)), _FEWEST_MATCHED_VALUES - 1, -1):
        if len(_occurrences(y[:shared], ending[-shared:])):
            return training.stop - shared
    if len(y) < needed:
        return training.stop

    # Far beyond the training rows, so that nothing unproven is joined to them.
    phases = min(int(np.lcm.reduce(np.rint([1, *pattern.seasons]).astype(int))), _MOST_PHASES)
    first = training.stop + phases * (1 + len(training.y) // phases)
    skipped = max(0, len(y) - _ROWS_FOR_PHASE)
    changes = np.diff(y[skipped:])
    expected = np.diff(pattern.seasonal_values(first + skipped, len(changes) + phases))
    windows = np.lib.stride_tricks.sliding_window_view(expected, len(changes))
    phase = int(np.nansum((windows - changes) ** 2, axis=1).argmin())
    is_seamless = abs(y[0] - training.y[-1]) <= np.nanmax(np.abs(np.diff(training.y)))
    return training.stop if phase == 0 and is_seamless else first + phase


def _joined(training: Rows, newer: Rows, targets: int, longest_gap: int) -> Rows:
    """The newer rows after the training rows that lead up to them, if there are such."""
    gap = newer.start - training.stop
    if newer.start <= training.start or gap > longest_gap:
        return newer
    kept = min(newer.start, training.stop) - training.start
    shared = training.y[kept:][: newer.length]
    if not _agree(shared, newer.y[: len(shared)], training.y).all():
        return newer  # It is another series, or a revised one.
    missing = np.repeat(training.numbers[kept - 1 : kept], max(gap, 0), axis=0)
    missing[:, :targets] = np.nan
    numbers = np.vstack([training.numbers[:kept], missing, newer.numbers])
    return Rows(numbers, training.start, newer.stop - training.start)


def _occurrences(part: Floats, whole: Floats) -> Indices:
    """The rows of `whole` at which `part` starts. So few distinct values could match by chance."""
    if len(part) > len(whole) or len(np.unique(part)) < min(_FEWEST_MATCHED_VALUES, len(part)):
        return np.zeros(0, int)
    windows = np.lib.stride_tricks.sliding_window_view(whole, len(part))
    matches = np.flatnonzero(_agree(windows, part, whole).all(axis=1))
    return matches if len(part) >= _FEWEST_MATCHED_VALUES else matches[:0]


def _agree(first: Floats, second: Floats, series: Floats) -> Mask:
    tolerance = _SAME * np.nanmax(np.abs(series))
    return np.isclose(first, second, rtol=0, atol=tolerance, equal_nan=True)
