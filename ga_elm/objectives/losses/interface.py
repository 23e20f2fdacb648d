"""What a loss must define, and what it may."""

import numpy as np

from ...network.problem import LEAST_SQUARES
from ...runtime.types import Floats, Mask


class Loss:
    """A score of predictions: by default, the weighted mean of a loss for each row.

    Targets Y have shape (rows, outputs). Predictions have that shape too, or are a stack of such
    arrays, one for each network. A subclass needs a `label`, `of_rows` and `slopes`.
    """

    label: str
    classes = False  # Whether Y holds class codes: 1 for a row's class and −1 for the others.

    def __init__(self, tau: float = LEAST_SQUARES) -> None:
        self.tau = tau  # The expectile that the readout fits.

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        """Each row's loss, in an array that lacks the last axis of `predictions`."""
        raise NotImplementedError

    def slopes(self, Y: Floats, predictions: Floats) -> Floats:
        """The derivative of each row's loss in each of its predictions."""
        raise NotImplementedError

    def __call__(self, Y: Floats, predictions: Floats, weights: Floats) -> Floats:
        """The loss of each network."""
        means: Floats = np.vecdot(self.of_rows(Y, predictions), weights) / weights.sum()
        return means

    def gradient(self, Y: Floats, predictions: Floats, weights: Floats) -> tuple[float, Floats]:
        """What `refine` lowers, for one network, and its derivative in each prediction."""
        shares = weights[:, None] / weights.sum()
        return float(self(Y, predictions, weights)), shares * self.slopes(Y, predictions)

    def check(self, Y: Floats, weights: Floats) -> None:
        """Refuse targets or weights for which the loss is not defined."""

    def is_fragile(self, Y: Floats, predictions: Floats, losses: Floats, noise: Floats) -> Mask:
        """For each network, whether errors of about `noise` in its predictions would show.

        They are known to be negligible beside the residuals. For most losses that is enough.
        """
        return np.zeros(len(predictions), bool)
