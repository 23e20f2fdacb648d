"""The state of a search, which is also its result."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from deap import tools

from ..runtime.types import Floats
from .encodings.base import Individual
from .logbook import as_table, flat_records
from .pareto import front_rows
from .population import Population

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False)
class Run:
    """A search as it stands after a whole generation. `evolve` makes it; treat it as read-only.

    Parameters
    ----------
    members : Population
        The latest generation, as matrices `genes` and `losses`.
    champion : Population
        The same for the best individual ever seen. Of several losses, the first decides.
    logbook : deap.tools.Logbook
        One record per generation.
    seed : int
        The `random_state` that repeats the run.
    generation, evaluations, elapsed : int, int, float
        How far the run has come. The first population is generation 0; `elapsed` is in seconds.
    last_improved, last_evaluated : int
        The last generations that improved the loss (of several, the hypervolume), and that scored
        anything.
    reference_point : array or None
        For several losses, the point up to which the log measures the hypervolume.
    stop_reason : str or None
        The `evolve` argument that ended the run, or "converged".

    Attributes
    ----------
    best, weights, loss
        The best individual ever seen, its array and its loss.
    population, front
        The latest generation and its non-dominated members, as lists of DEAP individuals.
    history
        The log as a DataFrame.
    """

    members: Population = field(repr=False)
    champion: Population = field(repr=False)
    logbook: tools.Logbook = field(repr=False)
    seed: int
    generation: int
    evaluations: int
    elapsed: float
    last_improved: int = field(repr=False)
    last_evaluated: int = field(repr=False)
    reference_point: Floats | None = field(default=None, repr=False)
    stop_reason: str | None = None

    @property
    def best(self) -> Individual:
        """The best individual ever seen."""
        return self.champion.individuals[0]

    @property
    def weights(self) -> Floats:
        """The best individual's array."""
        array: Floats = self.champion.species.codec.decode_rows(self.champion.genes)[0]
        return array

    @property
    def loss(self) -> float:
        """The best individual's loss, or the first of its losses."""
        return float(self.champion.losses[0, 0])

    @property
    def population(self) -> list[Individual]:
        """The latest generation."""
        return self.members.individuals

    @property
    def front(self) -> list[Individual]:
        """The population's non-dominated individuals, one for each distinct tuple of losses.

        They are sorted by their first loss. With a single loss, the front is `[best]`.
        """
        if self.members.objectives == 1:
            return [self.best]
        return [self.population[row] for row in front_rows(self.members.losses)]

    @property
    def history(self) -> "pd.DataFrame":
        """The log, with one row per generation."""
        return as_table(flat_records(self.logbook)[: self.generation + 1])


class Interrupted(KeyboardInterrupt):
    """Ctrl-C during `evolve`.

    Parameters
    ----------
    run : Run
        Every generation that was finished. It is kept as the attribute `run`.
    """

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.run = run
