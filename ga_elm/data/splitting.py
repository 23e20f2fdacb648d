"""The one notion of how rows may be split, for reported scores and for a model's own choices.

Rows that give each other away must fall on the same side of any hold-out:

- Rows with the same inputs form a *group*. A new row will have no twin among the training rows,
  so a held-out row must have none either.
- The exception is a *cell*: inputs that new rows will share, such as "female, first class". Holding
  out a whole cell would test on a case that no model could have learnt, so its rows are dealt out.
- In time order, neighbours give each other away, so hold-outs are runs of consecutive rows.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..runtime.checks import check_number
from ..runtime.types import Floats, Indices, Mask

# Fewer rows than this with the same inputs are more likely copies than a cell.
_LEAST_CELL_ROWS = 10
# Inputs that this share of all rows have will come again.
_COMMON_SHARE = 0.05
# A column with at most this many values holds categories, ratings or the levels of a design.
_MOST_LEVELS = 12
# A pair of rows could be one row entered twice. Three are a sample of their category.
_LEAST_CATEGORY_ROWS = 3
# The groups that a cell's rows are dealt into. Leaving one out then keeps nine tenths of the cell.
_GROUPS_PER_CELL = 10
# Neighbouring targets correlate at least this much in a series, and far less in shuffled rows.
_ALIKE_CORRELATION = 0.5
_LEAST_TRAINING_ROWS = 2


class GroupedRows(NamedTuple):
    """Training rows with their groups, which are numbered from 0 and lie together."""

    X: Floats
    Y: Floats
    weights: Floats
    groups: Indices


def row_groups(X: ArrayLike | pd.DataFrame, y: ArrayLike | pd.DataFrame) -> Indices:
    """Number the rows so that those which must be held out together share a number.

    Numbers run from 0 in order of first appearance. Each row of a cell stands alone.
    """
    inputs = _as_numbers(X)
    groups = _number_equal_rows(inputs)
    is_text = np.array([not _is_numeric(column) for _, column in pd.DataFrame(X).items()])
    in_cell = _find_cells(inputs, _as_numbers(y), np.ones(len(groups)), groups, is_text)[groups]
    own_numbers = len(groups) + np.arange(len(groups))
    numbers: Indices = pd.factorize(np.where(in_cell, own_numbers, groups))[0]
    return numbers


def deal_folds(groups: Indices, count: int, rng: np.random.Generator | None) -> Indices:
    """Each row's fold: whole groups at random or, with no `rng`, runs of consecutive groups."""
    group_count = int(groups.max()) + 1
    if rng is None:
        return groups * min(count, group_count) // group_count
    return (rng.permutation(group_count) % count)[groups]


def hold_out(
    X: ArrayLike | pd.DataFrame,
    y: ArrayLike | pd.DataFrame,
    test_size: float,
    seed: int,
    *,
    ordered: bool = False,
    stratify: bool = False,
) -> tuple[Indices, Indices]:
    """The positions of the training rows and of the test rows, each in rising order.

    If `ordered`, the test rows are the last ones. Otherwise they are whole groups, drawn at random
    and, with `stratify`, in the proportions of the classes y.
    """
    from sklearn.model_selection import (
        train_test_split,
    )  # Slow to import; reading needs none of it.

    check_number("test_size", test_size, 0, 1, "()")
    labels = np.asarray(y).reshape(len(np.asarray(y)), -1)[:, 0]
    groups = np.arange(len(labels)) if ordered else row_groups(X, y)
    if groups.max() < _LEAST_TRAINING_ROWS:  # Too few distinct rows to keep any apart.
        groups = np.arange(len(labels))
    first_rows = np.unique(groups, return_index=True)[1]
    group_count = len(first_rows)
    held_count = min(max(1, round(test_size * group_count)), group_count - _LEAST_TRAINING_ROWS)

    class_sizes = pd.Series(labels[first_rows]).value_counts()
    smaller_side = min(held_count, group_count - held_count)
    classes_fit = class_sizes.min() > 1 and len(class_sizes) <= smaller_side
    _, held_groups = train_test_split(
        np.arange(group_count),
        test_size=held_count,
        random_state=seed % 2**32,
        shuffle=not ordered,
        stratify=labels[first_rows] if stratify and classes_fit and not ordered else None,
    )
    held = np.isin(groups, held_groups)
    return np.flatnonzero(~held), np.flatnonzero(held)


def neighbours_are_alike(X: ArrayLike | pd.DataFrame, y: ArrayLike | pd.DataFrame) -> bool:
    """Whether the rows look like a series, in which a target is close to the one before it.

    A table that is merely sorted by its target, or by class, does not count.
    """
    groups = _number_equal_rows(_as_numbers(X))
    new_inputs = np.r_[True, groups[1:] != groups[:-1]]  # Replicates are held out together anyway.
    targets = pd.DataFrame(_as_numbers(y)[new_inputs]).rank()  # Ranks, so that no odd cell decides.
    # The autocorrelation of shuffled rows has a standard error of 1 / √n.
    beyond_chance = 3 / np.sqrt(len(targets))
    for _, ranks in targets.items():
        changes = np.count_nonzero(np.diff(ranks))
        in_blocks = changes < ranks.nunique() < len(ranks) / 2
        if in_blocks or changes < 2:
            continue
        centred = (ranks - ranks.mean()).to_numpy()
        correlation = centred[1:] @ centred[:-1] / (centred @ centred)
        if correlation > max(_ALIKE_CORRELATION, beyond_chance):
            return True
    return False


def group_rows(X: Floats, Y: Floats, weights: Floats, ordered: bool) -> GroupedRows:
    """Arrange weighted rows for a model's own hold-outs.

    Unless `ordered`, the result depends neither on the order of the rows nor on whether a row
    comes twice or has twice the weight.
    """
    if ordered:
        return GroupedRows(X, Y, weights, np.arange(len(X)))
    order = np.lexsort((_sort_key(Y), _sort_key(X)))
    X = X[order]
    Y = Y[order]
    new_inputs = _differs_from_previous(X)
    if new_inputs.all():
        return GroupedRows(X, Y, weights[order], np.arange(len(X)))

    firsts = np.flatnonzero(new_inputs | _differs_from_previous(Y))
    counts = np.add.reduceat(np.rint(weights[order]).clip(1), firsts)
    merged_weights = np.add.reduceat(weights[order], firsts)
    merged = GroupedRows(X[firsts], Y[firsts], merged_weights, np.cumsum(new_inputs)[firsts] - 1)
    is_text = np.zeros(X.shape[1], bool)
    in_cell = _find_cells(merged.X, merged.Y, counts, merged.groups, is_text)[merged.groups]
    return _deal_cells(merged, counts, in_cell) if in_cell.any() else merged


def _find_cells(X: Floats, Y: Floats, counts: Floats, groups: Indices, is_text: Mask) -> Mask:
    """For each group, whether it is a cell. A row stands for `counts` rows."""
    sizes = np.bincount(groups, counts)
    cells = np.zeros(len(sizes), bool)
    if sizes.max() < _LEAST_CATEGORY_ROWS:
        return cells
    first_rows = np.unique(groups, return_index=True)[1]
    levels_only = True
    for column, holds_text in zip(X[first_rows].T, is_text, strict=True):
        levels, values = pd.factorize(column, use_na_sentinel=False)
        levels_only &= holds_text or len(values) <= _MOST_LEVELS
        if holds_text or len(values) == 2:  # Categories. Does one group hold most of its category?
            category_sizes = np.bincount(levels, sizes)[levels]
            cells |= (sizes >= _LEAST_CATEGORY_ROWS) & (2 * sizes > category_sizes)

    large = sizes >= _LEAST_CELL_ROWS
    # Targets that differ prove that the rows were measured one by one, and not copied.
    disagreeing = np.bincount(groups, (Y[first_rows][groups] != Y).any(axis=1)) > 0
    replicated = levels_only and 2 * disagreeing[large].sum() > large.sum()
    common = sizes >= _COMMON_SHARE * sizes.sum()
    cells |= large & (common | replicated)
    return cells


def _deal_cells(rows: GroupedRows, counts: Floats, in_cell: Mask) -> GroupedRows:
    """Deal the rows that each merged row of a cell stands for into several groups, at random."""
    rng = np.random.default_rng(0)  # The rows are in a fixed order, so the deal is fixed too.
    chances = np.full(_GROUPS_PER_CELL, 1 / _GROUPS_PER_CELL)
    shares = np.zeros((len(counts), _GROUPS_PER_CELL))
    shares[~in_cell, 0] = 1
    dealt = rng.multinomial(counts[in_cell].astype(np.int64), chances)
    shares[in_cell] = dealt / counts[in_cell, None]

    sources, hands = shares.nonzero()
    groups = np.unique(rows.groups[sources] * _GROUPS_PER_CELL + hands, return_inverse=True)[1]
    weights = rows.weights[sources] * shares[sources, hands]
    order = np.argsort(groups, kind="stable")
    sources = sources[order]
    return GroupedRows(rows.X[sources], rows.Y[sources], weights[order], groups[order])


def _as_numbers(table: ArrayLike | pd.DataFrame) -> Floats:
    """A matrix in which equal cells are equal numbers, whether they hold numbers or text."""
    columns = [
        column.to_numpy(float, na_value=np.nan) if _is_numeric(column) else pd.factorize(column)[0]
        for _, column in pd.DataFrame(table).items()
    ]
    return np.column_stack(columns).astype(float)


def _is_numeric(column: pd.Series) -> bool:
    return column.dtype.kind in "biuf"


def _number_equal_rows(X: Floats) -> Indices:
    hashes = pd.util.hash_pandas_object(pd.DataFrame(X + 0.0), index=False)  # −0.0 + 0.0 is 0.0.
    numbers: Indices = pd.factorize(hashes)[0]
    return numbers


def _sort_key(X: Floats) -> Floats:
    """Equal rows get equal keys, in an order that a change of units does not alter."""
    key = np.zeros(len(X))
    for number, column in enumerate(X.T, 1):
        position = (column - column.min()) / (np.ptp(column) or 1)
        key += np.sin(number) * position  # No two sums of whole multiples of sin 1, sin 2, … agree.
    return key


def _differs_from_previous(X: Floats) -> Mask:
    differs: Mask = np.r_[True, (X[1:] != X[:-1]).any(axis=1)]
    return differs
