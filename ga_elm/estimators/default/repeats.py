"""Very narrow neurons that recall the targets of inputs that come again.

Where many training rows share their inputs, new rows will too. The members are chosen on rows with
no twin, so they do not count on that. These neurons add what a twin knows, and are silent for any
other row. A group's mean is shrunk toward the blend, by as much as best predicts one row of a group
from its other rows.
"""

import numpy as np
from scipy.special import expit, logit, softmax

from ...network.kernel.readout import fit_patches
from ...network.problem import LEAST_SQUARES, Problem
from ...network.steps import Step, Stretch, apply_steps
from ...runtime.types import Floats, Indices
from ..training import TrainingRows
from .member import Member

_LEAST_REPEATED_SHARE = 0.03  # Of the rows.
_FEWEST_REPEATED_GROUPS = 10
_MOST_GROUPS = 50_000
# How many rows the blend counts as, beside a group's own. At the last, nothing is recalled.
_PRIOR_ROWS = (0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
_NARROWNESS = 500.0  # A neuron falls silent within a hundredth of a standard deviation.
_RIDGE = 1e-3  # Shares the work between centres that are even closer than that.
_PATCH_ROWS = 256
_LEAST_PROBABILITY = 1e-6


def recall_repeats(
    rows: TrainingRows, blended: Member, columns: Indices
) -> tuple[Step, ...] | None:
    """Steps whose outputs are to be added to the blend's, if repeated rows agree."""
    X, Y, counts, tau = rows.pooled
    is_counted = np.allclose(counts, np.rint(counts))  # Else the weights are not repetitions.
    if tau != LEAST_SQUARES or not is_counted or len(X) > _MOST_GROUPS:
        return None
    # A cell's rows are dealt into adjacent groups. The members have learnt from those already.
    is_new = np.r_[True, (X[1:] != X[:-1]).any(axis=1), True]
    is_whole = is_new[:-1] & is_new[1:]
    is_repeated = is_whole & (counts > 1)
    is_scored = is_repeated & np.isfinite(blended.unseen).all(axis=1)
    if (
        counts[is_repeated].sum() < _LEAST_REPEATED_SHARE * counts.sum()
        or is_scored.sum() < _FEWEST_REPEATED_GROUPS
    ):
        return None

    def as_targets(outputs: Floats) -> Floats:
        if not rows.classes:
            return outputs
        shares: Floats = expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1)
        return 2 * shares - 1

    scored = rows.whole.take(is_scored[rows.groups])
    groups = rows.groups[is_scored[rows.groups]]
    others = counts[groups, None] * Y[groups] - scored.Y
    expected = as_targets(blended.unseen[groups])

    def squared_error(prior: float) -> float:
        predicted = (others + prior * expected) / (counts[groups, None] - 1 + prior)
        return float(scored.weights @ np.square(scored.Y - predicted).sum(axis=1))

    prior = min(_PRIOR_ROWS, key=squared_error)
    if prior == _PRIOR_ROWS[-1]:
        return None
    X, Y, counts, _ = rows.pooled.take(is_whole)
    outputs = apply_steps(blended.steps, X)
    recalled = (counts[:, None] * Y + prior * as_targets(outputs)) / (counts[:, None] + prior)
    if rows.classes:
        shares = ((recalled + 1) / 2).clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        recalled = logit(shares) if shares.shape[1] == 1 else np.log(shares)
    to_points = Stretch(columns, np.full(len(columns), _NARROWNESS))
    corrections = Problem(to_points.apply(X), recalled - outputs, np.ones(len(X)))
    return to_points, fit_patches(corrections, "rbf", _RIDGE, _PATCH_ROWS).step
