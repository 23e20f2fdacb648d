"""Two ways to score a stack of networks, each in the cheapest precision that can vouch for it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..kernels.held_out import predict_held_out
from ..kernels.relatives import GramCache, are_related, cache_capacity
from ..kernels.rows import Rows
from ..kernels.scoring import as_stack, training_squares
from ..network.activations import Activation
from ..network.held_out import HoldOut
from ..network.held_out_gradient import held_out_gradient
from ..network.layer import Layer
from ..network.problem import LEAST_SQUARES, Problem
from ..network.readouts import primal, ridge_penalty
from ..network.refits import Refits
from ..runtime.checks import check_memory
from ..runtime.threads import thread_count, thread_map, threads
from ..runtime.types import Floats, Mask
from .losses import Loss

# The relative error allowed in the squared residuals' sum. The RMSE's is half of it.
_SQUARES_TOLERANCE = 1e-4
# The estimated rounding error allowed in predictions, relative to the residuals.
_NOISE_TOLERANCE = 1e-4
# The estimate is for sums over so many rows. Errors of further distinct rows partly cancel.
_ROWS_OF_ESTIMATE = 1000
_MOST_CANCELLATION = 8
# Arithmetic operations: fewer do not repay waking a thread, more would delay Ctrl-C.
_LEAST_TASK = 2e7
_MOST_TASK = 1e10
# Sharing neurons repays its bookkeeping only with so many rows and operations for each network,
# and with room for so many networks in the cache.
_LEAST_SHARED_ROWS = 3000
_LEAST_SHARED_OPERATIONS = 4e7
_LEAST_CACHED = 16
_ACTIVATION_OPERATIONS = 50  # For each hidden value.
_HELD_OUT_FACTOR = 2  # Held-out predictions cost about twice the training loss.
_PREDICTIONS_PER_TASK = 2**15  # They, and the copies that a loss makes, stay in the cache.
_REFIT_COPIES = 5  # Of the hidden layer, that `Refits` may hold at once.


@dataclass(frozen=True)
class Model:
    """All that turns W into a network, apart from the rows."""

    n_hidden: int
    activation: Activation
    intercept: bool
    C: float
    tau: float

    @property
    def ridge(self) -> float:
        return ridge_penalty(self.C)

    @property
    def first_neuron(self) -> int:
        return int(self.intercept)

    @property
    def is_compiled(self) -> bool:
        """Whether one kernel can do all the work."""
        return self.tau == LEAST_SQUARES and not self.activation.function

    def layer(self, W: Floats) -> Layer:
        return Layer(W, self.activation, self.intercept)

    def operations(self, rows: Rows) -> int:
        """Roughly, the arithmetic that the training loss of one network takes."""
        size = self.n_hidden + rows.n_outputs
        per_value = 2 * rows.inputs.shape[1] + _ACTIVATION_OPERATIONS + size
        return int(rows.n_rows * size * per_value + 4 * size**3)


class TrainingScorer:
    """The RMSE on the training rows, which needs only their Gram matrix."""

    def __init__(self, model: Model, precisions: tuple[Rows, Rows], unit: float) -> None:
        self._model = model
        self._single, self._double = precisions
        self._unit = unit
        self._terms = self._double.n_outputs * float(self._double.weights.sum())
        self._operations = model.operations(self._double)
        size = model.first_neuron + model.n_hidden + self._single.n_outputs
        self._cache = None
        is_long = self._single.n_rows >= _LEAST_SHARED_ROWS
        is_costly = self._operations >= _LEAST_SHARED_OPERATIONS
        if is_long and is_costly and cache_capacity(size) >= _LEAST_CACHED:
            self._cache = GramCache(self._single, model.n_hidden, model.first_neuron)

    def __call__(self, Ws: Floats) -> Floats:
        losses: Floats = np.sqrt(self._squares(Ws) / self._terms) * self._unit
        return losses

    def _squares(self, Ws: Floats) -> Floats:
        if not self._model.is_compiled or len(Ws) == 0:
            return self._solve_each(Ws)
        results = self._in_single_precision(Ws)
        squares: Floats = results[0]
        errors = results[1]
        if errors.max() < _SQUARES_TOLERANCE:
            return squares
        doubtful = ~(errors < _SQUARES_TOLERANCE)  # NaN is doubtful too.
        squares[doubtful], errors[doubtful] = self._compiled(self._double, Ws[doubtful])
        doubtful = ~(errors < _SQUARES_TOLERANCE)
        squares[doubtful] = self._solve_each(Ws[doubtful])
        return squares

    def _in_single_precision(self, Ws: Floats) -> Floats:
        """Both routes give the same digits, so a thread that finds the cache busy need not wait."""
        cache = self._cache
        if not cache or cache.lock.locked() or not are_related(as_stack(Ws, self._single)):
            return self._compiled(self._single, Ws)
        with cache.lock:
            try:
                return _in_batches(partial(self._with_cache, cache), Ws, cache.capacity)
            except BaseException:
                cache.reset()
                raise

    def _with_cache(self, cache: GramCache, Ws: Floats) -> Floats:
        model = self._model
        rows = self._single
        activation = model.activation.compiled(rows.precision)
        workers = _workers(len(Ws) * self._operations)
        task = math.ceil(len(Ws) / workers) * self._operations
        blocks = math.ceil(len(rows.inputs) * _MOST_TASK / task)
        grams = cache.grams(as_stack(Ws, rows), activation, workers, blocks)
        settings = activation, model.first_neuron, model.ridge, workers
        return training_squares(rows, Ws, *settings, grams)

    def _compiled(self, rows: Rows, Ws: Floats) -> Floats:
        """A row of squared residuals' sums, and a row of their relative errors."""
        model = self._model
        activation = model.activation.compiled(rows.precision)
        workers = _workers(len(Ws) * self._operations)

        def score(batch: Floats) -> Floats:
            settings = activation, model.first_neuron, model.ridge, workers
            return training_squares(rows, batch, *settings)

        return _in_batches(score, Ws, workers * math.ceil(_MOST_TASK / self._operations))

    def _solve_each(self, Ws: Floats) -> Floats:
        model = self._model
        if model.tau != LEAST_SQUARES:
            solve = partial(primal.solve, tau=model.tau)
        elif model.activation.function:
            solve = partial(primal.least_squares, tolerance=_SQUARES_TOLERANCE)
        else:  # The normal equations have already failed.
            solve = partial(primal.least_squares_by_qr)

        def squares(network: int) -> float:
            return solve(model.layer(Ws[network]), self._double, model.ridge).squares

        with threads(_workers(len(Ws) * self._operations)):
            return np.array(thread_map(squares, range(len(Ws))))


class PredictionScorer:
    """The chosen loss of the predictions that a `HoldOut` asks for.

    The problem's weights are positive, and its targets are those of the loss divided by `unit`.
    """

    def __init__(
        self, model: Model, problem: Problem, unit: float, hold_out: HoldOut, loss: Loss
    ) -> None:
        self._model = model
        self._unit = unit
        self._hold_out = hold_out
        self._loss = loss
        self._rows = problem.pack()
        self._Y = np.asfortranarray(problem.Y[hold_out.scored] * unit)  # As the kernel's results.
        self._weights = problem.weights[hold_out.scored]
        self._terms = self._Y.shape[1] * float(self._weights.sum())
        self._operations = _HELD_OUT_FACTOR * model.operations(self._rows)
        generic_direction = np.sin(np.arange(1, problem.X.shape[1] + 1))
        distinct_rows = len(np.unique(np.einsum("nd,d->n", problem.X, generic_direction)))
        self._cancellation = np.clip(distinct_rows / _ROWS_OF_ESTIMATE, 1, _MOST_CANCELLATION)
        self._arrange()

    def _arrange(self) -> None:
        """Lay out the rows for the kernel, in the blocks that suit this processor."""
        model = self._model
        self._precisions: list[Rows] = []
        if model.is_compiled:
            problem = Problem(self._rows.X, self._rows.Y, self._rows.weights)
            double, self._layout = self._hold_out.arrange(problem)
            self._precisions = [double.single_precision(), double]
            parts = self._layout.mixing.shape[1]
            gram_bytes = 8 * (model.n_hidden + self._rows.n_outputs) ** 2
            check_memory(f"{parts:,} parts of the rows", parts * gram_bytes * thread_count())

    def __getstate__(self) -> dict[str, object]:
        """Another machine lays out the rows for itself."""
        return vars(self) | {"_precisions": [], "_layout": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state)
        self._arrange()

    def __call__(self, Ws: Floats) -> Floats:
        workers = _workers(len(Ws) * self._operations)
        batch = min(
            math.ceil(len(Ws) / workers),
            math.ceil(_PREDICTIONS_PER_TASK / self._Y.size),
            math.ceil(_MOST_TASK / self._operations),
        )
        batches = [Ws[start : start + batch] for start in range(0, len(Ws), max(1, batch))]
        with threads(workers):
            return np.concatenate([np.zeros(0), *thread_map(self._losses, batches)])

    def gradient(self, W: Floats) -> tuple[float, Floats]:
        """The loss, or the smooth one that stands in for it, and its gradient in W."""

        def loss(predictions: Floats) -> tuple[float, Floats]:
            value, slopes = self._loss.gradient(self._Y, predictions * self._unit, self._weights)
            return value, slopes * self._unit

        try:
            return held_out_gradient(self._refits(W), self._hold_out, loss)
        except np.linalg.LinAlgError:
            return np.inf, np.zeros_like(W)

    def _losses(self, Ws: Floats) -> Floats:
        losses = np.full(len(Ws), np.inf)
        waiting = np.arange(len(Ws))
        for rows in self._precisions:
            if len(waiting):
                losses[waiting], sure = self._compiled(rows, Ws[waiting])
                waiting = waiting[~sure]
        for network in waiting:
            losses[network] = self._refitted(Ws[network])
        return losses

    def _compiled(self, rows: Rows, Ws: Floats) -> tuple[Floats, Mask]:
        """The losses, and for each whether it is precise enough."""
        model = self._model
        predictions, squares, noise = predict_held_out(
            rows,
            self._layout,
            Ws,
            model.activation.compiled(rows.precision),
            model.first_neuron,
            model.ridge,
            self._hold_out.leave_one_out,
            len(self._Y),
        )
        noise /= self._cancellation
        sure = np.isfinite(squares) & (noise <= _NOISE_TOLERANCE**2 * squares)
        predictions[~sure] = np.nan  # They may be too large to score.
        predictions *= self._unit
        losses = self._loss(self._Y, predictions, self._weights)
        if rows.precision is np.float32:
            typical_noise = np.sqrt(noise / self._terms) * self._unit
            sure &= ~self._loss.is_fragile(self._Y, predictions, losses, typical_noise)
        return losses, sure

    def _refitted(self, W: Floats) -> float:
        try:
            predictions = self._refits(W).predict(self._hold_out) * self._unit
        except np.linalg.LinAlgError:
            return np.inf
        return float(self._loss(self._Y, predictions, self._weights))

    def _refits(self, W: Floats) -> Refits:
        model = self._model
        values = self._rows.n_rows * model.n_hidden
        check_memory(f"refitting {values:,} hidden values", 8 * _REFIT_COPIES * values)
        return Refits(model.layer(W), self._rows, model.ridge, model.tau)


def _in_batches(score: Callable[[Floats], Floats], Ws: Floats, size: int) -> Floats:
    if len(Ws) <= size:
        return score(Ws)
    return np.hstack([score(Ws[start : start + size]) for start in range(0, len(Ws), size)])


def _workers(operations: float) -> int:
    return max(1, min(thread_count(), int(operations / _LEAST_TASK)))
