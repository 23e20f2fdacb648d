"""A user's `cv`, on its way to a GA-ELM's hold-outs.

A number of folds, or "loo", follows the estimator's own groups and time order. A splitter may go
by the rows' positions, so it sees them as they were given, before they are sorted and merged.
"""

from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import LeaveOneOut

from ..data.splitting import group_rows
from ..network.held_out import Split
from ..network.problem import Problem
from ..objectives.splits import CV, Splitting
from ..runtime.checks import check_integer
from ..runtime.types import Indices, Mask
from .base import counted_rows
from .ridge import TIME_FOLDS
from .training import TrainingRows

# Leaving out groups has no closed form. So many folds come close to it, at a bounded cost.
_GROUP_FOLDS = 20


@dataclass(frozen=True, eq=False)
class SplitRows(TrainingRows):
    """Rows with a user's splits of them.

    Attributes
    ----------
    splits : as positions in `whole`
    blocks : for each row, the number of the first split that tests it, from 1; 0 if none does
    """

    splits: list[Split] = field(kw_only=True)
    blocks: Indices = field(kw_only=True)

    @property
    def leaves_one_out(self) -> bool:
        return False

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """Up to `count` folds that keep each block together, and the blocks in their order."""
        blocks = self.blocks[np.unique(self.groups, return_index=True)[1]]
        sizes = np.bincount(blocks)
        middles = np.cumsum(sizes) - sizes // 2 - 1
        folds: Indices = np.unique((middles * count // len(blocks))[blocks], return_inverse=True)[1]
        return folds if folds.any() else super().folds(count, rng)


def take_rows(rows: TrainingRows, kept: Mask) -> TrainingRows:
    """Some of the rows, numbered anew. A split that they cannot fill is dropped."""
    groups = np.unique(rows.groups[kept], return_inverse=True)[1]
    taken = replace(rows, whole=rows.whole.take(kept), groups=groups)
    if not isinstance(taken, SplitRows):
        return taken
    positions = np.cumsum(kept) - 1
    among = [Split(*(positions[part[kept[part]]] for part in split)) for split in taken.splits]
    splits = [split for split in among if len(split.train) and len(split.test)]
    return replace(taken, splits=splits, blocks=taken.blocks[kept])


def read_cv(cv: CV) -> int | str | None:
    """A number of folds or "loo". None if there is no cv, or if it is a splitter or its splits."""
    if isinstance(cv, LeaveOneOut) or (isinstance(cv, str) and cv == "loo"):
        return "loo"
    if isinstance(cv, Integral):
        check_integer("cv", cv, 2)
        return int(cv)
    return None


def split_rows(
    cv: CV, given: Problem, groups: ArrayLike | None, inputs: Indices, ordered: bool, classes: bool
) -> SplitRows:
    """Split all rows given to `fit`, and then group those that count.

    Only rows that play the same role in every split are sorted and merged with each other.
    """
    y = given.Y[:, 0] if given.Y.shape[1] == 1 and not classes else given.Y
    splits = Splitting(cv, given, y, groups, classes).hold_out.splits
    X, Y, weights, _ = counted_rows(given)
    # How often each row is among each split's training rows, and among its test rows.
    counts = np.column_stack([np.bincount(part, minlength=len(X)) for s in splits for part in s])
    if ordered:
        whole = Problem(X, Y, weights)
        numbers = np.arange(len(X))
    else:
        roles, role_of_row = np.unique(counts, axis=0, return_inverse=True)
        members = [role_of_row.ravel() == role for role in range(len(roles))]
        parts = [group_rows(X[each], Y[each], weights[each], ordered) for each in members]
        X, Y, weights, _ = map(np.concatenate, zip(*parts, strict=True))
        whole = Problem(X, Y, weights)
        starts_group = np.concatenate([np.diff(part.groups, prepend=-1) for part in parts])
        numbers = np.cumsum(starts_group) - 1
        counts = roles.repeat([len(part.X) for part in parts], axis=0)

    positions = np.arange(len(X))
    trained = counts[:, 0::2]
    tested = counts[:, 1::2]
    splits = [
        Split(positions.repeat(train), positions.repeat(test))
        for train, test in zip(trained.T, tested.T, strict=True)
    ]
    blocks = np.where(tested.any(axis=1), tested.argmax(axis=1) + 1, 0)
    return SplitRows(whole, numbers, inputs, ordered, classes, splits=splits, blocks=blocks)


def fitness_cv(rows: TrainingRows, cv: int | str | None, rng: np.random.Generator) -> CV:
    """The `cv` for an `ELMFitness` of `rows.whole`.

    If the rows are too few for any split, as may happen to a pilot search, it is None.
    """
    if isinstance(rows, SplitRows):
        return rows.splits or None
    if cv is None or not rows.groups.any():
        return None

    if isinstance(cv, int):
        count = cv
    elif rows.ordered:  # A row's neighbours would give it away.
        count = TIME_FOLDS
    elif rows.pooled is not rows.whole:  # So would the other rows of its group.
        count = _GROUP_FOLDS
    else:
        return "loo"
    folds = rows.folds(count, rng)[rows.groups]
    return [(folds != fold, folds == fold) for fold in np.unique(folds)]
