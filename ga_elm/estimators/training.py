"""What a learning method is given, and what it returns."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..data.splitting import deal_folds
from ..network.problem import LEAST_SQUARES, Problem, expectile_weights
from ..network.steps import Linear, Step, apply_steps
from ..runtime.types import Floats, Indices

_MOST_REWEIGHTINGS = 30  # Three to eight are usual.


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Scaled training rows, and how they may be held out (see `data.splitting`).

    Attributes
    ----------
    whole : every row. For classes, Y has a column for each, with codes of ±1.
    groups : each row's group. A group's rows lie together, and have the same inputs.
    inputs : for each column of X, the number of the input that it encodes
    ordered : whether the rows are in time order
    classes : whether Y holds class codes
    """

    whole: Problem
    groups: Indices
    inputs: Indices
    ordered: bool = False
    classes: bool = False

    @cached_property
    def pooled(self) -> Problem:
        """One row for each group, so that leaving out a row leaves out its whole group.

        Least squares gives the same fit to these rows as to all of them.
        """
        X, Y, weights, tau = self.whole
        if self.groups[-1] + 1 == len(X):
            return self.whole
        firsts = np.flatnonzero(np.diff(self.groups, prepend=-1))
        targets = group_expectiles(Y, weights, self.groups, tau)
        return Problem(X[firsts], targets, np.add.reduceat(weights, firsts), tau)

    @property
    def leaves_one_out(self) -> bool:
        """Whether a pooled row may be held out alone, or else only with the rest of its fold."""
        return not self.ordered

    def folds(self, count: int, rng: np.random.Generator) -> Indices:
        """The fold of each pooled row."""
        return deal_folds(np.arange(len(self.pooled.X)), count, None if self.ordered else rng)

    def with_features(self, X: Floats, inputs: Indices) -> Self:
        """The same rows with other columns. X has a row for each group."""
        return replace(self, whole=self.whole._replace(X=X[self.groups]), inputs=inputs)


class Learnt(NamedTuple):
    """A model of scaled rows.

    Attributes
    ----------
    steps : from scaled inputs to standardised targets, or to class codes
    unseen : outputs for the pooled rows, made without learning from them; NaN where there is none
    margin : how many ranges beyond the training range the model can be trusted
    """

    steps: tuple[Step, ...]
    unseen: Floats
    margin: float = 1.0


def group_expectiles(Y: Floats, weights: Floats, groups: Indices, tau: float) -> Floats:
    """The τ-expectile of each group's targets, which for τ = 0.5 is their weighted mean."""
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    asymmetry: Floats = np.ones_like(Y)
    for _ in range(_MOST_REWEIGHTINGS):
        shares = weights[:, None] * asymmetry
        means: Floats = np.add.reduceat(shares * Y, firsts) / np.add.reduceat(shares, firsts)
        previous = asymmetry
        asymmetry = expectile_weights(Y - means[groups], tau)
        if tau == LEAST_SQUARES or np.array_equal(asymmetry, previous):
            break
    return means


def balancing_step(steps: tuple[Step, ...], rows: Problem) -> Linear:
    """The shift that balances the residuals: a sum of expectile fits is not quite one itself."""
    residuals = rows.Y - apply_steps(steps, rows.X)
    one_group = np.zeros(len(residuals), np.intp)
    (shifts,) = group_expectiles(residuals, rows.weights, one_group, rows.tau)
    return Linear(np.eye(len(shifts)), shifts)
