"""The output weights: β = pinv(HᵀH + I/C) HᵀY, with an intercept that is not penalised."""

import numpy as np
from scipy import linalg

from ..kernels import gram as kernel
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.checks import check_memory
from .layer import Layer

# The rounding that `kernel.solve_gram` assumes: several times what sums of rounded terms show.
ROUNDING = {np.float32: 2.4e-7, np.float64: 1e-15}


def ridge_penalty(C: float) -> float:
    return 1 / float(C)


def check_size(neurons: int, cells: int, copies: int) -> None:
    """Refuse a readout that needs more `copies` of its Gram matrix than memory holds."""
    check_memory(f"{neurons:,} neurons on {cells:,} values", 8 * copies * neurons**2 + 12 * cells)


def solve(
    layer: Layer, rows: Rows, C: float, tolerance: float = 1e-7, gram: np.ndarray | None = None
) -> tuple[np.ndarray, float]:
    """Return the coefficients, of shape (layer.size, outputs), and the squared residuals' sum.

    The normal equations serve when that sum comes out right to `tolerance`, and QR otherwise.
    """
    with serial_blas:
        gram = layer.gram(rows) if gram is None else gram.copy()
        coefficients = np.zeros((rows.n_outputs, len(gram)))
        squares, error = kernel.solve_gram(
            gram,
            layer.W,
            layer.first,
            ridge_penalty(C),
            rows.sizes,
            ROUNDING[np.float64],
            coefficients,
        )
        if error < tolerance:
            return coefficients[:, : layer.size].T.copy(), squares
    return solve_by_qr(layer, rows, C)


def solve_by_qr(layer: Layer, rows: Rows, C: float) -> tuple[np.ndarray, float]:
    """Like `solve`, but without squaring the condition number. Overflow gives NaN and inf."""
    first, size, total = layer.first, layer.size, layer.size + rows.n_outputs
    R = np.zeros((total, total), order="F")
    with serial_blas, np.errstate(over="ignore", invalid="ignore"):
        for design in layer.blocks(rows):
            R = linalg.lapack.dtpqrt(0, min(8, total), R, design.T, True, True)[0]
        if not np.isfinite(R).all():
            return np.full((size, rows.n_outputs), np.nan), np.inf
        # The intercept's row of R can be met exactly, which leaves the rest centred.
        U, singular, Vt = linalg.svd(R[first:size, first:size], lapack_driver="gesvd")
        ridge = ridge_penalty(C)
        noise = np.finfo(float).eps * max(rows.n_rows, size) * linalg.norm(R[:size, :size], 2)
        kept = singular > (0 if ridge else noise)
        projected = U[:, kept].T @ R[first:size, size:]
        beta = Vt[kept].T @ (projected / (singular[kept] + ridge / singular[kept])[:, None])
        residuals = R[first:, size:] - R[first:, first:size] @ beta
        offset = (R[:first, size:] - R[:first, first:size] @ beta) / R[:first, :1]
        return np.vstack([offset, beta]), float(np.sum(residuals**2))


def expectile_weights(residuals: np.ndarray, tau: float) -> np.ndarray:
    """Doubled, so that τ = 0.5 is least squares with the same C."""
    return np.where(residuals > 0, 2 * tau, 2 * (1 - tau))


def solve_expectile(layer: Layer, rows: Rows, C: float, tau: float) -> tuple[np.ndarray, float]:
    """Like `solve`, for squared residuals that count as `expectile_weights` says."""
    if tau == 0.5:
        return solve(layer, rows, C)
    fits = [_expectile_column(layer, rows, y[:, None], C, tau) for y in rows.Y.T]
    return np.hstack([fit[0] for fit in fits]), sum(fit[1] for fit in fits)


def _expectile_column(
    layer: Layer, rows: Rows, y: np.ndarray, C: float, tau: float
) -> tuple[np.ndarray, float]:
    """Newton's method on a piecewise quadratic: exact once no residual changes its sign."""
    row_weights = rows.weights

    def assess(coefficients: np.ndarray) -> tuple[np.ndarray, float, float]:
        residuals = (y - layer.outputs(rows, coefficients))[:, 0]
        weights = row_weights * expectile_weights(residuals, tau)
        squares = float(np.sum(weights * residuals**2))
        penalty = ridge_penalty(C) * np.sum(coefficients[layer.first :] ** 2)
        return weights, squares, squares + penalty

    current = solve(layer, rows.with_targets(y, row_weights), C)[0]
    weights, squares, objective = assess(current)
    for _ in range(100):
        step = solve(layer, rows.with_targets(y, weights), C)[0] - current
        for length in 0.5 ** np.arange(20):  # Full steps can cycle at extreme τ.
            trial = assess(current + length * step)
            if trial[2] < objective:
                break
        else:
            break
        settled = length == 1 and np.array_equal(trial[0], weights)
        current, (weights, squares, objective) = current + length * step, trial
        if settled:
            break
    return current, squares
