"""What every objective over networks shares: checked rows, and scoring on other rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from ..network.network import Network
from ..network.problem import root_loss
from ..runtime.checks import finite_array
from ..runtime.types import Floats
from ..search.objective import BatchObjective


class Objective(BatchObjective):
    """A loss to minimise over arrays of one `shape`, each of which stands for a network."""

    shape: tuple[int, ...]
    tau: float
    columns: tuple[int, int]  # Of X and of Y.

    def __call__(self, W: ArrayLike, /) -> float:
        return float(self.many(self._check(W)[None])[0])

    def many(self, arrays: Floats, /) -> Floats:
        raise NotImplementedError

    def network(self, W: ArrayLike, /) -> Network:
        raise NotImplementedError

    def loss_on(self, X: ArrayLike, y: ArrayLike) -> Callable[[ArrayLike], float]:
        """A function that gives the RMSE of `network(W)` on other rows.

        Parameters
        ----------
        X, y : array
            The other rows, scaled and coded as the constructor's were.
        """
        inputs, Y = self._other_rows(X, y)

        def loss(W: ArrayLike) -> float:
            return root_loss(Y - self.network(W).predict(inputs).reshape(Y.shape), self.tau)

        return loss

    def _other_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """X and Y as matrices, if they have the columns of the training rows."""
        inputs, targets = check_rows(X, y)
        Y = targets.reshape(len(targets), -1)
        found = (inputs.shape[1], Y.shape[1])
        if found != self.columns:
            raise ValueError(
                f"expected (features, outputs) = {self.columns} as trained, got {found}"
            )
        return inputs, Y

    def _check(self, W: ArrayLike) -> Floats:
        array = finite_array("W", W)
        if array.shape != self.shape:
            raise ValueError(f"W must have shape {self.shape}, got {array.shape}")
        return array


def check_rows(X: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """X as a matrix of finite numbers, and y as a vector or matrix of the same length."""
    X = finite_array("X", X)
    y = finite_array("y", y)
    if X.ndim != 2 or X.size == 0:
        raise ValueError(f"X must have shape (rows, features) and not be empty, got {X.shape}")
    if y.ndim not in (1, 2) or y.size == 0:
        raise ValueError(f"y must have shape (rows,) or (rows, outputs), got {y.shape}")
    if len(X) != len(y):
        raise ValueError(f"X and y must have the same length, got {len(X)} and {len(y)} rows")
    return X, y


def check_weights(sample_weight: ArrayLike | None, n_rows: int) -> Floats:
    """A weight for each row: 1 if none is given."""
    if sample_weight is None:
        return np.ones(n_rows)
    weights = finite_array("sample_weight", sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must not be negative, and not all weights may be zero")
    return weights
