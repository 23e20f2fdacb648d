"""Adaptive differential evolution: JADE (Zhang and Sanderson 2009), without its optional archive.

Each individual x breeds one trial, which takes its place if it is at least as good. The trial
takes each gene, with probability CR, from

    x + F (leader − x) + F (a − b)

where the leader is one of the best few, and a and b are two other individuals. Each trial draws
its own F and CR, around means that move toward the values that have just succeeded.
"""

import numpy as np
from numpy.random import Generator

from ...kernels.moves import differential_trials
from ...runtime.checks import check_number
from ...runtime.types import Floats, Indices
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search, draw_seeds

_SPREAD = 0.1  # The scale of the draws of F and CR, as in the paper.


class DifferentialEvolution(Optimiser):
    """See the module's description.

    Parameters
    ----------
    differential_weight, recombination : the means of F and CR to start from
    adaptation : how far those means move in a generation; 0 keeps them fixed
    leaders : the share of the population from which leaders are drawn
    """

    least_population = 3

    def __init__(
        self,
        search: Search,
        *,
        differential_weight: float = 0.5,
        recombination: float = 0.5,
        adaptation: float = 0.1,
        leaders: float = 0.05,
    ) -> None:
        super().__init__(search)
        check_number("differential_weight", differential_weight, 0, 1, "(]")
        check_number("recombination", recombination, 0, 1)
        check_number("adaptation", adaptation, 0, 1)
        check_number("leaders", leaders, 0, 1)
        self._adaptation = adaptation
        self._leader_count = max(round(leaders * search.limits.population_size), 1)
        self.state = {"means": np.array([differential_weight, recombination], np.float64)}

    def ask(self, run: Run, rng: Generator) -> Candidates:
        population = run.members
        size = len(population)
        mean_weight, mean_rate = self.state["means"].tolist()
        self._weights = _positive_cauchy(mean_weight, size, rng)
        self._rates = rng.normal(mean_rate, _SPREAD, size).clip(0, 1)
        ranks = _below(self._leader_count, size, rng)
        leaders = population.loss.argsort(kind="stable")[ranks]
        codec = self.search.codec
        trials: Floats = differential_trials(
            population.genes,
            (leaders, *_two_others(size, rng)),
            self._weights,
            self._rates,
            (codec.flat_lower, codec.flat_upper),
            *draw_seeds(rng),
        )
        return trials

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        successes = np.flatnonzero(scored.loss < run.members.loss)
        if len(successes):
            weights = self._weights[successes]
            lehmer_mean = (weights**2).sum() / weights.sum()  # It leans to the larger steps.
            targets = np.array([lehmer_mean, self._rates[successes].sum() / len(successes)])
            means = self.state["means"]
            self.state["means"] = means + self._adaptation * (targets - means)
        return run.members.improved_by(scored)


def _positive_cauchy(centre: float, count: int, rng: Generator) -> Floats:
    """Cauchy numbers, given that they are positive, and cut off at 1."""
    angles = rng.uniform(np.arctan(-centre / _SPREAD), np.pi / 2, count)
    numbers: Floats = np.minimum(centre + _SPREAD * np.tan(angles), 1)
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
