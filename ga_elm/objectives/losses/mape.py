"""The mean absolute percentage error."""

import numpy as np

from ...runtime.types import Floats, Mask
from .interface import Loss

_TOLERANCE = 5e-5  # Half of what is promised, since a single row may decide.


class MeanAbsolutePercentageError(Loss):
    """As a fraction, like scikit-learn's: 0.05 is 5%."""

    label = "MAPE"

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        means: Floats = abs(predictions / Y - 1).mean(axis=-1)
        return means

    def slopes(self, Y: Floats, predictions: Floats) -> Floats:
        slopes: Floats = np.sign(predictions - Y) / abs(Y) / Y.shape[1]
        return slopes

    def check(self, Y: Floats, weights: Floats) -> None:
        zeros = np.count_nonzero(Y == 0)
        if zeros:
            raise ValueError(
                f"the loss 'mape' divides by the target, but {zeros} of the targets are zero; "
                "use 'mae' instead"
            )

    def is_fragile(self, Y: Floats, predictions: Floats, losses: Floats, noise: Floats) -> Mask:
        """A target close to zero magnifies its own row's error."""
        magnification = np.mean(1 / abs(Y))
        shows: Mask = noise * magnification > _TOLERANCE * losses
        return shows
