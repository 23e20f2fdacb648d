"""The scale on which a member learns, and the link from there to the scale of the blend.

Least squares does best where the noise is the same everywhere. For counts and prices that holds
better for their square roots (M. S. Bartlett, "The square root transformation in analysis of
variance", 1936). For classes it estimates shares, whose logarithms the blend needs.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from ...network.problem import LEAST_SQUARES, Problem
from ...network.steps import Linear, Step, Sum, run_steps
from ...runtime.types import Floats
from ..steps import LogShare, Square
from .blend import calibrated_log_loss
from .member import Member, Task

Fit: TypeAlias = Callable[[Task], Member | None]

_LEAST_SKEWNESS = 1.0
# The typical error among the higher half of the outputs, over that among the lower half.
_LEAST_ERROR_RATIO = 1.5
_FEWEST_ROWS = 100  # Held-out ones. Fewer cannot show either of those.
_ROOT_MARGIN = 0.02  # In standard deviations. Keeps the root's slope finite at the least target.
# Small shares deserve trust only where labels have little noise. The last is nearly a line.
_SOFTNESSES = (0.01, 0.03, 0.1, 0.5)


def with_link(fit: Fit) -> Fit:
    """For a member that fits by least squares. Earlier members' errors decide on the scale."""

    def fit_and_link(task: Task) -> Member | None:
        if task.rows.classes:
            member = fit(task)
            return member and _with_logits(member, task.rows.pooled)
        if task.earlier and noise_grows(task, min(task.earlier, key=task.rmse)):
            return fit_to_roots(fit, task)
        return fit(task)

    return fit_and_link


def noise_grows(task: Task, member: Member) -> bool:
    """Whether a lone target is skewed, and the member errs more where it is large."""
    _, Y, weights, tau = task.rows.pooled
    known = task.scored(member)
    if task.rows.classes or Y.shape[1] > 1 or tau != LEAST_SQUARES or known.sum() < _FEWEST_ROWS:
        return False
    skewness = np.average(Y[:, 0] ** 3, weights=weights)  # The targets are standardised.
    outputs = member.unseen[known, 0]
    errors = abs(Y[known, 0] - outputs)
    lower, higher = np.array_split(errors[outputs.argsort(kind="stable")], 2)
    is_uneven = np.median(higher) > _LEAST_ERROR_RATIO * np.median(lower)
    return bool(skewness > _LEAST_SKEWNESS and is_uneven)


def fit_to_roots(fit: Fit, task: Task) -> Member | None:
    """Fit the standardised roots of a lone target, and square the outputs again."""
    whole = task.rows.whole
    origin = whole.Y.min(axis=0) - _ROOT_MARGIN
    roots = np.sqrt(whole.Y - origin)
    mean = np.average(roots, axis=0, weights=whole.weights)
    deviation = np.sqrt(np.average((roots - mean) ** 2, axis=0, weights=whole.weights))
    rows = replace(task.rows, whole=whole._replace(Y=(roots - mean) / deviation))
    member = fit(replace(task, rows=rows))
    if member is None:
        return None
    squared = _followed_by(member, (Linear(np.diag(deviation), mean), Square()))
    # A mean's square falls short of the mean square, so the origin is found from the errors.
    known = task.scored(squared)
    if known.any():
        _, Y, weights, _ = task.rows.pooled
        origin = np.average(Y[known] - squared.unseen[known], axis=0, weights=weights[known])
    return _followed_by(squared, (Linear(np.eye(1), origin),))


def _with_logits(member: Member, rows: Problem) -> Member:
    outputs = rows.Y.shape[1]
    linked = [_followed_by(member, _to_logits(outputs, softness)) for softness in _SOFTNESSES]
    return min(linked, key=lambda each: calibrated_log_loss(each, rows))


def _to_logits(outputs: int, softness: float) -> tuple[Step, ...]:
    """A single output is the second of two classes, and the first one's code is its negative."""
    log_share = LogShare(softness)
    if outputs > 1:
        return (log_share,)
    negate = Linear(-np.eye(1), np.zeros(1))
    signs: Floats = np.array([[1.0], [-1.0]])
    return (Sum(((log_share,), (negate, log_share)), signs),)


def _followed_by(member: Member, steps: tuple[Step, ...]) -> Member:
    with np.errstate(invalid="ignore"):  # Rows that were not held out stay unknown.
        unseen = run_steps(steps, member.unseen)
    return member._replace(steps=(*member.steps, *steps), unseen=unseen)
