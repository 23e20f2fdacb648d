"""Adaptive differential evolution (Storn and Price 1997), after JADE (Zhang and Sanderson 2009).

Each individual breeds one trial, which takes its place if it is at least as good. The trial takes
each gene, with probability CR, from

    leader + F (a − b)

where the leader is one of the best few, and a and b are two other individuals. Each trial draws
its own F and CR, around means that move toward the values that have just succeeded.

Unlike in JADE, the step starts from the leader, as budgets here are small, and there are two pairs
of means. Cautious trials start out changing few genes, which suits variables that act apart, and
bold trials many, which suits variables that interact. One pair would have to settle in between.
"""

import math

import numpy as np
from numpy.random import Generator

from ...kernels.moves import differential_trials
from ...runtime.checks import check_number
from ...runtime.types import Floats, Indices
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import POPULATION_SIZE, Optimiser, Search, draw_seeds

_SPREAD = 0.1  # The scale of the draws of F and CR, as in JADE.
_CAUTIOUS_MEANS = (0.2, 0.2)  # Of F and CR, at the start.
_FEWEST_LEADERS = 2


class DifferentialEvolution(Optimiser):
    """See the module's description.

    Parameters
    ----------
    differential_weight, recombination : the means of F and CR that bold trials start from
    cautious : the share of the trials that are cautious
    adaptation : how far the means move in a generation; 0 keeps them fixed
    leaders : the share of the population from which leaders are drawn; at least two
    """

    least_population = 3

    def __init__(
        self,
        search: Search,
        *,
        differential_weight: float = 0.5,
        recombination: float = 0.7,
        cautious: float = 0.7,
        adaptation: float = 0.04,
        leaders: float = 0.04,
    ) -> None:
        super().__init__(search)
        check_number("differential_weight", differential_weight, 0, 1, "(]")
        check_number("recombination", recombination, 0, 1)
        check_number("cautious", cautious, 0, 1)
        check_number("adaptation", adaptation, 0, 1)
        check_number("leaders", leaders, 0, 1)
        self._cautious = cautious
        self._adaptation = adaptation
        size = search.limits.population_size
        self._leader_count = max(round(leaders * size), _FEWEST_LEADERS)
        # A small population collapses under short steps: the least safe F grows as 1 / √size.
        cautious_weight, cautious_rate = _CAUTIOUS_MEANS
        cautious_weight *= max(1.0, math.sqrt(POPULATION_SIZE / size))
        # A row for each kind of trial, with F and CR.
        means = [(differential_weight, recombination), (cautious_weight, cautious_rate)]
        self.state = {"means": np.array(means)}

    def ask(self, run: Run, rng: Generator) -> Candidates:
        population = run.members
        size = len(population)
        self._kinds = (rng.random(size) < self._cautious).astype(np.intp)
        mean_weights, mean_rates = self.state["means"][self._kinds].T
        self._weights = _positive_cauchy(mean_weights, rng)
        rates = mean_rates + _SPREAD * rng.standard_normal(size)
        self._rates = np.minimum(np.maximum(rates, 0), 1)
        ranks = _below(self._leader_count, size, rng)
        leaders = population.loss.argsort(kind="stable")[ranks]
        codec = self.search.codec
        trials: Floats = differential_trials(
            population.genes,
            (leaders, *_two_others(size, rng)),
            self._weights,
            self._rates,
            codec.box,
            *draw_seeds(rng),
        )
        return trials

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        succeeded = scored.loss < run.members.loss
        means = self.state["means"].copy()
        for kind, mean in enumerate(means):
            rows = succeeded & (self._kinds == kind)
            weights = self._weights[rows].tolist()
            if weights:
                lehmer_mean = sum(weight**2 for weight in weights) / sum(weights)  # Leans to large.
                mean_rate = sum(self._rates[rows].tolist()) / len(weights)
                mean += self._adaptation * ((lehmer_mean, mean_rate) - mean)
        self.state["means"] = means
        return run.members.improved_by(scored)


def _positive_cauchy(centres: Floats, rng: Generator) -> Floats:
    """Cauchy numbers, given that they are positive, and cut off at 1."""
    at_zero = np.arctan(-centres / _SPREAD)
    angles = np.pi / 2 - rng.random(len(centres)) * (np.pi / 2 - at_zero)
    numbers: Floats = np.minimum(centres + _SPREAD * np.tan(angles), 1)
    return numbers


def _two_others(size: int, rng: Generator) -> tuple[Indices, Indices]:
    """For each row, two more that differ from it and from each other."""
    first_offsets = 1 + _below(size - 1, size, rng)
    second_offsets = 1 + _below(size - 2, size, rng)
    second_offsets += second_offsets >= first_offsets
    rows = np.arange(size)
    return (rows + first_offsets) % size, (rows + second_offsets) % size


def _below(stop: int, count: int, rng: Generator) -> Indices:
    return (stop * rng.random(count)).astype(np.intp)  # Several times quicker than `integers`.
