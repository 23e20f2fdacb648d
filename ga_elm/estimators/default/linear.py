"""The linear member: ridge regression or, for classes, logistic regression."""

import math
import time

import numpy as np
from scipy.optimize import minimize

from ...network.problem import Problem
from ...network.steps import Linear, Stretch
from ...runtime.types import Floats, Indices
from ..ridge import fit_line
from .logits import log_loss
from .member import Member, Task

_MOST_INPUTS = 2000
_RIDGES = (1000.0, 100.0, 10.0, 2.0, 0.4, 0.05, 0.005)  # For classes, tried until the loss rises.
_MOST_LOGISTIC_ROWS = 20_000
_MOST_ITERATIONS = 60  # At each ridge, going on from the one before.


def fit_linear(task: Task) -> Member:
    features = task.features
    problem = task.rows.pooled
    columns: Indices = np.arange(len(features.inputs))
    if len(np.unique(features.inputs)) > _MOST_INPUTS:
        columns = features.most_promising(features.screening(problem), _MOST_INPUTS)
    stretch = features.unit_indicators(problem.X, columns[~features.is_rank[columns]])
    if task.rows.classes:
        linear, unseen = _logistic(task, stretch)
    else:
        linear, unseen = fit_line(task.rows, stretch, task.settings.C)
    return Member((stretch, linear), unseen)


def _logistic(task: Task, stretch: Stretch) -> tuple[Linear, Floats]:
    """The mean of the folds' models, at the ridge with the least held-out loss."""
    X, Y, weights, _ = task.rows.pooled
    problem = Problem(np.column_stack([stretch.apply(X), np.ones(len(X))]), (Y + 1) / 2, weights)
    splits = task.splits()
    samples = [np.flatnonzero(kept) for kept, _ in splits]
    training = [
        problem.take(rows[:: math.ceil(len(rows) / _MOST_LOGISTIC_ROWS)]) for rows in samples
    ]
    is_held = task.folds >= 0
    betas: list[Floats] = [np.zeros((problem.X.shape[1], Y.shape[1]))] * len(splits)
    path = []
    for ridge in _RIDGES if task.settings.C is None else [1 / task.settings.C]:
        betas = [
            _solve_logistic(rows, ridge, beta) for rows, beta in zip(training, betas, strict=True)
        ]
        unseen = np.full_like(Y, np.nan)
        for (_, held), beta in zip(splits, betas, strict=True):
            unseen[held] = problem.X[held] @ beta
        loss, _ = log_loss(unseen[is_held], problem.Y[is_held], weights[is_held])
        path.append((loss, np.mean(betas, axis=0), unseen))
        if loss > path[max(0, len(path) - 2)][0] or time.perf_counter() > task.deadline:
            break
    _, beta, unseen = min(path, key=lambda level: level[0])
    return Linear(beta[:-1], beta[-1]), unseen


def _solve_logistic(rows: Problem, ridge: float, start: Floats) -> Floats:
    penalties = np.full((len(start), 1), ridge)
    penalties[-1] = _RIDGES[-1]  # The intercept's, which only keeps an absent class's finite.
    # In units of its own curvature, each weight is about as easy to find as the others.
    units = 1 / np.sqrt((rows.weights @ rows.X**2)[:, None] / 4 + penalties)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        beta = units * flat.reshape(start.shape)
        loss, slopes = log_loss(rows.X @ beta, rows.Y, rows.weights)
        gradient = units * (rows.X.T @ slopes + penalties * beta)
        return loss + float(np.sum(penalties * beta**2)) / 2, gradient.ravel()

    options = {"maxiter": _MOST_ITERATIONS, "ftol": 1e-6}
    found = minimize(
        loss_and_gradient, (start / units).ravel(), jac=True, method="L-BFGS-B", options=options
    )
    beta: Floats = units * found.x.reshape(start.shape)
    return beta
