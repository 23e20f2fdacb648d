"""The small networks: one for each fold, refined by gradients and then averaged."""

import math
import time
from dataclasses import replace

import numpy as np

from ...network.activations import Activation
from ...network.network import Network
from ...search.operators.informed import cxBestNeurons
from ..fold_networks import FoldNetworks
from ..steps import Neurons
from .member import Member, Task

_NEURONS = 24
_MANY_ROWS = 3000
_NEURONS_FOR_MANY_ROWS = 32
_P = 1  # The gentlest p-activation, which gradients bend most easily.
_STEPS_PER_LEVEL = 1 / 3  # As a share of `refine_steps`.
_FEWEST_ROWS_PER_COLUMN = 3  # With fewer, a dense network learns nothing that a line does not.
_HOPELESS = 1.15  # Times the kernel's RMSE: networks that stall above it get hardly any share.
_FEWEST_LEVELS = 4  # A path that time cuts shorter than this is still all but linear.


def fit_small_networks(task: Task) -> Member | None:
    settings = task.settings
    X = task.rows.pooled.X
    activation = Activation(settings.activation, _P if settings.p is None else settings.p)
    if settings.refine_steps == 0 or len(X) < _FEWEST_ROWS_PER_COLUMN * X.shape[1]:
        return None
    stretch = task.features.unit_indicators(X, np.arange(X.shape[1]))
    rows = task.rows.with_features(stretch.apply(X), task.features.inputs)
    rows = replace(rows, classes=False)  # Least squares on the codes is quicker, and as good here.
    neurons = _NEURONS if len(X) < _MANY_ROWS else _NEURONS_FOR_MANY_ROWS
    neurons = min(neurons, settings.n_hidden or neurons)
    folds = FoldNetworks(rows, task.folds, neurons, activation)
    steps = math.ceil(_STEPS_PER_LEVEL * settings.refine_steps)
    if task.deadline < math.inf and not _has_time(folds, _FEWEST_LEVELS * steps, task):
        return None

    if settings.C is None:
        pools = settings.search.get("crossover") in ("best_neurons", cxBestNeurons)
        renew = folds.pool_with_new if pools else None
        rival = min((member.benchmark for member in task.earlier), default=math.inf)
        level = folds.follow_path(steps, task.rng, renew, task.deadline, _HOPELESS * rival)
    else:
        level = folds.refine(folds.random_weights(task.rng), settings.C, settings.refine_steps)
    equal_shares = np.full(len(level.networks), 1 / len(level.networks))
    return Member((stretch, Neurons(Network.mix(level.networks, equal_shares))), level.unseen)


def _has_time(folds: FoldNetworks, steps: int, task: Task) -> bool:
    """Whether so many gradients fit before the deadline, by the time of a few."""
    timed_steps = 4
    started = time.perf_counter()
    if started > task.deadline:
        return False
    folds.refine(folds.random_weights(task.rng), 1.0, timed_steps // 2)  # Solving costs two more.
    now = time.perf_counter()
    return now + (now - started) * steps / timed_steps < task.deadline
