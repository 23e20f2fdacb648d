"""Loops over a population, a row for each individual, that NumPy would need several passes for."""

import math
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ..runtime.types import Floats, Indices
from .compiled import allocating_kernel, kernel
from .draws import happens, random_word

Genes: TypeAlias = NDArray[Any]  # Bytes or floats, whichever the encoding uses.


@kernel
def swap_blocks(first: Genes, second: Genes, rate: float, seed: int) -> None:
    """Swap each row of two equally shaped matrices with probability `rate`."""
    if first.shape != second.shape or not 0 <= rate <= 1:
        raise ValueError("parents must be equally long, and indpb from 0 to 1")
    for row in range(len(first)):
        if happens(random_word(seed, row), rate):
            for place in range(first.shape[1]):
                kept = first[row, place]
                first[row, place] = second[row, place]
                second[row, place] = kept


@kernel
def swap_between(first: Genes, second: Genes, starts: Indices, stops: Indices) -> None:
    """In each row of two equally shaped matrices, swap the slice from its start to its stop."""
    for row in range(len(first)):
        one = first[row, starts[row] : stops[row]]
        other = second[row, starts[row] : stops[row]]
        for place in range(len(one)):
            kept = one[place]
            one[place] = other[place]
            other[place] = kept


@allocating_kernel
def pair_up(parents: Indices, rate: float, seed: int) -> tuple[Indices, int]:
    """Let each two neighbours mate with probability `rate`. Also returns how many pairs do.

    The result lists the first partners, then the second ones, and then those that stay single.
    """
    pairs = 0
    for pair in range(len(parents) // 2):
        pairs += 1 if happens(random_word(seed, pair), rate) else 0
    ordered = np.empty_like(parents)
    ordered[-1] = parents[-1]  # In case their number is odd.
    mated = 0
    for pair in range(len(parents) // 2):
        if happens(random_word(seed, pair), rate):
            ordered[mated] = parents[2 * pair]
            ordered[pairs + mated] = parents[2 * pair + 1]
            mated += 1
        else:
            place = 2 * (pairs + pair - mated)
            ordered[place] = parents[2 * pair]
            ordered[place + 1] = parents[2 * pair + 1]
    return ordered, pairs


@allocating_kernel
def gather_rows(first: Genes, second: Genes, rows: Indices) -> Genes:
    """`np.concatenate([first, second])[rows]`, with no copy in between."""
    gathered = np.empty((len(rows), first.shape[1]), first.dtype)
    for index in range(len(rows)):
        row = rows[index]
        source = first[row] if row < len(first) else second[row - len(first)]
        target = gathered[index]
        for place in range(len(source)):
            target[place] = source[place]
    return gathered


@allocating_kernel
def changed_rows(children: Genes, population: Genes, parents: Indices) -> Indices:
    """The rows of `children` that differ from their rows, `parents`, of the population."""
    changed = np.empty(len(children), np.int64)
    count = 0
    for row in range(len(children)):
        child = children[row]
        parent = population[parents[row]]
        for place in range(len(child)):
            if child[place] != parent[place]:
                changed[count] = row
                count += 1
                break
    return changed[:count]


@allocating_kernel
def clip_rows(points: Floats, lower: Floats, upper: Floats) -> Floats:
    """`np.clip`, which is several times slower when the bounds are arrays."""
    clipped = np.empty(points.shape)
    for row in range(points.shape[0]):
        for place in range(points.shape[1]):
            value = points[row, place]
            value = lower[place] if value < lower[place] else value
            clipped[row, place] = upper[place] if value > upper[place] else value
    return clipped


@allocating_kernel
def typical_distance(points: Floats, ranges: Floats) -> float:
    """The root mean square difference between two rows, in shares of each column's range."""
    size, length = points.shape
    sums = np.zeros(length)
    squares = np.zeros(length)
    for row in range(1, size):
        for place in range(length):
            offset = points[row, place] - points[0, place]  # Keeps the digits of a tiny spread.
            sums[place] += offset
            squares[place] += offset * offset
    total = 0.0
    for place in range(length):
        if ranges[place] > 0:
            total += (squares[place] - sums[place] ** 2 / size) / ranges[place] ** 2
    variance = max(total, 0.0) / (max(size - 1, 1) * length)
    return math.sqrt(2 * variance)


@kernel
def summarise(losses: Floats) -> tuple[float, float, float]:
    """The least, mean and standard deviation of the finite losses (Welford 1962)."""
    least = math.inf
    count = 0
    mean = 0.0
    squares = 0.0
    for loss in losses:
        if loss < math.inf:
            least = min(least, loss)
            count += 1
            offset = loss - mean
            mean += offset / count
            squares += offset * (loss - mean)
    if count == 0:
        return math.inf, math.inf, math.nan
    return least, mean, math.sqrt(squares / count)
