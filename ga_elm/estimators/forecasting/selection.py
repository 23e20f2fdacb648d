"""Evolution of the lags and inputs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...objectives.lags import LagFitness, Moments
from ...runtime.types import Indices, Mask
from ...search.evolve import evolve
from ...search.logs import as_history
from ...search.toolbox import make_toolbox
from .learners import Examples

_POPULATION = 16
_GENERATIONS = 10
_BITS = 3  # Eight values of the ridge. A group's gene counts only by its first bit.
_FLIPS = 1.5  # The groups that a mutation switches, on average.
_JUDGED_STEPS = 6  # Neighbouring steps want the same inputs.


class Selection(NamedTuple):
    chosen: Mask  # For each group of inputs.
    log: pd.DataFrame


def evolve_inputs(folds: Sequence[tuple[Examples, Examples]], seed: int) -> Selection:
    """Each fold is a pair of training examples and later ones."""
    first = folds[0][0]
    steps = np.unique(np.linspace(0, first.Y.shape[1] - 1, _JUDGED_STEPS).astype(int))
    moments = [(_moments(earlier, steps), _moments(later, steps)) for earlier, later in folds]
    held_out = sum(len(later.X) for _, later in folds)
    # As in Akaike's criterion, a useless group gains about 1 / rows by chance.
    fitness = LagFitness(moments, first.groups, cost_per_group=1 / held_out)
    toolbox = make_toolbox(
        fitness,
        bits=_BITS,
        bounds=(0, 1),
        selection="tournament",
        crossover="uniform",
        mutation="flip_bit",
        mutation_rate=_FLIPS / fitness.shape[0],
    )
    run = evolve(toolbox, _POPULATION, _GENERATIONS, random_state=seed)
    chosen = fitness.chosen(run.weights)
    if not chosen.any():
        chosen[0] = True  # A learner needs some input.
    log = as_history(run)
    log.attrs["labels"] = {"best": "Held-out squared error, relative to no change"}
    return Selection(chosen, log)


def _moments(examples: Examples, steps: Indices) -> Moments:
    """Of the origins whose horizon lies within the series."""
    count = max(1, np.count_nonzero(examples.is_inside[:, -1]))
    return Moments.of(examples.X[:count], examples.Y[:count, steps])
