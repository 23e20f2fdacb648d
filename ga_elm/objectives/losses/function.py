"""A loss that the user gives as a function."""

import inspect
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ...runtime.types import Floats
from .interface import Loss
from .rmse import RootMeanSquaredError

# Called as `function(y, prediction)`, with `sample_weight=` too if the rows' weights differ.
LossFunction: TypeAlias = Callable[..., float]


class FunctionLoss(Loss):
    def __init__(self, function: LossFunction, tau: float, flat: bool) -> None:
        super().__init__(tau)
        self.label = getattr(function, "__name__", "loss").replace("<lambda>", "loss")
        self._function = function
        self._shape = (-1,) if flat else None

    def __call__(self, Y: Floats, predictions: Floats, weights: Floats) -> Floats:
        stack = predictions.reshape(-1, *Y.shape)
        losses = [self._score(Y, prediction, weights) for prediction in stack]
        return np.reshape(losses, predictions.shape[:-2])

    def gradient(self, Y: Floats, predictions: Floats, weights: Floats) -> tuple[float, Floats]:
        """A function's slope is unknown, so the readout's own loss stands in for it."""
        return RootMeanSquaredError(self.tau).gradient(Y, predictions, weights)

    def check(self, Y: Floats, weights: Floats) -> None:
        if np.ptp(weights) == 0:
            return
        try:
            inspect.signature(self._function).bind(Y, Y, sample_weight=weights)
        except TypeError:
            raise ValueError(
                "the rows have weights, so the loss function must take a parameter sample_weight"
            ) from None

    def _score(self, Y: Floats, prediction: Floats, weights: Floats) -> float:
        if not np.isfinite(prediction).all():  # Many metrics would raise an error.
            return np.inf
        # Copies, since the function may change its arguments.
        shape = self._shape or Y.shape
        keywords = {"sample_weight": weights.copy()} if np.ptp(weights) else {}
        value = self._function(
            Y.reshape(shape).copy(), prediction.reshape(shape).copy(), **keywords
        )
        try:
            return float(np.asarray(value).item())
        except (TypeError, ValueError):
            raise ValueError(f"the loss function must return one number, got {value!r}") from None
