"""Selection operators with DEAP's signature. They rank by weighted fitness, with NaN last."""

import math
import random
from collections.abc import Sequence
from typing import Any

import numpy as np

from ...runtime.checks import check_number


def selDeathList(individuals: Sequence[Any], k: int, death_rate: float = 0.7) -> list[Any]:
    """Replace the worst `floor(death_rate × n)` individuals by random survivors.

    For k = n every survivor stays, and the order is random so that neighbours mate at random.
    For any other k the result holds survivors only, the best first.
    """
    check_number("death_rate", death_rate, 0, 1, "[)")
    n = len(individuals)
    deaths = min(math.floor(death_rate * n + 1e-9), n - 1)  # 0.29 × 100 is 28.999… in floats.
    survivors = selBest(individuals, n - deaths)
    chosen = survivors[:k] + random.choices(survivors, k=max(0, k - len(survivors)))
    return _shuffled(chosen) if k == n else chosen


def selBest(individuals: Sequence[Any], k: int) -> list[Any]:
    """The k best, as DEAP's `selBest`, but with ties broken at random."""
    return sorted(_shuffled(individuals), key=loss_of)[:k]


def selInverseRoulette(individuals: Sequence[Any], k: int) -> list[Any]:
    """Spin a wheel k times. Each individual's share is proportional to 1 / loss."""
    return random.choices(individuals, _shares(individuals).tolist(), k=k)


def selInverseSUS(individuals: Sequence[Any], k: int) -> list[Any]:
    """Stochastic universal sampling: the same wheel, spun once, with k evenly spaced pointers."""
    edges = np.cumsum(_shares(individuals))
    pointers = (np.arange(k) + random.random()) / max(k, 1) * edges[-1]
    return _shuffled([individuals[i] for i in np.searchsorted(edges[:-1], pointers, "right")])


def loss_of(individual: Any) -> float:
    loss = -individual.fitness.wvalues[0]
    return loss if loss == loss else math.inf


def _shares(individuals: Sequence[Any]) -> np.ndarray:
    losses = np.array([loss_of(individual) for individual in individuals])
    finite = losses[np.isfinite(losses)]
    if len(finite) == 0:
        return np.ones(len(losses))
    if finite.min() <= 0:  # 1 / loss needs positive losses: lift the least to the mean gap.
        losses = losses - finite.min() + (np.mean(finite - finite.min()) or 1)
    return losses.min() / losses


def _shuffled(items: Sequence[Any]) -> list[Any]:
    draw = random.random
    return sorted(items, key=lambda _: draw())  # Twice as fast as `random.shuffle`.
