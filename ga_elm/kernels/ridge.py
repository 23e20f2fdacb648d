"""The ridge readout from a Gram matrix, with an estimate of what rounding has done to its loss."""

import numpy as np

from ..runtime.types import Floats
from .compiled import kernel, step
from .rows import Rows
from .triangular import cholesky, substitute

# The relative rounding of a Gram matrix's entries: several times what sums of rounded terms show.
ROUNDING: dict[type[np.floating], float] = {np.float32: 2.4e-7, np.float64: 1e-15}
# Estimates are of first order. They hold while rounding × condition number stays below this.
FIRST_ORDER_LIMIT = 0.02

# The rows of a workspace. Three blocks follow, each with a row per output.
ROUNDOFF = 0  # The norm of each neuron's rounding error, in units of the rounding.
_SCALES = 1  # The squared norm of each neuron, to which its Gram entries' errors are proportional.
COEFFICIENTS = 2


def solve_normal_equations(
    gram: Floats, rows: Rows, W: Floats, first_neuron: int, ridge: float
) -> tuple[Floats, float, float]:
    """Solve with the float64 Gram matrix of W on the rows, which is spoilt.

    Returns the coefficients, the squared residuals' sum, and an estimate of its relative error.
    """
    size = first_neuron + len(W)
    outputs = rows.n_outputs
    check_gram(gram, size + outputs)
    work = ridge_workspace(size, outputs)
    work[ROUNDOFF, first_neuron:] = abs(W) @ rows.input_norms + rows.input_norms[-1]
    squares, error = solve_ridge(gram, first_neuron, float(ridge), ROUNDING[np.float64], work)
    return work[COEFFICIENTS : COEFFICIENTS + outputs].T.copy(), squares, error


def check_gram(gram: Floats, size: int) -> None:
    if gram.dtype != np.float64 or not gram.flags.carray or min(gram.shape) < size:
        raise ValueError(f"expected a C-ordered float64 Gram matrix of size {size}")


def ridge_workspace(size: int, outputs: int) -> Floats:
    """The `work` of `solve_ridge`, whose shape also tells it the size of the problem."""
    return np.zeros((COEFFICIENTS + 3 * outputs, size))


@step
def measure_roundoff(W: Floats, input_norms: Floats, roundoff: Floats) -> None:
    """Fill in the neurons' part of a workspace's `ROUNDOFF` row."""
    first_neuron = len(roundoff) - len(W)
    for neuron in range(len(W)):
        total = input_norms[-1]  # The activation's own error, which is of the size of 1.
        for k in range(W.shape[1]):
            total += abs(W[neuron, k]) * input_norms[k]
        roundoff[first_neuron + neuron] = total


@kernel
def solve_ridge(
    gram: Floats, first_neuron: int, ridge: float, rounding: float, work: Floats
) -> tuple[float, float]:
    """Solve into the `COEFFICIENTS` rows of `work`, and leave the Cholesky factor in `gram`.

    Returns the sum of squared residuals, and its relative error if the design and Gram matrices
    were rounded as `rounding` says. With A = HᵀH + Λ, b = HᵀY and the sensitivity v = A⁻¹Λβ,

        SSE = YᵀY − βᵀb − βᵀΛβ,     δSSE = δ(YᵀY) − 2 δbᵀ(β + v) + βᵀ δA (β + 2v),

    which holds while δA is small beside A's least eigenvalue.
    """
    size = work.shape[1]
    outputs = (len(work) - COEFFICIENTS) // 3
    sensitivities = COEFFICIENTS + outputs
    iterates = sensitivities + outputs

    for j in range(size):
        work[_SCALES, j] = gram[j, j] + rounding * work[ROUNDOFF, j] ** 2
        if j >= first_neuron:
            gram[j, j] += ridge
        for output in range(outputs):
            work[COEFFICIENTS + output, j] = gram[size + output, j]
    if not cholesky(gram, size):
        return np.nan, np.inf
    substitute(gram, size, work[COEFFICIENTS:sensitivities])

    # Pivots can miss a small eigenvalue. A step of inverse iteration from β finds it.
    condition = 0.0
    for j in range(size):
        condition = max(condition, work[_SCALES, j] / gram[j, j] ** 2)
        for output in range(outputs):
            beta = work[COEFFICIENTS + output, j]
            work[sensitivities + output, j] = ridge * beta if j >= first_neuron else 0.0
            work[iterates + output, j] = work[_SCALES, j] * beta
    substitute(gram, size, work[sensitivities:])

    squares = gram_error = design_error = 0.0
    for output in range(outputs):
        explained = beta_norm = sensitivity_norm = iterate_norm = 0.0  # The norms are squared.
        for j in range(size):
            beta = work[COEFFICIENTS + output, j]
            sensitivity = work[sensitivities + output, j]
            shrinkage = ridge * beta if j >= first_neuron else 0.0
            explained += beta * (gram[size + output, j] + shrinkage)
            beta_norm += work[_SCALES, j] * beta**2
            sensitivity_norm += work[_SCALES, j] * sensitivity**2
            iterate_norm += work[_SCALES, j] * work[iterates + output, j] ** 2
            design_error += (work[ROUNDOFF, j] * (abs(beta) + abs(sensitivity))) ** 2
        target_norm = gram[size + output, size + output]
        squares += target_norm - explained
        magnitude = np.sqrt(target_norm) + np.sqrt(beta_norm)  # Of the terms that cancel in SSE.
        gram_error += magnitude * (magnitude + 2 * np.sqrt(sensitivity_norm))
        if beta_norm > 0:
            condition = max(condition, np.sqrt(iterate_norm / beta_norm))
    if not (squares > 0 and rounding * condition < FIRST_ORDER_LIMIT):
        return squares, np.inf
    return squares, rounding * (gram_error / squares + np.sqrt(design_error / squares))
