"""The share of rows that are put in the wrong class."""

import numpy as np

from ...network.gradient import class_shares
from ...runtime.types import Floats, Mask
from .interface import Loss
from .log_loss import LogLoss

_SAFE_MARGIN = 4  # In units of the typical rounding error, since some rows have more than others.


class ErrorRate(Loss):
    """A row is put in the class with the largest output; of several, the first."""

    label = "error rate"
    classes = True

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        # Class by class: `argmax` is slow along so short an axis.
        errors = 1 - class_shares(Y)
        largest = predictions[..., 0]
        losses = errors[:, 0]
        for column in range(1, Y.shape[1]):
            losses = np.where(predictions[..., column] > largest, errors[:, column], losses)
            largest = np.maximum(largest, predictions[..., column])
        return np.where(np.isfinite(largest), losses, np.inf)

    def gradient(self, Y: Floats, predictions: Floats, weights: Floats) -> tuple[float, Floats]:
        """A count has no slope, so the log loss stands in for it."""
        return LogLoss().gradient(Y, predictions, weights)

    def is_fragile(self, Y: Floats, predictions: Floats, losses: Floats, noise: Floats) -> Mask:
        threshold = predictions.max(axis=-1) - _SAFE_MARGIN * noise[:, None]
        contenders = np.count_nonzero(predictions >= threshold[..., None], axis=(1, 2))
        has_close_call: Mask = contenders > predictions.shape[1]
        return has_close_call
