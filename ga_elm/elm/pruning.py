"""Backward elimination of neurons.

With K = (HᵀH + I/C)⁻¹, dropping neuron j raises the penalised loss by |β_j|² / K_jj, and K and β
follow by a rank-one update.
"""

import numpy as np

from ..runtime.blas import serial_blas
from ..runtime.compiled import kernel
from .kernel import cholesky, invert
from .layer import Layer
from .readout import ROUNDING, ridge_penalty
from .rows import Rows


def keep_best(layer: Layer, precisions: tuple[Rows, Rows], C: float, count: int) -> np.ndarray:
    """The indices of the `count` neurons that remain, given the rows in float32 and float64."""
    single, double = precisions
    ridge = ridge_penalty(C)
    # A pool often holds a neuron twice. Only the ridge then stands between K and rounding noise.
    coarse = ridge > 2 * ROUNDING[np.float32] * single.n_rows and not layer.activation.function
    with serial_blas:
        for rows in precisions if coarse else (double,):
            floor = 0 if rows is single else 1e3 * ROUNDING[np.float64]
            order = np.arange(layer.size)
            if _eliminate(
                layer.gram(rows), layer.first, rows.n_outputs, ridge, floor, count, order
            ):
                break
    return np.sort(order[layer.first : layer.first + count]) - layer.first


@kernel
def _eliminate(
    K: np.ndarray,
    first: int,
    outputs: int,
    ridge: float,
    floor: float,
    count: int,
    order: np.ndarray,
) -> bool:
    """Permute `order` so that the neurons to keep come first. K starts as the Gram matrix."""
    size = len(order)
    for j in range(first, size):
        K[j, j] += max(ridge, floor * (K[j, j] or 1.0))
    scratch = np.zeros(5, np.int32)
    if not cholesky(K, size, scratch):
        return False
    invert(K, scratch)
    for i in range(size):
        for j in range(i):
            K[j, i] = K[i, j]
    row = np.zeros(size)
    for output in range(size, size + outputs):  # β takes the place of HᵀY, below K.
        for j in range(size):
            row[j], K[output, j] = K[output, j], 0
        for i in range(size):
            for j in range(size):
                K[output, j] += row[i] * K[i, j]

    for last in range(size - 1, first + count - 1, -1):
        worst, least = last, np.inf
        for j in range(first, last + 1):
            cost = 0.0
            for output in range(size, size + outputs):
                cost += K[output, j] ** 2
            if cost < least * K[j, j]:
                worst, least = j, cost / K[j, j]
        # Move the last neuron into the dropped one's place, so that the matrix shrinks.
        order[worst], order[last] = order[last], order[worst]
        for j in range(last + 1):
            row[j], K[worst, j] = K[worst, j], K[last, j]
        pivot, row[worst] = row[worst], row[last]
        for index in range(last + outputs):
            target = K[index if index < last else size + index - last]
            factor, target[worst] = target[worst] / pivot, target[last]
            for j in range(last):
                target[j] -= factor * row[j]
    return True
