"""Which rows each readout learns from, and which it predicts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.held_out import Layout
from ..kernels.rows import Rows, parts_width
from ..runtime.types import Floats, Indices
from .problem import Problem


class Split(NamedTuple):
    """Positions of rows. One that comes twice counts twice."""

    train: Indices
    test: Indices


class HoldOut:
    """Splits of some rows, and the order in which their predictions are pooled.

    Parameters
    ----------
    n_rows : int
    splits : sequence of Split, optional
        By default one readout learns from all rows and predicts them.
    leave_one_out : bool
        Whether that readout predicts each row as if it had not learnt from it.

    Attributes
    ----------
    scored : the row of each pooled prediction, in rising order; several splits may predict a row
    places : for each split, where its predictions go among the pooled ones
    """

    def __init__(
        self, n_rows: int, splits: Sequence[Split] | None = None, leave_one_out: bool = False
    ) -> None:
        everything = np.arange(n_rows)
        self.n_rows = n_rows
        self.splits = list(splits or [Split(everything, everything)])
        self.leave_one_out = leave_one_out
        tested = np.concatenate([split.test for split in self.splits])
        order = np.argsort(tested, kind="stable")
        self.scored: Indices = tested[order]
        ends = np.cumsum([len(split.test) for split in self.splits])
        self.places: list[Indices] = np.split(np.argsort(order), ends[:-1])

    def counts(self, rows: Indices) -> Indices:
        """How often each row is among these."""
        return np.bincount(rows, minlength=self.n_rows)

    def arrange(self, problem: Problem) -> tuple[Rows, Layout]:
        """Pack the rows in parts, such that each split's Gram matrix is a sum of the parts'."""
        parts, mixing, tested_parts = self._parts()
        width = parts_width([len(part) for part in parts])
        blocks = [_padded(part, width) for part in parts]
        source = np.concatenate(blocks)  # The row in each place of each block; −1 in the padding.
        block_parts = np.repeat(np.arange(len(parts)), [len(part) for part in blocks])

        visits = []
        places = []
        for number, split in enumerate(self.splits):
            place_of_row = np.full(self.n_rows + 1, -1)  # The last entry serves the padding.
            place_of_row[split.test] = self.places[number]
            for block in np.flatnonzero(tested_parts[number, block_parts]):
                visits.append((number, block))
                places.append(place_of_row[source[block]])

        X, Y, weights, _ = problem.take(source.ravel())
        rows = Rows.pack(X, Y, np.where(source.ravel() < 0, 0, weights), width)
        return rows, Layout(block_parts, _with_total(mixing), np.array(visits), np.array(places))

    def _parts(self) -> tuple[list[Indices], Floats, Floats]:
        """The parts' rows, and how often each split learns from and predicts each part."""
        # Rows that all splits treat alike form a part. For k folds, these are the folds.
        kinds: Indices = np.zeros(self.n_rows, np.intp)
        for split in self.splits:
            roles = 2 * self.counts(split.train) + self.counts(split.test)
            _, kinds = np.unique(kinds * (roles.max() + 1) + roles, return_inverse=True)
        order = np.argsort(kinds, kind="stable")
        shared: list[Indices] = [*np.split(order, np.cumsum(np.bincount(kinds))[:-1])]
        # Random splits cut the rows into crumbs. It is then quicker that each has its own copy.
        own = [rows for split in self.splits for rows in split]
        if _padded_size(own) < _padded_size(shared):
            identity = np.eye(len(own))
            return own, identity[::2], identity[1::2]
        first_rows = [part[0] for part in shared]
        learnt = [self.counts(split.train)[first_rows] for split in self.splits]
        tested = [self.counts(split.test)[first_rows] for split in self.splits]
        return shared, np.array(learnt, float), np.array(tested, float)


def _with_total(mixing: Floats) -> Floats:
    """Add a last column for the sum of all parts, and use it where that saves additions."""
    saving = np.count_nonzero(mixing, axis=1) - np.count_nonzero(mixing - 1, axis=1)
    total = np.where(saving > 1, 1.0, 0.0)[:, None]
    return np.hstack([mixing - total, total])


def _padded(rows: Indices, width: int) -> Indices:
    return np.append(rows, np.full(-len(rows) % width, -1)).reshape(-1, width)


def _padded_size(parts: list[Indices]) -> int:
    width = parts_width([len(part) for part in parts])
    return sum(len(part) + -len(part) % width for part in parts)
