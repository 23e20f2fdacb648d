"""What a member of the default model is given, and what it returns."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...network.features import Features
from ...network.problem import root_loss
from ...network.steps import Step
from ...runtime.types import Floats, Indices, Mask
from ...search.run import Run
from ..settings import Settings
from ..training import TrainingRows


@dataclass(frozen=True)
class Task:
    """The same for every member, but for the generator, the deadline and the earlier members.

    Attributes
    ----------
    rows : the scaled inputs and then their ranks, as `features` says
        For two classes, Y is the second one's code alone.
    folds : for each pooled row, the fold in which it is to be held out, or −1 for none
    deadline : when the member must be done, on the clock of `time.perf_counter`
    earlier : the members that have been fitted to these folds so far
    """

    rows: TrainingRows
    features: Features
    folds: Indices
    settings: Settings
    rng: np.random.Generator
    deadline: float
    earlier: tuple["Member", ...] = ()

    def splits(self) -> list[tuple[Mask, Mask]]:
        """For each fold, the rows to learn from and the rows to hold out."""
        held_out = [self.folds == fold for fold in np.unique(self.folds[self.folds >= 0])]
        return [(held if held.all() else ~held, held) for held in held_out]  # One row is both.

    def scored(self, member: "Member") -> Mask:
        """The rows of the folds for which the member has held-out outputs."""
        known: Mask = (self.folds >= 0) & np.isfinite(member.unseen).all(axis=1)
        return known

    def rmse(self, member: "Member") -> float:
        known = self.scored(member)
        _, Y, weights, tau = self.rows.pooled
        errors = Y[known] - member.unseen[known]
        return root_loss(errors, tau, weights[known]) if known.any() else math.inf


class Member(NamedTuple):
    """A model of the task's rows. For classes, its outputs may be codes or logits.

    Attributes
    ----------
    steps : from the rows' columns to the outputs
    unseen : outputs for pooled rows that it did not learn from, and NaN for the others
    run : the search that found it, if there was one
    benchmark : its held-out RMSE before any link, if later members are to measure up to it
    """

    steps: tuple[Step, ...]
    unseen: Floats
    run: Run | None = None
    benchmark: float = math.inf


class MemberKind(NamedTuple):
    """A function that fits a member, or declines with None, and its share of a time limit."""

    fit: Callable[[Task], Member | None]
    time_share: float
