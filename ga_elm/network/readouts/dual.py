"""The dual form: β = Hᵀα, with α = (HHᵀ + ridge / weights)⁻¹ Y, for more neurons than rows.

It is Gaussian-process regression with the kernel K = HHᵀ, so the evidence and leave-one-out follow
as in Rasmussen and Williams (2006), sections 2.2 and 5.4.2.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...kernels.lapack import Cholesky
from ...kernels.rows import Rows
from ...runtime.blas import serial_blas
from ...runtime.types import Floats
from ..layer import Layer
from ..problem import LEAST_SQUARES, Problem
from .expectile import WeightedFit, fit_expectile

# The least ridge, as a share of a Gram matrix's diagonal, that stands clear of float32 rounding.
FLOAT32_JITTER = 3e-6
FLOAT64_JITTER = 1e-11


@dataclass(frozen=True)
class _DualFit(WeightedFit):
    """Its solution is α, for one output or for all that share their row weights."""

    weights: Floats
    factor: Cholesky


class KernelReadout:
    """The dual form for any Gram matrix K of the rows. See `LeaveOneOutReadout`.

    Its coefficients are α, a row for each training row. Only K's lower triangle is read, and
    `jitter` times its diagonal is added to the ridge. Where K cannot be factored, the outputs and
    the evidence are infinite, and the coefficients NaN. Threads may share one readout.
    """

    def __init__(self, K: Floats, problem: Problem, jitter: float = FLOAT64_JITTER) -> None:
        self._K = K
        self._problem = problem
        self._jitter = jitter
        self._alphas: dict[float, Floats] = {}

    def coefficients(self, ridge: float) -> Floats:
        if ridge not in self._alphas:
            try:
                self._fits(ridge)
            except np.linalg.LinAlgError:
                return np.full_like(self._problem.Y, np.nan)
        return self._alphas[ridge]

    def left_out(self, ridge: float) -> Floats:
        Y = self._problem.Y
        try:
            fits = self._fits(ridge)
        except np.linalg.LinAlgError:
            return np.full_like(Y, np.inf)
        with serial_blas:
            precisions = np.column_stack([fit.factor.inverse_diagonal() for fit in fits])
        return Y - self._alphas[ridge] / precisions

    def evidence(self, ridge: float) -> float:
        """The negative log marginal likelihood per value, exponentiated to read as an RMSE.

        It is the geometric mean error of predicting each row from the rows before it.
        """
        problem = self._problem
        try:
            fits = self._fits(ridge)
        except np.linalg.LinAlgError:
            return np.inf
        signal_variance = abs(np.mean(self._alphas[ridge] * problem.Y))
        # Without the expectile's share of the weights, lopsided residuals would look likelier.
        variances = [fit.factor.pivots() * fit.weights / problem.weights for fit in fits]
        return float(np.sqrt(signal_variance * np.exp(np.mean(np.log(variances)))))

    def _fits(self, ridge: float) -> list[_DualFit]:
        """One fit for all outputs, or for an expectile one for each."""
        _, Y, weights, tau = self._problem
        with serial_blas:
            if tau == LEAST_SQUARES:
                fits = [self._solve(Y, ridge, weights)]
            else:
                fits = [fit_expectile(partial(self._solve, y, ridge), weights, tau) for y in Y.T]
        self._alphas[ridge] = np.column_stack([fit.solution for fit in fits])
        return fits

    def _solve(self, targets: Floats, ridge: float, weights: Floats) -> _DualFit:
        n = len(weights)
        noise = ridge / weights
        covariance = self._K.copy()
        covariance[np.diag_indices(n)] += noise + self._jitter * self._K.diagonal()[:n]
        factor = Cholesky(covariance, n)
        alpha = factor.solve(targets)
        residuals = (noise * alpha.T).T
        return _DualFit(alpha, ridge * (targets - residuals), residuals, weights, factor)


class DualReadout(KernelReadout):
    """The dual form for a layer, whose K = HHᵀ is summed in float32.

    An intercept is here a neuron that weighs as much as all others together, so it is very lightly
    penalised: centre Y first.
    """

    def __init__(self, layer: Layer, problem: Problem) -> None:
        self._layer = layer
        # Rows and neurons enter H alike, so exchanging them makes the same kernels yield Hᵀ.
        n = len(problem.X)
        self._rows_as_neurons = Layer(np.c_[problem.X, np.ones(n), np.zeros(n)], layer.activation)
        self._neurons_as_rows = Rows.pack(layer.W)
        summed = self._neurons_as_rows
        if not layer.activation.function:
            summed = summed.single_precision()
        K = self._rows_as_neurons.gram(summed)
        if layer.intercept:
            K += len(layer.W)
        super().__init__(K, problem, FLOAT32_JITTER)

    def coefficients(self, ridge: float) -> Floats:
        alpha = super().coefficients(ridge)
        beta = self._rows_as_neurons.outputs(self._neurons_as_rows, alpha)
        if not self._layer.intercept:
            return beta
        return np.vstack([len(beta) * alpha.sum(axis=0), beta])
