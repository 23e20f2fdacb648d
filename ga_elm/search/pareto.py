"""Comparing individuals by several losses at once."""

from dataclasses import dataclass

import moocore
import numpy as np
from deap import tools

from ..runtime.types import Floats, Indices
from .encodings.individual import Loss
from .population import Population

MOST_OBJECTIVES = 8  # The time that a hypervolume takes grows exponentially with their number.
_REFERENCE_MARGIN = 0.1  # Of each loss's range, so that the ends of a front count too.


@dataclass
class Entry:
    """A row of a population, in the form that DEAP's selections take."""

    row: int
    fitness: Loss


def crowded_order(losses: Floats, count: int) -> list[Entry]:
    """The best `count` rows, front by front, as DEAP's `selNSGA2` chooses and marks them."""
    entries = [Entry(row, Loss(values)) for row, values in enumerate(losses.tolist())]
    is_finite = np.isfinite(losses[:, 0]).tolist()
    finite = [entry for entry in entries if is_finite[entry.row]]
    failed = [entry for entry in entries if not is_finite[entry.row]]
    for entry in failed:  # DEAP would compute ∞ − ∞.
        entry.fitness.crowding_dist = 0.0
    sorting = "log" if losses.shape[1] > 1 else "standard"  # The quick one needs two objectives.
    chosen: list[Entry] = tools.selNSGA2(finite, count, sorting) if finite else []
    return (chosen + failed)[:count]


def fittest(population: Population, count: int) -> Population:
    """The best `count` individuals, by one loss or by several."""
    if population.objectives == 1:
        return population.take(population.loss.argsort(kind="stable")[:count])
    return population.take([entry.row for entry in crowded_order(population.losses, count)])


def front_rows(losses: Floats) -> Indices:
    """The rows that no other dominates, one for each distinct point, by their first loss."""
    finite = np.flatnonzero(np.isfinite(losses[:, 0]))
    rows = finite[moocore.is_nondominated(losses[finite])]
    ordered: Indices = rows[losses[rows, 0].argsort(kind="stable")]
    return ordered


def hypervolume(losses: Floats, reference_point: Floats) -> float:
    """The volume that the rows dominate, up to the reference point (Zitzler and Thiele 1999)."""
    inside = losses[(losses < reference_point).all(axis=1)]
    return float(moocore.hypervolume(inside, ref=reference_point)) if len(inside) else 0.0


def default_reference_point(losses: Floats) -> Floats:
    """A little worse than the worst of each loss."""
    finite = losses[np.isfinite(losses[:, 0])]
    ranges = np.ptp(finite, axis=0)
    point: Floats = finite.max(axis=0) + _REFERENCE_MARGIN * np.where(ranges > 0, ranges, 1)
    return point
