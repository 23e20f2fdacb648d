"""Counts a run's evaluations, so that operators too pay for the networks that they score."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..runtime.types import Floats, Indices
from .objective import Losses, Objective, is_batched

POOL_COST = 4  # Twice the neurons make a Gram matrix four times as large.
GRADIENT_COST = 4  # Two passes over the rows, in double precision.


@dataclass
class Budget:
    """How many evaluations a run may make, and how many it has made.

    Attributes
    ----------
    reserved : evaluations that operators must leave, so that their children can be scored
    cut_short : whether the limit has ever made anything give way
    """

    limit: float = math.inf
    spent: int = 0
    reserved: int = 0
    cut_short: bool = False

    def spend(self, evaluations: int) -> None:
        self.spent += evaluations

    def affordable(self, wanted: int) -> int:
        """How many of the wanted evaluations there is room for. The caller must do no more."""
        left = self.limit - self.spent - self.reserved
        if wanted <= left:
            return wanted
        self.cut_short = True
        return int(max(left, 0))

    def affords(self, cost: int) -> bool:
        return self.affordable(cost) == cost


class MeteredObjective:
    """Stands in for `toolbox.objective` while operators run, and charges what they ask of it."""

    def __init__(self, objective: Objective, spend: Callable[[int], None]) -> None:
        self._objective = objective
        self._spend = spend

    def __call__(self, array: Floats) -> Losses:
        self._spend(1)
        return self._objective(array)

    def many(self, arrays: Floats) -> Floats:
        self._spend(len(arrays))
        if is_batched(self._objective):
            return self._objective.many(arrays)
        return np.array([self._objective(array) for array in arrays])

    def best_neurons(self, pool: Floats) -> Indices:
        self._spend(POOL_COST)
        return self._objective.best_neurons(pool)  # type: ignore[attr-defined, no-any-return]

    def refine(self, W: Floats, steps: int, bounds: tuple[Floats, Floats]) -> Floats:
        self._spend(GRADIENT_COST * steps)
        return self._objective.refine(W, steps, bounds)  # type: ignore[attr-defined, no-any-return]

    def __getattr__(self, name: str) -> object:
        return getattr(object.__getattribute__(self, "_objective"), name)
