"""Whether a number agrees with a statistic of the numbers above it, and how likely that is."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ...runtime.types import Floats

FEWEST_SUMMED_ROWS = 3
_MOST_DECIMALS = 12
_RELATIVE_ERROR_OF_SUM = 1e-9

# What a block of summaries may hold beside sums and means.
OTHER_STATISTICS: list[Callable[[Floats], float | np.floating]] = [
    np.median,
    np.min,
    np.max,
    len,
    np.std,
    partial(np.std, ddof=1),
    partial(np.var, ddof=1),
    lambda values: np.std(values, ddof=1) / np.sqrt(len(values)),  # The standard error.
]


def finite(values: Floats) -> Floats:
    return values[np.isfinite(values)]


def sum_and_count(values: Floats) -> tuple[float, int]:
    with np.errstate(over="ignore", invalid="ignore"):
        total = values.sum()
        if not np.isfinite(total):
            values = finite(values)
            total = values.sum()
    return float(total), len(values)


def rounding_error(value: float) -> float:
    """How far rounding, to its last digit and in adding up, can have moved a number."""
    in_adding = _RELATIVE_ERROR_OF_SUM * abs(value)
    for decimals in range(_MOST_DECIMALS):
        if round(value, decimals) == value:
            return 0.5 / 10.0**decimals + in_adding
    return in_adding


def dwarfs(above: Floats, value: float) -> bool:
    """Whether a value is far larger than all above it, as their sum is."""
    return bool(abs(value) > 2 * np.abs(above).max(initial=0))


def chance_of_value(above: Floats, value: float, tolerance: float) -> float:
    """How likely the next value of a column is to lie within `tolerance` of `value`."""
    if len(above) < FEWEST_SUMMED_ROWS:
        return 1
    as_before = np.mean(np.abs(above - value) <= tolerance)
    spread = max(above.max(), value) - min(above.min(), value)
    anywhere = min(1, 2 * tolerance / spread) if spread else 1
    if dwarfs(above, value):  # One value in n breaks the record at all, and far fewer by so much.
        anywhere /= len(above) ** 2
    return float(max(as_before, anywhere))


def summed_group(values: Floats) -> tuple[int, float]:
    """How many rows the last one is the sum of, if any, and how likely that is by chance."""
    if len(values) <= FEWEST_SUMMED_ROWS:
        return 0, 1
    present = np.isfinite(values[-1])
    totals = values[-1, present]
    above = np.nan_to_num(values[-2::-1, present], posinf=0, neginf=0)
    tolerances = np.array([rounding_error(total) for total in totals.tolist()])
    with np.errstate(over="ignore", invalid="ignore"):
        agrees = (np.abs(above.cumsum(axis=0) - totals) <= tolerances).all(axis=1)
    size = int(agrees.argmax()) + 1
    if size < FEWEST_SUMMED_ROWS:
        return 0, 1
    largest = np.abs(above[:size]).max(axis=0)
    chances = np.where(np.abs(totals) > largest, tolerances / np.maximum(largest, tolerances), 1)
    return size, float(chances.prod())
