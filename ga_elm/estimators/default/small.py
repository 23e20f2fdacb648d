"""The small networks: one for each fold, refined by gradients and then averaged."""

import math

import numpy as np

from ...network.network import Network
from ...search.operators.informed import cxBestNeurons
from ..fold_networks import FoldNetworks
from .member import Context, Member

MANY_ROWS = 3000
_NEURONS = 24
_NEURONS_FOR_MANY_ROWS = 40


def fit_small_networks(context: Context) -> list[Member]:
    settings = context.settings
    if settings.refine_steps == 0:
        return []
    many_rows = len(context.folds) >= MANY_ROWS
    neurons = _NEURONS_FOR_MANY_ROWS if many_rows else _NEURONS
    neurons = min(neurons, settings.n_hidden or neurons)
    steps = math.ceil(settings.refine_steps / 2) if many_rows else settings.refine_steps
    folds = FoldNetworks(context.rows, context.folds, neurons, context.activation)
    if settings.C is None:
        pools = settings.search.get("crossover") in ("best_neurons", cxBestNeurons)
        level = folds.follow_path(steps, context.rng, folds.pool_with_new if pools else None)
    else:
        level = folds.refine(folds.random_weights(context.rng), settings.C, steps)
    equal_shares = np.full(len(level.networks), 1 / len(level.networks))
    return [Member(Network.mix(level.networks, equal_shares), level.unseen)]
