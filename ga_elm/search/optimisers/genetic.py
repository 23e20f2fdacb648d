"""The generational genetic algorithm, with elitism (De Jong 1975)."""

import numpy as np
from numpy.random import Generator

from ...runtime.checks import check_integer
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search
from .variation import CXPB, MUTPB, Breeder


class GeneticAlgorithm(Optimiser):
    """Children replace their parents, and the best of the old generation the worst children.

    Parameters
    ----------
    cxpb, mutpb : the probabilities that a pair is mated, and that a child is mutated
    elitism : how many of the best individuals pass to the next generation unchanged
    """

    uses_operators = True

    def __init__(
        self, search: Search, *, cxpb: float = CXPB, mutpb: float = MUTPB, elitism: int = 1
    ) -> None:
        super().__init__(search)
        check_integer("elitism", elitism, 0, search.limits.population_size - 1)
        self._elitism = elitism
        self._breeder = Breeder(search, cxpb, mutpb)

    def ask(self, run: Run, rng: Generator) -> Candidates:
        parents = self._breeder.choose(run.members.loss, rng)
        self._brood = self._breeder.breed(run, parents, rng)
        return self._brood.candidates

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        old = run.members
        # Rows count through the old generation and then the new individuals. A child that is
        # not among those is its parent again.
        losses = np.concatenate((old.loss, scored.loss))
        children = self._brood.parents.copy()
        children[self._brood.new] = np.arange(len(old), len(losses))
        if self._elitism == 0:
            return old.take_with(scored, children)
        elite = old.loss.argsort(kind="stable")[: self._elitism]
        ranked = children[losses[children].argsort(kind="stable")]
        return old.take_with(scored, np.concatenate((elite, ranked[: -self._elitism])))
