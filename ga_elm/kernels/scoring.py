"""The training loss of many networks."""

from functools import partial

import numpy as np

from ..runtime.types import Floats, Indices
from .activations import CompiledActivation
from .compiled import kernel
from .crew import Worker, announce, as_stack, report_done, take_next
from .design import add_gram, empty_design, empty_gram
from .ridge import ROUNDING, ROUNDOFF, check_gram, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import clear

_NO_GRAMS = np.zeros((0, 0, 0))


class TrainingJob:
    """A `crew.Job`. `grams` are the networks' Gram matrices, if known. They are spoilt."""

    def __init__(
        self,
        rows: Rows,
        Ws: Floats,
        activation: CompiledActivation,
        first_neuron: int,
        ridge: float,
        grams: Floats = _NO_GRAMS,
    ) -> None:
        self.rows = rows
        self.Ws = as_stack(Ws, rows)
        self._size = first_neuron + Ws.shape[1]
        if len(grams):
            check_gram(grams[len(Ws) - 1], self._size + rows.n_outputs)
        self._settings = grams, activation, first_neuron, ridge, ROUNDING[rows.precision]
        self._results = np.zeros((2, len(Ws)))

    def worker(self) -> Worker:
        design = empty_design(self.rows, self._size)
        buffers = design, empty_gram(len(design)), ridge_workspace(self._size, self.rows.n_outputs)
        return partial(_score, self.rows, self.Ws, *self._settings, *buffers, self._results)

    def results(self, count: int) -> Floats:
        """A row of the squared residuals' sums, and a row of their relative errors."""
        return self._results[:, :count].copy()


@kernel
def _score(
    rows: Rows,
    Ws: Floats,
    grams: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    ridge: float,
    rounding: float,
    design: Floats,
    gram: Floats,
    work: Floats,
    results: Floats,
    counters: Indices,
    announced: int,
    patience: int,
) -> None:
    announce(counters, announced)
    while True:
        network = take_next(counters, announced, patience)
        if network < 0:
            break
        if len(grams):
            gram = grams[network]
        else:
            clear(gram)
            add_gram(rows, Ws[network], activation, first_neuron, design, gram)
        measure_roundoff(Ws[network], rows.input_norms, work[ROUNDOFF])
        squares, error = solve_ridge(gram, first_neuron, ridge, rounding, work)
        results[0, network] = squares
        results[1, network] = error
        report_done(counters)
