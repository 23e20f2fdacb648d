"""The classic GA-ELM: a search over the input weights of one small network."""

import numpy as np

from ..network.problem import Problem
from ..objectives.weights import ELMFitness
from ..runtime.types import Floats, Mask
from ..search.run import Run
from .search_plan import run_search
from .settings import Evolved, Settings
from .steps import Neurons
from .training import Learnt, TrainingRows

_NEURONS = 32
_P = 5
_C = 0.1
# W sees every row of its search, so probabilities and intervals need rows that a search leaves out.
_UNSEEN_ROWS = 1000
_PILOT_FOLDS = 3
# From here on, the search itself can do without those rows.
_MANY_ROWS = 10 * _UNSEEN_ROWS


def fit_classic(rows: TrainingRows, settings: Settings, rng: np.random.Generator) -> Evolved:
    pooled = rows.pooled
    unseen: Floats = np.full_like(pooled.Y, np.nan)

    def search_without(held: Mask) -> Run:
        fitness = _fitness(rows.whole.take(~held[rows.groups]), settings)
        run, _ = run_search(fitness, settings.search, rng)
        if held.any():
            unseen[held] = fitness.network(run.weights).predict(pooled.X[held])
        return run

    if len(pooled.X) >= _MANY_ROWS:
        folds = rows.folds(len(pooled.X) // _UNSEEN_ROWS, rng)
        run = search_without(folds == folds.max())
    else:
        run = search_without(np.zeros(len(pooled.X), bool))
        folds = rows.folds(_PILOT_FOLDS, rng)
        for fold in np.unique(folds)[::-1] if folds.any() else ():
            if np.isfinite(unseen[:, 0]).sum() < _UNSEEN_ROWS:
                search_without(folds == fold)

    network = _fitness(rows.whole, settings).network(run.weights)
    targets = "class codes" if rows.classes else "standardised targets"
    return Evolved(Learnt((Neurons(network),), unseen), run.history, f"Training RMSE of {targets}")


def _fitness(problem: Problem, settings: Settings) -> ELMFitness:
    return ELMFitness(
        problem.X,
        problem.Y,
        _NEURONS if settings.n_hidden is None else settings.n_hidden,
        settings.activation,
        _P if settings.p is None else settings.p,
        settings.C or _C,
        sample_weight=problem.weights if (problem.weights != 1).any() else None,
        intercept=True,
        tau=problem.tau,
    )
