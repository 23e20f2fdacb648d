"""Backward elimination of neurons.

With K = (HᵀH + I/C)⁻¹, dropping neuron j raises the penalised loss by |β_j|² / K_jj, and K and β
follow by a rank-one update. Only K's diagonal and the dropped columns are ever brought up to date.
"""

import numpy as np

from ..kernels.compiled import kernel
from ..kernels.gram import ROUNDING, back_substitute, cholesky, invert
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from .layer import Layer
from .readouts import ridge_penalty


def keep_best(layer: Layer, precisions: tuple[Rows, Rows], C: float, count: int) -> np.ndarray:
    """The indices of the `count` neurons that remain, given the rows in float32 and float64."""
    single, double = precisions
    ridge = ridge_penalty(C)
    # A pool often holds a neuron twice. Only the ridge then stands between K and rounding noise.
    coarse = ridge > 2 * ROUNDING[np.float32] * single.n_rows and not layer.activation.function
    with serial_blas:
        for rows in precisions if coarse else (double,):
            floor = 0 if rows is single else 1e3 * ROUNDING[np.float64]
            kept = np.ones(layer.size, bool)
            if _eliminate(
                layer.gram(rows), layer.first_neuron, rows.n_outputs, ridge, floor, count, kept
            ):
                break
    return kept[layer.first_neuron :].nonzero()[0][:count]


@kernel
def _eliminate(
    K: np.ndarray,
    first: int,
    outputs: int,
    ridge: float,
    floor: float,
    count: int,
    kept: np.ndarray,
) -> bool:
    """Clear all but `count` neurons from `kept`. K starts as the Gram matrix."""
    size = len(kept)
    for j in range(first, size):
        K[j, j] += max(ridge, floor * (K[j, j] or 1.0))
    scratch = np.zeros(5, np.int32)
    if not cholesky(K, size, scratch):
        return False
    beta = K[size : size + outputs]  # It takes the place of HᵀY.
    back_substitute(K, size, beta)
    invert(K, scratch)

    drops = np.zeros((size - first - count, size))  # The current K is the first, less dropsᵀ drops.
    for drop in range(len(drops)):
        worst, least = -1, np.inf
        for j in range(first, size):
            cost = 0.0
            for output in range(outputs):
                cost += beta[output, j] ** 2
            if kept[j] and (worst < 0 or cost < least * K[j, j]):
                worst, least = j, cost / K[j, j]
        kept[worst], column = False, drops[drop]
        for j in range(size):
            column[j] = K[max(j, worst), min(j, worst)]
        for earlier in range(drop):
            factor = drops[earlier, worst]
            for j in range(size):
                column[j] -= factor * drops[earlier, j]
        scale = 1 / np.sqrt(K[worst, worst])
        for j in range(size):
            column[j] *= scale
            K[j, j] -= column[j] ** 2
        for output in range(outputs):
            factor = beta[output, worst] * scale
            for j in range(size):
                beta[output, j] -= factor * column[j]
    return True
