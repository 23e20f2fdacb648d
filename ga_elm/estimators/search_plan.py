"""A user's settings for an estimator's search, on their way to `make_toolbox` and `evolve`."""

import inspect
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from ..runtime.types import Floats
from ..search.evolve import evolve
from ..search.objective import Objective
from ..search.run import Run
from ..search.settings import used_settings
from ..search.toolbox import make_toolbox

# Each value is checked by the function that it is passed on to.
SearchPlan: TypeAlias = Mapping[str, Any]

_TOOLBOX_SETTINGS = inspect.signature(make_toolbox).parameters.keys()


def run_search(
    objective: Objective,
    plan: SearchPlan,
    rng: np.random.Generator,
    defaults: SearchPlan | None = None,
    initial: Sequence[Floats] = (),
) -> tuple[Run, list[Floats]]:
    """Search as the plan says, and return the run and its last population's arrays, best first.

    A method's `defaults` fill in what the plan leaves open, where the plan's choices can use them.
    """
    settings = used_settings({**(defaults or {}), **plan}) | dict(plan)
    for_toolbox = {name: settings.pop(name) for name in settings.keys() & _TOOLBOX_SETTINGS}
    toolbox = make_toolbox(objective, **for_toolbox)
    if initial:
        starts = iter(initial)
        toolbox.register("individual", lambda: toolbox.encode(next(starts)))
    run = evolve(toolbox, random_state=rng, **settings)
    ranked = sorted(run.population, key=lambda individual: individual.fitness, reverse=True)
    return run, [toolbox.decode(individual) for individual in ranked]
