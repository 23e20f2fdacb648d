"""How operators and optimisers move a population of real vectors, a row for each individual.

In NumPy these formulas take up to twenty passes over the population, which costs more than
scoring small networks does. Their callers'
files explain them.
"""

from typing import TypeAlias

import numpy as np

from ..runtime.types import Floats, Indices
from .compiled import allocating_kernel, kernel
from .draws import below, halves_of, happens, random_word

Box: TypeAlias = tuple[Floats, Floats]  # The lower and upper bound of each column.


@kernel
def spread_genes(first: Floats, second: Floats, places: Indices, spreads: Floats, box: Box) -> None:
    """At these flat places, scale the gap between two parents about its middle, within bounds.

    A spread of 1 keeps the genes, and one of −1 swaps them.
    """
    lower, upper = box
    for index in range(len(places)):
        row, gene = divmod(places[index], first.shape[1])
        one = first[row, gene]
        other = second[row, gene]
        move = (spreads[index] - 1) * (one - other) / 2
        first[row, gene] = min(max(one + move, lower[gene]), upper[gene])
        second[row, gene] = min(max(other - move, lower[gene]), upper[gene])


@kernel
def shift_genes(points: Floats, places: Indices, steps: Floats, box: Box) -> None:
    """Move the genes at these flat places by shares of their range, within bounds."""
    lower, upper = box
    for index in range(len(places)):
        row, gene = divmod(places[index], points.shape[1])
        moved = points[row, gene] + steps[index] * (upper[gene] - lower[gene])
        points[row, gene] = min(max(moved, lower[gene]), upper[gene])


@allocating_kernel
def differential_trials(
    points: Floats,
    partners: tuple[Indices, Indices, Indices],
    weights: Floats,
    rates: Floats,
    box: Box,
    seed: int,
) -> Floats:
    """DE/pbest/1/bin. A gene that would pass a bound goes halfway to it."""
    size, length = points.shape
    lower, upper = box
    trials = np.empty((size, length))
    for row in range(size):
        x = points[row]
        leader = points[partners[0][row]]
        a = points[partners[1][row]]
        b = points[partners[2][row]]
        weight = weights[row]
        rate = rates[row]
        trial = trials[row]
        certain = np.int64(below(random_word(seed + 1, row), length))  # One gene always crosses.
        for gene in range(length):
            mutant = leader[gene] + weight * (a[gene] - b[gene])
            mutant = (x[gene] + lower[gene]) / 2 if mutant < lower[gene] else mutant
            mutant = (x[gene] + upper[gene]) / 2 if mutant > upper[gene] else mutant
            crosses = happens(random_word(seed, row * length + gene), rate) | (gene == certain)
            trial[gene] = mutant if crosses else x[gene]
    return trials


@allocating_kernel
def fly(
    positions: Floats,
    velocities: Floats,
    own_bests: Floats,
    swarm_best: Floats,
    pulls: tuple[float, float, float],
    top_speeds: Floats,
    box: Box,
    seed: int,
) -> tuple[Floats, Floats]:
    """A particle swarm's next positions and velocities."""
    size, length = positions.shape
    inertia, cognitive, social = pulls
    lower, upper = box
    new_positions = np.empty((size, length))
    new_velocities = np.empty((size, length))
    for row in range(size):
        for gene in range(length):
            x = positions[row, gene]
            r1, r2 = halves_of(random_word(seed, row * length + gene))
            velocity = inertia * velocities[row, gene]
            velocity += cognitive * r1 * (own_bests[row, gene] - x)
            velocity += social * r2 * (swarm_best[gene] - x)
            velocity = min(max(velocity, -top_speeds[gene]), top_speeds[gene])
            moved = x + velocity
            moved = (x + lower[gene]) / 2 if moved < lower[gene] else moved
            moved = (x + upper[gene]) / 2 if moved > upper[gene] else moved
            new_positions[row, gene] = moved
            new_velocities[row, gene] = moved - x
    return new_positions, new_velocities


@allocating_kernel
def hunt(wolves: Floats, leaders: Floats, a: float, seed: int) -> Floats:
    """The grey wolves' next positions."""
    size, length = wolves.shape
    moved = np.zeros((size, length))
    for row in range(size):
        for rank in range(len(leaders)):
            for gene in range(length):
                r1, r2 = halves_of(random_word(seed + rank, row * length + gene))
                distance = abs(2 * r2 * leaders[rank, gene] - wolves[row, gene])
                step = a * (2 * r1 - 1) * distance
                moved[row, gene] += (leaders[rank, gene] - step) * (1 / len(leaders))
    return moved
