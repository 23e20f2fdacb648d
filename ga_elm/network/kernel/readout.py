"""A kernel ELM's output weights.

Up to a few thousand rows, every row is a centre and the solution is exact. Beyond, a reduced
network learns the broad shape from all rows, and exact networks on patches of near rows learn what
it leaves, much as in E. Snelson and Z. Ghahramani, "Local and global sparse Gaussian process
approximations", 2007. Time then grows in proportion to the rows.
"""

import math
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from ...kernels.lapack import Cholesky
from ...runtime.threads import thread_map
from ...runtime.types import Floats, Indices
from ..problem import Problem
from ..readouts import KernelReadout, ReducedReadout
from ..steps import Linear, Split, Step, Sum
from .basis import Basis, KernelSettings
from .neurons import Radial, kernel_matrix

MOST_EXACT_ROWS = 3200
MOST_ROWS = 120_000  # Of more, an evenly spaced sample is used.
_REDUCED_CENTRES = 600
_CENTRE_JITTER = 1e-8  # Lets centres that nearly coincide be factored.
_PATCH_ROWS = 1500
_TIMED_ROWS = 400
_COST_EXPONENT = 2.6  # Of an exact solve's time in its rows, up to a few thousand: measured.
_LEAST_PATCH_SHARE = 0.2  # Patches that earn less are noise, and not worth their neurons.
_CUT_POSITION = 0.503  # Between two rows; off the middle, where a round number would often lie.


class KernelFit(NamedTuple):
    """A model, and each row's outputs as if it had been left out (NaN for a row not used)."""

    step: Step
    left_out: Floats


def fit_kernel(
    basis: Basis,
    settings: KernelSettings,
    problem: Problem,
    most_centres: int | None = None,
    most_rows: int = MOST_ROWS,
) -> KernelFit:
    """Solve the readout for centred targets. `most_centres` asks for a reduced network alone."""
    used = np.linspace(0, len(problem.X) - 1, min(len(problem.X), most_rows)).astype(int)
    sample = problem.take(used)
    if len(used) <= (most_centres or MOST_EXACT_ROWS):
        fit = _fit_exact(basis, settings, sample)
    elif most_centres:
        fit = _fit_reduced(basis, settings, sample, most_centres)
    else:
        fit = _fit_with_patches(basis, settings, sample)
    left_out = np.full_like(problem.Y, np.nan)
    left_out[used] = fit.left_out
    return KernelFit(fit.step, left_out)


def affordable_rows(seconds: float) -> int:
    """How many rows `fit_kernel` can solve in so many seconds, by the time of a small solve."""
    if seconds == math.inf:
        return MOST_ROWS
    points = np.linspace(0, 1, _TIMED_ROWS)[:, None]
    started = time.perf_counter()
    fit_patches(Problem(points, points, np.ones(_TIMED_ROWS)), "laplace", 1.0, _TIMED_ROWS)
    solves = max(seconds, 0) / (time.perf_counter() - started)
    exact_rows = _TIMED_ROWS * max(1.0, solves) ** (1 / _COST_EXPONENT)
    if exact_rows <= MOST_EXACT_ROWS:
        return int(exact_rows)
    solves_per_patch = 2 * (_PATCH_ROWS / _TIMED_ROWS) ** _COST_EXPONENT  # With the reduced part.
    return int(np.clip(_PATCH_ROWS * solves / solves_per_patch, MOST_EXACT_ROWS, MOST_ROWS))


def _fit_with_patches(basis: Basis, settings: KernelSettings, problem: Problem) -> KernelFit:
    step, left_out = _fit_reduced(basis, settings, problem, _REDUCED_CENTRES)
    to_points = basis.to_points(settings)
    residuals = problem._replace(X=to_points.apply(problem.X), Y=problem.Y - left_out)
    patches = fit_patches(residuals, settings.shape, settings.ridge, _PATCH_ROWS)
    agreement = problem.weights @ (patches.left_out * residuals.Y).sum(axis=1)
    size = problem.weights @ np.square(patches.left_out).sum(axis=1)
    if not agreement > _LEAST_PATCH_SHARE * size:
        return KernelFit(step, left_out)
    share = min(1.0, agreement / size)
    left_out += share * patches.left_out
    both = Sum(((step,), (to_points, patches.step)), np.array([[1.0], [share]]))
    return KernelFit(both, left_out)


def fit_patches(points: Problem, shape: str, ridge: float, most_rows: int) -> KernelFit:
    """Halve the rows along their longest axis until few are left, and solve each part exactly."""
    patches: list[Indices] = []

    def divide(rows: Indices) -> Callable[[list[Radial]], Step]:
        """Collect the patches, and return how to join their networks once they are solved."""
        cut = _halving_cut(points.X[rows], most_rows) if len(rows) > most_rows else None
        if cut is None:
            patches.append(rows[:: math.ceil(len(rows) / most_rows)])
            number = len(patches) - 1
            return lambda networks: networks[number]
        is_above = points.X[rows] @ cut[0] > cut[1]
        below = divide(rows[~is_above])
        above = divide(rows[is_above])
        return lambda networks: Split(*cut, below(networks), above(networks))

    join = divide(np.arange(len(points.X)))
    left_out = np.zeros_like(points.Y)

    def solve(rows: Indices) -> Radial:
        patch = points.take(rows)
        readout = KernelReadout(kernel_matrix(patch.X, patch.X, shape), patch)
        left_out[rows] = readout.left_out(ridge)
        return Radial(shape, patch.X, readout.coefficients(ridge))

    return KernelFit(join(thread_map(solve, patches)), left_out)


def _halving_cut(points: Floats, most_rows: int) -> tuple[Floats, float] | None:
    """A direction and a cut that leave whole patches on each side, unless all points coincide."""
    centred = points - points.mean(axis=0)
    direction = np.linalg.eigh(centred.T @ centred).eigenvectors[:, -1].copy()
    positions = np.sort(points @ direction)
    parts = math.ceil(len(points) / most_rows)
    wanted = len(points) * (parts // 2) // parts
    rounding = np.finfo(np.float32).eps * (abs(positions).max() + 1)
    gaps = np.flatnonzero(np.diff(positions) > rounding)
    if len(gaps) == 0:
        return None
    gap = gaps[abs(gaps + 1 - wanted).argmin()]
    return direction, float(positions[gap] + _CUT_POSITION * (positions[gap + 1] - positions[gap]))


def _fit_exact(basis: Basis, settings: KernelSettings, problem: Problem) -> KernelFit:
    points = basis.to_points(settings).apply(problem.X)
    vectors = basis.additive(problem.X, settings)
    K = kernel_matrix(points, points, settings.shape)
    K += vectors @ vectors.T
    readout = KernelReadout(K, problem)
    left_out = readout.left_out(settings.ridge)
    alpha = readout.coefficients(settings.ridge)
    return KernelFit(_network(basis, settings, points, alpha, vectors.T @ alpha), left_out)


def _fit_reduced(basis: Basis, settings: KernelSettings, problem: Problem, count: int) -> KernelFit:
    to_points = basis.to_points(settings)
    centres = to_points.apply(problem.X[np.linspace(0, len(problem.X) - 1, count).astype(int)])

    def hidden(X: Floats) -> Floats:
        radial = kernel_matrix(to_points.apply(X), centres, settings.shape)
        return np.hstack([radial, basis.additive(X, settings)])

    among_centres = kernel_matrix(centres, centres, settings.shape)
    penalty = block_diag(among_centres, np.eye(len(basis.ramp_means) + 1))
    readout = ReducedReadout(hidden, penalty, problem)
    ridge = settings.ridge + _missed_variance(among_centres) ** 2
    radial_beta, additive_beta = np.split(readout.coefficients(ridge), [count])
    network = _network(basis, settings, centres, radial_beta, additive_beta)
    return KernelFit(network, readout.left_out(ridge))


def _missed_variance(among_centres: Floats) -> float:
    """The share of the radial part's variance at a centre that the other centres cannot explain.

    To a reduced network that is noise, as in FITC (E. Snelson and Z. Ghahramani, 2006). Only its
    square is added to the ridge: the whole would blur smooth targets that have no noise.
    """
    count = len(among_centres)
    factor = Cholesky(among_centres + _CENTRE_JITTER * np.eye(count), count)
    return float(np.mean(1 / factor.inverse_diagonal()))


def _network(
    basis: Basis,
    settings: KernelSettings,
    centres: Floats,
    radial_beta: Floats,
    additive_beta: Floats,
) -> Step:
    ramp_beta = basis.amplitudes(settings)[:, None] * additive_beta[:-1]
    intercept = additive_beta[-1] - basis.ramp_means @ ramp_beta
    return Sum.of(
        (basis.to_points(settings), Radial(settings.shape, centres, radial_beta)),
        (basis.ramps, Linear(ramp_beta, intercept)),
    )
