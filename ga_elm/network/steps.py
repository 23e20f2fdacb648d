"""A fitted model as data: a short list of steps, each of which turns one matrix into the next.

`predict`, the model file and the exporters all work from that list. This file has the steps that
join others together. docs/architecture.md lists the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, runtime_checkable

import numpy as np

from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices

# As many rows as stay in the cache from one step to the next.
_ROWS_PER_TASK = 4608


class Step(Protocol):
    """A frozen dataclass of arrays and numbers, which treats each row on its own."""

    def apply(self, X: Floats, /) -> Floats:
        """Map a matrix with a row for each case to another, leaving the first unchanged."""


@runtime_checkable
class HasNeurons(Protocol):
    """A step that is, or holds, a hidden layer."""

    @property
    def n_neurons(self) -> int: ...


@dataclass(frozen=True, eq=False)
class Linear:
    """Direct links: `X @ weights + intercept`."""

    weights: Floats
    intercept: Floats

    def apply(self, X: Floats) -> Floats:
        return X @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class Stretch:
    """Keeps some columns, each times a factor."""

    columns: Indices
    factors: Floats

    def apply(self, X: Floats) -> Floats:
        return X[:, self.columns] * self.factors


@dataclass(frozen=True, eq=False)
class Sum:
    """Passes the rows through each branch of steps, and adds the results in their shares.

    `shares` has a row for each branch and a column for each output. A branch with a single column
    stands for all outputs, and so does a single column of shares.
    """

    branches: tuple[tuple[Step, ...], ...]
    shares: Floats

    @classmethod
    def of(cls, *branches: tuple[Step, ...], share: float = 1.0) -> "Sum":
        return cls(branches, np.full((len(branches), 1), share))

    @property
    def n_neurons(self) -> int:
        return sum(map(count_neurons, self.branches))

    def apply(self, X: Floats) -> Floats:
        total: Floats = np.zeros((len(X), 1))
        for branch, share in zip(self.branches, self.shares, strict=True):
            total = total + share * run_steps(branch, X)
        return total


@dataclass(frozen=True, eq=False)
class Split:
    """Gives the rows with `X @ direction > cut` to one step, and the others to another."""

    direction: Floats
    cut: float
    below: Step
    above: Step

    @property
    def n_neurons(self) -> int:
        return count_neurons([self.below, self.above])

    def apply(self, X: Floats) -> Floats:
        is_above = X @ self.direction > self.cut
        if is_above.all():
            return self.above.apply(X)
        if not is_above.any():
            return self.below.apply(X)
        above = self.above.apply(X[is_above])
        outputs = np.empty((len(X), above.shape[1]))
        outputs[is_above] = above
        outputs[~is_above] = self.below.apply(X[~is_above])
        return outputs


def run_steps(steps: Sequence[Step], X: Floats) -> Floats:
    for step in steps:
        X = step.apply(X)
    return X


def apply_steps(steps: Sequence[Step], X: Floats) -> Floats:
    """Run the steps on a part of the rows at a time, in threads, so that memory stays bounded."""

    def of_part(start: int) -> Floats:
        # NumPy is several times faster along columns than across them.
        return run_steps(steps, np.asfortranarray(X[start : start + _ROWS_PER_TASK]))

    return np.concatenate(thread_map(of_part, range(0, len(X), _ROWS_PER_TASK)))


def count_neurons(steps: Sequence[Step]) -> int:
    return sum(step.n_neurons for step in steps if isinstance(step, HasNeurons))
