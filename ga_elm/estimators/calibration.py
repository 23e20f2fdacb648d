"""Probabilities from a network's outputs: softmax(sharpness × outputs + offsets)."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

_REACH = 3.0  # Outputs estimate ±1. Far beyond that they show an odd row, not confidence.


def calibrate(
    outputs: np.ndarray,
    Y: np.ndarray,
    weights: np.ndarray,
    earlier: np.ndarray | None = None,
    earlier_weight: float = 0,
) -> np.ndarray:
    """Return the sharpness, then the offsets, that best explain the ±1 codes Y.

    `outputs` must come from networks that did not learn from those rows; NaN marks a row that
    has none. An `earlier` calibration counts as much as the rows that it came from.
    """
    known = np.isfinite(outputs).all(axis=1)
    outputs, Y, weights = outputs[known].clip(-_REACH, _REACH), Y[known], weights[known]
    classes = Y.shape[1]
    start = np.r_[1.0, np.zeros(classes)] if earlier is None else earlier
    prior = np.r_[0.01, np.full(classes, 0.1)] + 0.02 * earlier_weight
    # Platt's smoothing keeps the sharpness finite when the classes separate.
    doubt = 1 / (weights.sum() + earlier_weight + 2)
    targets = np.where(Y > 0, 1 - doubt, 0) + doubt / classes

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs, shift = log_softmax(logits(outputs, parameters), axis=1), parameters - start
        slopes = weights[:, None] * (np.exp(logs) - targets)
        gradient = np.r_[np.sum(slopes * outputs), slopes.sum(axis=0)] + prior * shift
        return np.sum(prior * shift**2) / 2 - np.sum(weights[:, None] * targets * logs), gradient

    bounds = [(0, None)] + [(None, None)] * classes
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x


def logits(outputs: np.ndarray, calibration: np.ndarray) -> np.ndarray:
    return calibration[0] * outputs.clip(-_REACH, _REACH) + calibration[1:]
