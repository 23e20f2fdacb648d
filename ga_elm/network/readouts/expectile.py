"""Expectile regression by reweighted least squares (Newey and Powell, 1987), for any form."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from ...runtime.types import Floats
from ..problem import expectile_weights

_MOST_REWEIGHTINGS = 100  # Far more than are needed: three to eight are usual.
_STEP_LENGTHS = 0.5 ** np.arange(20)


@dataclass(frozen=True)
class WeightedFit:
    """A weighted least-squares fit to one output, whose ridge penalty is `solution @ shrinkage`.

    All three vectors are linear in the solution, so a point between two fits needs no new solve.
    """

    solution: Floats
    shrinkage: Floats
    residuals: Floats


Fit = TypeVar("Fit", bound=WeightedFit)


def fit_expectile(
    solve: Callable[[Floats], Fit], weights: Floats, tau: float, guess: Floats | float = 1.0
) -> Fit:
    """Call `solve(row weights)` until it gives the fit that minimises the expectile loss.

    This is Newton's method on a piecewise quadratic: exact once no residual changes its sign.
    A good `guess` at the final `expectile_weights` saves steps.
    """

    def penalised_loss(fit: WeightedFit) -> float:
        squares = expectile_weights(fit.residuals, tau) * fit.residuals**2
        return float(weights @ squares + fit.solution @ fit.shrinkage)

    latest = solve(weights * guess)
    current: WeightedFit = latest
    for _ in range(_MOST_REWEIGHTINGS):
        reweighted = weights * expectile_weights(current.residuals, tau)
        latest = solve(reweighted)
        if np.array_equal(weights * expectile_weights(latest.residuals, tau), reweighted):
            break
        # Full steps can cycle at extreme τ, so go only as far as lowers the loss.
        loss = penalised_loss(current)
        for length in _STEP_LENGTHS:
            trial = _between(current, latest, length)
            if penalised_loss(trial) < loss:
                current = trial
                break
        else:
            break  # Only rounding is left.
    return latest


def _between(start: WeightedFit, end: WeightedFit, length: float) -> WeightedFit:
    return WeightedFit(
        start.solution + length * (end.solution - start.solution),
        start.shrinkage + length * (end.shrinkage - start.shrinkage),
        start.residuals + length * (end.residuals - start.residuals),
    )
