"""Selection operators. They rank by weighted fitness, with NaN last.

Each is a function with DEAP's signature around an array form, which `in_place` describes.
"""

import math
from collections.abc import Sequence

import numpy as np

from ...kernels.draws import random_integers, uniform
from ...runtime.checks import check_integer, check_number
from ...runtime.types import Floats, Indices
from ..encodings.base import Individual
from ..seeding import draw_seed

DEATH_RATE = 0.7
_ROUNDING = 1e-9  # In floats, 0.29 × 100 is 28.999…


def selDeathList(
    individuals: Sequence[Individual], k: int, death_rate: float = DEATH_RATE
) -> list[Individual]:
    """Replace the worst `floor(death_rate × n)` individuals by random survivors.

    Parameters
    ----------
    individuals : list
        The n individuals to choose from.
    k : int
        How many to return. For k = n every survivor stays, and the order is random, so that
        neighbours mate at random. For any other k the result holds survivors only, the best first.
    death_rate : float from 0 up to, but not including, 1

    Returns
    -------
    list of k individuals, not copied
    """
    check_number("death_rate", death_rate, 0, 1, "[)")
    return _take(individuals, death_list(_losses(individuals), k, draw_seed(), death_rate))


def death_list(losses: Floats, k: int, seed: int, death_rate: float = DEATH_RATE) -> Indices:
    size = len(losses)
    deaths = min(math.floor(death_rate * size + _ROUNDING), size - 1)
    survivors = best(losses, size - deaths, seed)
    if k <= len(survivors) and k < size:
        return survivors[:k]
    stand_ins = survivors[random_integers(seed + 1, k - len(survivors), len(survivors))]
    chosen = np.concatenate((survivors, stand_ins))
    return _shuffled(chosen, seed + 2) if k == size else chosen


def selBest(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """The k best, as DEAP's `selBest`, but with ties broken at random."""
    return _take(individuals, best(_losses(individuals), k, draw_seed()))


def best(losses: Floats, k: int, seed: int) -> Indices:
    tie_breakers = uniform(seed, len(losses))
    return np.lexsort((tie_breakers, losses))[:k]


def selInverseRoulette(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """Spin a wheel k times. Each individual's share of it is proportional to 1 / loss.

    Parameters
    ----------
    individuals : list
        Those to choose from. If a loss is not positive, all losses are shifted until it is.
    k : int
        How many to return.

    Returns
    -------
    list of k individuals, not copied
    """
    return _take(individuals, roulette(_losses(individuals), k, draw_seed()))


def roulette(losses: Floats, k: int, seed: int) -> Indices:
    return _read_wheel(losses, uniform(seed, k))


def selInverseSUS(individuals: Sequence[Individual], k: int) -> list[Individual]:
    """Spin `selInverseRoulette`'s wheel once, with k evenly spaced pointers.

    This is stochastic universal sampling (Baker 1987).

    Parameters
    ----------
    individuals : list
        Those to choose from.
    k : int
        How many to return.

    Returns
    -------
    list of k individuals, in random order and not copied
    """
    return _take(individuals, universal_sampling(_losses(individuals), k, draw_seed()))


def universal_sampling(losses: Floats, k: int, seed: int) -> Indices:
    pointers = (np.arange(k) + uniform(seed, 1)) / max(k, 1)
    return _shuffled(_read_wheel(losses, pointers), seed + 1)


def tournament(losses: Floats, k: int, seed: int, tournsize: int) -> Indices:
    """The array form of DEAP's `selTournament`."""
    check_integer("tournsize", tournsize, 1)
    entrants = random_integers(seed, k * tournsize, len(losses)).reshape(k, tournsize)
    winners: Indices = entrants[np.arange(k), losses[entrants].argmin(axis=1)]
    return winners


def at_random(losses: Floats, k: int, seed: int) -> Indices:
    """The array form of DEAP's `selRandom`."""
    rows: Indices = random_integers(seed, k, len(losses))
    return rows


def _read_wheel(losses: Floats, pointers: Floats) -> Indices:
    """The row under each pointer, which is given as a share of a whole turn."""
    edges = np.cumsum(_shares(losses))
    rows: Indices = np.searchsorted(edges[:-1], pointers * edges[-1], "right")
    return rows


def _shares(losses: Floats) -> Floats:
    finite = losses[np.isfinite(losses)]
    if len(finite) == 0:
        return np.ones(len(losses))
    if finite.min() <= 0:  # 1 / loss needs positive losses: lift the least to the mean gap.
        mean_gap = np.mean(finite - finite.min())
        losses = losses - finite.min() + (mean_gap or 1)
    shares: Floats = losses.min() / losses
    return shares


def _shuffled(rows: Indices, seed: int) -> Indices:
    shuffled: Indices = rows[uniform(seed, len(rows)).argsort()]
    return shuffled


def _losses(individuals: Sequence[Individual]) -> Floats:
    losses = -np.array([individual.fitness.wvalues[0] for individual in individuals], np.float64)
    return np.where(np.isnan(losses), np.inf, losses)


def _take(individuals: Sequence[Individual], rows: Indices) -> list[Individual]:
    return [individuals[row] for row in rows.tolist()]
