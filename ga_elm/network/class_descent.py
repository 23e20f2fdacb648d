"""`gradient.descend`, with the cross-entropy on the compiled path too."""

from dataclasses import replace

import numpy as np

from ..kernels.entropy import descend_on_entropy
from ..kernels.lbfgs import Search
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.types import Floats
from . import gradient
from .layer import Layer
from .readouts import ridge_penalty


def descend(
    layer: Layer,
    rows: Rows,
    C: float,
    decay: Floats,
    steps: int,
    loss: gradient.Loss,
    single: Rows | None = None,
) -> tuple[Floats, int]:
    activation = layer.activation
    if loss is not gradient.cross_entropy or activation.function or not steps:
        return gradient.descend(layer, rows, C, decay, steps, loss, single=single)
    search = Search(layer.W, -np.inf, np.inf)
    with serial_blas:
        used, has_failed = descend_on_entropy(
            search,
            rows,
            activation.compiled(np.float64),
            activation.compiled(np.float64, slopes=True),
            layer.first_neuron,
            ridge_penalty(C),
            decay,
            steps,
            gradient.LOGIT_SCALE,
        )
    if not has_failed:
        return search.best.copy(), used
    W, further = gradient.descend(replace(layer, W=search.best), rows, C, decay, steps - used, loss)
    return W, used + further
