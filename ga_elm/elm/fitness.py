"""The loss of an ELM as a function of its input weights."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ..runtime.checks import check_integer, check_memory, check_number, finite_array
from ..runtime.meter import meter
from ..runtime.threads import thread_count, thread_map
from . import kernel, readout
from .activations import Activation
from .layer import Layer
from .network import Network
from .pruning import keep_best
from .rows import Rows
from .simd import aligned_zeros

# The relative error allowed in the squared residuals' sum. The RMSE's is half of it.
_TOLERANCE = 1e-4
# Arithmetic operations: fewer do not repay waking a thread, more would delay Ctrl-C.
_LEAST_TASK, _MOST_TASK = 2e7, 1e9


class ELMFitness:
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
        X, y = _check_rows(X, y)
        weights = None if sample_weight is None else check_weights(sample_weight, len(X))
        self.shape = (int(n_hidden), X.shape[1] + 1)
        self._output_shape = y.shape[1:]
        Y = y.reshape(len(y), -1)
        size = self.shape[0] + Y.shape[1]
        check_memory(
            f"{n_hidden:,} neurons on {len(X):,} rows",
            12 * (X.size + Y.size) + 32 * size**2 * thread_count(),
        )
        self.rows = Rows.pack(X, Y, weights)
        # A power of two rescales exactly, and keeps squares within float32's range.
        self._unit = 2.0 ** (math.frexp(max(Y.max(), -Y.min()))[1] - 1)
        self.rows.targets[:] /= self._unit
        self._single = self.rows.single_precision()
        self._column_sizes = self.rows.column_sizes()
        self._terms = Y.shape[1] * (len(Y) if weights is None else float(weights.sum()))
        self._operations = len(X) * size * (2 * self.shape[1] + size + 50) + 4 * size**3

    def __call__(self, W: Any) -> float:
        return float(self.many(self._check(W)[None])[0])

    def many(self, Ws: Any) -> np.ndarray:
        """The losses of a stack of networks, of shape (networks, *shape), computed in threads."""
        Ws = np.ascontiguousarray(Ws, dtype=np.float64)
        if Ws.shape[1:] != self.shape:
            raise ValueError(f"each W must have shape {self.shape}, got {Ws.shape[1:]}")
        meter.evaluations += len(Ws)
        work = len(Ws) * self._operations
        tasks = max(min(thread_count(), work / _LEAST_TASK), work / _MOST_TASK, 1)
        size = math.ceil(len(Ws) / int(tasks)) or 1
        squares = np.empty(len(Ws))

        def fill(start: int) -> None:
            squares[start : start + size] = self._squared_errors(Ws[start : start + size])

        thread_map(fill, range(0, len(Ws), size))
        return np.sqrt(squares / self._terms) * self._unit

    def network(self, W: Any) -> Network:
        """The network with input weights W and its readout on the training rows."""
        layer = self.layer(self._check(W).copy())
        fitted = readout.solve_expectile(layer, self.rows, self.C, self.tau)[0] * self._unit
        fitted = fitted.reshape(-1, *self._output_shape)
        offset = fitted[: layer.first].sum(axis=0)
        return Network(layer.W, fitted[layer.first :], offset, self.activation)

    def loss_on(self, X: Any, y: Any) -> Callable[[Any], float]:
        """A function that gives the loss of `network(W)` on other rows."""
        X, y = _check_rows(X, y)
        Y = y.reshape(len(y), -1)
        expected, found = (self.shape[1] - 1, self.rows.n_outputs), (X.shape[1], Y.shape[1])
        if found != expected:
            raise ValueError(f"expected (features, outputs) = {expected} as trained, got {found}")

        def loss(W: Any) -> float:
            residuals = Y - self.network(W).predict(X).reshape(Y.shape)
            return math.sqrt(np.mean(readout.expectile_weights(residuals, self.tau) * residuals**2))

        return loss

    def best_neurons(self, pool: np.ndarray) -> np.ndarray:
        """The indices of the n_hidden most useful rows of `pool`, by backward elimination."""
        return keep_best(self.layer(pool), (self._single, self.rows), self.C, self.shape[0])

    def layer(self, W: np.ndarray) -> Layer:
        return Layer(W, self.activation, self.intercept)

    def fingerprint_parts(self) -> dict[str, Any]:
        """Everything that the loss depends on, by which a checkpoint knows its problem."""
        return {
            "data": [*map(self.rows.unblock, self.rows[:3]), self._unit],
            "activation": [self.activation.given, self.activation.p],
            "readout": [self.C, self.intercept, self.tau],
        }

    def _check(self, W: Any) -> np.ndarray:
        W = finite_array("W", W)
        if W.shape != self.shape:
            raise ValueError(f"W must have shape {self.shape}, got {W.shape}")
        return W

    def _squared_errors(self, Ws: np.ndarray) -> Any:
        if self.tau != 0.5:
            fits = (readout.solve_expectile(self.layer(W), self.rows, self.C, self.tau) for W in Ws)
            return [squares for _, squares in fits]
        if self.activation.function:
            return [readout.solve(self.layer(W), self.rows, self.C, _TOLERANCE)[1] for W in Ws]
        squares, errors = self._score(self._single, Ws)
        if not errors.max() < _TOLERANCE:
            doubtful = np.flatnonzero(~(errors < _TOLERANCE))
            squares[doubtful], errors[doubtful] = self._score(self.rows, Ws[doubtful])
            for i in np.flatnonzero(~(errors < _TOLERANCE)):
                squares[i] = readout.solve_by_qr(self.layer(Ws[i]), self.rows, self.C)[1]
        return squares

    def _score(self, rows: Rows, Ws: np.ndarray) -> np.ndarray:
        dtype, first = rows.inputs.dtype.type, int(self.intercept)
        size = first + self.shape[0] + rows.n_outputs
        results = np.empty((len(Ws), 2))
        with np.errstate(over="ignore"):
            Ws = Ws.astype(dtype, copy=False)
        kernel.score(
            rows,
            Ws,
            self.activation.constants(dtype),
            first,
            readout.ridge_penalty(self.C),
            self._column_sizes,
            readout.ROUNDING[dtype],
            aligned_zeros((size, rows.width), dtype),
            kernel.empty_gram(size),
            results,
        )
        return results.T


def _check_rows(X: Any, y: Any) -> tuple[np.ndarray, np.ndarray]:
    X, y = finite_array("X", X), finite_array("y", y)
    if X.ndim != 2 or X.size == 0:
        raise ValueError(f"X must have shape (rows, features) and not be empty, got {X.shape}")
    if y.ndim not in (1, 2) or y.size == 0:
        raise ValueError(f"y must have shape (rows,) or (rows, outputs), got {y.shape}")
    if len(X) != len(y):
        raise ValueError(f"X and y must have the same length, got {len(X)} and {len(y)} rows")
    return X, y


def check_weights(sample_weight: Any, n_rows: int) -> np.ndarray:
    weights = finite_array("sample_weight", sample_weight)
    if weights.shape != (n_rows,):
        raise ValueError(f"sample_weight must have shape ({n_rows},), got {weights.shape}")
    if weights.min() < 0 or weights.max() == 0:
        raise ValueError("sample_weight must not be negative, and needs a weight that is not zero")
    return weights
