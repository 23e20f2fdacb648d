"""The state of an evolution, which is also its result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from deap import tools

from .encodings.individual import Individual
from .operators.selection import loss_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class Run:
    """An evolution as it stands after a whole generation.

    Attributes
    ----------
    best : the best individual ever seen, whose array is `weights` and whose fitness is `loss`
    population : the latest generation
    logbook : one record per generation, which `history` gives as a DataFrame
    stop_reason : the `evolve` argument that ended the run, or "converged"
    """

    best: Individual = field(repr=False)
    population: list[Individual] = field(repr=False)
    logbook: tools.Logbook = field(repr=False)
    seed: int
    generation: int
    evaluations: int
    elapsed: float
    last_improved: int = field(repr=False)
    last_evaluated: int = field(repr=False)
    stop_reason: str | None = None

    @property
    def weights(self) -> np.ndarray:
        return self.best.codec.decode(self.best)

    @property
    def loss(self) -> float:
        return loss_of(self.best)

    @property
    def history(self) -> "pd.DataFrame":
        from .logs import as_history  # pandas is slow to import, and evolving does not need it.

        return as_history(self.logbook)


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `evolve`. `run` holds every generation that was finished."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run


def new_logbook(records: list[dict[str, float]]) -> tools.Logbook:
    logbook = tools.Logbook()
    logbook.extend(records)
    logbook.header = list(records[0])
    return logbook
