"""Which columns of an encoded matrix stand for one input."""

import numpy as np

from ..runtime.types import Floats, Indices, Mask

_GLANCED_ROWS = 32  # Enough to tell most columns from indicators, without reading them whole.


def find_inputs(X: Floats) -> Indices:
    """Number the inputs, and give each column the number of its own.

    Adjacent 0/1 columns with exactly one 1 in each row are one text column. A 0/1 column whose 1s
    all meet the median of the column of numbers before it flags that column's gaps.
    """
    glance = X[:_GLANCED_ROWS]
    is_indicator = ((glance == 0) | (glance == 1)).all(axis=0)
    for column in np.flatnonzero(is_indicator).tolist():
        is_indicator[column] = ((X[:, column] == 0) | (X[:, column] == 1)).all()

    starts_input = np.ones(X.shape[1], bool)
    column = 0
    while column < X.shape[1]:
        stop = _end_of_categories(X, is_indicator, column)
        starts_input[column + 1 : stop] = False
        alone = stop == column + 1
        if alone and column > 0 and is_indicator[column] and not is_indicator[column - 1]:
            filled = X[X[:, column] == 1, column - 1]
            present = X[X[:, column] == 0, column - 1]
            if len(filled) and len(present):
                starts_input[column] = not (filled == np.median(present)).all()
        column = stop
    inputs: Indices = np.cumsum(starts_input) - 1
    return inputs


def _end_of_categories(X: Floats, is_indicator: Mask, start: int) -> int:
    """The column after a one-hot block that begins at `start`, or `start + 1` if none does."""
    if not is_indicator[start]:
        return start + 1
    ones = np.zeros(len(X))
    for column in range(start, X.shape[1]):
        ones += X[:, column]
        if not is_indicator[column] or ones.max() > 1:
            break
        if ones.min() == 1:
            return column + 1
    return start + 1
