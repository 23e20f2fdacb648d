"""Any loss of many networks' predictions, each in the cheapest precision that can vouch for it."""

import math

import numpy as np

from ..kernels.crew import Crews, work_through
from ..kernels.held_out import HeldOutJob
from ..kernels.rows import Rows
from ..network.held_out import HoldOut
from ..network.held_out_gradient import held_out_gradient
from ..network.problem import Problem
from ..network.refits import Refits
from ..runtime.blas import serial_blas
from ..runtime.checks import check_memory
from ..runtime.threads import thread_count, thread_map, threads
from ..runtime.types import Floats, Mask
from .losses import Loss
from .model import CREW_CAPACITY, LEAST_CREW_TASK, MOST_TASK, Model, workers_for

# The estimated rounding error allowed in predictions, relative to the residuals.
_NOISE_TOLERANCE = 1e-4
# The estimate is for sums over so many rows. Errors of further distinct rows partly cancel.
_ROWS_OF_ESTIMATE = 1000
_MOST_CANCELLATION = 8
_HELD_OUT_FACTOR = 2  # Held-out predictions cost about twice the training loss.
_PREDICTIONS_PER_TASK = 2**15  # They, and the copies that a loss makes, stay in the cache.
_LEAST_CREW_STACK = 32  # With longer predictions, the threads had better share out the loss too.
_REFIT_COPIES = 5  # Of the hidden layer, that `Refits` may hold at once.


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
        self._most_networks = math.ceil(_PREDICTIONS_PER_TASK / self._Y.size)
        self._crews: Crews[tuple[Floats, Floats, Floats]] | None = None
        if model.suits_a_crew(self._rows) and self._most_networks >= _LEAST_CREW_STACK:
            self._most_networks = min(self._most_networks, CREW_CAPACITY)
            self._crews = Crews()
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
        workers = 1 if self._crews else workers_for(len(Ws) * self._operations)
        batch = min(
            math.ceil(len(Ws) / workers),
            self._most_networks,
            math.ceil(MOST_TASK / self._operations),
        )
        batches = [Ws[start : start + batch] for start in range(0, len(Ws), max(1, batch))]
        if self._crews:  # They have their own threads.
            with serial_blas:
                return np.concatenate([np.zeros(0), *map(self._losses, batches)])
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
        if self._crews:
            workers = workers_for(len(Ws) * self._operations, LEAST_CREW_TASK)
            predictions, squares, noise = self._crews.run(self._crew_job, rows, Ws, workers)
        else:
            predictions, squares, noise = work_through(self._job(rows, Ws), workers=1)
        noise /= self._cancellation
        sure = np.isfinite(squares) & (noise <= _NOISE_TOLERANCE**2 * squares)
        predictions[~sure] = np.nan  # They may be too large to score.
        predictions *= self._unit
        losses = self._loss(self._Y, predictions, self._weights)
        if rows.precision is np.float32:
            typical_noise = np.sqrt(noise / self._terms) * self._unit
            sure &= ~self._loss.is_fragile(self._Y, predictions, losses, typical_noise)
        return losses, sure

    def _job(self, rows: Rows, Ws: Floats) -> HeldOutJob:
        model = self._model
        settings = model.activation.compiled(rows.precision), model.first_neuron, model.ridge
        return HeldOutJob(
            rows, Ws, *settings, self._layout, self._hold_out.leave_one_out, len(self._Y)
        )

    def _crew_job(self, rows: Rows) -> HeldOutJob:
        return self._job(rows, self._model.empty_stack(rows, self._most_networks))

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
