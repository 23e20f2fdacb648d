"""Random search: the baseline that every other optimiser should beat."""

from numpy.random import Generator

from ..pareto import fittest
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, draw_seeds


class RandomSearch(Optimiser):
    """Each generation is drawn afresh, uniformly within the bounds."""

    takes_several_losses = True

    def ask(self, run: Run, rng: Generator) -> Candidates:
        (seed,) = draw_seeds(rng)
        return self.search.codec.random_rows(seed, len(run.members))

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        if scored.objectives == 1:
            return scored
        return fittest(run.members.join(scored), len(scored))  # A front must outlast a generation.
