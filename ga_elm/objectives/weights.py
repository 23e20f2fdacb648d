"""The loss of an ELM as a function of its input weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..kernels.rows import Rows
from ..kernels.scoring import training_squares
from ..network.activations import Activation
from ..network.gradient import descend, expectile_loss
from ..network.layer import Layer
from ..network.network import Network
from ..network.pruning import keep_best
from ..network.readouts import check_size, primal, ridge_penalty
from ..runtime.checks import check_integer, check_number, finite_array
from ..runtime.threads import thread_count, thread_map, threads
from .base import Objective, check_rows, check_weights

# The relative error allowed in the squared residuals' sum. The RMSE's is half of it.
_TOLERANCE = 1e-4
# Arithmetic operations: fewer do not repay waking a thread, more would delay Ctrl-C.
_LEAST_TASK, _MOST_TASK = 2e7, 1e10


class ELMFitness(Objective):
    """The training RMSE of an ELM with a ridge readout, as a function of its input weights W.

    X and y are used as given. The result is within 1e-4, relatively, of an exact solution:
    each network is scored in the cheapest precision that can vouch for that.

    Parameters
    ----------
    X : array of shape (n, d)
    y : array of shape (n,) or (n, outputs)
    n_hidden : int
    activation : {"p", "sigmoid", "tanh", "relu"}, or a function that acts on each array entry
    p : float of at least 1
        How sharply the p-activation bends.
    C : positive float
        A larger C regularises less, and `inf` gives the pseudo-inverse.
    sample_weight : array of shape (n,), optional
        A weight of 2 counts as the row given twice.
    intercept : bool
        Whether the readout has an unpenalised constant.
    tau : float between 0 and 1
        The expectile to fit. The loss is the root of twice the mean expectile loss.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        n_hidden: int = 32,
        activation: str | Callable[..., Any] = "p",
        p: float = 5,
        C: float = 0.1,
        *,
        sample_weight: Any = None,
        intercept: bool = False,
        tau: float = 0.5,
    ) -> None:
        check_integer("n_hidden", n_hidden, 1)
        check_number("C", C, 0, math.inf, "(]")
        check_number("tau", tau, 0, 1, "()")
        self.activation = Activation(activation, p)
        self.C, self.intercept, self.tau = float(C), bool(intercept), float(tau)
        X, y = check_rows(X, y)
        weights = None if sample_weight is None else check_weights(sample_weight, len(X))
        self.shape = (int(n_hidden), X.shape[1] + 1)
        self._output_shape = y.shape[1:]
        Y = y.reshape(len(y), -1)
        self.columns, size = (X.shape[1], Y.shape[1]), self.shape[0] + Y.shape[1]
        check_size(size, X.size + Y.size, copies=2 * thread_count())
        self.rows = Rows.pack(X, Y, weights)
        # A power of two rescales exactly, and keeps squares within float32's range.
        self._unit = 2.0 ** (math.frexp(max(Y.max(), -Y.min()))[1] - 1)
        self.rows.targets[:] /= self._unit
        self._single = self.rows.single_precision()
        self._terms = Y.shape[1] * (len(Y) if weights is None else float(weights.sum()))
        self._operations = len(X) * size * (2 * self.shape[1] + size + 50) + 4 * size**3

    def many(self, Ws: Any) -> np.ndarray:
        """The losses of a stack of networks, of shape (networks, *shape), computed in threads."""
        Ws = finite_array("Ws", Ws)
        if Ws.shape[1:] != self.shape:
            raise ValueError(f"each W must have shape {self.shape}, got {Ws.shape[1:]}")
        size = thread_count() * max(1, int(_MOST_TASK / self._operations))
        squares = np.empty(len(Ws))
        for start in range(0, len(Ws), size):
            squares[start : start + size] = self._squared_errors(Ws[start : start + size])
        return np.sqrt(squares / self._terms) * self._unit

    def network(self, W: Any) -> Network:
        """The network with input weights W and its readout on the training rows."""
        layer = self.layer(self._check(W).copy())
        fitted = primal.solve(layer, self.rows, ridge_penalty(self.C), self.tau)[0] * self._unit
        return Network.of(layer, fitted.reshape(-1, *self._output_shape))

    def best_neurons(self, pool: np.ndarray) -> np.ndarray:
        """The indices of the n_hidden most useful rows of `pool`, by backward elimination."""
        return keep_best(self.layer(pool), (self._single, self.rows), self.C, self.shape[0])

    def refine(self, W: np.ndarray, steps: int, bounds: tuple[Any, Any]) -> np.ndarray:
        """W after up to `steps` quasi-Newton steps on the loss that the readout minimises."""
        loss = expectile_loss(self.tau)
        return descend(self.layer(W), self.rows, self.C, 0.0, steps, loss, bounds)[0]

    def layer(self, W: np.ndarray) -> Layer:
        return Layer(W, self.activation, self.intercept)

    def fingerprint_parts(self) -> dict[str, Any]:
        """Everything that the loss depends on, by which a checkpoint knows its problem."""
        return {
            "data": [*map(self.rows.unblock, self.rows[:3]), self._unit],
            "activation": [self.activation.given, self.activation.p],
            "readout": [self.C, self.intercept, self.tau],
        }

    def _squared_errors(self, Ws: np.ndarray) -> Any:
        if self.tau != 0.5:
            return self._solve_each(primal.solve, Ws, self.tau)
        if self.activation.function:
            return self._solve_each(primal.least_squares, Ws, _TOLERANCE)
        squares, errors = self._score(self._single, Ws)
        if not errors.max() < _TOLERANCE:
            doubtful = np.flatnonzero(~(errors < _TOLERANCE))
            squares[doubtful], errors[doubtful] = self._score(self.rows, Ws[doubtful])
            doubtful = np.flatnonzero(~(errors < _TOLERANCE))
            squares[doubtful] = self._solve_each(primal.least_squares_by_qr, Ws[doubtful])
        return squares

    def _solve_each(self, solve: Callable[..., Any], Ws: Any, *settings: float) -> list[float]:
        with threads(self._workers(Ws)):
            return thread_map(
                lambda W: solve(self.layer(W), self.rows, ridge_penalty(self.C), *settings)[1], Ws
            )

    def _score(self, rows: Rows, Ws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        activation = self.activation.compiled(rows.precision)
        ridge = ridge_penalty(self.C)
        return training_squares(rows, Ws, activation, int(self.intercept), ridge, self._workers(Ws))

    def _workers(self, Ws: np.ndarray) -> int:
        return max(1, min(thread_count(), int(len(Ws) * self._operations / _LEAST_TASK)))
