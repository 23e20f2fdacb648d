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
from ..network.readouts import PrimalReadout, SpectralReadout, ridge_penalty
from ..objectives.weights import ELMFitness
from ..runtime.types import Floats, Mask
from ..search.run import Run
from .ridge import clearly_better
from .search_losses import held_out_loss, needs_units
from .search_plan import run_search
from .search_splits import SplitRows, fitness_cv, take_rows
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
_LARGEST_PILOT_FOLD = 0.7  # Of the rows. A user's splits can make the folds that uneven.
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

    def search_without(held: Mask, deadline: float) -> tuple[Run, ELMFitness]:
        kept = ~held[rows.groups]
        training = rows.whole.take(kept)
        fitness = _fitness(rows, kept, settings, rng)
        run, _ = run_search(fitness, settings.search, rng, deadline=deadline)
        for gain in gains if held.any() else ():
            layer = Layer(gain * run.weights, fitness.activation, intercept=True)
            readout = SpectralReadout(layer, training)
            for C in Cs:
                network = Network.of(layer, readout.coefficients(ridge_penalty(C)))
                unseen[_Readout(gain, C)][held] = network.predict(pooled.X[held])
        return run, fitness

    searches = [
        search_without(held, settings.deadline(_SEARCH_TIME_SHARE * number / len(left_out)))
        for number, held in enumerate(left_out, 1)
    ]
    run, fitness = searches[0]
    best = _best_readout(unseen, rows, settings)
    layer = Layer(best.gain * run.weights, fitness.activation, intercept=True)
    coefficients = PrimalReadout(layer, rows.whole).coefficients(ridge_penalty(best.C))
    learnt = Learnt((Neurons(Network.of(layer, coefficients)),), unseen[best])
    label = fitness.label
    if settings.loss in (None, "rmse", "mae"):
        label += " of class codes" if rows.classes else " of standardised targets"
    return Evolved(learnt, run.history, label)


def _left_out_by_searches(rows: TrainingRows, rng: np.random.Generator) -> list[Mask]:
    """For each search, the pooled rows that it must not see. The first search is the real one."""
    count = len(rows.pooled.X)
    if count >= _MANY_ROWS and not isinstance(rows, SplitRows):  # A user's splits need all rows.
        folds = rows.folds(count // _UNSEEN_ROWS, rng)
        return [folds == folds.max()]
    folds = rows.folds(_PILOT_FOLDS, rng)
    left_out = [np.zeros(count, bool)]
    for fold in np.unique(folds)[::-1] if folds.any() else ():
        held = folds == fold
        if np.sum(left_out) < _UNSEEN_ROWS and held.mean() <= _LARGEST_PILOT_FOLD:
            left_out.append(held)
    return left_out


def _best_readout(
    unseen: Mapping[_Readout, Floats], rows: TrainingRows, settings: Settings
) -> _Readout:
    """The one with the least held-out loss, or a gentle one that is not clearly worse."""
    first = next(iter(unseen))
    known = np.flatnonzero(np.isfinite(unseen[first][rows.groups, 0]))
    if len(known) == 0:
        return first
    # Calibration sets the scale of class outputs later, so no loss of classes can judge them here.
    loss, _ = held_out_loss(rows, replace(settings, loss="rmse") if rows.classes else settings)
    ranked = sorted(unseen, key=lambda way: loss(known, unseen[way][rows.groups[known]]))
    best = ranked[0]
    gentle = next((way for way in ranked if way.gain == _GENTLE_GAIN), best)
    return best if clearly_better(unseen[best], unseen[gentle], rows) else gentle


def _fitness(
    rows: TrainingRows, kept: Mask, settings: Settings, rng: np.random.Generator
) -> ELMFitness:
    problem = rows.whole.take(kept)
    if settings.units and needs_units(settings):  # With an intercept, the same W suits both.
        problem = problem._replace(Y=settings.units.targets[kept])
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
        loss=settings.loss or "rmse",
        cv=fitness_cv(take_rows(rows, kept), settings.cv, rng),
    )
