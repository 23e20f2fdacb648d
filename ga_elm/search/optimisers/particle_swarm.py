"""Particle swarm (Kennedy and Eberhart 1995), with an inertia weight (Shi and Eberhart 1998).

Each particle remembers the best place that it has seen, and is drawn to that and to the swarm's:

    v ← inertia v + cognitive r₁ (own best − x) + social r₂ (swarm's best − x)
    x ← x + v

with r₁ and r₂ uniform from 0 to 1 for each gene. A step that would pass a bound goes halfway to it.

A swarm that has gathered in a local minimum cannot leave it. So, after the elitist learning of
Zhan, Zhang, Li and Chung (2009), some scouts spend their turn on the swarm's best place with one
gene disturbed.
"""

import math

import numpy as np
from numpy.random import Generator

from ...kernels.moves import fly
from ...runtime.checks import check_number
from ...runtime.types import Floats
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import Optimiser, Search, draw_seeds

# A scout's step may be coarse or fine: its deviation is a random share of the gene's range.
_WIDEST_SIGMA = 0.25
_SIGMA_OCTAVES = 8


class ParticleSwarm(Optimiser):
    """See the module's description.

    Parameters
    ----------
    inertia, cognitive, social : the three weights in the formula
    top_speed : the longest step of a gene, as a share of its range
    scouts : the share of particles that scout; 0 gives the plain swarm
    """

    def __init__(
        self,
        search: Search,
        *,
        inertia: float = 0.45,
        cognitive: float = 1.5,
        social: float = 2.0,
        top_speed: float = 0.2,
        scouts: float = 0.3,
    ) -> None:
        super().__init__(search)
        check_number("inertia", inertia, 0, math.inf, "[)")
        check_number("cognitive", cognitive, 0, math.inf, "[)")
        check_number("social", social, 0, math.inf, "[)")
        check_number("top_speed", top_speed, 0, 1, "(]")
        check_number("scouts", scouts, 0, 1)
        self._pulls = (float(inertia), float(cognitive), float(social))
        self._top_speeds = top_speed * search.codec.ranges
        self._scout_count = round(scouts * search.limits.population_size)

    def start(self, population: Population) -> None:
        self.state = {
            "velocities": np.zeros(population.genes.shape),
            "own_bests": np.asarray(population.genes, np.float64),
            "own_losses": population.losses,
        }

    def ask(self, run: Run, rng: Generator) -> Candidates:
        codec = self.search.codec
        (swarm_best,) = run.champion.genes
        positions: Floats
        positions, self._velocities = fly(
            run.members.genes,
            self.state["velocities"],
            self.state["own_bests"],
            swarm_best,
            self._pulls,
            self._top_speeds,
            codec.box,
            *draw_seeds(rng),
        )
        count = self._scout_count
        genes = (codec.size * rng.random(count)).astype(np.intp)
        sigmas = _WIDEST_SIGMA * np.exp2(-_SIGMA_OCTAVES * rng.random(count))
        steps = sigmas * codec.ranges[genes] * rng.standard_normal(count)
        positions[:count] = swarm_best
        positions[np.arange(count), genes] += steps
        return positions

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        memories = Population(scored.species, self.state["own_bests"], self.state["own_losses"])
        memories = memories.improved_by(scored)
        self.state = {
            "velocities": self._velocities,
            "own_bests": np.asarray(memories.genes, np.float64),
            "own_losses": memories.losses,
        }
        return scored
