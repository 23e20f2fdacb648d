"""The whale optimisation algorithm (Mirjalili and Lewis 2016).

Half of the time a whale x spirals toward the best place found so far:

    best + |best − x| exp(b l) cos(2π l)        l uniform from −1 to 1

Otherwise it moves about a target, which is that best place if |A| < 1, and else a random whale:

    target − A |C target − x|                   A uniform from −a to a, and C from 0 to 2

Over the run, a falls in a straight line to 0. One A, C and l serve all of a whale's genes.
As C multiplies the target itself, steps shrink near the origin, and the search is drawn there.
"""

import math

import numpy as np
from numpy.random import Generator

from ...runtime.checks import check_number
from ...runtime.types import Floats
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search

_SPIRAL_RATE = 0.5
_WIDEST_SPIRAL = 100  # Keeps exp(b l) far from overflow.


class Whale(Optimiser):
    """See the module's description.

    Parameters
    ----------
    exploration : the value of a at the start
    spiral : b, which shapes the spiral
    """

    follows_schedule = True

    def __init__(self, search: Search, *, exploration: float = 2.0, spiral: float = 1.0) -> None:
        super().__init__(search)
        check_number("exploration", exploration, 0, math.inf, "()")
        check_number("spiral", spiral, 0, _WIDEST_SPIRAL)
        self._exploration = exploration
        self._spiral = spiral

    def ask(self, run: Run, rng: Generator) -> Candidates:
        whales = run.members.genes
        size = len(whales)
        a = self._exploration * (1 - self.search.limits.progress(run))
        A = rng.uniform(-a, a, size)
        C = rng.uniform(0, 2, size)
        turns = rng.uniform(-1, 1, size)
        spirals = rng.random(size) < _SPIRAL_RATE
        others = (size * rng.random(size)).astype(np.intp)

        # Both moves have the form: target + reach × |C target − x|.
        winding = np.exp(self._spiral * turns) * np.cos(2 * np.pi * turns)
        reaches = np.where(spirals, winding, -A)
        C[spirals] = 1
        targets = whales[others]
        targets[spirals | (np.abs(A) < 1)] = run.champion.genes
        moved: Floats = np.abs(C[:, None] * targets - whales)
        moved *= reaches[:, None]
        moved += targets
        return moved

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        return scored
