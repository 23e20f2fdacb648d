"""The primal form: β = pinv(HᵀH + ridge I) HᵀY, with an intercept that is not penalised.

`solve` works on packed rows, for searches that try many layers on the same ones.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import linalg

from ...kernels.ridge import solve_normal_equations
from ...kernels.rows import Rows
from ...runtime.blas import serial_blas
from ...runtime.types import Floats
from ..layer import Layer
from ..problem import LEAST_SQUARES, Problem, expectile_weights
from .expectile import WeightedFit, fit_expectile

# Relative errors of the squared residuals' sum, beyond which QR replaces the normal equations.
_SEARCH_TOLERANCE = 1e-7  # Gradients and reweighting compare sums that are close together.
_MODEL_TOLERANCE = 1e-5
_QR_BLOCK = 8  # Columns that LAPACK reflects at once.


class Solution(NamedTuple):
    """Coefficients of shape (layer.size, outputs), and the weighted sum of squared residuals."""

    coefficients: Floats
    squares: float


class PrimalReadout:
    """The readout from the Gram matrix of the neurons, in float64. See `Readout`."""

    def __init__(self, layer: Layer, problem: Problem) -> None:
        self.layer = layer
        self.rows = problem.pack()
        self.tau = problem.tau

    @cached_property
    def gram(self) -> Floats:
        """The problem's Gram matrix, as `Layer.gram` gives it."""
        return self.layer.gram(self.rows)

    def coefficients(self, ridge: float) -> Floats:
        if self.tau != LEAST_SQUARES:
            return solve(self.layer, self.rows, ridge, self.tau).coefficients
        return least_squares(self.layer, self.rows, ridge, _MODEL_TOLERANCE, self.gram).coefficients


def solve(layer: Layer, rows: Rows, ridge: float, tau: float = LEAST_SQUARES) -> Solution:
    """Fit the expectile τ. Squared residuals count as `expectile_weights` says."""
    if tau == LEAST_SQUARES:
        return least_squares(layer, rows, ridge)
    weights = rows.weights
    fits = [_expectile_of(y, layer, rows, ridge, tau) for y in rows.Y.T]
    residuals = np.column_stack([fit.residuals for fit in fits])
    squares = weights @ (expectile_weights(residuals, tau) * residuals**2)
    return Solution(np.column_stack([fit.solution for fit in fits]), float(squares.sum()))


def least_squares(
    layer: Layer,
    rows: Rows,
    ridge: float,
    tolerance: float = _SEARCH_TOLERANCE,
    gram: Floats | None = None,
) -> Solution:
    """Solve the normal equations if their squares come out right to `tolerance`, else by QR."""
    with serial_blas:
        gram = layer.gram(rows) if gram is None else gram.copy()
        coefficients, squares, error = solve_normal_equations(
            gram, rows, layer.W, layer.first_neuron, ridge
        )
    if error < tolerance:
        return Solution(coefficients, squares)
    return least_squares_by_qr(layer, rows, ridge)


def least_squares_by_qr(layer: Layer, rows: Rows, ridge: float) -> Solution:
    """Solve without squaring the condition number. Overflow gives NaN and inf."""
    constant = slice(0, layer.first_neuron)
    neurons = slice(layer.first_neuron, layer.size)
    targets = slice(layer.size, None)
    with serial_blas, np.errstate(over="ignore", invalid="ignore"):
        R = _triangular_factor(layer, rows)
        if not np.isfinite(R).all():
            return Solution(np.full((layer.size, rows.n_outputs), np.nan), np.inf)

        # The intercept's row of R can be met exactly, which leaves the rest centred.
        U, singular, Vt = linalg.svd(R[neurons, neurons], lapack_driver="gesvd")
        kept = singular > 0
        if ridge == 0:  # The pseudo-inverse drops what rounding alone could have made.
            largest = linalg.norm(R[: layer.size, : layer.size], 2)
            kept = singular > np.finfo(float).eps * max(rows.n_rows, layer.size) * largest
        damped = singular[kept] + ridge / singular[kept]
        beta = Vt[kept].T @ (U[:, kept].T @ R[neurons, targets] / damped[:, None])

        residuals = R[:, targets] - R[:, neurons] @ beta
        intercept = residuals[constant] / R[constant, :1]
        squares = np.sum(residuals[layer.first_neuron :] ** 2)
    return Solution(np.vstack([intercept, beta]), float(squares))


def _triangular_factor(layer: Layer, rows: Rows) -> Floats:
    """The R of `[1, H, Y] = QR`, updated block by block."""
    size = layer.size + rows.n_outputs
    R: Floats = np.zeros((size, size), order="F")
    for design in layer.blocks(rows):
        R, *_ = linalg.lapack.dtpqrt(
            0, min(_QR_BLOCK, size), R, design.T, overwrite_a=True, overwrite_b=True
        )
    return R


def _expectile_of(y: Floats, layer: Layer, rows: Rows, ridge: float, tau: float) -> WeightedFit:
    def solve_weighted(weights: Floats) -> WeightedFit:
        reweighted = rows.with_targets(y[:, None], weights)
        coefficients = least_squares(layer, reweighted, ridge).coefficients[:, 0]
        shrinkage = ridge * coefficients
        shrinkage[: layer.first_neuron] = 0
        return WeightedFit(coefficients, shrinkage, y - layer.outputs(rows, coefficients))

    return fit_expectile(solve_weighted, rows.weights, tau)
