"""Backward elimination of neurons, as in Optimal Brain Surgeon (Hassibi and Stork, 1993).

With K = (HᵀH + I/C)⁻¹, dropping neuron j raises the penalised loss by |β_j|² / K_jj, and K and β
follow by a rank-one update. The cheapest neuron is dropped, again and again.
"""

import numpy as np

from ..kernels.elimination import eliminate
from ..kernels.ridge import ROUNDING
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.types import Floats, Indices
from .layer import Layer
from .readouts import ridge_penalty

# A pool often holds a neuron twice. Only the ridge then stands between K and rounding noise.
_LEAST_FLOAT32_RIDGE = 2 * ROUNDING[np.float32]  # Per row.
_FLOAT64_JITTER = 1000 * ROUNDING[np.float64]


def keep_best(
    layer: Layer,
    precisions: tuple[Rows, Rows],
    C: float,
    count: int,
    charges: Floats | None = None,
) -> Indices:
    """The indices of the `count` neurons that remain, given the rows in float32 and float64.

    Each neuron may carry a charge for being there, as a share of the whole pool's loss.
    """
    single, double = precisions
    ridge = ridge_penalty(C)
    if charges is None:
        charges = np.zeros(len(layer.W))
    attempts = [(double, _FLOAT64_JITTER)]
    if ridge > _LEAST_FLOAT32_RIDGE * single.n_rows and not layer.activation.function:
        attempts.insert(0, (single, 0.0))
    with serial_blas:
        for rows, jitter in attempts:
            gram = layer.gram(rows)
            kept = eliminate(
                gram, layer.first_neuron, rows.n_outputs, ridge, jitter, charges, count
            )
            if kept is not None:
                return kept.nonzero()[0]
    return np.arange(count)  # The layer overflows, so no neuron is known to be better.
