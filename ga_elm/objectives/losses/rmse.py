"""The root mean squared error, which is the loss that the readout itself minimises."""

import numpy as np

from ...network.problem import LEAST_SQUARES, expectile_weights
from ...runtime.types import Floats
from .interface import Loss


class RootMeanSquaredError(Loss):
    """Over all rows and outputs. For τ ≠ 0.5, the root of twice the mean expectile loss."""

    label = "RMSE"

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        residuals = Y - predictions
        weighted = residuals
        if self.tau != LEAST_SQUARES:
            weighted = expectile_weights(residuals, self.tau) * residuals
        means: Floats = (weighted * residuals).mean(axis=-1)
        return means

    def slopes(self, Y: Floats, predictions: Floats) -> Floats:
        residuals = Y - predictions
        slopes: Floats = -2 * expectile_weights(residuals, self.tau) * residuals / Y.shape[1]
        return slopes

    def __call__(self, Y: Floats, predictions: Floats, weights: Floats) -> Floats:
        return np.sqrt(super().__call__(Y, predictions, weights))

    def gradient(self, Y: Floats, predictions: Floats, weights: Floats) -> tuple[float, Floats]:
        root, slopes_of_mean = super().gradient(Y, predictions, weights)
        return root, slopes_of_mean / (2 * root or 1.0)  # At a perfect fit the slopes are zero.
