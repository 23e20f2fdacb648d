"""The training RMSE of many networks, each in the cheapest precision that can vouch for it."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..kernels.crew import Crews, as_stack, work_through
from ..kernels.relatives import GramCache, are_related, cache_capacity
from ..kernels.rows import Rows
from ..kernels.scoring import TrainingJob
from ..network.problem import LEAST_SQUARES
from ..network.readouts import primal
from ..runtime.threads import thread_map, threads
from ..runtime.types import Floats
from .model import CREW_CAPACITY, LEAST_CREW_TASK, MOST_TASK, Model, workers_for

# The relative error allowed in the squared residuals' sum. The RMSE's is half of it.
_SQUARES_TOLERANCE = 1e-4
# Sharing neurons repays its bookkeeping only with so many rows and operations for each network,
# and with room for so many networks in the cache.
_LEAST_SHARED_ROWS = 3000
_LEAST_SHARED_OPERATIONS = 4e7
_LEAST_CACHED = 16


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
        self._crews: Crews[Floats] | None = Crews() if model.suits_a_crew(self._double) else None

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
        workers = workers_for(len(Ws) * self._operations)
        task = math.ceil(len(Ws) / workers) * self._operations
        blocks = math.ceil(len(rows.inputs) * MOST_TASK / task)
        grams = cache.grams(as_stack(Ws, rows), activation, workers, blocks)
        job = TrainingJob(rows, Ws, activation, model.first_neuron, model.ridge, grams)
        return work_through(job, workers)

    def _compiled(self, rows: Rows, Ws: Floats) -> Floats:
        """A row of squared residuals' sums, and a row of their relative errors."""
        operations = len(Ws) * self._operations
        if self._crews:
            workers = workers_for(operations, LEAST_CREW_TASK)
            score = partial(self._crews.run, self._crew_job, rows, workers=workers)
            return _in_batches(score, Ws, CREW_CAPACITY)
        workers = workers_for(operations)
        size = workers * math.ceil(MOST_TASK / self._operations)
        return _in_batches(lambda batch: work_through(self._job(rows, batch), workers), Ws, size)

    def _job(self, rows: Rows, Ws: Floats) -> TrainingJob:
        model = self._model
        activation = model.activation.compiled(rows.precision)
        return TrainingJob(rows, Ws, activation, model.first_neuron, model.ridge)

    def _crew_job(self, rows: Rows) -> TrainingJob:
        return self._job(rows, self._model.empty_stack(rows, CREW_CAPACITY))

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

        with threads(workers_for(len(Ws) * self._operations)):
            return np.array(thread_map(squares, range(len(Ws))))


def _in_batches(score: Callable[[Floats], Floats], Ws: Floats, size: int) -> Floats:
    if len(Ws) <= size:
        return score(Ws)
    return np.hstack([score(Ws[start : start + size]) for start in range(0, len(Ws), size)])
