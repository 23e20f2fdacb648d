"""The one loop under every optimiser."""

from collections.abc import Sequence

from ..runtime.types import Floats
from .encodings.base import Individual
from .monitor import Monitor
from .optimisers.base import Optimiser
from .pareto import fittest
from .seeding import Generators
from .start import first_population


def optimise(
    optimiser: Optimiser, monitor: Monitor, initial: Sequence[Individual | Floats], seed: int
) -> None:
    """Ask, score and tell, until the monitor has a reason to stop."""
    scorer = optimiser.search.scorer
    generators = Generators(seed)
    run = monitor.run
    if run is None:
        rng = generators.of_generation(0)
        species, candidates = first_population(optimiser.search, initial, rng)
        population = scorer.score(candidates, species, generation=0)
        optimiser.start(population)
        run = monitor.add(population, population, optimiser.state)

    while monitor.stop_reason is None:
        generation = run.generation + 1
        rng = generators.of_generation(generation)
        candidates = optimiser.ask(run, rng)
        affordable = scorer.budget.affordable(len(candidates))
        scored = scorer.score(candidates[:affordable], run.members.species, generation)
        if affordable == len(candidates):
            population = optimiser.tell(run, scored, rng)
        else:  # The budget ends here, so optimisers need not cope with half a generation.
            population = fittest(run.members.join(scored), len(run.members))
        run = monitor.add(population, scored, optimiser.state)
