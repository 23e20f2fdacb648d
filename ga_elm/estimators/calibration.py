"""Class probabilities from a network's outputs, by temperature scaling with offsets.

J. Platt, "Probabilistic outputs for support vector machines", 1999; C. Guo et al., "On
calibration of modern neural networks", 2017.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ..network.problem import Problem
from ..runtime.types import Floats
from .steps import LARGEST_CLASS_OUTPUT, Softmax

# Near a class boundary, the raw outputs are already right with this sharpness and no offsets.
_RAW_SHARPNESS = 1.0
# Above zero, so that calibration can flatten the order of the raw outputs, but never lose it.
_LEAST_SHARPNESS = 0.1
# The precisions of Gaussian priors around the raw outputs: a small part of one row's say.
_SHARPNESS_PRECISION = 0.01
_OFFSET_PRECISION = 0.1
# About how much one row adds to the curvature of the log loss in the sharpness.
_PRECISION_PER_ROW = 0.02


def calibrate(unseen: Floats, rows: Problem) -> Softmax:
    """The sharpness and offsets that best explain the rows' classes.

    `unseen` holds outputs from networks that did not learn from those rows, or NaN.
    """
    classes = rows.Y.shape[1]
    precisions = np.r_[_SHARPNESS_PRECISION, np.full(classes, _OFFSET_PRECISION)]
    return _most_probable(unseen, rows, _RAW_SHARPNESS, precisions, offset_limit=None)


def recalibrate(unseen: Floats, rows: Problem, earlier: Softmax, earlier_weight: float) -> Softmax:
    """Move an earlier sharpness toward what further rows say, by their share of all rows.

    There are no offsets: they would follow the classes' shares in the latest rows, whereas the
    readout's intercept already follows those in all rows.
    """
    precision = _SHARPNESS_PRECISION + _PRECISION_PER_ROW * earlier_weight
    precisions = np.full(1 + rows.Y.shape[1], precision)
    return _most_probable(unseen, rows, earlier.sharpness, precisions, offset_limit=0.0)


def _most_probable(
    unseen: Floats, rows: Problem, sharpness: float, precisions: Floats, offset_limit: float | None
) -> Softmax:
    known = np.isfinite(unseen).all(axis=1)
    outputs = unseen[known].clip(-LARGEST_CLASS_OUTPUT, LARGEST_CLASS_OUTPUT)
    weights = rows.weights[known, None]
    classes = rows.Y.shape[1]
    doubt = 1 / (weights.sum() + 2)  # Platt's smoothing: the sharpness stays finite.
    targets = (1 - doubt) * (rows.Y[known] + 1) / 2 + doubt / classes
    prior_mean = np.r_[sharpness, np.zeros(classes)]

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(parameters[0] * outputs + parameters[1:], axis=1)
        slopes = weights * (np.exp(log_probabilities) - targets)
        shift = parameters - prior_mean
        loss = np.sum(precisions * shift**2) / 2 - np.sum(weights * targets * log_probabilities)
        gradient = np.r_[np.sum(slopes * outputs), slopes.sum(axis=0)] + precisions * shift
        return float(loss), gradient

    bounds = [(_LEAST_SHARPNESS, None)] + [(offset_limit, offset_limit)] * classes
    best = minimize(loss_and_gradient, prior_mean, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Softmax(float(best[0]), best[1:])
