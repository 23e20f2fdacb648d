"""One generation: select, vary, evaluate, keep the elite."""

import math
import random
from contextlib import nullcontext
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, NamedTuple

from ..runtime.meter import meter
from .encodings.individual import Individual
from .evaluation import as_loss, batch_map, registered_evaluator
from .operators.selection import loss_of
from .seeding import seeded
from .toolbox import is_built_in

_MERIT = attrgetter("fitness.wvalues")


class Generation(NamedTuple):
    population: list[Individual]
    nevals: int
    cut_short: bool = False  # By the budget of evaluations.


@dataclass(frozen=True)
class Breeder:
    toolbox: Any
    seed: int
    population_size: int
    cxpb: float
    mutpb: float
    elitism: int

    def first(self) -> Generation:
        before = meter.evaluations
        with seeded(self.seed, 0):
            population = list(self.toolbox.population(n=self.population_size))
        if not all(isinstance(individual, Individual) for individual in population):
            raise TypeError("toolbox.population must use toolbox.individual or toolbox.encode")
        nevals = meter.evaluations - before + len(population)
        self.evaluate(population, 0)
        if min(map(loss_of, population)) == math.inf:
            raise ValueError("the objective is NaN or infinite for the whole first population")
        return Generation(population, nevals)

    def next(self, population: list[Individual], number: int, budget: float) -> Generation:
        """Children that the budget cannot pay for give way to their parents."""
        toolbox, before, refusals = self.toolbox, meter.evaluations, meter.refusals
        operators = toolbox.select, toolbox.mate, toolbox.mutate
        with seeded(self.seed, 2 * number, numpy=not all(map(is_built_in, operators))):
            parents = list(toolbox.select(population, len(population)))
            children = list(map(toolbox.clone, parents))
            self._vary(children, before + budget)
        spent = meter.evaluations - before
        changed = [i for i, child in enumerate(children) if child != parents[i]]
        paid = changed[: int(max(0, min(budget - spent, len(changed))))]
        cut_short = meter.refusals > refusals or len(paid) < len(changed)
        self.evaluate([children[i] for i in paid], number)
        for i in paid:
            parents[i] = children[i]
        return Generation(self._with_elite(parents, population), spent + len(paid), cut_short)

    def _vary(self, children: list[Individual], limit: float) -> None:
        """Like DEAP's `varAnd`. Operators that score networks stop short of the meter's limit."""
        mate, mutate, draw, outer = (
            self.toolbox.mate,
            self.toolbox.mutate,
            random.random,
            meter.limit,
        )

        def affordable(child: int) -> bool:
            meter.limit = limit - child  # Each child so far may need an evaluation.
            return meter.affords(1)

        free = limit == math.inf
        try:
            for i in range(1, len(children), 2):
                if draw() < self.cxpb and (free or affordable(i)):
                    children[i - 1], children[i] = mate(children[i - 1], children[i])
            for i, child in enumerate(children):
                if draw() < self.mutpb and (free or affordable(i)):
                    (children[i],) = mutate(child)
        finally:
            meter.limit = outer

    def reproduces(self, individual: Individual) -> bool:
        """Whether the stored loss comes out again."""
        twins = [self.toolbox.clone(individual) for _ in range(2)]
        self.evaluate(twins, 0)
        first, second = map(loss_of, twins)
        return first != second or math.isclose(
            first, loss_of(individual), rel_tol=2e-4
        )  # Or noisy.

    def evaluate(self, individuals: list[Individual], number: int) -> None:
        toolbox = self.toolbox
        evaluator = registered_evaluator(toolbox.evaluate)
        batched = evaluator and evaluator.batched and getattr(toolbox.map, "func", 0) is batch_map
        # Other objectives may draw random numbers. A batched one need not hold up other threads.
        with nullcontext() if batched else seeded(self.seed, 2 * number + 1):
            values = list(toolbox.map(toolbox.evaluate, individuals))
        for individual, value in zip(individuals, values, strict=True):
            individual.fitness.wvalues = (-(value[0] if batched else as_loss(value)),)

    def _with_elite(self, children: list[Individual], old: list[Individual]) -> list[Individual]:
        """Put the best of the old generation in the place of the worst children."""
        if not self.elitism:
            return children
        elite = sorted(old, key=_MERIT, reverse=True)[: self.elitism]
        return elite + sorted(children, key=_MERIT, reverse=True)[: -self.elitism]
