"""Scores a run's candidates through its toolbox, and pays for them from its budget."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import TypeAlias

import numpy as np
from deap.base import Toolbox

from ..kernels.population import Genes
from ..runtime.types import Floats
from .budget import Budget
from .encodings.base import Individual
from .evaluation import batch_map, loss_matrix, registered_evaluator
from .operators.registered import unwrap
from .population import Population, Species, set_fitnesses
from .seeding import seeded

Candidates: TypeAlias = Genes | Sequence[Individual]


class Scorer:
    """The one way from a run to its objective.

    It also lends the global generators to users' code: the even streams of the seed to
    operators, and the odd ones to the objective.
    """

    def __init__(
        self, toolbox: Toolbox, seed: int, budget: Budget, check_count: Callable[[int], None]
    ) -> None:
        self.budget = budget
        self.objectives: int | None = None  # Known after the first evaluation.
        self._check_count = check_count  # Of the losses that the objective returns.
        self._toolbox = toolbox
        self._seed = seed
        self._evaluator = toolbox.evaluator
        maps_in_batches = unwrap(toolbox.map)[0] is batch_map
        self._direct = maps_in_batches and registered_evaluator(toolbox.evaluate) is self._evaluator
        # Our own objectives draw no random numbers, so they need not hold up other threads' runs.
        is_ours = type(self._evaluator.objective).__module__.startswith("ga_elm.")
        self._needs_generators = not (self._direct and is_ours)

    @contextmanager
    def operating(self, generation: int, numpy: bool = True) -> Iterator[None]:
        """For code that makes individuals: its draws are seeded, and what it scores is charged."""
        with (
            seeded(self._seed, 2 * generation, numpy),
            self._evaluator.charging(self.budget, self._toolbox),
        ):
            yield

    def score(self, candidates: Candidates, species: Species, generation: int | None) -> Population:
        """Score and pay. With no generation, the caller has seeded the global generators."""
        codec = species.codec
        individuals = None
        if isinstance(candidates, np.ndarray):
            genes = codec.repair(candidates)
        else:
            individuals = list(candidates)
            genes = codec.genes_of(individuals)
        if len(genes) == 0:
            return Population(species, genes, np.empty((0, self.objectives or 1)), individuals)

        lends = self._needs_generators and generation is not None
        with seeded(self._seed, 2 * (generation or 0) + 1) if lends else nullcontext():
            if self._direct:
                losses = self._evaluator.score_rows(genes, codec)
            else:
                individuals = individuals or [species.individual(row) for row in genes]
                values = self._toolbox.map(self._toolbox.evaluate, individuals)
                losses = loss_matrix(list(values), len(genes))
        self.budget.spend(len(genes))
        self._check_objectives(losses)
        if individuals:
            set_fitnesses(individuals, losses)
        return Population(species, genes, losses, individuals)

    def _check_objectives(self, losses: Floats) -> None:
        found = losses.shape[1]
        if self.objectives is None:
            self._check_count(found)
        elif self.objectives != found:
            raise ValueError(f"the objective returned {self.objectives} losses, and then {found}")
        self.objectives = found
        if found > 1:  # An individual that failed on one objective must not shine on another.
            losses[np.isinf(losses).any(axis=1)] = np.inf
