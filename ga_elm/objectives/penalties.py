"""The penalty on W, and the choice of it and of C on held-out rows.

A search fits W to every row that its fitness sees, the held-out ones of `cv` included. So the
penalties are chosen beforehand, by pilot networks that never see the rows that score them.
Gradients train the pilots, since they overfit at least as much as any search, and far sooner.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..kernels.rows import Rows
from ..network.gradient import Bounds, descend, expectile_loss
from ..network.held_out import Split
from ..network.layer import random_neurons
from ..network.problem import Problem
from ..network.readouts import primal
from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices, Mask
from .losses import Loss
from .model import Model

_MOST_PILOT_ROWS = 10_000  # Penalties that suit so many rows are safe for more.
_PILOT_STEPS = 30  # At each penalty, from where the last one ended.
_PILOT_BOUNDS = (-1.0, 1.0)  # Those of `make_toolbox`.
_FIRST_RIDGE = 0.5  # Times the root of the rows: about what it takes to silence pure noise.
_C_STEP = 10**0.5
_MOST_LEVELS = 11
_PATIENCE = 2  # Levels without a gain that end the path.
_FLOAT32_RIDGE = 1e-5  # Per row. Above it, the ridge hides the rounding of a float32 gradient.
_USUAL_DECAY = 2.0  # For one output, a normal prior on each weight with a deviation of 0.5.
_DECAY_STEP = 4
_JACKKNIFE_BLOCKS = 20


def penalty_share(Ws: Floats, weight_decay: float, total_weight: float) -> Floats:
    """The share of its loss that is added to each network's fitness. Biases are free.

    Being a share, the penalty has no unit, and weighs most where the data are noisiest.
    """
    shares: Floats = weight_decay * np.sum(Ws[..., :-1] ** 2, axis=(-2, -1)) / total_weight
    return shares


def relative_decay(W: Floats, weight_decay: float, total_weight: float) -> Floats:
    """The d, for each column of W, such that near W the fitness follows (1 + Σ d W²) × RMSE²."""
    slope = 2 * weight_decay / total_weight / (1 + penalty_share(W, weight_decay, total_weight))
    return np.append(np.full(W.shape[1] - 1, slope), 0)


def descend_penalised(
    model: Model,
    W: Floats,
    rows: Rows,
    weight_decay: float,
    steps: int,
    bounds: Bounds,
    single: Rows | None = None,
) -> Floats:
    """Take quasi-Newton steps on the readout's own loss, with the penalty on W as it is near W."""
    layer = model.layer(W)
    decay: Floats | float = 0.0
    if weight_decay:
        squares = primal.solve(layer, rows, model.ridge, model.tau).squares
        decay = squares * relative_decay(W, weight_decay, float(rows.weights.sum()))
    return descend(layer, rows, model.C, decay, steps, expectile_loss(model.tau), bounds, single)[0]


class _Trial(NamedTuple):
    """The pilots' weights at some penalties, and their loss on the rows that they left out."""

    C: float
    weight_decay: float
    Ws: list[Floats]
    loss: float
    jackknife: Floats  # The loss again, without each block of those rows in turn.


class Pilots:
    """A network for each of a few splits. The problem's targets are the loss's over `unit`."""

    def __init__(
        self, model: Model, problem: Problem, unit: float, splits: Sequence[Split], loss: Loss
    ) -> None:
        self._model = model
        self._unit = unit
        self._loss = loss
        self._mean_weight = float(problem.weights.mean())
        self._train = [problem.take(_thinned(split.train)).pack() for split in splits]
        self._single = [rows.single_precision() for rows in self._train]
        tests = [_thinned(split.test) for split in splits]
        self._test = [problem.take(rows).pack() for rows in tests]
        self._scored = problem.take(np.concatenate(tests))

    def choose(self, C: float | None, weight_decay: float | None) -> tuple[float, float]:
        """Return C and the weight decay. One that is None is chosen."""
        rng = np.random.default_rng(0)  # The same data must give the same fitness.
        shape = (self._model.n_hidden, self._train[0].inputs.shape[1])
        start = [random_neurons(rng, *shape, gain=1).clip(*_PILOT_BOUNDS) for _ in self._train]
        decay = _USUAL_DECAY * self._mean_weight if weight_decay is None else weight_decay
        chosen = self._choose_C(start, decay) if C is None else self._trial(start, C, decay)
        if weight_decay is None:
            chosen = self._choose_decay(chosen)
        return chosen.C, chosen.weight_decay

    def _choose_C(self, start: list[Floats], decay: float) -> _Trial:
        """The least C within a standard error of the best (Breiman et al., 1984)."""
        C = 1 / (_FIRST_RIDGE * self._mean_weight * math.sqrt(self._train[0].n_rows))
        path = [self._trial(start, C, decay)]
        best = path[0]
        while len(path) < _MOST_LEVELS and any(trial is best for trial in path[-_PATIENCE:]):
            path.append(self._trial(path[-1].Ws, path[-1].C * _C_STEP, decay))
            best = min(path, key=lambda trial: trial.loss)
        limit = best.loss + _standard_error(best.jackknife)
        return next((trial for trial in path if trial.loss <= limit), best)

    def _choose_decay(self, usual: _Trial) -> _Trial:
        """A lighter or a heavier decay, if it beats the usual one by a standard error."""
        decays = [usual.weight_decay * factor for factor in (1, 1 / _DECAY_STEP, _DECAY_STEP)]
        # The usual one takes the further steps too, so that they are no advantage.
        usual, *others = [self._trial(usual.Ws, usual.C, decay) for decay in decays]
        rival = min(others, key=lambda trial: trial.loss)
        if not np.isfinite([usual.jackknife, rival.jackknife]).all():
            return usual
        clearly_better = (
            rival.loss + _standard_error(rival.jackknife - usual.jackknife) < usual.loss
        )
        return rival if clearly_better else usual

    def _trial(self, start: list[Floats], C: float, decay: float) -> _Trial:
        model = replace(self._model, C=C)

        def train(pilot: int) -> tuple[Floats, Floats]:
            rows = self._train[pilot]
            coarse = model.ridge > _FLOAT32_RIDGE * self._mean_weight * rows.n_rows
            single = self._single[pilot] if coarse else None
            W = descend_penalised(
                model, start[pilot], rows, decay, _PILOT_STEPS, _PILOT_BOUNDS, single
            )
            layer = model.layer(W)
            coefficients, _ = primal.solve(layer, rows, model.ridge, model.tau)
            return W, layer.outputs(self._test[pilot], coefficients)

        pilots = thread_map(train, range(len(start)))
        predictions = np.concatenate([outputs for _, outputs in pilots]) * self._unit
        _, Y, weights, _ = self._scored

        def loss_of(rows: Mask) -> float:
            loss = float(self._loss(Y[rows] * self._unit, predictions[rows], weights[rows]))
            return loss if math.isfinite(loss) else math.inf

        blocks = np.arange(len(Y)) * _JACKKNIFE_BLOCKS // len(Y)
        jackknife = [loss_of(blocks != block) for block in np.unique(blocks) if blocks.any()]
        Ws = [W for W, _ in pilots]
        return _Trial(C, decay, Ws, loss_of(blocks >= 0), np.array(jackknife))


def _standard_error(jackknife: Floats) -> float:
    """Of any statistic, from its values without each block of rows (Efron and Stein, 1981)."""
    if len(jackknife) < 2 or not np.isfinite(jackknife).all():
        return 0.0
    return math.sqrt((len(jackknife) - 1) * jackknife.var())


def _thinned(rows: Indices) -> Indices:
    return rows[:: math.ceil(len(rows) / _MOST_PILOT_ROWS)]
