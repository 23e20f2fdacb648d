"""When a run ends, and how far along it is."""

import math
from dataclasses import dataclass

from ..runtime.checks import check_integer, check_number
from .run import Run

DEFAULT_GENERATIONS = 100
_IDLE_GENERATIONS = 200  # So many without a new individual end a run that has no last generation.
_OPEN_HORIZON = 500  # For a run with no planned end: the generations in the grey wolf's paper.


@dataclass(frozen=True)
class Limits:
    """The stopping rules of `evolve`, for a run with `population_size` individuals."""

    population_size: int
    generations: int | None
    evaluations: int | None
    seconds: float | None
    target: float | None
    stagnation: int | None

    def __post_init__(self) -> None:
        if self.generations is not None:
            check_integer("generations", self.generations, 0)
        if self.evaluations is not None:
            check_integer("evaluations", self.evaluations, self.population_size)
        if self.stagnation is not None:
            check_integer("stagnation", self.stagnation, 1)
        if self.seconds is not None:
            check_number("seconds", self.seconds, 0, math.inf, "[)")
        if self.target is not None:
            check_number("target", self.target, -math.inf, math.inf)

    def reached(self, run: Run) -> str | None:
        """The name of the first rule that ends the run, if any does."""
        if self.target is not None and run.loss <= self.target:
            return "target"
        if self.generations is not None and run.generation >= self.generations:
            return "generations"
        if self.evaluations is not None and run.evaluations >= self.evaluations:
            return "evaluations"
        if self.seconds is not None and run.elapsed >= self.seconds:
            return "seconds"
        if self.stagnation is not None and run.generation - run.last_improved >= self.stagnation:
            return "stagnation"
        if self.generations is None and run.generation - run.last_evaluated >= _IDLE_GENERATIONS:
            return "converged"
        return None

    @property
    def horizon(self) -> int:
        """The generations to plan for, if each scores a whole population."""
        plans = []
        if self.generations is not None:
            plans.append(self.generations)
        if self.evaluations is not None:
            plans.append(math.ceil(self.evaluations / self.population_size) - 1)
        return int(max(min(plans, default=_OPEN_HORIZON), 1))

    def progress(self, run: Run) -> float:
        """From 0 to 1. Time counts only if nothing else can, as it differs from run to run."""
        if self.generations is None and self.evaluations is None and self.seconds:
            return min(run.elapsed / self.seconds, 1.0)
        return min(run.generation / self.horizon, 1.0)
