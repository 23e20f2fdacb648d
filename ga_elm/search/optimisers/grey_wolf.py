"""The grey wolf optimiser (Mirjalili, Mirjalili and Lewis 2014).

The three best places found so far lead. For each leader L, a wolf x works out

    L − A |C L − x|        A uniform from −a to a, and C from 0 to 2, for each gene

and moves to the mean of the three. Over the run, a falls in a straight line to 0.

As C multiplies L itself, steps shrink near the origin, and the search is drawn there.
"""

import math

import numpy as np
from numpy.random import Generator

from ...kernels.moves import hunt
from ...runtime.checks import check_number
from ...runtime.types import Floats
from ..pareto import fittest
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search, draw_seeds

_LEADERS = 3  # Alpha, beta and delta.


class GreyWolf(Optimiser):
    """See the module's description.

    Parameters
    ----------
    exploration : the value of a at the start
    """

    follows_schedule = True
    least_population = _LEADERS

    def __init__(self, search: Search, *, exploration: float = 2.0) -> None:
        super().__init__(search)
        check_number("exploration", exploration, 0, math.inf, "()")
        self._exploration = float(exploration)

    def start(self, population: Population) -> None:
        self._choose_leaders(population)

    def ask(self, run: Run, rng: Generator) -> Candidates:
        a = self._exploration * (1 - self.search.limits.progress(run))
        wolves: Floats = hunt(run.members.genes, self.state["leaders"], a, *draw_seeds(rng))
        return wolves

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        leaders = Population(scored.species, self.state["leaders"], self.state["leader_losses"])
        self._choose_leaders(leaders.join(fittest(scored, _LEADERS)))
        return scored

    def _choose_leaders(self, candidates: Population) -> None:
        leaders = fittest(candidates, _LEADERS)
        self.state = {
            "leaders": np.asarray(leaders.genes, np.float64),
            "leader_losses": leaders.losses,
        }
