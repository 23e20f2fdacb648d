"""A user's `cv`, on its way to the classic search.

A number of folds, or "loo", follows the estimator's own groups and time order. A splitter, or a
user's groups, may go by the rows' positions, so with those the rows stay as they were given.
"""

from dataclasses import dataclass, field
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from ..data.splitting import deal_folds
from ..network.held_out import Split
from ..network.problem import Problem
from ..objectives.splits import CV, Splitting
from ..runtime.checks import check_integer
from ..runtime.types import Indices, Mask
from .ridge import TIME_FOLDS
from .training import TrainingRows

# Leaving out groups has no closed form. So many folds come close to it, at a bounded cost.
_GROUP_FOLDS = 20


@dataclass(frozen=True, eq=False)
class SplitRows(TrainingRows):
    """Rows in the order given, each a group of its own, with the user's splits of them."""

    splits: list[Split] = field(default_factory=list)

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """Folds that keep each split's test rows together, and the splits in their order."""
        first_tested = np.zeros(len(self.groups), np.intp)  # 0 stands for never.
        for number, split in reversed(list(enumerate(self.splits, 1))):
            first_tested[split.test] = number
        sizes = np.bincount(first_tested)
        middles = np.cumsum(sizes) - sizes // 2 - 1
        folds: Indices = (middles * count // len(self.groups))[first_tested]
        return folds - folds.min()


def read_cv(cv: CV) -> int | str | None:
    """A number of folds or "loo". None if there is no cv, or if it is a splitter or its splits."""
    if isinstance(cv, LeaveOneOut) or (isinstance(cv, str) and cv == "loo"):
        return "loo"
    if isinstance(cv, Integral):
        check_integer("cv", cv, 2)
        return int(cv)
    return None


def draw_splits(cv: CV, given: Problem, groups: ArrayLike | None, classes: bool) -> list[Split]:
    """The splits of all rows given to `fit`, as positions among those that count."""
    y = given.Y[:, 0] if given.Y.shape[1] == 1 and not classes else given.Y
    return Splitting(cv, given, y, groups, classes).hold_out.splits


def cv_among(rows: TrainingRows, kept: Mask, cv: int | str | None, rng: np.random.Generator) -> CV:
    """The `cv` for an `ELMFitness` of the kept rows.

    If too few are kept for any split, as may happen to a pilot search, it is None.
    """
    if isinstance(rows, SplitRows):
        positions = np.cumsum(kept) - 1
        among = [[positions[part[kept[part]]] for part in split] for split in rows.splits]
        return [(train, test) for train, test in among if len(train) and len(test)] or None
    groups = np.unique(rows.groups[kept], return_inverse=True)[1]
    if cv is None or not groups.any():
        return None

    if isinstance(cv, int):
        count = cv
    elif rows.ordered:  # A row's neighbours would give it away.
        count = TIME_FOLDS
    elif rows.pooled is not rows.whole:  # So would the other rows of its group.
        count = _GROUP_FOLDS
    else:
        return "loo"
    folds = deal_folds(groups, count, None if rows.ordered else rng)
    return [(folds != fold, folds == fold) for fold in np.unique(folds)]
