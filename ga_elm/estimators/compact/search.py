"""NSGA-II over structures, steered by some of the training rows."""

import math
import time
from typing import NamedTuple

import numpy as np

from ...network.problem import Problem
from ...objectives.structure import Candidate, Fold, Genome, StructureFitness, Trainer
from ...runtime.types import Floats, Indices, Mask
from ...search.run import Run
from ..search_losses import RowsLoss
from ..search_plan import run_search
from ..search_splits import take_rows
from ..settings import Settings
from ..training import TrainingRows
from .choice import Judge, choose, front_of
from .parents import Nursery
from .variation import StructureMutation, first_structures

MOST_NEURONS = 32
_POPULATION = 32
_GENERATIONS = 2
_FOLDS = 4
_ENOUGH_HELD_ROWS = 1500  # To tell structures apart. Further folds would only take time.
_LARGEST_FOLD = 5000
_WEAKEST_INPUTS = 3
_STEPS_SHARE = 1 / 3  # Of `refine_steps`: no network of the search starts from nothing.
# Of the parents' C. Without the idle inputs, a network can often do with a lower penalty.
_C_FACTORS = (0.1, 0.3, 1.0, 3.0, 10.0)


class Found(NamedTuple):
    """What a search found, and the pooled rows that it had."""

    front: list[Candidate]
    chosen: Candidate
    run: Run
    problem: Problem


def search_structures(
    all_rows: TrainingRows,
    steering: Mask,
    trainer: Trainer,
    loss: RowsLoss,
    settings: Settings,
    deadline: float,
    rng: np.random.Generator,
) -> Found:
    """Search on the `steering` groups of rows. The others play no part."""
    rows = take_rows(all_rows, steering[all_rows.groups])
    positions = np.flatnonzero(steering[all_rows.groups])
    groups = rows.groups
    labels = _fold_labels(rows, settings, rng)
    steps = math.ceil(_STEPS_SHARE * settings.refine_steps)

    most_neurons = settings.n_hidden or MOST_NEURONS
    halfway = (time.perf_counter() + deadline) / 2
    nursery = Nursery(labels, most_neurons, trainer.activation, settings.C, steps, halfway, rng)
    parents = nursery.raise_parents(rows)
    relevance = parents.relevance
    factors = _C_FACTORS if settings.C is None else (1.0,)
    Cs = tuple(factor * parents.C for factor in factors)

    held = [np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0])]
    folds = [
        Fold(training, parent, rows.pooled.X[held_groups])
        for training, parent, held_groups in zip(parents.problems, parents.Ws, held, strict=True)
    ]
    places = np.full(len(labels), -1)
    places[np.concatenate(held)] = np.arange(np.sum(labels >= 0))
    is_held = places[groups] >= 0
    judge = Judge(loss, positions[is_held], places[groups][is_held], rows.ordered)
    genome = Genome(len(relevance), _sizes(most_neurons), Cs)
    fitness = StructureFitness(genome, trainer, folds, judge, steps, deadline)

    defaults = {
        "algorithm": "nsga2",
        "encoding": "real",
        "crossover": "uniform",
        "mutation": StructureMutation(fitness, relevance),
        "population_size": _POPULATION,
        "generations": _GENERATIONS,
    }
    size = settings.search.get("population_size", _POPULATION)
    structures = first_structures(fitness, relevance, parents.C, size)
    initial = [genome.encode(structure) for structure in structures]
    run, _ = run_search(fitness, settings.search, rng, defaults, initial, deadline)
    front, chosen = _pare_down(fitness, judge, relevance)
    return Found(front, chosen, run, rows.pooled)


def _pare_down(
    fitness: StructureFitness, judge: Judge, relevance: Floats
) -> tuple[list[Candidate], Candidate]:
    """The front and the choice, once that has been tried without each of its weakest inputs.

    An idle input costs so little that a short search may never try to do without it.
    """
    tried = set()
    while True:
        front = front_of(fitness.candidates.values())
        chosen = choose(front, judge)
        inputs = chosen.structure.inputs
        if inputs in tried or len(inputs) == 1:
            return front, chosen
        tried.add(inputs)
        weakest = sorted(inputs, key=lambda number: relevance[number])[:_WEAKEST_INPUTS]
        genes = np.tile(fitness.genome.encode(chosen.structure), (len(weakest), 1))
        genes[np.arange(len(weakest)), weakest] = 0
        fitness.many(genes)


def _fold_labels(rows: TrainingRows, settings: Settings, rng: np.random.Generator) -> Indices:
    """Each pooled row's fold, or −1 for a row that is never held out."""
    if isinstance(settings.cv, int):
        return rows.folds(settings.cv, rng)
    labels = rows.folds(max(_FOLDS, len(rows.pooled.X) // _LARGEST_FOLD), rng)
    needed = math.ceil((labels.max() + 1) * _ENOUGH_HELD_ROWS / len(labels))
    return np.where(labels > labels.max() - needed, labels, -1)  # In time order, the latest.


def _sizes(most: int) -> tuple[int, ...]:
    """From 1 to `most` neurons, each about √2 times the one before."""
    count = 1 + math.ceil(2 * math.log2(most))
    return tuple(np.unique(np.geomspace(1, most, count).round().astype(int)).tolist())
