"""The rows that a readout learns from, and the loss that it minimises on them."""

import math
from typing import NamedTuple

import numpy as np

from ..kernels.rows import Rows
from ..runtime.types import Floats, Indices, Mask

LEAST_SQUARES = 0.5  # The expectile that is the mean.


class Problem(NamedTuple):
    """Training rows, and the expectile to fit.

    Attributes
    ----------
    X : array of shape (rows, features)
    Y : array of shape (rows, outputs)
    weights : positive array of shape (rows,)
    tau : float between 0 and 1
    """

    X: Floats
    Y: Floats
    weights: Floats
    tau: float = LEAST_SQUARES

    def take(self, rows: Indices | Mask | slice) -> "Problem":
        """The same problem on some of the rows."""
        return Problem(self.X[rows], self.Y[rows], self.weights[rows], self.tau)

    def pack(self) -> Rows:
        """A copy of the rows, laid out for the kernels."""
        weighted = (self.weights != 1).any()
        return Rows.pack(self.X, self.Y, self.weights if weighted else None)


def expectile_weights(residuals: Floats, tau: float) -> Floats:
    """How much each squared residual counts in the expectile loss (Newey and Powell, 1987).

    The weights are doubled, so that τ = 0.5 is least squares with the same ridge.
    """
    return np.where(residuals > 0, 2 * tau, 2 * (1 - tau))


def root_loss(residuals: Floats, tau: float, weights: Floats | None = None) -> float:
    """The RMSE of (rows, outputs) residuals; for τ ≠ 0.5, the root of twice the expectile loss."""
    squares = expectile_weights(residuals, tau) * residuals**2
    return math.sqrt(np.average(squares.mean(axis=1), weights=weights))
