"""Readouts for layers of thousands of neurons, from float32 Gram matrices.

With fewer rows than neurons the ridge problem is solved in its dual form, on K = HHᵀ. That
gives the evidence and leave-one-out predictions too.
"""

from typing import NamedTuple

import numpy as np

from ..kernels.compiled import kernel
from ..kernels.gram import back_substitute, cholesky, invert_factor
from ..kernels.rows import Rows
from ..objectives.base import Problem, root_loss
from ..runtime.blas import serial_blas
from ..runtime.threads import thread_map
from .layer import Layer
from .readout import expectile_weights, solve_expectile

# The least ridge, as a share of K's diagonal, that stands clear of float32 rounding.
_FLOOR = 3e-6
MOST_DUAL_ROWS = 3000
_MOST_ROWS = 200_000  # Dozens per neuron. More would cost much time for a slight gain.
_NONE = np.zeros(0)


class _Dual(NamedTuple):
    alpha: np.ndarray
    log_determinant: float
    left_out: np.ndarray


def evidence_loss(layer: Layer, problem: Problem, ridge: float) -> float:
    """The negative log marginal likelihood per value, exponentiated so that it reads as an RMSE.

    It is the geometric mean error of predicting each row from the rows before it.
    """
    transposed, neurons = _transposed(layer, problem.X)
    dual = _solve_dual(_kernel_matrix(transposed, neurons), problem, ridge, False)
    return float(np.sqrt(abs(np.mean(dual.alpha * problem.Y)) * np.exp(dual.log_determinant)))


def solve_wide(
    layer: Layer, problem: Problem, ridges: list[float], held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return coefficients, and predictions for unseen rows: all, or else the `held_out` ones.

    Other rows get NaN. Leave-one-out chooses among the `ridges`; the primal form, whose fit
    depends little on the ridge, takes the first.
    """
    with serial_blas:
        if len(problem.X) > min(MOST_DUAL_ROWS, 2 * len(layer.W)) and held_out.any():
            return _solve_primal(layer, problem, ridges[0], held_out)
        transposed, neurons = _transposed(layer, problem.X)
        K = _kernel_matrix(transposed, neurons)
        duals = thread_map(lambda ridge: _solve_dual(K, problem, ridge, True), ridges)
        best = min(duals, key=lambda dual: root_loss(dual.left_out, problem.tau, problem.weights))
        beta = transposed.outputs(neurons, best.alpha)
        return np.vstack([len(beta) * best.alpha.sum(axis=0), beta]), problem.Y - best.left_out


def _transposed(layer: Layer, X: np.ndarray) -> tuple[Layer, Rows]:
    """Rows and neurons enter H alike, so exchanging them makes the same kernels yield Hᵀ."""
    as_neurons = np.column_stack([X, np.ones(len(X)), np.zeros(len(X))])
    return Layer(as_neurons, layer.activation), Rows.pack(layer.W)


def _kernel_matrix(transposed: Layer, neurons: Rows) -> np.ndarray:
    K = transposed.gram(neurons if transposed.activation.function else neurons.single_precision())
    K += neurons.n_rows  # An intercept that weighs as much as all neurons together.
    return K


def _solve_dual(K: np.ndarray, problem: Problem, ridge: float, left_out: bool) -> _Dual:
    n, Y = len(problem.Y), problem.Y
    floor = _FLOOR * K.diagonal()[:n]
    columns = [slice(None)] if problem.tau == 0.5 else [slice(i, i + 1) for i in range(Y.shape[1])]
    alpha, residuals, log_determinant = np.zeros_like(Y), np.zeros_like(Y), 0.0
    for column in columns:
        tilt = np.ones(n)
        for _ in range(20):  # Expectiles reweight until no residual, of α's sign, changes its own.
            factor, used, diagonal = K.copy(), tilt, np.zeros(n * left_out)
            factor[range(n), range(n)] += ridge / (problem.weights * tilt) + floor
            if (solved := _solve(factor, Y[:, column], diagonal)) is None:
                return _Dual(np.zeros_like(Y) + np.nan, np.inf, np.zeros_like(Y) + np.inf)
            alpha[:, column], tilt = solved, expectile_weights(solved[:, 0], problem.tau)
            if np.array_equal(tilt, used):
                break
        if left_out:
            residuals[:, column] = alpha[:, column] / diagonal[:, None]
        else:
            log_determinant += np.mean(np.log(factor.diagonal()[:n] ** 2 * used)) / len(columns)
    return _Dual(alpha, log_determinant, residuals)


def _solve_primal(
    layer: Layer, problem: Problem, ridge: float, held_out: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    used = np.arange(len(held_out)) % -(-len(held_out) // _MOST_ROWS) == 0
    train, held_out = problem.take(used & ~held_out), used & held_out
    test_rows, size = problem.take(held_out).pack(), layer.size
    if problem.tau == 0.5 and not layer.activation.function:
        grams = [layer.gram(rows.single_precision()) for rows in (train.pack(), test_rows)]

        def solve(ridge: float, whole: bool) -> np.ndarray:
            A = grams[0] + grams[1] if whole else grams[0].copy()
            A[range(1, size), range(1, size)] += ridge + _FLOOR * A.diagonal()[1:size]
            solved = _solve(A, A[size : size + test_rows.n_outputs, :size].T)
            return solve(10 * ridge, whole) if solved is None else solved
    else:

        def solve(ridge: float, whole: bool) -> np.ndarray:
            rows = (problem.take(used) if whole else train).pack()
            return solve_expectile(layer, rows, 1 / ridge, problem.tau)[0]

    whole, partial = thread_map(lambda whole: solve(ridge, whole), [True, False])
    unseen = np.full_like(problem.Y, np.nan)
    unseen[held_out] = layer.outputs(test_rows, partial)
    return whole, unseen


def _solve(A: np.ndarray, B: np.ndarray, inverse_diagonal: np.ndarray = _NONE) -> np.ndarray | None:
    """Solve with the leading block of A, which is spoilt. Its inverse's diagonal is optional."""
    solved = np.zeros((B.shape[1], len(A)))
    solved[:, : len(B)] = B.T
    return solved[:, : len(B)].T if _factor_and_solve(A, len(B), solved, inverse_diagonal) else None


@kernel
def _factor_and_solve(A: np.ndarray, size: int, B: np.ndarray, diagonal: np.ndarray) -> bool:
    """SciPy's wrappers would hold the GIL, and so keep the threads waiting."""
    scratch = np.zeros(5, np.int32)
    if not cholesky(A, size, scratch):
        return False
    back_substitute(A, size, B)
    if len(diagonal):
        invert_factor(A, scratch)
    for i in range(len(diagonal)):
        for j in range(i + 1):
            diagonal[j] += A[i, j] ** 2
    return True
