"""What each column of a scaled matrix stands for, and how much each input explains alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..runtime.types import Floats, Indices, Mask
from .problem import Problem
from .recipe import screen_inputs
from .steps import Stretch

_SCREENED_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Features:
    """For each column: the number of its input, and whether it is an indicator or a rank.

    An indicator has at most two values, such as a category's or a gap's. The columns of ranks
    come last, one for each other column that is no indicator.
    """

    inputs: Indices
    is_indicator: Mask
    is_rank: Mask

    @classmethod
    def of(cls, X: Floats, inputs: Indices) -> Self:
        """The features of a matrix that has no ranks."""
        is_indicator = ((X.min(axis=0) == X) | (X.max(axis=0) == X)).all(axis=0)
        return cls(inputs, is_indicator, np.zeros(len(inputs), bool))

    @property
    def numbers(self) -> Indices:
        """The columns that are neither indicators nor ranks."""
        return np.flatnonzero(~self.is_indicator & ~self.is_rank)

    def with_ranks(self) -> "Features":
        added = len(self.numbers)
        return Features(
            np.concatenate([self.inputs, self.inputs[self.numbers]]),
            np.concatenate([self.is_indicator, np.zeros(added, bool)]),
            np.concatenate([self.is_rank, np.ones(added, bool)]),
        )

    def unit_indicators(self, X: Floats, columns: Indices) -> Stretch:
        """Keeps the columns, with each indicator's two values 1 apart, however rare one is."""
        spans = np.ptp(X, axis=0)[columns]
        is_stretched = self.is_indicator[columns] & (spans > 0)
        return Stretch(columns, 1 / np.where(is_stretched, spans, 1))

    def screening(self, problem: Problem) -> Floats:
        """For each column, the logarithm of what its input explains alone, less the mean."""
        sample = problem.take(slice(None, None, len(problem.X) // _SCREENED_ROWS + 1))
        X = sample.X[:, ~self.is_rank]
        by_input = np.full(self.inputs.max() + 1, -np.inf)
        np.maximum.at(by_input, self.inputs[~self.is_rank], screen_inputs(sample._replace(X=X)))
        by_column: Floats = by_input[self.inputs] - by_input[np.unique(self.inputs)].mean()
        return by_column

    def most_promising(self, screening: Floats, count: int) -> Indices:
        """The columns of the `count` inputs that explain most."""
        inputs, first_columns = np.unique(self.inputs, return_index=True)
        best = inputs[np.argsort(-screening[first_columns], kind="stable")[:count]]
        return np.flatnonzero(np.isin(self.inputs, best))
