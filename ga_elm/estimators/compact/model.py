"""Searches for structures, and then fits each member of the front to all rows.

A row that has steered the choice flatters the model chosen. So probabilities and intervals come
from rows that a search never saw: a part that is set aside or, where rows are too few to spare
any, the parts that pilot searches leave out.
"""

import math
import time
from dataclasses import replace

import numpy as np

from ...data.scaling import Ranking
from ...network.activations import Activation
from ...network.network import Network
from ...network.problem import Problem
from ...network.readouts import check_size
from ...objectives.structure import Candidate, Trainer
from ...runtime.threads import thread_map
from ...runtime.types import Floats, Mask
from ..fold_networks import MOST_ROWS, training_loss
from ..search_losses import held_out_loss
from ..settings import Evolved, FrontModel, Settings
from ..steps import Neurons
from ..training import Learnt, TrainingRows
from .choice import fits_within
from .search import MOST_NEURONS, Found, search_structures

_P = 1  # The gentlest bend, which suits gradients.
_FEW_ROWS = 200  # A fifth of fewer would be too few to calibrate on.
_PILOT_FOLDS = 3
_PILOT_POPULATION = 16  # Pilots need a model to stand in for the chosen one, but no full front.
_LEAST_PARTS = 5  # One of which is set aside.
_ENOUGH_ROWS_ASIDE = 1000
# Of `time_limit`: when the search ends, and when the last final network may start its descent.
_SEARCH_TIME_SHARE = 0.6
_REFIT_TIME_SHARE = 0.75
_FINAL_STEPS_FACTOR = 2  # Of `refine_steps`.


def fit_compact(rows: TrainingRows, settings: Settings, rng: np.random.Generator) -> Evolved:
    _check(settings, rows)
    column_inputs = rows.inputs
    # A few neurons cannot undo a skewed input, so each column of numbers comes with its rank.
    X, _, weights, _ = rows.pooled
    is_graded = ((X.min(axis=0) < X) & (X.max(axis=0) > X)).any(axis=0)
    ranking = Ranking.learn(X, weights, np.flatnonzero(is_graded))
    rows = rows.with_features(ranking.apply(X), np.append(rows.inputs, rows.inputs[is_graded]))
    activation = Activation(settings.activation, _P if settings.p is None else settings.p)
    trainer = Trainer(rows.inputs, activation, training_loss(rows))
    loss, loss_label = held_out_loss(rows, settings)

    left_out = _left_out_by_searches(rows, rng)
    population = min(settings.search.get("population_size", math.inf), _PILOT_POPULATION)
    pilot_plan = {"population_size": population, "generations": 0}
    searches = []
    for number, held in enumerate(left_out):
        # The last search is the real one.
        is_pilot = number < len(left_out) - 1
        plan = {**settings.search, **pilot_plan} if is_pilot else settings.search
        deadline = settings.deadline(_SEARCH_TIME_SHARE * (number + 1) / len(left_out))
        own = replace(settings, search=plan)
        searches.append(search_structures(rows, ~held, trainer, loss, own, deadline, rng))
    found = searches[-1]

    def refit(member: Candidate, problem: Problem, start: Floats) -> Network:
        if time.perf_counter() < settings.deadline(_REFIT_TIME_SHARE):
            sample = problem.take(slice(None, None, math.ceil(len(problem.X) / MOST_ROWS)))
            steps = _FINAL_STEPS_FACTOR * settings.refine_steps
            start = trainer.fit(member.structure, sample, start, steps).W
        return trainer.fit(member.structure, problem, start, steps=0)

    def finish(member: Candidate) -> FrontModel:
        unseen = np.full_like(rows.pooled.Y, np.nan)
        start = _all_neurons(member)
        for held, search in zip(left_out, searches, strict=True):
            if held.any():
                stand_in = _stand_in(member, found, search)
                network = refit(stand_in, search.problem, _all_neurons(stand_in))
                unseen[held] = network.predict(rows.pooled.X[held])
                start = network.W if search is found else start
        learnt = Learnt((ranking, Neurons(refit(member, rows.whole, start))), unseen)
        used = np.isin(column_inputs, member.structure.inputs)
        return FrontModel(learnt, used, member.structure.neurons, member.loss)

    # If time runs out, the chosen member has had its share.
    members = sorted(found.front, key=lambda member: member is not found.chosen)
    front = thread_map(finish, members)
    return Evolved(front[0].learnt, found.run.history, loss_label, tuple(front))


def _check(settings: Settings, rows: TrainingRows) -> None:
    check_size(settings.n_hidden or MOST_NEURONS, 2 * rows.whole.X.size, copies=32)
    if "encoding" in settings.search:
        raise ValueError("method='compact' has an encoding of its own; leave encoding at None")


def _left_out_by_searches(rows: TrainingRows, rng: np.random.Generator) -> list[Mask]:
    """For each search, the pooled rows that it must not see."""
    count = len(rows.pooled.X)
    if count >= _FEW_ROWS:
        parts = rows.folds(max(_LEAST_PARTS, count // _ENOUGH_ROWS_ASIDE), rng)
        return [parts == parts.max()]
    folds = rows.folds(_PILOT_FOLDS, rng)
    pilots = [folds == fold for fold in np.unique(folds)] if folds.any() else []
    return [*pilots, np.zeros(count, bool)]


def _stand_in(member: Candidate, found: Found, search: Found) -> Candidate:
    """What a search has in the place of a member of the real front. The real one has the member."""
    if member is found.chosen:
        return search.chosen
    no_larger = [other for other in search.front if fits_within(other, member)]
    return min(no_larger or search.front[:1], key=lambda other: other.loss)


def _all_neurons(candidate: Candidate) -> Floats:
    """The neurons of all folds' networks, from which the trainer keeps the best."""
    return np.vstack([network.W for network in candidate.networks])
