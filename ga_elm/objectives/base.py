"""What every objective shares: checked rows, and scoring a network on other rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..network.network import Network
from ..network.problem import root_loss
from ..runtime.checks import finite_array


class Objective:
    """A loss to minimise over arrays of one `shape`, each of which stands for a network."""

    shape: tuple[int, ...]
    tau: float
    columns: tuple[int, int]  # Of X and of Y.

    def __call__(self, W: Any) -> float:
        return float(self.many(self._check(W)[None])[0])

    def many(self, Ws: Any) -> np.ndarray:
        raise NotImplementedError

    def network(self, W: Any) -> Network:
        raise NotImplementedError

    def loss_on(self, X: Any, y: Any) -> Callable[[Any], float]:
        """A function that gives the RMSE of `network(W)` on other rows."""
        X, y = check_rows(X, y)
        Y = y.reshape(len(y), -1)
        if (found := (X.shape[1], Y.shape[1])) != self.columns:
            raise ValueError(
                f"expected (features, outputs) = {self.columns} as trained, got {found}"
            )
        return lambda W: root_loss(Y - self.network(W).predict(X).reshape(Y.shape), self.tau)

    def _check(self, W: Any) -> np.ndarray:
        W = finite_array("W", W)
        if W.shape != self.shape:
            raise ValueError(f"W must have shape {self.shape}, got {W.shape}")
        return W


def check_rows(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    X, y = finite_array("X", X), finite_array("y", y)
    if X.ndim != 2 or X.size == 0:
        raise ValueError(f"X must have shape (rows, features) and not be empty, got {X.shape}")
    if y.ndim not in (1, 2) or y.size == 0:
        raise ValueError(f"y must have shape (rows,) or (rows, outputs), got {y.shape}")
    if len(X) != len(y):
        raise ValueError(f"X and y must have the same length, got {len(X)} and {len(y)} rows")
    return X, y


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = finite_array("sample_weight", sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must not be negative, and not all weights may be zero")
    return weights
