"""The sparrow search algorithm (Xue and Shen 2020).

The sparrows are ranked, from i = 1, and each keeps its new place only if that is no worse.
With Q and β standard normal, α uniform from 0 to 1, K from −1 to 1, and T generations planned:

    producers, the best few     x exp(−i / (α T)), or x + Q if the alarm sounds
    the rest of the better half best + the mean of ±|x − best| over the genes, with random signs
    the worse half              Q exp((worst − x) / i²)
    sentinels, picked at random best + β |x − best|, with a β for each gene
    the best, if a sentinel     x + K |x − worst| / (its loss − the worst loss)

Each generation is scored at once. So scroungers follow the best place known, rather than this
generation's best producer, and a sentinel's move replaces its other one.

Producers shrink toward the origin and the worse half jumps to the diagonal, so the search is drawn
to optima that lie there.
"""

import numpy as np
from numpy.random import Generator

from ...kernels.draws import uniform
from ...runtime.checks import check_number
from ...runtime.types import Floats
from ..pareto import fittest
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search, draw_seeds

_LARGEST_EXPONENT = 100  # Wide bounds would make exp overflow.
_TINY = 1e-50  # The paper's ε, for equal losses.


class SparrowSearch(Optimiser):
    """See the module's description.

    Parameters
    ----------
    producers, sentinels : their shares of the population
    safety : the probability that no alarm sounds in a generation
    """

    follows_schedule = True

    def __init__(
        self, search: Search, *, producers: float = 0.2, sentinels: float = 0.2, safety: float = 0.8
    ) -> None:
        super().__init__(search)
        check_number("producers", producers, 0, 1, "(]")
        check_number("sentinels", sentinels, 0, 1)
        check_number("safety", safety, 0, 1)
        size = search.limits.population_size
        self._producer_count = max(round(producers * size), 1)
        self._sentinel_count = round(sentinels * size)
        self._safety = safety

    def ask(self, run: Run, rng: Generator) -> Candidates:
        self._ranked = fittest(run.members, len(run.members))
        sparrows = np.asarray(self._ranked.genes, np.float64)
        size = len(sparrows)
        ranks = np.arange(1.0, size + 1)[:, None]
        best = sparrows[0]
        worst = sparrows[-1]
        Q = rng.standard_normal((size, 1))
        moved = np.empty_like(sparrows)

        producers = slice(self._producer_count)
        if rng.random() < self._safety:
            alphas = 1 - rng.random((self._producer_count, 1))
            shrinking = np.exp(-ranks[producers] / (alphas * self.search.limits.horizon))
            moved[producers] = sparrows[producers] * shrinking
        else:
            moved[producers] = sparrows[producers] + Q[producers]

        followers = slice(producers.stop, max(size // 2, producers.stop))
        gaps = sparrows[followers] - best
        signs = uniform(draw_seeds(rng)[0], gaps.size).reshape(gaps.shape) - 0.5
        moved[followers] = best + np.copysign(gaps, signs).sum(axis=1, keepdims=True) / len(best)

        starving = slice(followers.stop, size)
        exponents = (worst - sparrows[starving]) * ranks[starving] ** -2
        moved[starving] = Q[starving] * np.exp(np.minimum(exponents, _LARGEST_EXPONENT))

        self._move_sentinels(sparrows, moved, rng)
        return moved

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        return self._ranked.improved_by(scored)

    def _move_sentinels(self, sparrows: Floats, moved: Floats, rng: Generator) -> None:
        rows = rng.random(len(sparrows)).argsort()[: self._sentinel_count]
        best = sparrows[0]
        betas = rng.standard_normal((len(rows), len(best)))
        moved[rows] = best + betas * np.abs(sparrows[rows] - best)
        if 0 in rows:
            losses = self._ranked.loss
            gap = float(losses[0] - losses[-1]) - _TINY
            moved[0] = best + rng.uniform(-1, 1) * np.abs(best - sparrows[-1]) / gap
