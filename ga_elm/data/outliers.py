"""Values that lie far from all others, as a slip of the finger or a code such as −999 does.

A heavy tail is not a mistake. So a value counts as far only across a gap that the values below
it cannot explain. Where the distances from the median are sorted downward, d₁ > d₂ > …, the terms
i log(dᵢ / dᵢ₊₁) of any Pareto-like tail are independent and exponential, with one mean
(B. M. Hill, "A simple general approach to inference about the tail of a distribution", 1975).
"""

import numpy as np

from ..runtime.types import Floats, Mask

# The chance that the largest value of a clean tail is called far.
_FALSE_ALARMS = 1e-3
# How many of the largest gaps describe the tail.
_TAIL_GAPS = 20
# Across a gap of this ratio a value is far, whatever the tail.
_CERTAIN_RATIO = 20.0
# An input must be much further out than a target before it harms the fit.
_LEAST_INPUT_RATIO = 4.0
_LEAST_TARGET_RATIO = 1.75
# Of the different values in a column, at most one in so many is a mistake.
_VALUES_PER_FAR_VALUE = 25
# A code for a gap can fill much of an input column. Mistyped targets are rare.
_MOST_INPUT_SHARE = 0.5
_MOST_TARGET_SHARE = 0.01
# The size of the sample that stands for a long column.
_SAMPLE_ROWS = 2048


def far_inputs(column: Floats, weights: Floats) -> Mask:
    """Mark the values of one input that must not set its scale."""
    return _far_values(column, weights, _LEAST_INPUT_RATIO, _MOST_INPUT_SHARE)


def odd_targets(X: Floats, Y: Floats, weights: Floats) -> Mask:
    """Mark the rows whose target looks mistyped."""
    odd = np.zeros(len(Y), bool)
    most_share = max(_MOST_TARGET_SHARE, 1.5 / len(Y))  # One row, in a small table.
    for column in Y.T:
        far = _far_values(column, weights, _LEAST_TARGET_RATIO, most_share)
        if not far.any():
            continue
        spans = np.ptp(X, axis=0).clip(np.finfo(float).tiny)
        for row in np.flatnonzero(far):
            # Far targets that have like inputs confirm each other: they are a rare kind of row.
            distances = np.square((X - X[row]) / spans).sum(axis=1)
            distances[row] = np.inf
            nearest = distances == distances.min()
            odd[row] |= far[nearest].mean() < 0.5
    return odd


def _far_values(column: Floats, weights: Floats, least_ratio: float, most_share: float) -> Mask:
    stride = len(column) // _SAMPLE_ROWS + 1
    median = np.quantile(column[::stride], 0.5, weights=weights[::stride], method="inverted_cdf")
    distances = abs(column - median)
    far: Mask = np.zeros(len(column), bool)
    # Sorting a long column is slow. A sample will do, with every value that lies beyond it.
    sample = distances[::stride]
    known = np.concatenate([sample, distances[distances > sample.max()]])
    descending = np.unique(known[known > 0])[::-1]
    gaps = -np.diff(np.log(descending))
    most_far_values = 1 + len(descending) // _VALUES_PER_FAR_VALUE
    for index in np.flatnonzero(gaps[:most_far_values] > np.log(least_ratio)):
        beyond = distances > least_ratio * descending[index + 1]
        rare = weights[beyond].sum() < most_share * weights.sum()
        if rare and gaps[index] > _largest_natural_gap(gaps[index + 1 :][:_TAIL_GAPS]):
            far = beyond
    return far


def _largest_natural_gap(gaps: Floats) -> float:
    """The gap, as a logarithm, that a tail with these further gaps exceeds by `_FALSE_ALARMS`."""
    certain = float(np.log(_CERTAIN_RATIO))
    if len(gaps) == 0:
        return certain
    # For m + 1 such terms, P(first > t × the sum of the others) = (1 + t)^−m.
    total = np.arange(1, len(gaps) + 1) @ gaps
    return min(float(total * (_FALSE_ALARMS ** (-1 / len(gaps)) - 1)), certain)
