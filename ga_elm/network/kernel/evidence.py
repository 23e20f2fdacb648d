"""A kernel's settings, by stochastic gradients of the evidence.

The evidence and its gradient are in Rasmussen and Williams (2006), section 5.4.1. Each step sees a
few hundred rows: by turns a random sample and patches of near neighbours, which show the fine
detail that a thin sample hides (H. Chen et al., "Stochastic gradient descent in correlated
settings", 2020). The steps are Adam's (D. Kingma and J. Ba, 2015).
"""

import math
import time

import numpy as np

from ...kernels.lapack import Cholesky
from ...runtime.types import Floats, Indices
from ..problem import Problem
from .basis import Basis, KernelSettings
from .neurons import kernel_matrix

SAMPLE_ROWS = 500
_PATCHES = 2
_MOST_SEARCHED_ROWS = 50_000  # For a patch's neighbours.
_STEP_SIZE = 0.4  # In logarithms. It falls to zero over the second half of the steps.
_MOMENTUM = 0.7
_MEMORY = 0.9
# A setting whose gradient is below this share of the typical one moves in proportion to it.
_DAMPING = 0.1
# The precision of a Gaussian prior on how far each logarithm strays from the first guess.
_PRIOR = 1.0
_JITTER = 1e-5  # Of the kernel's diagonal, which is summed in float32.
_LARGEST_LOG = 4.0  # Beyond it, float32 loses the distances between near rows.


def raise_evidence(
    basis: Basis,
    settings: KernelSettings,
    problem: Problem,
    steps: int,
    rng: np.random.Generator,
    learns_noise: bool = True,
    deadline: float = math.inf,
) -> KernelSettings:
    """The settings after so many steps, or fewer if `time.perf_counter` passes the deadline."""
    relevances = len(settings.log_relevance)
    logs = np.r_[settings.log_relevance, settings.log_amplitude, settings.log_noise]
    mean_gradient = np.zeros_like(logs)
    mean_square = np.zeros_like(logs)
    for step in range(1, steps + 1):
        if time.perf_counter() > deadline:
            break
        rows = sample_rows(basis, settings, problem, rng, as_patches=step % 2 == 0)
        try:
            gradient = evidence_gradient(basis, settings, problem.take(rows))
        except np.linalg.LinAlgError:
            continue
        gradient += _PRIOR * _strays(settings, basis.start) / len(problem.X)
        gradient[-1] *= learns_noise
        mean_gradient += (1 - _MOMENTUM) * (gradient - mean_gradient)
        mean_square += (1 - _MEMORY) * (gradient**2 - mean_square)
        spread = np.sqrt(mean_square / (1 - _MEMORY**step))
        spread += _DAMPING * np.sqrt(np.mean(spread**2)) + np.finfo(float).tiny
        size = _STEP_SIZE * min(1, 2 * (steps + 1 - step) / steps)
        logs = logs - size * mean_gradient / (1 - _MOMENTUM**step) / spread
        logs[:-1] = logs[:-1].clip(max=_LARGEST_LOG)
        settings = KernelSettings(settings.shape, logs[:relevances], logs[relevances:-1], logs[-1])
    return settings


def sample_rows(
    basis: Basis,
    settings: KernelSettings,
    problem: Problem,
    rng: np.random.Generator,
    as_patches: bool,
    size: int = SAMPLE_ROWS,
) -> Indices:
    """At most `size` rows: at random or, if they are a small part of all, as patches."""
    count = len(problem.X)
    if not as_patches or count <= 2 * size:
        return rng.choice(count, min(count, size), replace=False)
    stride = count // _MOST_SEARCHED_ROWS + 1
    points = basis.to_points(settings).apply(problem.X[::stride])
    middles = points[rng.integers(len(points), size=_PATCHES)]
    distances = np.einsum("nd,nd->n", points, points) - 2 * middles @ points.T  # Less |middle|².
    nearest = np.argpartition(distances, size // _PATCHES, axis=1)[:, : size // _PATCHES]
    return rng.permutation(stride * np.unique(nearest))


def evidence_gradient(basis: Basis, settings: KernelSettings, sample: Problem) -> Floats:
    """The gradient of the negative log evidence per row, in the settings' logarithms.

    With the signal's variance s at its best value and α = K⁻¹Y, the derivative in a setting θ is
    ½ Σ (K⁻¹ − ααᵀ / s) ∘ ∂K/∂θ, where ααᵀ is averaged over the outputs.
    """
    X, Y, weights, _ = sample
    relevance = np.exp(settings.log_relevance)[basis.point_groups]
    points = basis.stretch.apply(X) * relevance
    points = (points - points.mean(axis=0)).astype(np.float32)
    vectors = basis.additive(X, settings).astype(np.float32)
    slopes = np.empty((len(X), len(X)), np.float32)
    radial = kernel_matrix(points, points, settings.shape, slopes)
    np.fill_diagonal(radial, 1)  # Rounding left a row at some distance from itself.
    np.fill_diagonal(slopes, 0)
    K = (radial + vectors @ vectors.T).astype(np.float64)
    noise = settings.ridge / weights
    K[np.diag_indices(len(K))] += noise + _JITTER * K.diagonal()

    factor = Cholesky(K, len(K))
    alpha = factor.solve(Y)
    signal = max(np.sum(alpha * Y) / len(Y), np.finfo(float).tiny)
    whitening = factor.inverse_factor().astype(np.float32)
    unit_alpha = (alpha / np.sqrt(signal)).astype(np.float32)
    sensitivity = whitening.T @ whitening - unit_alpha @ unit_alpha.T

    # ∂K/∂log relevance = 2 k′ (z − z′)², expanded so that no array has three axes.
    slopes *= sensitivity
    by_column = 2 * (slopes.sum(axis=1) @ points**2 - np.sum(slopes @ points * points, axis=0))
    by_ramp = np.sum(sensitivity @ vectors * vectors, axis=0)[:-1]
    gradient: Floats = np.r_[
        np.bincount(basis.point_groups, by_column),
        np.bincount(basis.ramp_groups, by_ramp),
        sensitivity.diagonal() @ noise,
    ]
    return gradient / len(X)


def _strays(settings: KernelSettings, start: KernelSettings) -> Floats:
    """How far each logarithm is from its first guess, apart from a move that all share."""
    relevance = settings.log_relevance - start.log_relevance
    amplitude = settings.log_amplitude - start.log_amplitude
    strays: Floats = np.r_[relevance - relevance.mean(), amplitude - amplitude.mean(), 0]
    return strays
