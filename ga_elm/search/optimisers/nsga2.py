"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan 2002), for objectives that return several losses."""

import numpy as np
from deap import tools
from numpy.random import Generator

from ...runtime.types import Floats, Indices
from ..operators.registered import unwrap
from ..operators.selection import selDeathList
from ..pareto import Entry, crowded_order, fittest
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from ..seeding import seeded
from .base import Optimiser, Search, draw_seeds
from .variation import CXPB, MUTPB, Breeder

_DCD_GROUP = 4  # DEAP's crowded tournament picks four winners at a time.


class NSGA2(Optimiser):
    """Parents and children compete for places, front by front and then by crowding distance.

    Parents are picked by the crowded tournament, unless the toolbox has a selection other than
    the default. A built-in selection then takes each individual's place in NSGA-II's order for
    its loss, and any other sees all the losses.

    Parameters
    ----------
    cxpb, mutpb : the probabilities that a pair is mated, and that a child is mutated
    """

    uses_operators = True
    takes_several_losses = True
    least_population = _DCD_GROUP

    def __init__(self, search: Search, *, cxpb: float = CXPB, mutpb: float = MUTPB) -> None:
        super().__init__(search)
        self._breeder = Breeder(search, cxpb, mutpb)
        selection, settings = unwrap(search.toolbox.select)
        is_default = selection is selDeathList and not settings
        self._crowded = is_default or selection is tools.selTournamentDCD

    def ask(self, run: Run, rng: Generator) -> Candidates:
        entries = crowded_order(run.members.losses, len(run.members))
        parents: Indices | None
        if self._crowded:
            parents = _crowded_tournament(entries, rng)
        else:
            parents = self._breeder.choose(_places(entries), rng)
        return self._breeder.breed(run, parents, rng).candidates

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        return fittest(run.members.join(scored), len(run.members))


def _crowded_tournament(entries: list[Entry], rng: Generator) -> Indices:
    size = len(entries)
    winners: list[Entry] = []
    with seeded(draw_seeds(rng)[0], numpy=False):
        while len(winners) < size:
            winners += tools.selTournamentDCD(entries, size - size % _DCD_GROUP)
    return np.array([winner.row for winner in winners[:size]])


def _places(entries: list[Entry]) -> Floats:
    """Each row's place, from 1: by front, and within a front the least crowded first."""
    ordered: list[Entry] = []
    for front in tools.sortNondominated(entries, len(entries)):
        ordered += sorted(front, key=lambda entry: -entry.fitness.crowding_dist)
    places = np.empty(len(entries))
    places[[entry.row for entry in ordered]] = np.arange(1, len(entries) + 1)
    return places
