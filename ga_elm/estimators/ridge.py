"""The readout of a fixed layer, with its ridge chosen on rows that are properly held out."""

from typing import NamedTuple

import numpy as np

from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import LEAST_SQUARES, Problem, expectile_weights
from ..network.readouts import SpectralReadout
from ..network.steps import Linear, Stretch
from ..runtime.types import Floats, Indices
from .training import TrainingRows

TIME_FOLDS = 6  # Long runs, so that few held-out rows have a neighbour among the others.
# Fewer rows, or runs of rows, give only a rough standard error, so a gain must be several of them.
_FEW_GAINS = 30
_ERRORS_FOR_FEW_GAINS = 2.5
_LINEAR_GAIN = 1e-4  # So small that tanh is linear.


class RidgeFit(NamedTuple):
    network: Network
    ridge: float
    unseen: Floats  # As in `Learnt`.
    gram: Floats  # Of all rows, as `Layer.gram` gives it.


def fit_ridge(layer: Layer, rows: TrainingRows, ridge: float | None = None) -> RidgeFit:
    """Solve the readout. With no `ridge`, take the one with the least held-out squared error.

    Groups are left out one at a time or, where they would give each other away, in a few folds.
    """
    whole = SpectralReadout(layer, rows.whole)
    pooled = whole if rows.pooled is rows.whole else SpectralReadout(layer, rows.pooled)
    if not rows.leaves_one_out and rows.groups.any():
        folds = rows.folds(TIME_FOLDS, np.random.default_rng(0))  # Such folds are not drawn.
        if ridge is None:
            ridge = _best_in_folds(layer, rows.pooled, folds, pooled.ridges)
        unseen = _fold_outputs(layer, rows.pooled, folds, np.array([ridge]))[0]
    else:
        if ridge is None:
            ridge = pooled.best_ridge_by_leave_one_out()
        unseen = pooled.left_out(ridge)
    return RidgeFit(Network.of(layer, whole.coefficients(ridge)), ridge, unseen, whole.gram)


def fit_line(rows: TrainingRows, stretch: Stretch, C: float | None) -> tuple[Linear, Floats]:
    """Ridge regression on the stretched columns, and its held-out outputs.

    It is an ELM with one all but linear neuron for each column, so `fit_ridge` serves.
    """
    rows = rows.with_features(stretch.apply(rows.pooled.X), stretch.columns)
    width = len(stretch.columns)
    layer = Layer(_LINEAR_GAIN * np.eye(width, width + 1), Activation("tanh"), intercept=True)
    fit = fit_ridge(layer, rows, None if C is None else _LINEAR_GAIN**2 / C)
    return Linear(_LINEAR_GAIN * fit.network.beta, fit.network.intercept), fit.unseen


def clearly_better(outputs: Floats, simpler: Floats, rows: TrainingRows) -> bool:
    """By a standard error. Short of that, the simpler model is the safer bet far from the data."""
    _, Y, weights, tau = rows.pooled

    def losses(predicted: Floats) -> Floats:
        errors = Y - predicted
        each: Floats = weights * (expectile_weights(errors, tau) * errors**2).sum(axis=1)
        return each

    gains = losses(simpler) - losses(outputs)
    gains = gains[np.isfinite(gains)]
    if rows.ordered:  # Neighbours gain or lose together, so only long runs are independent.
        gains = np.array([run.sum() for run in np.array_split(gains, TIME_FOLDS)])
    if len(gains) == 0:
        return False
    standard_error = np.sqrt(len(gains)) * gains.std()
    return bool(
        gains.sum() > standard_error * (_ERRORS_FOR_FEW_GAINS if len(gains) < _FEW_GAINS else 1)
    )


def _best_in_folds(layer: Layer, problem: Problem, folds: Indices, ridges: Floats) -> float:
    errors = _fold_outputs(layer, problem._replace(tau=LEAST_SQUARES), folds, ridges)
    errors -= problem.Y
    return float(ridges[np.einsum("rno,rno,n->r", errors, errors, problem.weights).argmin()])


def _fold_outputs(layer: Layer, problem: Problem, folds: Indices, ridges: Floats) -> Floats:
    """Each fold's outputs from the fit to the others, of shape (ridges, rows, outputs)."""
    outputs = np.empty((len(ridges), *problem.Y.shape))
    for fold in np.unique(folds):
        held = folds == fold
        readout = SpectralReadout(layer, problem.take(~held))
        side_by_side = np.hstack([readout.coefficients(ridge) for ridge in ridges])
        predicted = layer.outputs(problem.take(held).pack(), side_by_side)
        outputs[:, held] = np.split(predicted, len(ridges), axis=1)
    return outputs
