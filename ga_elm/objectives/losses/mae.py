"""The mean absolute error."""

import numpy as np

from ...runtime.types import Floats, Mask
from .interface import Loss

_TOLERANCE = 1e-4


class MeanAbsoluteError(Loss):
    label = "MAE"

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        means: Floats = abs(predictions - Y).mean(axis=-1)
        return means

    def slopes(self, Y: Floats, predictions: Floats) -> Floats:
        slopes: Floats = np.sign(predictions - Y) / Y.shape[1]
        return slopes

    def is_fragile(self, Y: Floats, predictions: Floats, losses: Floats, noise: Floats) -> Mask:
        """With outliers, most residuals are far smaller than their root mean square."""
        return noise > _TOLERANCE * losses
