"""The covariance matrix adaptation evolution strategy, with negative weights for the worst.

The formulas and their symbols are those of Hansen's tutorial (2016, arXiv:1604.00772). Beyond 100
dimensions only the diagonal is learnt (Ros and Hansen 2008), which takes linear time.

The search runs in a unit cube that stands for the bounds, and points outside are mirrored into it.
Once it has converged or stalled, it starts again from a random point.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ...runtime.blas import serial_blas
from ...runtime.checks import check_memory, check_number
from ...runtime.types import Floats
from ..population import Population
from ..run import Run
from ..scoring import Candidates
from .base import POPULATION_SIZE, Optimiser, Search

_MOST_FULL_DIMENSIONS = 100
_MARGIN = 0.05  # How far the rounding of a crease reaches, on either side of the bound.
_LEAST_DEVIATION = 1e-15  # A smaller step would be lost in rounding.
_MOST_DEVIATION = 1.0  # Mirroring makes a larger step no more far-reaching.
_WORST_CONDITION = 1e14
_FLAT = 1e-12  # Losses that differ by a smaller share count as equal.


class _Rates(NamedTuple):
    """The strategy's constants, which follow from the dimension and the population size."""

    weights: Floats  # For the candidates, from best to worst.
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float


class CMAES(Optimiser):
    """See the module's description.

    Parameters
    ----------
    step_size : the first standard deviation, as a share of the range between the bounds
    diagonal : whether to learn variances only; by default beyond 100 dimensions
    """

    least_population = 4

    def __init__(
        self, search: Search, *, step_size: float = 0.2, diagonal: bool | None = None
    ) -> None:
        super().__init__(search)
        check_number("step_size", step_size, 0, _MOST_DEVIATION, "(]")
        if diagonal not in (None, True, False):
            raise ValueError(f"diagonal must be True, False or None, got {diagonal!r}")
        n = search.codec.size
        self._diagonal = n > _MOST_FULL_DIMENSIONS if diagonal is None else diagonal
        if not self._diagonal:
            check_memory(f"a covariance matrix of {n:,} dimensions", 64 * n**2)
        self._step_size = step_size
        self._rates = _default_rates(n, search.limits.population_size, self._diagonal)

    @staticmethod
    def default_population(dimension: int) -> int:
        """The tutorial's, but more in many dimensions, which helps on rugged functions."""
        usual = 4 + int(3 * math.log(dimension))
        return max(usual, min(int(3 * math.sqrt(dimension)), POPULATION_SIZE))

    def start(self, population: Population) -> None:
        codec = self.search.codec
        best = population.genes[population.loss.argmin()]
        shares = (best - codec.flat_lower) / np.where(codec.ranges > 0, codec.ranges, 1)
        self._restart(_unfold(shares))

    def ask(self, run: Run, rng: Generator) -> Candidates:
        codec = self.search.codec
        self._z = _orthogonal_normals(len(run.members), codec.size, rng)
        with serial_blas:
            root = self.state["root"]
            self._y = self._z * root if self._diagonal else self._z @ root
        points = self.state["mean"] + self.state["sigma"] * self._y
        candidates: Floats = codec.flat_lower + _fold(points) * codec.ranges
        return candidates

    def tell(self, run: Run, scored: Population, rng: Generator) -> Population:
        order = scored.loss.argsort(kind="stable")
        with serial_blas:
            healthy = self._update(self._z[order], self._y[order])
        losses = scored.loss.tolist() + run.members.loss.tolist()
        is_flat = math.isclose(min(losses), max(losses), rel_tol=_FLAT)
        if is_flat or not healthy:
            self._restart(rng.random(self.search.codec.size))
        return scored

    def _restart(self, mean: Floats) -> None:
        n = len(mean)
        identity = np.ones(n) if self._diagonal else np.eye(n)
        self.state = {
            "mean": mean,
            "sigma": np.array(self._step_size, np.float64),
            "covariance": identity,
            "root": identity,  # The covariance's symmetric square root, so that y = z root.
            "p_sigma": np.zeros(n),
            "p_c": np.zeros(n),
            "age": np.array(0.0),
        }

    def _update(self, z: Floats, y: Floats) -> bool:
        """Learn from steps sorted from best to worst. Returns whether the search can go on."""
        weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = self._rates
        state = self.state
        n = z.shape[1]
        age = float(state["age"]) + 1
        positive = np.maximum(weights, 0)
        y_w = positive @ y

        # The step size grows if successive steps line up, and shrinks if they cancel.
        p_sigma = (1 - c_sigma) * state["p_sigma"]
        p_sigma += math.sqrt(c_sigma * (2 - c_sigma) * mu_eff) * (positive @ z)
        expected_norm = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))
        excess = float(np.linalg.norm(p_sigma)) / expected_norm
        sigma = float(state["sigma"]) * math.exp(min(c_sigma / d_sigma * (excess - 1), 1))

        # While the step size is catching up (h_σ = 0), the covariance's path stands still.
        p_c = (1 - c_c) * state["p_c"]
        decay = 1 - c_1 - c_mu * weights.sum()
        if excess / math.sqrt(1 - (1 - c_sigma) ** (2 * age)) < 1.4 + 2 / (n + 1):
            p_c += math.sqrt(c_c * (2 - c_c) * mu_eff) * y_w
        else:
            decay += c_1 * c_c * (2 - c_c)

        # Scaling the negative weights keeps the covariance positive definite.
        scaled = np.where(weights < 0, weights * n / (z**2).sum(axis=1), weights)
        if self._diagonal:
            learnt = c_1 * p_c**2 + c_mu * (scaled @ y**2)
        else:
            learnt = c_1 * np.outer(p_c, p_c) + c_mu * (y.T * scaled) @ y
        covariance = decay * state["covariance"] + learnt
        if self._diagonal:
            # One long step along an axis could otherwise take its variance below zero.
            covariance = np.maximum(covariance, state["covariance"] / 2)
            variances = covariance
        else:
            variances, axes = np.linalg.eigh(covariance)
        if not variances.min() * _WORST_CONDITION > variances.max():
            return False
        deviations = np.sqrt(variances)

        self.state = {
            "mean": state["mean"] + state["sigma"] * y_w,
            "sigma": np.array(min(sigma, _MOST_DEVIATION / deviations.max())),
            "covariance": covariance,
            "root": deviations if self._diagonal else (axes * deviations) @ axes.T,
            "p_sigma": p_sigma,
            "p_c": p_c,
            "age": np.array(age),
        }
        return bool(sigma * deviations.max() > _LEAST_DEVIATION)


def _fold(points: Floats) -> Floats:
    """Mirror points into the unit cube, with rounded creases, which keep the loss smooth."""
    width = 1 + 2 * _MARGIN
    mirrored = width - np.abs((points + _MARGIN) % (2 * width) - width)  # From 0 to `width`.
    near_lower = mirrored**2 / (4 * _MARGIN)
    near_upper = 1 - (width - mirrored) ** 2 / (4 * _MARGIN)
    folded = np.where(mirrored < 2 * _MARGIN, near_lower, mirrored - _MARGIN)
    return np.where(mirrored > width - 2 * _MARGIN, near_upper, folded)


def _unfold(shares: Floats) -> Floats:
    """The points that `_fold` takes to these."""
    near_lower = np.sqrt(4 * _MARGIN * shares) - _MARGIN
    near_upper = 1 + _MARGIN - np.sqrt(4 * _MARGIN * (1 - shares))
    points = np.where(shares < _MARGIN, near_lower, shares)
    return np.where(shares > 1 - _MARGIN, near_upper, points)


def _orthogonal_normals(count: int, n: int, rng: Generator) -> Floats:
    """Standard normal rows, at right angles in groups of n (Wang, Emmerich and Bäck 2014).

    They cover more directions than independent ones do, which saves evaluations.
    """
    z = rng.standard_normal((count, n))
    with serial_blas:
        for start in range(0, count, n):
            group = z[start : start + n]
            directions, triangle = np.linalg.qr(group.T)
            lengths = np.copysign(np.linalg.norm(group, axis=1), triangle.diagonal())
            group[:] = (directions * lengths).T
    return z


def _default_rates(n: int, size: int, diagonal: bool) -> _Rates:
    """Table 1 of the tutorial, from which all the numbers here come."""
    raw = math.log((size + 1) / 2) - np.log(np.arange(1, size + 1))
    good = raw[: size // 2]
    bad = raw[size // 2 :]
    mu_eff = float(good.sum() ** 2 / (good**2).sum())
    mu_eff_bad = float(bad.sum() ** 2 / (bad**2).sum())

    c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
    d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
    c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
    speed_up = (n + 2) / 3 if diagonal else 1  # Fewer entries can be learnt faster.
    c_1 = speed_up * 2 / ((n + 1.3) ** 2 + mu_eff)
    c_mu = min(1 - c_1, speed_up * 2 * (mu_eff - 1.75 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))

    limits = [1 + c_1 / c_mu, 1 + 2 * mu_eff_bad / (mu_eff + 2)]
    if not diagonal:
        limits.append((1 - c_1 - c_mu) / (n * c_mu))
    weights = np.concatenate([good / good.sum(), min(limits) * bad / -bad.sum()])
    return _Rates(weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)
