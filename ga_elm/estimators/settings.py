"""What a user asks of a GA-ELM, as its methods receive it."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from .base import ActivationName
from .search_plan import SearchPlan
from .training import Learnt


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


class Evolved(NamedTuple):
    """A method's model, and the log of its search with the words for that search's loss."""

    learnt: Learnt
    history: pd.DataFrame
    search_loss: str
