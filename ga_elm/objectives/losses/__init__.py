"""How predictions are scored. To add a loss, subclass `Loss` in a new file and name it here."""

import numpy as np

from ...network.problem import LEAST_SQUARES
from ...runtime.checks import check_name
from ...runtime.types import Floats
from .error import ErrorRate
from .function import FunctionLoss, LossFunction
from .interface import Loss
from .log_loss import LogLoss
from .mae import MeanAbsoluteError
from .mape import MeanAbsolutePercentageError
from .rmse import RootMeanSquaredError

__all__ = ["LOSSES", "Loss", "LossFunction", "make_loss", "measure"]

LOSSES: dict[str, type[Loss]] = {
    "rmse": RootMeanSquaredError,
    "mae": MeanAbsoluteError,
    "mape": MeanAbsolutePercentageError,
    "error": ErrorRate,
    "log_loss": LogLoss,
}


def make_loss(loss: str | LossFunction, tau: float, flat: bool) -> Loss:
    """The loss of that name, or a function's. If `flat`, a function gets vectors, not columns."""
    if callable(loss):
        return FunctionLoss(loss, tau, flat)
    kind = check_name("loss", loss, LOSSES)
    if kind.classes and tau != LEAST_SQUARES:
        raise ValueError(f"tau is for regression, so it cannot go with the loss {loss!r}")
    return kind(tau)


def measure(
    loss: str | LossFunction, y: Floats, prediction: Floats, tau: float = LEAST_SQUARES
) -> float:
    """The loss of one prediction for unweighted rows. For classes, y holds their ±1 codes."""
    scorer = make_loss(loss, tau, flat=y.ndim == 1)
    Y = y.reshape(len(y), -1)
    weights = np.ones(len(Y))
    scorer.check(Y, weights)
    return float(scorer(Y, prediction.reshape(Y.shape), weights))
