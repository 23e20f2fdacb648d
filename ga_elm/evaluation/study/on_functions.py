"""A function as a study's problem: minimise its loss, or approach the front of its losses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...runtime.files import Document
from ...runtime.types import Floats
from ...search.evolve import evolve
from ...search.objective import Objective
from ...search.run import Run
from ...search.toolbox import make_toolbox
from ..running import Outcome
from ..running.copies import fresh_copy
from .measure import FUNCTION_VALUE, HYPERVOLUME
from .settings import Settings, pick


@dataclass(frozen=True, eq=False)
class FunctionProblem:
    """A function, with the one reference point of all its fronts if it has several losses."""

    objective: Objective
    reference_point: list[float] | None

    @classmethod
    def probe(
        cls, objective: Objective, settings: Settings, reference_point: list[float] | None
    ) -> Self:
        """Count the function's losses. By default, random points set the reference point."""
        toolbox = make_toolbox(
            fresh_copy(objective), encoding="real", **pick(settings, ["shape", "bounds"])
        )
        few = evolve(toolbox, 2, 0, algorithm="random", random_state=0)
        losses = few.members.objectives
        if reference_point is not None and (losses == 1 or len(reference_point) != losses):
            raise ValueError(
                f"reference_point is for a function with {len(reference_point)} losses, "
                f"but this one has {losses}"
            )
        if losses > 1 and reference_point is None:
            many = evolve(toolbox, generations=0, algorithm="random", random_state=0)
            reference_point = np.asarray(many.reference_point).tolist()
        return cls(objective, reference_point)

    @property
    def identity(self) -> Objective:
        return self.objective

    @property
    def scoring(self) -> Document:
        if self.reference_point is None:
            return {"loss": FUNCTION_VALUE, "function": True}
        return {"loss": HYPERVOLUME, "function": True, "reference_point": self.reference_point}

    def instance(self, settings: Settings, seed: int) -> Self:
        return replace(self, objective=fresh_copy(self.objective))

    @property
    def search_settings(self) -> Settings:
        return {} if self.reference_point is None else {"reference_point": self.reference_point}

    def outcome(self, run: Run, log: pd.DataFrame, best_arrays: dict[int, Floats]) -> Outcome:
        scores: Document = {"train_loss": float(run.loss), "scored_on": self.scoring["loss"]}
        if self.reference_point is not None:
            scores[HYPERVOLUME] = float(log[HYPERVOLUME].iloc[-1])
            scores["front"] = [[*map(float, member.fitness.values)] for member in run.front]
        return Outcome(scores, log)
