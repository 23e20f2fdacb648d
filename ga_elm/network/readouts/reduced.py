"""The primal form for a kernel with fewer centres than rows: β = (HᵀH + ridge Λ)⁻¹ HᵀY.

Λ is the kernel among the centres, as in the subset of regressors (Rasmussen and Williams, 2006,
section 8.3.1). W. Deng, Y.-S. Ong and Q.-H. Zheng (2016) call such a network a reduced kernel ELM.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...kernels.lapack import Cholesky
from ...runtime.threads import thread_map
from ...runtime.types import Floats
from ..problem import LEAST_SQUARES, Problem
from .dual import FLOAT64_JITTER
from .expectile import WeightedFit, fit_expectile

_BLOCK_ROWS = 1024  # H exists only a block at a time.
_PARTS = 4  # Fixed, so that sums keep their order whatever the thread count.
_LEAST_DIVISOR = 1e-9
# With more, leverages average under 3%, and that bound stands in for each: they cost a second fit.
_ROWS_PER_NEURON_FOR_MEAN = 40


@dataclass(frozen=True)
class _ReducedFit(WeightedFit):
    weights: Floats
    factor: Cholesky


class ReducedReadout:
    """The readout of the layer `hidden(X)`, under the penalty βᵀΛβ. See `LeaveOneOutReadout`."""

    def __init__(
        self, hidden: Callable[[Floats], Floats], penalty: Floats, problem: Problem
    ) -> None:
        self._hidden = hidden
        self._penalty = penalty
        self._problem = problem
        starts = range(0, len(problem.X), _BLOCK_ROWS)
        self._blocks = [slice(start, start + _BLOCK_ROWS) for start in starts]
        self._solved: dict[float, list[_ReducedFit]] = {}

    def coefficients(self, ridge: float) -> Floats:
        return np.column_stack([fit.solution for fit in self._fits(ridge)])

    def left_out(self, ridge: float) -> Floats:
        residuals = [
            (fit.residuals.T / (1 - self._leverages(fit)).clip(_LEAST_DIVISOR)).T
            for fit in self._fits(ridge)
        ]
        outputs: Floats = self._problem.Y - np.column_stack(residuals)
        return outputs

    def _fits(self, ridge: float) -> list[_ReducedFit]:
        """One fit for all outputs, or for an expectile one for each."""
        _, Y, weights, tau = self._problem
        if ridge not in self._solved and tau == LEAST_SQUARES:
            self._solved[ridge] = [self._solve(Y, ridge, weights)]
        elif ridge not in self._solved:
            solves = [partial(self._solve, y, ridge) for y in Y.T]
            self._solved[ridge] = [fit_expectile(solve, weights, tau) for solve in solves]
        return self._solved[ridge]

    def _solve(self, targets: Floats, ridge: float, weights: Floats) -> _ReducedFit:
        X = self._problem.X
        size = len(self._penalty)

        def gram_of(part: int) -> Floats:
            """The Gram matrix of `[H, targets]`, over every few blocks."""
            width = size + targets[0].size
            gram = np.zeros((width, width))
            for block in self._blocks[part::_PARTS]:
                design = np.column_stack([self._hidden(X[block]), targets[block]])
                design *= np.sqrt(weights[block, None])
                gram += design.T @ design
            return gram

        gram = np.sum(thread_map(gram_of, range(_PARTS)), axis=0)
        gram[:size, :size] += ridge * self._penalty
        gram[np.diag_indices(size)] *= 1 + FLOAT64_JITTER
        moments = gram[:size, size:].reshape(size, *targets.shape[1:]).copy()
        factor = Cholesky(gram, size)
        beta = factor.solve(moments)
        outputs = thread_map(lambda block: self._hidden(X[block]) @ beta, self._blocks)
        residuals = targets - np.concatenate(outputs)
        return _ReducedFit(beta, ridge * self._penalty @ beta, residuals, weights, factor)

    def _leverages(self, fit: _ReducedFit) -> Floats:
        rows = len(fit.weights)
        if rows > _ROWS_PER_NEURON_FOR_MEAN * len(self._penalty):
            return np.full(rows, len(self._penalty) / rows)
        whitening = fit.factor.inverse_factor().T

        def of_block(block: slice) -> Floats:
            whitened = self._hidden(self._problem.X[block]) @ whitening
            squares: Floats = np.einsum("nh,nh->n", whitened, whitened)
            return squares

        leverages: Floats = fit.weights * np.concatenate(thread_map(of_block, self._blocks))
        return leverages
