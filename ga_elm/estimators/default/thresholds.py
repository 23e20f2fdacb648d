"""The threshold member: for each fold, layers that grow until the held-out loss stops falling."""

import math
import time
from operator import methodcaller

import numpy as np

from ...network.problem import Problem, root_loss
from ...network.steps import Linear
from ...network.thresholds import ThresholdGrower
from ...runtime.threads import thread_map
from ...runtime.types import Floats
from .links import fit_to_roots, noise_grows
from .logits import log_loss
from .member import Member, Task

# Shallow layers come first: what they can explain, they explain with less noise.
_DEPTHS = (2, 4, 6)
_LAYERS_PER_ROUND = 25
_MOST_ROUNDS = (8, 16, 40)  # At each depth.
_PATIENCE = 2  # Rounds.
_LEAST_GAIN = 5e-4  # As a share of the loss.
# The share of its Newton step that a layer takes. With few rows, time allows smaller steps.
_RATE = 0.12
_FEW_ROWS = 3000
_RATE_FOR_FEW_ROWS = 0.06
_MOST_ROWS = 400_000
_LEAST_SHARE = 1e-6  # Of a class, so that its logit is finite.


def fit_thresholds(task: Task) -> Member | None:
    """For a target whose noise grows with it, the better of a fit to it and one to its roots."""
    member = _fit_layers(task)
    if member is None or not noise_grows(task, member):
        return member
    return min(member, fit_to_roots(_fit_layers, task) or member, key=task.rmse)


def _fit_layers(task: Task) -> Member | None:
    problem = task.rows.pooled
    if task.rows.classes:
        problem = problem._replace(Y=(problem.Y + 1) / 2)
    start = _constant_outputs(problem, task.rows.classes)
    splits = task.splits()
    generators = task.rng.spawn(len(splits))

    def new_grower(fold: int) -> ThresholdGrower:
        kept, held = splits[fold]
        rows = np.flatnonzero(kept)
        training = problem.take(rows[:: math.ceil(len(rows) / _MOST_ROWS)])
        return ThresholdGrower(
            training, problem.X[held], task.features, start, task.rows.classes, generators[fold]
        )

    growers = thread_map(new_grower, range(len(splits)))
    held_rows = np.concatenate([np.flatnonzero(held) for _, held in splits])
    if not _grow(growers, problem.take(held_rows), task):
        return None
    unseen = np.full_like(problem.Y, np.nan)
    unseen[held_rows] = _held_out_outputs(growers)
    return Member((*ThresholdGrower.average(growers), Linear(np.eye(len(start)), start)), unseen)


def _grow(growers: list[ThresholdGrower], held_out: Problem, task: Task) -> bool:
    """Grow all folds in step, keep the rounds up to the best one, and say whether any is kept."""

    def loss() -> float:
        outputs = _held_out_outputs(growers)
        if task.rows.classes:
            return log_loss(outputs, held_out.Y, held_out.weights)[0]
        return root_loss(held_out.Y - outputs, held_out.tau, held_out.weights) ** 2

    rate = _RATE_FOR_FEW_ROWS if len(task.folds) < _FEW_ROWS else _RATE
    spare_neurons = task.settings.n_hidden or math.inf  # In each fold's network.
    first_loss = best_loss = loss()
    for stage, (depth, most_rounds) in enumerate(zip(_DEPTHS, _MOST_ROUNDS, strict=True)):
        now = time.perf_counter()
        deadline = now + (task.deadline - now) / (len(_DEPTHS) - stage)
        layers = int(min(_LAYERS_PER_ROUND, spare_neurons / 2**depth))
        round_neurons = layers * 2**depth
        kept_rounds = 0
        seconds = 0.0
        for number in range(1, most_rounds + 1):
            started = time.perf_counter()
            is_affordable = (
                started + seconds < deadline and 0 < number * round_neurons <= spare_neurons
            )
            if number > kept_rounds + _PATIENCE or not is_affordable:
                break
            thread_map(methodcaller("grow", layers, depth, rate), growers)
            new_loss = loss()
            if new_loss < best_loss * (1 - _LEAST_GAIN):
                best_loss = new_loss
                kept_rounds = number
                for grower in growers:
                    grower.keep()
            seconds = time.perf_counter() - started
        for grower in growers:
            grower.go_back()
        spare_neurons -= kept_rounds * round_neurons
    return best_loss < first_loss


def _held_out_outputs(growers: list[ThresholdGrower]) -> Floats:
    return np.vstack([grower.held_out_outputs for grower in growers]).astype(float)


def _constant_outputs(problem: Problem, classes: bool) -> Floats:
    mean: Floats = np.average(problem.Y, axis=0, weights=problem.weights)
    if not classes:
        return mean
    shares = mean.clip(_LEAST_SHARE, 1 - _LEAST_SHARE)
    logits: Floats = np.log(shares / (1 - shares)) if len(shares) == 1 else np.log(shares)
    return logits
