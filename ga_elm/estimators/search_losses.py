"""The loss by which a GA-ELM judges held-out rows."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..network import gradient
from ..network.problem import root_loss
from ..runtime.types import Floats, Indices
from .settings import Settings
from .training import TrainingRows

# From some of the training rows, by position, and their outputs, to a loss.
RowsLoss: TypeAlias = Callable[[Indices, Floats], float]


def held_out_loss(rows: TrainingRows, settings: Settings) -> tuple[RowsLoss, str]:
    _, Y, weights, tau = rows.whole

    def loss(positions: Indices, outputs: Floats) -> float:
        if rows.classes:
            return -np.average(
                gradient.log_likelihoods(outputs, Y[positions]), weights=weights[positions]
            )
        return root_loss(Y[positions] - outputs, tau, weights[positions])

    return loss, "Held-out loss"
