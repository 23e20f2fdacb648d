"""Radial neurons and ramps, as steps of a model."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...kernels.radial import SHAPES, apply_shape, radial_outputs
from ...runtime.types import Floats, Indices


def kernel_matrix(
    points: Floats, centres: Floats, shape: str, slopes: Floats | None = None
) -> Floats:
    """k(|point − centre|²) for each pair, in their precision. `slopes` receives k′."""
    return _of_distances(_lift_points(points) @ _lift_centres(centres).T, shape, slopes)


@dataclass(frozen=True, eq=False)
class Radial:
    """Predicts `Σ k(|x − centre|²) β`, with k one of `kernels.radial.SHAPES`."""

    shape: str
    centres: Floats
    beta: Floats

    @property
    def n_neurons(self) -> int:
        return len(self.centres)

    def apply(self, X: Floats) -> Floats:
        return radial_outputs(_lift_points(X), self._lifted, SHAPES.index(self.shape), self.beta)

    @cached_property
    def _lifted(self) -> Floats:
        return _lift_centres(self.centres)


@dataclass(frozen=True, eq=False)
class Ramps:
    """Neurons that each rise from 0 to 1 along one column, between its start and its end."""

    columns: Indices
    starts: Floats
    ends: Floats

    @property
    def n_neurons(self) -> int:
        return len(self.columns)

    def apply(self, X: Floats) -> Floats:
        heights: Floats = X[:, self.columns]
        heights -= self.starts
        heights *= 1 / (self.ends - self.starts)
        return heights.clip(0, 1, out=heights)


def _lift_points(points: Floats) -> Floats:
    """With these, one matrix product gives |x − c|² = −2 x·c + |x|² + |c|²."""
    lifted = np.ones((len(points), points.shape[1] + 2), points.dtype)
    lifted[:, :-2] = points
    lifted[:, -2] = np.einsum("nd,nd->n", points, points)
    return lifted


def _lift_centres(centres: Floats) -> Floats:
    lifted = np.ones((len(centres), centres.shape[1] + 2), centres.dtype)
    lifted[:, :-2] = -2 * centres
    lifted[:, -1] = np.einsum("nd,nd->n", centres, centres)
    return lifted


def _of_distances(squares: Floats, shape: str, slopes: Floats | None = None) -> Floats:
    flat_slopes = None if slopes is None else slopes.reshape(squares.size)
    apply_shape(squares.reshape(-1), flat_slopes, SHAPES.index(shape))
    return squares
