"""Rare values that leap away and come straight back, such as typing errors and sensor faults.

They say nothing about the future, so they count as gaps.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import median_filter

from .history import History
from .lags import without_pattern
from .pattern import Pattern

_WINDOW = 5  # Its median passes over one or two values in a row.
# A spike is so many times the change that 19 in 20 stay below: 8 deviations of a normal change.
_LEAST_RATIO = 4.0
_MOST_SHARE = 0.02


def find_spikes(history: History, pattern: Pattern) -> tuple[History, float]:
    """The training rows with their spikes as gaps, and the size from which a leap is one.

    The size is 0 if the series has none, or if its leaps more often lead to a new level.
    """
    rest = without_pattern(history, pattern.values(history))
    changes = np.abs(np.diff(rest[~np.isnan(history.y)]))
    least = _LEAST_RATIO * float(np.quantile(changes, 0.95))
    medians = median_filter(rest, _WINDOW, mode="mirror")
    heights = np.abs(rest - medians)
    is_spike = heights > least
    is_spike[-(_WINDOW // 2) :] = False  # They have had no time to come back.
    jumps = np.count_nonzero(np.abs(np.diff(medians)) > least)
    is_rare = is_spike.sum() <= max(1, _MOST_SHARE * len(changes))
    if least <= 1e-9 * np.ptp(rest) or is_spike.sum() <= jumps or not is_rare:
        return history, 0.0
    size = max(least, float(heights[is_spike].min()) / 2)
    return replace(history, y=np.where(is_spike, np.nan, history.y)), size


def without_spikes(history: History, pattern: Pattern, size: float) -> History:
    """Judges each row by those before it, so a leap counts as a spike until it has lasted."""
    if size == 0:
        return history
    rest = without_pattern(history, pattern.values(history))
    medians = median_filter(rest, _WINDOW, mode="nearest", origin=_WINDOW // 2)
    return replace(history, y=np.where(np.abs(rest - medians) > size, np.nan, history.y))
