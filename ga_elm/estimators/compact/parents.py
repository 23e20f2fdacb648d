"""Large networks on the inputs that seem to matter, from which all structures are cut.

Their penalty drives all weights of an idle input toward zero together. That is the group lasso
(M. Yuan and Y. Lin, "Model selection and estimation in regression with grouped variables", 2006),
reached by reweighting a squared penalty. Inputs are judged inside one network, so those that
matter only together are found too. A penalty that silences many idle inputs also silences weak
ones, so the residuals are screened again for inputs that were missed.
"""

import time
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...network.activations import Activation
from ...network.layer import Layer
from ...network.problem import Problem
from ...runtime.types import Floats, Indices, Mask
from ..fold_networks import FoldNetworks, Level, training_loss
from ..training import TrainingRows

LIKELY_RELEVANCE = 0.1  # Under the group penalty, idle inputs stay below this.
_REWEIGHTINGS = 2  # At each penalty.
# Of the largest norm. It caps an input's penalty, so that a weak input can come back later.
_LEAST_NORM = 0.03
_MOST_ROUNDS = 3  # Of leaving inputs out, and of screening the residuals.
_LEAST_GAIN = 0.01  # In held-out loss, for which further inputs are taken in.
# For which inputs are kept. Those that were picked from many gain about this much by chance.
_LEAST_HARM = 0.04


class Parents(NamedTuple):
    """For each fold its training rows and W, and what the networks found.

    Attributes
    ----------
    inputs : which ones the networks have
    relevance : for each input, from 0 to 1
    residuals : of the pooled rows
    loss : on the held-out rows
    """

    problems: list[Problem]
    Ws: Floats
    C: float
    inputs: Mask
    relevance: Floats
    residuals: Floats
    loss: float


@dataclass(frozen=True, eq=False)
class Nursery:
    """Trains parents. With no `C`, it follows a path of penalties until the `deadline`."""

    folds: Indices
    neurons: int
    activation: Activation
    C: float | None
    steps: int
    deadline: float
    rng: np.random.Generator

    def raise_parents(self, rows: TrainingRows) -> Parents:
        every_input = np.ones(rows.inputs.max() + 1, bool)
        best = self._train(rows, every_input)
        hints = best.relevance
        best = self._narrowed(rows, best)
        for _ in range(_MOST_ROUNDS):
            if best.inputs.all() or time.perf_counter() > self.deadline:
                break
            screen = self._train(_residual_rows(rows, best.residuals), every_input)
            hints = screen.relevance
            wider = best.inputs | (hints >= LIKELY_RELEVANCE)
            if screen.loss > 1 - _LEAST_GAIN or np.array_equal(wider, best.inputs):
                break
            trial = self._narrowed(rows, self._train(rows, wider))
            if trial.loss > (1 - _LEAST_GAIN) * best.loss:
                break
            best = trial
        # The inputs that were left out keep an order, below those that were taken in.
        relevance = np.where(best.inputs, best.relevance, LIKELY_RELEVANCE / 2 * hints)
        return best._replace(relevance=relevance)

    def _narrowed(self, rows: TrainingRows, parents: Parents) -> Parents:
        """Train again without the inputs that seem idle, for as long as that does no harm."""
        for _ in range(_MOST_ROUNDS):
            likely = parents.relevance >= LIKELY_RELEVANCE
            if np.array_equal(likely, parents.inputs) or time.perf_counter() > self.deadline:
                break
            trial = self._train(rows, likely)
            if trial.loss > (1 + _LEAST_HARM) * parents.loss:
                break
            parents = trial
        return parents

    def _train(self, rows: TrainingRows, inputs: Mask) -> Parents:
        """Networks on some of the inputs, with zero weights for the others."""
        used = inputs[rows.inputs]
        narrow = rows.with_features(rows.pooled.X[:, used], rows.inputs[used])
        loss = training_loss(rows)
        networks = _GroupPenalised(narrow, self.folds, self.neurons, self.activation, loss)
        if self.C is None:
            level = networks.follow_path(
                self.steps, self.rng, networks.redraw_silent, self.deadline
            )
        else:
            level = networks.refine(networks.random_weights(self.rng), self.C, 2 * self.steps)

        Ws = np.zeros((*level.Ws.shape[:2], len(used) + 1))
        Ws[:, :, np.append(used, True)] = level.Ws
        norms = np.mean([_input_norms(W, rows.inputs) for W in Ws], axis=0)
        relevance = norms / norms.max() if norms.any() else inputs.astype(float)
        fitted = np.mean([network.predict(narrow.pooled.X) for network in level.networks], axis=0)
        problems = [rows.pooled.take(kept) for kept in networks.training_rows]
        residuals = rows.pooled.Y - fitted
        return Parents(problems, Ws, level.C, inputs, relevance, residuals, level.loss)


class _GroupPenalised(FoldNetworks):
    def refine(self, Ws: Floats, C: float, steps: int) -> Level:
        for _ in range(_REWEIGHTINGS):
            level = super().refine(Ws, C, steps)
            Ws = level.Ws
        return level

    def decay(self, layer: Layer, C: float) -> Floats:
        norms = _input_norms(layer.W, self._rows.inputs)
        if not norms.any():
            return super().decay(layer, C)
        shares = norms / norms.max()
        # An input of typical strength keeps the plain penalty, however many others are idle.
        typical = np.sqrt(np.average(shares**2, weights=shares**2))
        factors = typical / shares.clip(_LEAST_NORM)
        penalties: Floats = super().decay(layer, C) * np.append(factors[self._rows.inputs], 1)
        return penalties


def _input_norms(W: Floats, inputs: Indices) -> Floats:
    """Per column, or else chance alone would favour a text column of many categories."""
    squares = np.bincount(inputs, np.square(W[:, :-1]).sum(axis=0))
    norms: Floats = np.sqrt(squares / np.bincount(inputs).clip(1))
    return norms


def _residual_rows(rows: TrainingRows, residuals: Floats) -> TrainingRows:
    """A regression of the pooled rows' residuals, scaled so that zeros have a loss of 1."""
    X, _, weights, _ = rows.pooled
    spread = np.sqrt(np.average(np.square(residuals).mean(axis=1), weights=weights))
    problem = Problem(X, residuals / (spread or 1), weights)
    return replace(rows, whole=problem, groups=np.arange(len(X)), classes=False)
