"""What a member of the default model is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...network.features import Features
from ...network.steps import Step
from ...runtime.types import Floats, Indices, Mask
from ...search.run import Run
from ..settings import Settings
from ..training import TrainingRows


@dataclass(frozen=True)
class Task:
    """The same for every member, but for the generator and the deadline.

    Attributes
    ----------
    rows : the scaled inputs and then their ranks, as `features` says
        For two classes, Y is the second one's code alone.
    folds : for each pooled row, the fold in which it is to be held out, or −1 for none
    deadline : when the member must be done, on the clock of `time.perf_counter`
    """

    rows: TrainingRows
    features: Features
    folds: Indices
    settings: Settings
    rng: np.random.Generator
    deadline: float

    def splits(self) -> list[tuple[Mask, Mask]]:
        """For each fold, the rows to learn from and the rows to hold out."""
        held_out = [self.folds == fold for fold in np.unique(self.folds[self.folds >= 0])]
        return [(held if held.all() else ~held, held) for held in held_out]  # One row is both.


class Member(NamedTuple):
    """A model of the task's rows. For classes, its outputs may be codes or logits.

    Attributes
    ----------
    steps : from the rows' columns to the outputs
    unseen : outputs for pooled rows that it did not learn from, and NaN for the others
    run : the search that found it, if there was one
    """

    steps: tuple[Step, ...]
    unseen: Floats
    run: Run | None = None


class MemberKind(NamedTuple):
    """A function that fits a member, or declines with None, and its share of a time limit."""

    fit: Callable[[Task], Member | None]
    time_share: float
