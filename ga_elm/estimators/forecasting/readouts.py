"""Fits the learners in each fold, and then to all rows."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.multioutput import MultiOutputRegressor
from sklearn.utils import get_tags

from ...objectives.lags import Moments
from ...runtime.types import Floats, Indices, Mask
from ..regression import OddTargetWarning
from .history import step_bands
from .learners import Examples, Learner, LinkedELM, draw_neurons

Pairs: TypeAlias = Sequence[tuple[Examples, Examples]]

_MOST_NEURONS = 500
_EXAMPLES_PER_NEURON = 4
_RIDGES = (1e-5, 1e-4, 1e-3, 1e-2, 0.05, 0.25, 1.0, 5.0)  # For each row, on inputs of unit size.
_NEURON_PENALTY = 2  # Relative to the links': a line is tried first.


class Fitted(NamedTuple):
    learners: dict[str, Learner]
    held_out: list[Floats]  # For each fold, changes of shape (learners, origins, steps).


@dataclass(frozen=True, eq=False)
class GivenModel:
    """The user's regressor, on the chosen inputs."""

    columns: Indices
    regressor: BaseEstimator

    def predict(self, X: Floats) -> Floats:
        return np.reshape(self.regressor.predict(X[:, self.columns]), (len(X), -1))


def fit_linked_elms(
    pairs: Pairs, whole: Examples, chosen: Mask, rng: np.random.Generator
) -> Fitted:
    """An ELM that is linked to the chosen inputs, and a linear learner in case they mislead."""
    links = np.flatnonzero(chosen[whole.groups])
    count = min(len(whole.X) // _EXAMPLES_PER_NEURON, _MOST_NEURONS)
    W = draw_neurons(count, whole.groups, chosen, rng)
    unfitted = {
        "ridge on all lags": LinkedELM(np.arange(len(whole.groups)), W[:0], np.zeros(0)),
        "ELM": LinkedELM(links, W, np.zeros(0)),
    }
    learners: dict[str, Learner] = {}
    held_out = []
    for name, network in unfitted.items():
        learners[name], changes = _fit_readout(network, pairs, whole)
        held_out.append(changes)
    return Fitted(learners, [np.array(of_fold) for of_fold in zip(*held_out, strict=True)])


def _fit_readout(
    network: LinkedELM, pairs: Pairs, whole: Examples
) -> tuple[LinkedELM, list[Floats]]:
    """Each band of steps gets the ridge that does best in the folds."""
    penalties = np.repeat([1, _NEURON_PENALTY], [len(network.links), len(network.W)])
    squares = np.zeros((len(_RIDGES), whole.Y.shape[1]))
    trials = []
    for earlier, later in pairs:
        moments = Moments.of(network.design(earlier.X), earlier.Y)
        design = network.design(later.X)
        changes = np.array([design @ moments.solve(ridge * penalties) for ridge in _RIDGES])
        squares += np.square((changes - later.Y) * later.is_inside).sum(axis=1)
        trials.append(changes)

    moments = Moments.of(network.design(whole.X), whole.Y)
    beta = np.empty_like(moments.cross)
    best = np.empty(whole.Y.shape[1], int)
    for band in step_bands(len(best)):
        best[band] = squares[:, band].sum(axis=1).argmin()
        of_band = moments._replace(cross=moments.cross[:, band])
        beta[:, band] = of_band.solve(_RIDGES[best[band.start]] * penalties)
    held_out = [np.take_along_axis(changes, best[None, None], 0)[0] for changes in trials]
    return replace(network, beta=beta), held_out


def fit_given_model(
    model: BaseEstimator, pairs: Pairs, whole: Examples, chosen: Mask, rng: np.random.Generator
) -> Fitted:
    """A copy of the user's regressor. It is told that the rows are in order, and is seeded."""
    columns = np.flatnonzero(chosen[whole.groups])
    offered = {"ordered": True, "random_state": int(rng.integers(2**31))}
    settings = model.get_params(deep=False)
    left_open = {name: offered[name] for name in offered if settings.get(name, False) is None}

    def fitted_to(examples: Examples) -> GivenModel:
        regressor = clone(model).set_params(**left_open)
        Y = examples.Y[:, 0] if examples.Y.shape[1] == 1 else examples.Y
        if Y.ndim == 2 and not get_tags(regressor).target_tags.multi_output:
            regressor = MultiOutputRegressor(regressor)
        with warnings.catch_warnings():
            # A jump of the level is rightly left out, and its row numbers would mean nothing.
            warnings.simplefilter("ignore", OddTargetWarning)
            return GivenModel(columns, regressor.fit(examples.X[:, columns], Y))

    held_out = [fitted_to(earlier).predict(later.X)[None] for earlier, later in pairs]
    return Fitted({type(model).__name__: fitted_to(whole)}, held_out)
