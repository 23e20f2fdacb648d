"""Conformal prediction intervals that widen where the noise does.

A small ELM learns the typical size of the held-out errors, and the errors are ranked in units of
it: the locally weighted method of J. Lei et al., "Distribution-free predictive inference for
regression", 2018. Errors and sizes both come from fits that left the row out, as in the jackknife
of R. F. Barber et al., "Predictive inference with the jackknife+", 2021.
"""

import math
from dataclasses import dataclass

import numpy as np

from ..data.scaling import Scaling
from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Network
from ..network.problem import Problem
from ..runtime.checks import check_number
from ..runtime.types import Floats
from .ridge import fit_ridge
from .training import TrainingRows

# With so many errors, chance moves a 90% interval's coverage by half a point.
_MOST_ROWS = 4000
_NEURONS = 48
# Fewer errors show a pattern mostly by chance, so a ridge that leaves only the intercept is used.
_LEAST_ROWS_FOR_SIZES = 60
_CONSTANT_RIDGE = 1e12
_MOST_LEVELS = 400  # The quantiles of the ranked errors that a model keeps.
# No row's errors are taken to be smaller than this share of the mean error.
_LEAST_SIZE = 0.3
# The few errors beyond this quantile would teach the sizes nothing but their own rows.
_LARGEST_TAUGHT = 0.99


@dataclass(frozen=True, eq=False)
class Intervals:
    """Gives the half-width of an interval from a row's encoded inputs and its prediction.

    Attributes
    ----------
    scaling, network : from inputs and prediction to the error's size, in units of `mean_error`
    scores : evenly spaced quantiles of held-out errors over their sizes, a column for each output
    count : the number of those errors
    """

    scaling: Scaling
    network: Network
    mean_error: Floats
    scores: Floats
    count: int

    def half_widths(self, X: Floats, predicted: Floats, coverage: float) -> Floats:
        check_number("coverage", coverage, 0, 1, "()")
        rank = math.ceil(round(coverage * (self.count + 1), 9))  # 0.9 × 10 must stay 9.
        if rank > self.count:
            needed = math.ceil(round(coverage / (1 - coverage), 9))
            raise ValueError(
                f"a coverage of {coverage:g} needs at least {needed} held-out rows, "
                f"but the model had {self.count}"
            )
        levels = np.linspace(1, self.count, len(self.scores))
        factors = [np.interp(rank, levels, scores) for scores in self.scores.T]
        sizes = self.network.predict(self.scaling.apply(np.hstack([X, predicted])))
        widths: Floats = sizes.clip(_LEAST_SIZE) * self.mean_error * factors
        return widths


def learn_intervals(
    rows: TrainingRows, predicted: Floats, rng: np.random.Generator
) -> Intervals | None:
    """Learn from unscaled rows, and predictions that were made without them (or NaN)."""
    known = np.flatnonzero(np.isfinite(predicted).all(axis=1))
    if len(known) < 2:
        return None
    known = known[:: math.ceil(len(known) / _MOST_ROWS)]
    X, Y, weights, _ = rows.whole.take(known)
    errors = abs(Y - predicted[known])
    mean_error = np.average(errors, axis=0, weights=weights)
    errors /= np.where(mean_error > 0, mean_error, 1)

    features = np.hstack([X, predicted[known]])
    scaling = Scaling.learn(features, weights)
    W = random_neurons(rng, _NEURONS, features.shape[1] + 1, gain=1)
    # Noise often grows with the prediction, so every other neuron sees that alone.
    W[::2, : X.shape[1]] = 0
    W[::2, X.shape[1] : -1] *= np.sqrt(features.shape[1])
    taught = errors.clip(max=np.quantile(errors, _LARGEST_TAUGHT, axis=0))
    groups = np.unique(rows.groups[known], return_inverse=True)[1]
    error_rows = TrainingRows(
        Problem(scaling.apply(features), taught, weights), groups, rows.inputs, rows.ordered
    )
    layer = Layer(W, Activation("tanh"), intercept=True)
    ridge = _CONSTANT_RIDGE if len(known) < _LEAST_ROWS_FOR_SIZES else None
    sizes = fit_ridge(layer, error_rows, ridge)

    scores = errors / sizes.unseen[groups].clip(_LEAST_SIZE)
    level_count = min(len(known), _MOST_LEVELS)
    ranks = np.linspace(1, len(known), level_count)
    levels = (ranks - 0.5) / len(known)
    quantiles = np.quantile(scores, levels, axis=0, weights=weights, method="inverted_cdf")
    return Intervals(scaling, sizes.network, mean_error, quantiles, len(known))
