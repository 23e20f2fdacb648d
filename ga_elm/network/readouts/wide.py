"""Readouts for layers of thousands of neurons: the primal form in float32, or else the dual."""

import math
from collections.abc import Sequence

import numpy as np

from ...kernels.lapack import Cholesky
from ...runtime.blas import serial_blas
from ...runtime.threads import thread_map
from ...runtime.types import Floats, Mask
from ..layer import Layer
from ..problem import LEAST_SQUARES, Problem, root_loss
from . import primal
from .dual import FLOAT32_JITTER, DualReadout

MOST_DUAL_ROWS = 3000
_MOST_DUAL_ROWS_PER_NEURON = 2
_MOST_ROWS = 200_000  # Dozens per neuron. More would cost much time for a slight gain.
_JITTER_GROWTH = (1, 10, 100, 1000)  # Tried in turn, should rounding spoil the factorisation.


class WideReadout:
    """The primal form from float32 Gram matrices. See `Readout`.

    One pass over the rows serves both the fit to all of them and the fit without those that are
    `held_out`. Of more than 200,000 rows it uses an evenly spaced sample. An expectile, or an
    activation given as a function, is solved in float64. Threads may share one readout.
    """

    def __init__(self, layer: Layer, problem: Problem, held_out: Mask) -> None:
        stride = math.ceil(len(held_out) / _MOST_ROWS)
        self._layer = layer
        self._problem = problem
        self._used = np.arange(len(held_out)) % stride == 0
        self._held_out = self._used & held_out
        self._kept = self._used & ~held_out
        self._from_grams = problem.tau == LEAST_SQUARES and not layer.activation.function
        if self._from_grams:
            self._kept_gram = self._gram(self._kept)
            self._held_out_gram = self._gram(self._held_out)

    def coefficients(self, ridge: float) -> Floats:
        return self._solve(ridge, with_held_out=True)

    def unseen(self, ridge: float) -> Floats:
        """Outputs for the held-out rows, from the fit to the others. Other rows get NaN."""
        outputs = np.full_like(self._problem.Y, np.nan)
        if self._held_out.any():
            coefficients = self._solve(ridge, with_held_out=False)
            rows = self._problem.take(self._held_out).pack()
            outputs[self._held_out] = self._layer.outputs(rows, coefficients)
        return outputs

    def _gram(self, rows: Mask) -> Floats:
        return self._layer.gram(self._problem.take(rows).pack().single_precision())

    def _solve(self, ridge: float, with_held_out: bool) -> Floats:
        layer = self._layer
        problem = self._problem
        if self._from_grams:
            neurons = np.arange(layer.first_neuron, layer.size)
            targets = slice(layer.size, layer.size + problem.Y.shape[1])
            for growth in _JITTER_GROWTH:
                gram = self._kept_gram.copy()
                if with_held_out:
                    gram += self._held_out_gram
                gram[neurons, neurons] += ridge + growth * FLOAT32_JITTER * gram[neurons, neurons]
                try:
                    with serial_blas:
                        return Cholesky(gram, layer.size).solve(gram[targets, : layer.size].T)
                except np.linalg.LinAlgError:
                    continue
        rows = problem.take(self._used if with_held_out else self._kept).pack()
        return primal.solve(layer, rows, ridge, problem.tau).coefficients


def solve_wide(
    layer: Layer, problem: Problem, ridges: Sequence[float], held_out: Mask
) -> tuple[Floats, Floats]:
    """Return coefficients, and outputs for unseen rows, from the cheaper of the two forms.

    The dual form chooses among the `ridges` by leave-one-out, and has outputs for all rows. The
    primal, whose fit depends little on the ridge, takes the first, and has outputs for the
    `held_out` rows, with NaN for the others.
    """
    most_dual_rows = min(MOST_DUAL_ROWS, _MOST_DUAL_ROWS_PER_NEURON * len(layer.W))
    if len(problem.X) > most_dual_rows and held_out.any():
        wide = WideReadout(layer, problem, held_out)
        solves = [wide.coefficients, wide.unseen]
        coefficients, unseen = thread_map(lambda solve: solve(ridges[0]), solves)
        return coefficients, unseen

    dual = DualReadout(layer, problem)
    left_out = thread_map(dual.left_out, ridges)
    losses = [root_loss(problem.Y - outputs, problem.tau, problem.weights) for outputs in left_out]
    best = int(np.argmin(losses))
    return dual.coefficients(ridges[best]), left_out[best]
