"""The members' shares, by stacking (L. Breiman, "Stacked regressions", 1996)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ...network.network import Network
from ...network.problem import LEAST_SQUARES, Problem, expectile_weights
from ...runtime.types import Floats
from ..training import TrainingRows, group_expectiles
from .member import Member

_EVEN_PULL = 10  # In rows: draws the blend toward equal shares where few rows speak.
_LEAST_SHARE = 0.02  # A smaller one is not worth its neurons.


def blend_shares(members: Sequence[Member], rows: TrainingRows) -> Floats:
    """The shares, summing to one, with which the members predict unseen rows best."""
    _, Y, weights, tau = rows.pooled
    unseen = np.stack([member.unseen for member in members], axis=-1)
    known = np.isfinite(unseen).all(axis=(1, 2))
    errors = Y[known, :, None] - unseen[known]
    importance = weights[known, None] * expectile_weights(errors.mean(axis=2), tau)
    errors = (errors * np.sqrt(importance)[:, :, None]).reshape(-1, len(members))
    errors /= np.linalg.norm(errors, axis=0).min().clip(np.sqrt(np.finfo(float).tiny))
    # Shares that minimise |errors @ s| subject to Σ s = 1 are a multiple of this solution.
    pull = np.sqrt(_EVEN_PULL / known.sum()) * np.eye(len(members))
    system = np.vstack([pull, errors, np.ones(len(members))])
    shares: Floats = nnls(system, np.r_[np.zeros(len(system) - 1), 1])[0]
    shares[shares < _LEAST_SHARE * shares.sum()] = 0
    shares /= shares.sum()
    return shares


def blend(members: Sequence[Member], shares: Floats, rows: TrainingRows) -> Member:
    used = np.flatnonzero(shares)
    unseen = np.sum([shares[index] * members[index].unseen for index in used], axis=0)
    network = Network.mix([member.network for member in members], shares)
    X, Y, _, tau = rows.whole
    if tau != LEAST_SQUARES:  # An average of expectile fits is not quite one: restore the balance.
        shifts = expectiles(rows.whole._replace(Y=Y - network.predict(X)))
        network = replace(network, intercept=network.intercept + shifts)
    return Member(network, unseen)


def expectiles(problem: Problem) -> Floats:
    one_group = np.zeros(len(problem.Y), np.intp)
    each: Floats = group_expectiles(problem.Y, problem.weights, one_group, problem.tau)[0]
    return each
