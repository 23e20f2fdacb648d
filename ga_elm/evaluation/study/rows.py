"""A table's rows as the arrays on which a study's networks are trained and tested."""

from typing import NamedTuple

import numpy as np

from ...data.dataset import Dataset
from ...data.outliers import odd_targets
from ...data.preparation import Preparation
from ...data.splitting import deal_folds, row_groups
from ...runtime.checks import check_integer
from ...runtime.types import Floats, Indices


class Rows(NamedTuple):
    """Scaled inputs, and targets or labels as the table has them."""

    X: Floats
    y: np.ndarray


def split_rows(dataset: Dataset, seed: int, test_size: float, ordered: bool) -> tuple[Rows, Rows]:
    """The training rows and the test rows. As in the estimators, no mistyped target is learnt."""
    train, test = dataset.split(seed, test_size, ordered)
    preparation = Preparation.learn(train.X)
    X = preparation.apply(train.X)
    kept = np.ones(len(X), bool)
    if not dataset.is_classification:
        kept = ~odd_targets(X, train.Y.to_numpy(float), np.ones(len(X)))
    return Rows(X[kept], train.y[kept]), Rows(preparation.apply(test.X), test.y)


def folds(rows: Rows, count: int, ordered: bool, seed: int) -> list[tuple[Indices, Indices]]:
    """Training and held-out positions for `cv=count`, with no row held out from its twins."""
    check_integer("cv", count, 2, len(rows.X))
    if ordered:
        fold_of_row = deal_folds(np.arange(len(rows.X)), count, None)
    else:
        fold_of_row = deal_folds(row_groups(rows.X, rows.y), count, np.random.default_rng(seed))
    return [
        (np.flatnonzero(fold_of_row != fold), np.flatnonzero(fold_of_row == fold))
        for fold in np.unique(fold_of_row)
    ]
