"""Which lags and inputs a forecast should use, judged on rows that come after the training rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dposv

from ..runtime.types import Floats, Indices, Mask

# Penalties for each training row, on inputs of unit size. A fit is best near the same one.
_LIGHTEST_RIDGE = 1e-4
_HEAVIEST_RIDGE = 3.0


class Moments(NamedTuple):
    """All that least squares needs of some rows: XᵀX, XᵀY and the sum of Y², as means."""

    gram: Floats
    cross: Floats
    squares: float
    rows: int

    @classmethod
    def of(cls, X: Floats, Y: Floats) -> "Moments":
        rows = len(X)
        return cls(X.T @ X / rows, X.T @ Y / rows, float(np.square(Y).sum()) / rows, rows)

    def take(self, columns: Indices) -> "Moments":
        return self._replace(gram=self.gram[columns][:, columns], cross=self.cross[columns])

    def solve(self, ridges: float | Floats) -> Floats:
        """Ridge regression, with one penalty or with one for each column."""
        system = self.gram.copy()
        system.flat[:: len(system) + 1] += ridges
        # LAPACK itself: SciPy's checks would take longer than a small solve.
        coefficients: Floats = dposv(system.T, self.cross, overwrite_a=True)[1]
        return coefficients

    def mean_square(self, coefficients: Floats) -> float:
        """The mean, over these rows, of the summed squared errors."""
        misfit = self.gram @ coefficients - 2 * self.cross
        return self.squares + float(np.vdot(coefficients, misfit))


class LagFitness:
    """The held-out error of a linear forecast, relative to that of forecasting no change.

    There is a gene in [0, 1] for each group of columns, which is used above ½, and a last gene
    for the ridge. An evaluation needs no rows, so its time does not grow with the series.

    Parameters
    ----------
    folds : list of (Moments, Moments)
        Those of training rows, and of the rows that follow them.
    groups : array of int
        Each column's group, from 0.
    cost_per_group : float
        The share of the error that a group must remove to be worth keeping.
    """

    def __init__(
        self, folds: Sequence[tuple[Moments, Moments]], groups: Indices, cost_per_group: float
    ) -> None:
        self._folds = folds
        self._groups = groups
        self._cost_per_group = cost_per_group
        self._no_change = sum(later.rows * later.squares for _, later in folds) or 1.0
        self.shape = (int(groups.max()) + 2,)

    def chosen(self, genes: Floats) -> Mask:
        """Which groups the genes use."""
        return genes[:-1] > 0.5

    def __call__(self, genes: Floats) -> float:
        chosen = self.chosen(genes)
        if not chosen.any():
            return 1.0
        columns = np.flatnonzero(chosen[self._groups])
        ridge = _LIGHTEST_RIDGE * (_HEAVIEST_RIDGE / _LIGHTEST_RIDGE) ** genes[-1]
        squares = 0.0
        for earlier, later in self._folds:
            coefficients = earlier.take(columns).solve(ridge)
            squares += later.rows * later.take(columns).mean_square(coefficients)
        return squares / self._no_change * (1 + self._cost_per_group * int(chosen.sum()))
