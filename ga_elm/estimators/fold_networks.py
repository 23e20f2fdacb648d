"""A small network for each fold of the rows, refined by gradients at ever lower penalties.

One penalty, 1/C, applies to β and to W. The networks' loss on the folds that they leave out says
when to stop lowering it.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..network import gradient
from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Network
from ..network.problem import root_loss
from ..network.pruning import keep_best
from ..network.readouts import primal, ridge_penalty
from ..objectives.structure import is_coarse, weight_decay
from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices
from .training import TrainingRows

MOST_ROWS = 40_000  # For each network. Networks this small learn no more from further rows.
_START_GAIN = 0.7  # Neurons start almost linear.
# Penalties are per unit of row weight. This one, over √rows, just silences pure noise.
_FIRST_PENALTY = 1.5
_LEAST_PENALTY = 1e-11
_PENALTY_STEP = 10**-0.5
_MOST_LEVELS = 16
_PATIENCE = 2  # Levels without a gain that end the path.
_SLOW_GAIN = 0.03  # From one level to the next, as a share of the loss.
_SILENT_LEVELS = 3  # Over so many, the penalty may still hold the loss flat.
_SILENT_SHARE = 0.03  # Of the largest output weight.
# While the penalty silences every neuron the loss is flat, so each level gets this head start.
_HEAD_START = 5e-4


class Level(NamedTuple):
    """The networks at one penalty. `Ws` has shape (folds, neurons, features + 1)."""

    C: float
    Ws: Floats
    networks: list[Network]
    unseen: Floats
    loss: float


class FoldNetworks:
    """Networks that each learn from all folds of the pooled rows but one.

    Rows of a negative fold are never held out. `loss` is what the gradients lower: by default the
    squared loss, whose descent is compiled only for least squares.
    """

    def __init__(
        self,
        rows: TrainingRows,
        folds: Indices,
        neurons: int,
        activation: Activation,
        loss: gradient.Loss | None = None,
    ) -> None:
        self._rows = rows
        self._loss = loss or gradient.expectile_loss(rows.whole.tau)
        self._activation = activation
        self._held = [folds == fold for fold in np.unique(folds[folds >= 0])]
        self._shape = (len(self._held), neurons, rows.pooled.X.shape[1] + 1)
        self.training_rows = []
        for held in self._held:
            kept = np.flatnonzero(held if held.all() else ~held)  # One row stands in for itself.
            kept = kept[:: math.ceil(len(kept) / MOST_ROWS)]
            self.training_rows.append(kept)
        self._training = [rows.pooled.take(kept).pack() for kept in self.training_rows]
        self._single = [packed.single_precision() for packed in self._training]
        self._weight = float(self._training[0].weights.sum())

    def follow_path(
        self,
        steps: int,
        rng: np.random.Generator,
        renew: Callable[[Level, np.random.Generator], Floats] | None = None,
        deadline: float = math.inf,
        useful_loss: float = math.inf,
    ) -> Level:
        """Take `steps` gradients at each penalty, and return the level with the least loss.

        `renew` may replace neurons before the next level starts from them. No level but the first
        starts if it would end after the `deadline`, on the clock of `time.perf_counter`. The path
        also ends if it stalls above `useful_loss`.
        """
        penalty = _FIRST_PENALTY / math.sqrt(self._training[0].n_rows)
        started = time.perf_counter()
        level = self.refine(self.random_weights(rng), 1 / (self._weight * penalty), steps)
        best = level
        best_number = 0
        for number in range(1, _MOST_LEVELS):
            now = time.perf_counter()
            seconds_per_level = (now - started) / number
            if number > best_number + _PATIENCE or now + seconds_per_level > deadline:
                break
            penalty = max(penalty * _PENALTY_STEP, _LEAST_PENALTY)
            start = renew(level, rng) if renew else level.Ws
            last_loss = level.loss
            level = self.refine(start, 1 / (self._weight * penalty), steps)
            if level.loss * (1 - _HEAD_START * (number - best_number)) < best.loss:
                best = level
                best_number = number
            has_stalled = number >= _SILENT_LEVELS and level.loss > (1 - _SLOW_GAIN) * last_loss
            if has_stalled and best.loss > useful_loss:
                break
        return best

    def decay(self, layer: Layer, C: float) -> Floats:
        """The penalty on each column of W, for a descent that starts from `layer`."""
        return weight_decay(layer, C)

    def random_weights(self, rng: np.random.Generator) -> Floats:
        folds, neurons, width = self._shape
        return random_neurons(rng, folds * neurons, width, _START_GAIN).reshape(self._shape)

    def refine(self, Ws: Floats, C: float, steps: int) -> Level:
        """Take up to `steps` gradients for each network, and score them on their own folds."""
        X, Y, weights, tau = self._rows.pooled

        def fit_fold(fold: int) -> Network:
            packed = self._training[fold]
            single = self._single[fold] if is_coarse(C, self._weight) else None
            layer = Layer(Ws[fold], self._activation, intercept=True)
            penalties = self.decay(layer, C)
            W, _ = gradient.descend(layer, packed, C, penalties, steps, self._loss, single=single)
            layer = Layer(W, self._activation, intercept=True)
            return Network.of(
                layer, primal.solve(layer, packed, ridge_penalty(C), tau).coefficients
            )

        networks = thread_map(fit_fold, range(len(Ws)))
        unseen = np.full_like(Y, np.nan)
        for held, network in zip(self._held, networks, strict=True):
            unseen[held] = network.predict(X[held])
        is_held = np.any(self._held, axis=0)
        _, Y, weights, _ = self._rows.pooled.take(is_held)
        outputs = unseen[is_held]
        if self._rows.classes:
            held_out_loss = -float(
                np.average(gradient.log_likelihoods(outputs, Y), weights=weights)
            )
        else:
            held_out_loss = root_loss(Y - outputs, tau, weights)
        refined = np.stack([network.W for network in networks])
        return Level(C, refined, networks, unseen, held_out_loss)

    def redraw_silent(self, level: Level, rng: np.random.Generator) -> Floats:
        """Replace the neurons that the penalty has silenced."""
        sizes = np.array([np.linalg.norm(network.beta, axis=1) for network in level.networks])
        is_silent = sizes < _SILENT_SHARE * sizes.max(axis=1, keepdims=True)
        return np.where(is_silent[:, :, None], self.random_weights(rng), level.Ws)

    def pool_with_new(self, level: Level, rng: np.random.Generator) -> Floats:
        """Best-neurons crossover of each network with a new one, on its own training rows."""
        pools = np.concatenate([level.Ws, self.random_weights(rng)], axis=1)

        def best_half(fold: int) -> Floats:
            layer = Layer(pools[fold], self._activation, intercept=True)
            precisions = (self._single[fold], self._training[fold])
            return layer.W[keep_best(layer, precisions, level.C, self._shape[1])]

        return np.stack(thread_map(best_half, range(len(pools))))


def training_loss(rows: TrainingRows) -> gradient.Loss:
    return gradient.cross_entropy if rows.classes else gradient.expectile_loss(rows.whole.tau)
