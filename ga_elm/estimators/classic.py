"""The classic GA-ELM: a search over the input weights of one small network.

W sees every row of its search, so no such row can say how well it predicts. Pilot searches each
leave some rows out. Those rows choose the readout's C, and give the probabilities and intervals.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import Problem, root_loss
from ..network.readouts import PrimalReadout, SpectralReadout, ridge_penalty
from ..objectives.weights import ELMFitness
from ..runtime.types import Floats, Mask
from ..search.run import Run
from .ridge import clearly_better
from .search_plan import run_search
from .settings import Evolved, Settings
from .steps import Neurons
from .training import Learnt, TrainingRows

_NEURONS = 32
_P = 5
_SEARCH_C = 0.1
# From a readout that is all but a constant to one that is all but unpenalised.
_READOUT_CS = np.logspace(-5, 4, 19)
# Few rows may show no more than a trend, which the same W, scaled until it is linear, finds better.
_FEW_ROWS = 100
_GENTLE_GAIN = 0.1
_UNSEEN_ROWS = 1000  # Enough for probabilities and intervals.
_PILOT_FOLDS = 3
_SEARCH_TIME_SHARE = 0.8  # Of `time_limit`. Last generations and readouts take the rest.
# From here on, the search itself can do without those rows.
_MANY_ROWS = 10 * _UNSEEN_ROWS


class _Readout(NamedTuple):
    """A way to finish the network: a factor for W, and the readout's C."""

    gain: float
    C: float


def fit_classic(rows: TrainingRows, settings: Settings, rng: np.random.Generator) -> Evolved:
    pooled = rows.pooled
    Cs = _READOUT_CS.tolist() if settings.C is None else [settings.C]
    gains = [1.0, _GENTLE_GAIN] if settings.C is None and len(pooled.X) < _FEW_ROWS else [1.0]
    unseen = {_Readout(gain, C): np.full_like(pooled.Y, np.nan) for gain in gains for C in Cs}

    left_out = _left_out_by_searches(rows, rng)

    def search_without(held: Mask, deadline: float) -> tuple[Run, Layer]:
        training = rows.whole.take(~held[rows.groups])
        fitness = _fitness(training, settings)
        run, _ = run_search(fitness, settings.search, rng, deadline=deadline)
        for gain in gains if held.any() else ():
            layer = fitness.layer(gain * run.weights)
            readout = SpectralReadout(layer, training)
            for C in Cs:
                network = Network.of(layer, readout.coefficients(ridge_penalty(C)))
                unseen[_Readout(gain, C)][held] = network.predict(pooled.X[held])
        return run, fitness.layer(run.weights)

    searches = [
        search_without(held, settings.deadline(_SEARCH_TIME_SHARE * number / len(left_out)))
        for number, held in enumerate(left_out, 1)
    ]
    run, layer = searches[0]
    best = _best_readout(unseen, rows)
    layer = replace(layer, W=best.gain * layer.W)
    coefficients = PrimalReadout(layer, rows.whole).coefficients(ridge_penalty(best.C))
    learnt = Learnt((Neurons(Network.of(layer, coefficients)),), unseen[best])
    targets = "class codes" if rows.classes else "standardised targets"
    return Evolved(learnt, run.history, f"Training RMSE of {targets}")


def _left_out_by_searches(rows: TrainingRows, rng: np.random.Generator) -> list[Mask]:
    """For each search, the pooled rows that it must not see. The first search is the real one."""
    count = len(rows.pooled.X)
    if count >= _MANY_ROWS:
        folds = rows.folds(count // _UNSEEN_ROWS, rng)
        return [folds == folds.max()]
    folds = rows.folds(_PILOT_FOLDS, rng)
    left_out = [np.zeros(count, bool)]
    for fold in np.unique(folds)[::-1] if folds.any() else ():
        if np.sum(left_out) < _UNSEEN_ROWS:
            left_out.append(folds == fold)
    return left_out


def _best_readout(unseen: Mapping[_Readout, Floats], rows: TrainingRows) -> _Readout:
    """The one with the least held-out loss, or a gentle one that is not clearly worse."""
    first = next(iter(unseen))
    known = np.isfinite(unseen[first]).all(axis=1)
    if not known.any():
        return first
    _, Y, weights, tau = rows.pooled.take(known)
    ranked = sorted(unseen, key=lambda way: root_loss(Y - unseen[way][known], tau, weights))
    best = ranked[0]
    gentle = next((way for way in ranked if way.gain == _GENTLE_GAIN), best)
    return best if clearly_better(unseen[best], unseen[gentle], rows) else gentle


def _fitness(problem: Problem, settings: Settings) -> ELMFitness:
    return ELMFitness(
        problem.X,
        problem.Y,
        _NEURONS if settings.n_hidden is None else settings.n_hidden,
        settings.activation,
        _P if settings.p is None else settings.p,
        settings.C or _SEARCH_C,
        sample_weight=problem.weights if (problem.weights != 1).any() else None,
        intercept=True,
        tau=problem.tau,
    )
