"""One generation: select, vary, evaluate, keep the elite."""

import math
import random
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

from ..runtime.meter import meter
from .evaluation import as_loss, batch_map, registered_evaluator
from .individual import Individual
from .seeding import seeded
from .selection import loss_of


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
        toolbox, draw, before = self.toolbox, random.random, meter.evaluations
        last = before + budget
        with seeded(self.seed, 2 * number):
            parents = list(toolbox.select(population, len(population)))
            children = list(map(toolbox.clone, parents))
            # Operators may score networks too. Keep one evaluation for each child before them.
            for i in range(1, len(children), 2):
                if draw() < self.cxpb and meter.evaluations + i <= last:
                    children[i - 1], children[i] = toolbox.mate(children[i - 1], children[i])
            for i, child in enumerate(children):
                if draw() < self.mutpb and meter.evaluations + i < last:
                    (children[i],) = toolbox.mutate(child)
        spent = meter.evaluations - before
        changed = [i for i, child in enumerate(children) if child != parents[i]]
        changed = changed[: int(max(0, min(budget - spent, len(changed))))]
        self.evaluate([children[i] for i in changed], number)
        for i in changed:
            parents[i] = children[i]
        cut_short = spent + len(children) > budget
        return Generation(self._with_elite(parents, population), spent + len(changed), cut_short)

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
        elite = sorted(old, key=loss_of)[: self.elitism]
        return elite + sorted(children, key=loss_of)[: -self.elitism]
