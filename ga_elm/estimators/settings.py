"""What a user asks of a GA-ELM, as its methods receive it."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from ..data.scaling import Unscaling
from ..objectives.losses import LossFunction
from ..runtime.types import Floats, Mask
from .base import ActivationName
from .search_plan import SearchPlan
from .training import Learnt


class Units(NamedTuple):
    """A regression's targets as given, and the way back to them from standardised ones."""

    targets: Floats
    unscaling: Unscaling


@dataclass(frozen=True)
class Settings:
    """None stands for the method's own default. See `GAELMRegressor`."""

    n_hidden: int | None
    activation: ActivationName
    p: float | None
    C: float | None
    refine_steps: int
    time_limit: float | None
    search: SearchPlan
    started: float  # When `fit` was entered, on the clock of `time.perf_counter`.
    loss: str | LossFunction | None = None  # As `read_loss` gives it.
    cv: int | str | None = None  # As `read_cv` gives it.
    units: Units | None = None

    def deadline(self, share: float = 1.0) -> float:
        """The moment when this share of the time limit is spent."""
        return self.started + share * self.time_limit if self.time_limit else math.inf


class FrontModel(NamedTuple):
    """A model that no other beats in size and loss. `used` marks the columns of X that it reads."""

    learnt: Learnt
    used: Mask
    neurons: int
    loss: float


class Evolved(NamedTuple):
    """A method's model, and the log of its search with the words for that search's loss.

    If the search was for a front, the model is one of its members.
    """

    learnt: Learnt
    history: pd.DataFrame
    search_loss: str
    front: tuple[FrontModel, ...] = ()
    shares: dict[str, float] | None = None  # Of a blend's members.
