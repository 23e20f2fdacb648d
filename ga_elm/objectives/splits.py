"""From a user's `cv` and `groups` to the rows that each readout learns and predicts.

pandas and scikit-learn are slow to import, so each is imported only by the steps that need it.
"""

import math
import warnings
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from ..network.held_out import HoldOut, Split
from ..network.problem import Problem
from ..runtime.checks import check_integer, check_memory
from ..runtime.types import Floats, Indices, Mask

_PILOT_FOLDS = 4
_MOST_PILOTS = 5
_ALMOST_ALL = 0.92  # Beyond this share of training rows, a few splits score too few to choose by.
_MOST_SPLITS = 5000  # Each is solved for every network, so more would never finish.
_BYTES_PER_ROW_AND_SPLIT = 16


class Splitter(Protocol):
    """One of scikit-learn's, such as `GroupKFold` or `TimeSeriesSplit`."""

    def split(
        self, X: Floats, y: Floats | Indices, groups: Indices | None, /
    ) -> Iterator[tuple[Indices, Indices]]: ...


CV: TypeAlias = int | str | Splitter | Iterable[tuple[ArrayLike, ArrayLike]] | None


class Splitting:
    """The splits of a problem, drawn once so that a fitness stays the same function of W.

    Parameters
    ----------
    cv, groups : as for `ELMFitness`
    problem : Problem, whose weights may be zero
    y : its targets as the user gave them, for a splitter
    classes : whether they are class codes

    Attributes
    ----------
    problem : the rows whose weights are positive, to which the splits refer
    label : a word or two for the predictions that are scored
    """

    def __init__(
        self, cv: CV, problem: Problem, y: Floats, groups: ArrayLike | None, classes: bool
    ) -> None:
        used = problem.weights > 0
        self.problem = problem if used.all() else problem.take(used)
        all_groups = _check_groups(groups, len(used))
        self._groups = None if all_groups is None else all_groups[used]
        self._leave_one_out = groups is None and _leaves_one_out(cv)
        self._splits = None
        if cv is None:
            self.label = "Training"
        elif self._leave_one_out:
            self.label = "Leave-one-out"
            if used.sum() < 2:
                raise ValueError("leaving one row out takes at least 2 rows")
        else:
            self.label = "Cross-validated"
            targets = y.argmax(axis=1) if classes else y
            self._splits = _among(used, _draw(cv, problem.X, targets, all_groups, classes))

    @property
    def hold_out(self) -> HoldOut:
        return HoldOut(len(self.problem.X), self._splits, self._leave_one_out)

    def pilots(self) -> list[Split]:
        """A few splits for choosing the penalties: the user's own, or else random folds."""
        from ..data.splitting import deal_folds, row_groups

        if self._splits and not self._has_small_tests():
            # From the last one back: in time order, it has the most rows to learn from.
            return self._splits[:: -math.ceil(len(self._splits) / _MOST_PILOTS)]
        X, Y, _, _ = self.problem
        groups = row_groups(X, Y) if self._groups is None else _renumbered(self._groups)
        if not groups.any():
            raise ValueError(
                "'auto' holds out rows, so it takes at least 2 distinct rows or groups"
            )
        return _fold_splits(deal_folds(groups, _PILOT_FOLDS, np.random.default_rng(0)))

    def _has_small_tests(self) -> bool:
        """Whether there are many splits that each learn from almost all rows."""
        splits = self._splits or []
        least_learnt = min(len(split.train) for split in splits)
        return least_learnt > _ALMOST_ALL * len(self.problem.X) and len(splits) > _MOST_PILOTS

    def fingerprint_parts(self) -> tuple[bool, list[Split] | None]:
        return self._leave_one_out, self._splits


def _check_groups(groups: ArrayLike | None, n_rows: int) -> Indices | None:
    """The groups as numbers from 0, in the sorted order that scikit-learn's splitters use."""
    if groups is None:
        return None
    import pandas as pd

    labels = np.asarray(groups)
    if labels.shape != (n_rows,):
        raise ValueError(f"groups must have shape ({n_rows},), got {labels.shape}")
    numbers: Indices = pd.factorize(labels, sort=True)[0]
    if numbers.min() < 0:
        raise ValueError(f"groups has a gap in row {numbers.argmin()}")
    return numbers


def _leaves_one_out(cv: CV) -> bool:
    if cv is None or isinstance(cv, str):
        return cv == "loo"
    from sklearn.model_selection import LeaveOneOut

    return type(cv) is LeaveOneOut


def _draw(
    cv: CV, X: Floats, y: Floats | Indices, groups: Indices | None, stratify: bool
) -> list[Split]:
    from sklearn.model_selection import LeaveOneGroupOut, check_cv

    from ..data.splitting import row_groups

    if isinstance(cv, Integral):
        return _folds(cv, y, row_groups(X, y) if groups is None else groups, stratify)
    if isinstance(cv, str) and cv == "loo":
        cv = LeaveOneGroupOut()
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be None, 'loo', a number of folds, a splitter or its splits, got {cv!r}"
        )

    splits: list[Split] = []
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "The groups parameter is ignored")
        try:
            for train, test in check_cv(cv).split(X, y, groups):
                splits.append(Split(_positions(train, len(X)), _positions(test, len(X))))
                if len(splits) > _MOST_SPLITS:
                    raise ValueError(f"cv may give at most {_MOST_SPLITS:,} splits")
                size = _BYTES_PER_ROW_AND_SPLIT * len(X) * len(splits)
                check_memory(f"{len(splits):,} splits of {len(X):,} rows", size)
        except UserWarning as warning:
            raise ValueError(f"{warning}: use a splitter for groups, or leave them out") from None
    return splits


def _among(used: Mask, splits: list[Split]) -> list[Split]:
    """The splits as positions among the used rows, less those that then predict nothing."""
    positions = np.cumsum(used) - 1
    kept = []
    for train, test in splits:
        split = Split(positions[train[used[train]]], positions[test[used[test]]])
        if len(split.test) == 0:
            continue
        if len(split.train) == 0:
            raise ValueError("a split of cv has no training row with a positive weight")
        if np.bincount(split.test).max() > 1:
            raise ValueError("a split of cv lists a test row twice")
        kept.append(split)
    if not kept:
        raise ValueError("cv gives no test row with a positive weight")
    return kept


def _fold_splits(folds: Indices) -> list[Split]:
    """Hold out each fold in turn, given the fold of each row."""
    return [
        Split(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
        for fold in np.unique(folds)
    ]


def _folds(count: Integral, y: Floats | Indices, groups: Indices, stratify: bool) -> list[Split]:
    """scikit-learn's folds, dealt out group by group. They are the same where no row repeats."""
    from sklearn.model_selection import check_cv

    groups = _renumbered(groups)
    first_rows = np.unique(groups, return_index=True)[1]
    most = min(len(first_rows), _MOST_SPLITS)
    check_integer(f"cv, on {len(first_rows)} distinct rows or groups,", count, 2, most)
    folds = np.empty(len(first_rows), np.intp)
    splitter = check_cv(count, y[first_rows], classifier=stratify)
    for fold, (_, held) in enumerate(splitter.split(first_rows, y[first_rows])):
        folds[held] = fold
    return _fold_splits(folds[groups])


def _renumbered(groups: Indices) -> Indices:
    """Numbers from 0, in order of first appearance."""
    _, first_rows, numbers = np.unique(groups, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first_rows))[numbers]


def _positions(rows: ArrayLike, n_rows: int) -> Indices:
    """Row numbers or a mask, as row numbers that are known to exist."""
    try:
        positions: Indices = np.arange(n_rows)[np.asarray(rows) if np.size(rows) else slice(0)]
    except IndexError as error:
        raise ValueError(f"cv must give positions among the {n_rows} rows: {error}") from None
    if positions.ndim != 1:
        raise ValueError("cv must give pairs of training rows and test rows")
    return positions
