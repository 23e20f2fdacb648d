"""A user's settings for an estimator's search, on their way to `make_toolbox` and `evolve`."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..runtime.types import Floats
from ..search.evolve import evolve
from ..search.limits import DEFAULT_GENERATIONS
from ..search.objective import Objective
from ..search.run import Run
from ..search.settings import TOOLBOX_SETTINGS, algorithm_settings, used_settings, uses_operators
from ..search.toolbox import make_toolbox

# Each value is checked by the function that it is passed on to.
SearchPlan: TypeAlias = Mapping[str, Any]

# These parameters of an estimator go to `make_toolbox` and `evolve` as they are.
_PASSED_ON = (
    *("algorithm", "encoding", "selection", "crossover", "mutation"),
    *("crossover_rate", "mutation_rate", "death_rate", "tournament_size"),
    *("cxpb", "mutpb", "elitism", "population_size", "generations", "evaluations"),
)


def make_plan(parameters: SearchPlan) -> SearchPlan:
    """What a GA-ELM's parameters ask of its search, less what they leave to the method."""
    plan = {name: parameters[name] for name in _PASSED_ON if parameters[name] is not None}
    own_settings = parameters["algorithm_settings"] or {}
    if not isinstance(own_settings, Mapping):
        raise ValueError(f"algorithm_settings must be a dict, got {own_settings!r}")
    known = algorithm_settings(plan.get("algorithm", "ga"))
    for name, value in own_settings.items():
        if name not in known:
            choices = ", ".join(known) or "none"
            raise ValueError(f"the algorithm has no setting {name!r}; it has {choices}")
        if name in plan:
            raise ValueError(f"{name} is given twice: by itself, and in algorithm_settings")
        plan[name] = value
    return plan | {"progress": parameters["verbose"]}


def run_search(
    objective: Objective,
    plan: SearchPlan,
    rng: np.random.Generator,
    defaults: SearchPlan | None = None,
    initial: Sequence[Floats] = (),
    deadline: float = math.inf,
) -> tuple[Run, list[Floats]]:
    """Search as the plan says, and return the run and its last population's arrays, best first.

    A method's `defaults` fill in what the plan leaves open, where the plan's choices can use them.
    No generation but the first starts after the `deadline`, on the clock of `time.perf_counter`.
    """
    settings = _complete(plan, defaults or {})
    if deadline < math.inf:
        settings["seconds"] = max(deadline - time.perf_counter(), 0)
    for_toolbox = {name: settings.pop(name) for name in TOOLBOX_SETTINGS if name in settings}
    toolbox = make_toolbox(objective, **for_toolbox)
    run = evolve(toolbox, initial=list(initial) or None, random_state=rng, **settings)
    ranked = sorted(run.population, key=lambda individual: individual.fitness, reverse=True)
    return run, [toolbox.decode(individual) for individual in ranked]


def _complete(plan: SearchPlan, defaults: SearchPlan) -> dict[str, Any]:
    """The plan with those defaults that it can use. A part of it that has no use is refused."""
    defaults = {"algorithm": "ga", "generations": DEFAULT_GENERATIONS, **defaults}
    if "evaluations" in plan:
        del defaults["generations"]
    settings = used_settings({**defaults, **plan})
    algorithm = settings["algorithm"]
    has_operators = uses_operators(algorithm)
    for name in plan:
        is_true_anyway = name == "encoding" and plan[name] == "real" and not has_operators
        if name not in settings and not is_true_anyway:
            label = getattr(algorithm, "__name__", algorithm)
            operators = " with these operators" if has_operators else ""
            raise ValueError(f"{name} is not used by the algorithm {label!r}{operators}")
    return settings
