"""Class labels as the codes that a readout fits: a column per class, 1 for it and else −1."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..runtime.checks import finite_array
from ..runtime.types import Floats

_SUM_TOLERANCE = 1e-5  # Shares may have been rounded to float32.
_MOST_CLASSES = 1000


def find_classes(y: ArrayLike) -> NDArray[np.generic]:
    """The sorted labels in y or, if it has a column for each class, the columns' numbers."""
    table = np.asarray(y)
    if _has_class_columns(table):
        return np.arange(table.shape[1])
    labels = _labels(table)
    if labels.dtype.kind == "f" and (labels != np.rint(labels)).any():
        raise ValueError("a loss for classes needs labels, but y holds fractions; try loss='rmse'")
    try:
        classes = np.unique(labels)
    except TypeError:
        raise ValueError("the labels in y must be all numbers or all text") from None
    if not 2 <= len(classes) <= _MOST_CLASSES:
        raise ValueError(f"y must hold from 2 to {_MOST_CLASSES} classes, got {len(classes)}")
    return classes


def class_codes(y: ArrayLike, classes: NDArray[np.generic]) -> Floats:
    """The codes of labels, or of columns that hold each class's share from 0 to 1 or −1 to 1."""
    table = np.asarray(y)
    if _has_class_columns(table):
        columns = finite_array("y", table)
        shares = columns if columns.min() >= 0 else (columns + 1) / 2
        if shares.min() < -_SUM_TOLERANCE or abs(shares.sum(axis=1) - 1).max() > _SUM_TOLERANCE:
            raise ValueError(
                "with a column for each class, each row of y must hold a 1 for its class and 0 or "
                "−1 for the others"
            )
        return 2 * shares - 1
    labels = _labels(table)
    members = labels[:, None] == classes
    is_known = members.any(axis=1)
    if not is_known.all():
        unknown = labels[~is_known].tolist()[0]
        raise ValueError(f"the label {unknown!r} is not among the classes of the training rows")
    return np.where(members, 1.0, -1.0)


def _has_class_columns(table: NDArray[np.generic]) -> bool:
    return table.ndim == 2 and len(table) > 0 and table.shape[1] > 1


def _labels(table: NDArray[np.generic]) -> NDArray[np.generic]:
    import pandas as pd  # Slow to import, and a search without classes needs none of it.

    if table.ndim not in (1, 2) or table.size == 0:
        raise ValueError(f"y must have shape (rows,) or (rows, classes), got {table.shape}")
    labels = table.ravel()
    gaps = np.flatnonzero(pd.isna(labels))
    if len(gaps):
        raise ValueError(f"y has no label in row {gaps[0]}")
    return labels
