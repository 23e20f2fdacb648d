"""Where the search for structures starts, and how it moves. Both follow the inputs' relevance."""

import random
from collections.abc import MutableSequence
from dataclasses import dataclass

import numpy as np

from ...objectives.structure import Structure, StructureFitness
from ...runtime.threads import thread_map
from ...runtime.types import Floats
from .parents import LIKELY_RELEVANCE

_LEAST_RELEVANCE = 0.01  # So that every input has a chance to be added.
_FEW_INPUTS = 5  # With more, the rough loss no longer tells the best from the rest.
_RIVALS = 8  # The most relevant inputs, among which each step of forward selection chooses.
_TRIES = 10  # For a structure that has not been scored yet.


def order_of_entry(fitness: StructureFitness, relevance: Floats, C: float) -> list[int]:
    """All inputs: first a few by forward selection on the rough loss, then the rest by relevance.

    Inputs that say the same share their relevance, so the most relevant few are not the best few.
    """
    waiting: list[int] = np.argsort(-relevance, kind="stable").tolist()
    entered: list[int] = []
    neurons = fitness.genome.sizes[-1]
    while len(entered) < _FEW_INPUTS and len(waiting) > 1 and not fitness.is_late():
        rivals = waiting[:_RIVALS]
        trials = [Structure(tuple(sorted([*entered, rival])), neurons, C) for rival in rivals]
        best = int(np.argmin(thread_map(fitness.rough_loss, trials)))
        entered.append(waiting.pop(best))
    return entered + waiting


def first_structures(
    fitness: StructureFitness, relevance: Floats, C: float, count: int
) -> list[Structure]:
    """The likely inputs at several sizes, and the best few, the most promising first."""
    genome = fitness.genome
    ranked = np.argsort(-relevance, kind="stable").tolist()
    entering = order_of_entry(fitness, relevance, C)
    likely = int(np.sum(relevance >= LIKELY_RELEVANCE))
    largest = genome.sizes[-1]
    middle = genome.sizes[2 * len(genome.sizes) // 3]

    def top(inputs: int, neurons: int, C: float = C) -> Structure:
        return Structure(tuple(sorted(ranked[: max(inputs, 1)])), neurons, C)

    def best(inputs: int, neurons: int) -> Structure:
        return Structure(tuple(sorted(entering[:inputs])), neurons, C)

    structures = [top(likely, largest), best(1, genome.sizes[0]), top(len(ranked), largest)]
    structures += [top(likely, neurons) for neurons in genome.sizes[-3::-2]]
    structures += [top(likely, largest, other) for other in genome.Cs[1:4]]
    structures += [top(inputs, middle) for inputs in (likely + 1, likely - 1, likely - 2)]
    few = range(1, min(likely, _FEW_INPUTS) + 1)
    small = [neurons for neurons in genome.sizes[::-2] if neurons < largest / 2]
    structures += [best(inputs, neurons) for neurons in [*small, 1] for inputs in few]
    structures += [top(likely, neurons) for neurons in genome.sizes]
    fewer = np.geomspace(1, likely, count).round().astype(int).tolist()
    structures += [best(inputs, middle) for inputs in fewer]
    return list(dict.fromkeys(structures))[:count]


@dataclass(frozen=True, eq=False)
class StructureMutation:
    """Adds or drops an input, or takes the size or the penalty a step up or down."""

    fitness: StructureFitness
    relevance: Floats

    def __call__(self, individual: MutableSequence[float]) -> tuple[MutableSequence[float]]:
        genome = self.fitness.genome
        structure = genome.decode(np.array(individual))
        for _ in range(_TRIES):
            structure = self._neighbour(structure)
            if structure not in self.fitness.candidates:
                break
        individual[:] = genome.encode(structure).tolist()
        return (individual,)

    def _neighbour(self, structure: Structure) -> Structure:
        genome = self.fitness.genome
        inputs, neurons, C = structure
        relevance = self.relevance.clip(_LEAST_RELEVANCE)
        unused = sorted(set(range(genome.input_count)) - set(inputs))
        match random.choice(["add", "drop", "size", "penalty"]):
            case "add" if unused:
                added = random.choices(unused, relevance[unused].tolist())
                return Structure(tuple(sorted([*inputs, *added])), neurons, C)
            case "drop" if len(inputs) > 1:
                dropped = random.choices(inputs, (relevance[list(inputs)] ** -2).tolist())
                return Structure(tuple(sorted(set(inputs) - set(dropped))), neurons, C)
            case "penalty":
                return Structure(inputs, neurons, genome.Cs[_next_to(C, genome.Cs)])
        return Structure(inputs, genome.sizes[_next_to(neurons, genome.sizes)], C)


def _next_to(value: float, ladder: tuple[float, ...]) -> int:
    place = ladder.index(value) + random.choice([-1, 1])
    return min(max(place, 0), len(ladder) - 1)
