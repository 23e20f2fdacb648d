"""What an optimiser is: something that asks for candidates, is told their losses, and has a state.

To add one, subclass `Optimiser` in a new file and give it a line in `catalogue.ALGORITHMS`, or
pass the class to `evolve` as `algorithm`. `random_search` is the shortest example.
"""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Protocol, TypeAlias

from deap.base import Toolbox
from numpy.random import Generator

from ...runtime.types import Floats
from ..encodings.base import Encoding
from ..limits import Limits
from ..population import Population
from ..run import Run
from ..scoring import Candidates, Scorer
from ..seeding import SEED_BITS

State: TypeAlias = dict[str, Floats]

POPULATION_SIZE = 50


@dataclass(frozen=True)
class Search:
    """What an optimiser is given to work with.

    Attributes
    ----------
    codec : has the problem's `size`, and its bounds as `flat_lower`, `flat_upper` and `ranges`
        It is real, unless the optimiser uses the toolbox's operators.
    limits : has the `population_size`, and tells the `progress` of a run
    """

    toolbox: Toolbox
    codec: Encoding
    limits: Limits
    scorer: Scorer


class Optimiser(Protocol):
    """One search method, under the loop that gives every method its budget, log and checkpoint.

    The loop scores a first population and calls `start`. In each later generation it calls `ask`,
    clips the candidates to the bounds, scores them all at once, and calls `tell`.

    The keyword-only parameters of `__init__` are the optimiser's settings, which `evolve` and
    studies pass on by name. All random numbers must come from the `rng` that is passed in.

    Parameters
    ----------
    search : Search
        The bounds and limits of the run.

    Attributes
    ----------
    state : dict of arrays
        Everything that the next generation depends on, besides the run. Checkpoints save it, and
        put it back in place of calling `start`. Replace its arrays; never write into them.
    uses_operators : bool
        Whether it works on the toolbox's genes with its operators, rather than on real vectors.
    takes_several_losses : bool
        Whether the objective may return a tuple.
    follows_schedule : bool
        Whether its steps depend on `limits.progress` or `limits.horizon`.
    least_population : int
    """

    uses_operators: ClassVar[bool] = False
    takes_several_losses: ClassVar[bool] = False
    follows_schedule: ClassVar[bool] = False
    least_population: ClassVar[int] = 2

    search: Search
    state: State

    def __init__(self, search: Search) -> None:
        self.search = search
        self.state = {}

    @staticmethod
    def default_population(dimension: int) -> int:
        return POPULATION_SIZE

    def start(self, population: Population) -> None:
        """Set up `state` from the first population.

        Parameters
        ----------
        population : Population
            Its `genes` and `losses` have a row for each member.
        """
        return None

    @abstractmethod
    def ask(self, run: Run, rng: Generator) -> Candidates:
        """The next candidates, as rows. `run.members` is the population that `tell` returned.

        Parameters
        ----------
        run : Run
            The run so far.
        rng : numpy.random.Generator
            Draw from this alone, so that a resumed run equals an unbroken one.
        """

    @abstractmethod
    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        """Learn from the candidates, now with losses, and return the next population.

        Parameters
        ----------
        run : Run
            The run so far.
        scored : Population
            The candidates' `genes` and `losses`.
        rng : numpy.random.Generator
            Draw from this alone, so that a resumed run equals an unbroken one.
        """


def draw_seeds(rng: Generator, count: int = 1) -> list[int]:
    """Seeds for operators and kernels."""
    words = rng.bit_generator.random_raw(count).tolist()
    return [word >> (64 - SEED_BITS) for word in words]
