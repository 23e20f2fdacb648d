"""Standard test functions, with the optimum moved away from the centre of the bounds.

Several optimisers are drawn to the centre, and look far better than they are on functions that
have their optimum there (Kudela 2023, arXiv:2301.01984).

Each formula takes points along its last axis, and has its minimum of 0 at the origin.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..runtime.checks import check_integer, check_name, check_number
from ..runtime.types import Floats
from ..search.objective import BatchObjective

_ELLIPSOID_CONDITION = 1e6


def _sphere(z: Floats) -> Floats:
    return np.asarray(np.sum(z**2, axis=-1))


def _ellipsoid(z: Floats) -> Floats:
    curvatures = np.geomspace(1, _ELLIPSOID_CONDITION, z.shape[-1])
    return np.asarray(np.sum(curvatures * z**2, axis=-1))


def _schwefel_1_2(z: Floats) -> Floats:
    return _sphere(np.cumsum(z, axis=-1))


def _rosenbrock(z: Floats) -> Floats:
    x = z + 1  # The usual formula has its minimum at (1, …, 1).
    valley = x[..., 1:] - x[..., :-1] ** 2
    return np.asarray(np.sum(100 * valley**2 + z[..., :-1] ** 2, axis=-1))


def _rastrigin(z: Floats) -> Floats:
    ripples = 10 * (1 - np.cos(2 * np.pi * z))
    return np.asarray(np.sum(z**2 + ripples, axis=-1))


def _ackley(z: Floats) -> Floats:
    radius = np.sqrt(np.mean(z**2, axis=-1))
    funnel = 20 * (1 - np.exp(-0.2 * radius))
    ripples = np.e - np.exp(np.mean(np.cos(2 * np.pi * z), axis=-1))
    return np.asarray(funnel + ripples)


def _griewank(z: Floats) -> Floats:
    periods = np.sqrt(np.arange(1, z.shape[-1] + 1))
    ripples = 1 - np.prod(np.cos(z / periods), axis=-1)
    return np.asarray(_sphere(z) / 4000 + ripples)


class _Function(NamedTuple):
    formula: Callable[[Floats], Floats]
    bound: float  # The customary domain is from −bound to bound in each dimension.


FUNCTIONS = {
    "sphere": _Function(_sphere, 100.0),
    "ellipsoid": _Function(_ellipsoid, 100.0),
    "schwefel_1_2": _Function(_schwefel_1_2, 100.0),
    "rosenbrock": _Function(_rosenbrock, 2.048),
    "rastrigin": _Function(_rastrigin, 5.12),
    "ackley": _Function(_ackley, 32.768),
    "griewank": _Function(_griewank, 600.0),
}


class ShiftedFunction(BatchObjective):
    """A standard test function whose minimum, 0, lies at a random point within its bounds.

    Parameters
    ----------
    name : str
        "sphere", "ellipsoid", "schwefel_1_2", "rosenbrock", "rastrigin", "ackley" or "griewank".
    dimension : int
        The number of variables, at least 2.
    shift : float from 0 to 1
        Each coordinate of the optimum is uniform within this share of the way from the centre to
        either bound. With 0 the optimum is the centre.
    seed : int
        Chooses the optimum.

    Attributes
    ----------
    shape, bounds
        What `make_toolbox` needs to know.
    optimum : array of shape (dimension,)

    Examples
    --------
    >>> rastrigin = ShiftedFunction("rastrigin", dimension=30)
    >>> rastrigin(rastrigin.optimum)
    0.0
    """

    def __init__(self, name: str, dimension: int = 10, shift: float = 0.8, seed: int = 0) -> None:
        self._formula, bound = check_name("test function", name, FUNCTIONS)
        check_integer("dimension", dimension, 2)
        check_number("shift", shift, 0, 1)
        check_integer("seed", seed, 0)
        self.name = name
        self.shape = (int(dimension),)
        self.bounds = (-bound, bound)
        self.optimum = shift * np.random.default_rng(seed).uniform(-bound, bound, dimension)

    def __call__(self, x: ArrayLike) -> float:
        return float(self.many(np.asarray(x)[None])[0])

    def many(self, points: ArrayLike) -> Floats:
        """The value at each row of `points`.

        Parameters
        ----------
        points : array of shape (points, dimension)
        """
        points = np.asarray(points, dtype=np.float64)
        if points.shape[1:] != self.shape:
            raise ValueError(f"each point must have shape {self.shape}, got {points.shape[1:]}")
        return self._formula(points - self.optimum)

    def fingerprint_parts(self) -> tuple[str, Floats]:
        return self.name, self.optimum
