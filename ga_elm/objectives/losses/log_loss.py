"""The cross-entropy of class probabilities."""

import numpy as np
from scipy.special import softmax

from ...network.gradient import LOGIT_SCALE, class_shares
from ...runtime.types import Floats
from .interface import Loss


class LogLoss(Loss):
    """The probabilities are softmax(3 × outputs), as in the gradient ELM."""

    label = "log loss"
    classes = True

    def of_rows(self, Y: Floats, predictions: Floats) -> Floats:
        logits = LOGIT_SCALE * (predictions - predictions.max(axis=-1, keepdims=True))
        expected_logit = (class_shares(Y) * logits).sum(axis=-1)
        losses: Floats = np.log(np.exp(logits).sum(axis=-1)) - expected_logit
        return losses

    def slopes(self, Y: Floats, predictions: Floats) -> Floats:
        probabilities = softmax(LOGIT_SCALE * predictions, axis=-1)
        slopes: Floats = LOGIT_SCALE * (probabilities - class_shares(Y))
        return slopes
