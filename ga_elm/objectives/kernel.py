"""Objectives whose genes are a kernel ELM's settings."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..data.indicators import find_inputs
from ..data.splitting import deal_folds, row_groups
from ..kernels.radial import SHAPES
from ..network.features import Features
from ..network.kernel.basis import Basis, KernelSettings
from ..network.kernel.neurons import kernel_matrix
from ..network.kernel.readout import fit_kernel
from ..network.problem import LEAST_SQUARES, Problem, root_loss
from ..network.readouts import KernelReadout
from ..network.steps import Step, apply_steps
from ..runtime.checks import check_integer, check_name, check_number, finite_array
from ..runtime.threads import thread_map
from ..runtime.types import Floats
from ..search.objective import BatchObjective
from .base import Objective, check_rows, check_weights

# A trial learns from so many rows, by whose cube its cost grows, and is scored on so many others.
TRIAL_ROWS = 400
HELD_OUT_ROWS = 600
_FOLDS = 3
# A gene of ±1 moves a logarithm this far from where it starts.
_RELEVANCE_REACH = 3.0
_WIDTH_REACH = 2.0
_AMPLITUDE_REACH = 3.0
_NOISE_REACH = 3.0
_CONTRAST_REACH = 1.0  # As a power of two: relevances differ half as much, or twice.
_LEAST_RIDGE = 1e-12
# A few hundred held-out rows can favour wrong settings by a percent or two. So a tuning gene must
# gain this share of the loss to be worth moving by its whole reach.
_COST_OF_MOVING = 0.05
_SHAPE_MOVE = 0.5  # What a change of shape counts as.


class SharedGenes(NamedTuple):
    """Genes between −1 and 1 that act on all inputs at once. Zeros change nothing but the shape."""

    shape: float  # Which third of the range it is in picks from `SHAPES`.
    contrast: float  # Spreads the relevances apart.
    noise: float
    amplitude: float
    closeness: float = 0.0  # Scales every relevance. After gradients, it has nothing to gain.

    def squared_move(self) -> float:
        """How far the settings get from their start, which has the first shape."""
        other_shape = _SHAPE_MOVE * (self.shape_name != SHAPES[0])
        return other_shape**2 + sum(move**2 for move in self[1:])

    @property
    def shape_name(self) -> str:
        return SHAPES[min(int((self.shape + 1) / 2 * len(SHAPES)), len(SHAPES) - 1)]

    def applied_to(self, start: KernelSettings) -> KernelSettings:
        largest = start.log_relevance.max()
        spread = 2 ** (_CONTRAST_REACH * self.contrast) * (start.log_relevance - largest)
        log_relevance = largest + spread + _WIDTH_REACH * self.closeness
        log_amplitude = start.log_amplitude + _AMPLITUDE_REACH * self.amplitude
        log_noise = start.log_noise + _NOISE_REACH * self.noise
        return KernelSettings(self.shape_name, log_relevance, log_amplitude, log_noise)


SHARED_GENES = len(SharedGenes._fields)
TUNED_GENES = ("shape", "contrast", "noise", "amplitude")


class Fixed(NamedTuple):
    """The settings that a user has chosen, which neither genes nor gradients may change."""

    shape: str | None = None
    ridge: float | None = None

    @classmethod
    def of(cls, kernel: str, C: float | None, mean_weight: float) -> Self:
        """For a problem whose weights have been divided by their mean."""
        check_name("kernel", kernel, dict.fromkeys(("auto", *SHAPES)))
        ridge = None if C is None else max(1 / C / mean_weight, _LEAST_RIDGE)
        return cls(None if kernel == "auto" else kernel, ridge)

    def applied_to(self, settings: KernelSettings) -> KernelSettings:
        log_noise = settings.log_noise if self.ridge is None else math.log(self.ridge) / 2
        return settings._replace(shape=self.shape or settings.shape, log_noise=log_noise)


@dataclass(frozen=True, eq=False)
class Trial:
    """Some settings to start from, and rows to try them on. Their targets are centred."""

    basis: Basis
    start: KernelSettings
    training: Problem
    held_out: Problem

    def loss(self, settings: KernelSettings) -> float:
        count = len(self.training.X)
        points = self.basis.to_points(settings).apply(self._X)
        vectors = self._ramps * self.basis.amplitudes(settings)
        K = kernel_matrix(points, points[:count], settings.shape)
        K += vectors @ vectors[:count].T
        K += 1
        alpha = KernelReadout(K[:count], self.training).coefficients(settings.ridge)
        _, Y, weights, tau = self.held_out
        return root_loss(Y - K[count:] @ alpha, tau, weights)

    @cached_property
    def _X(self) -> Floats:
        return np.vstack([self.training.X, self.held_out.X])

    @cached_property
    def _ramps(self) -> Floats:
        return self.basis.ramps.apply(self._X) - self.basis.ramp_means


class KernelTuning(BatchObjective):
    """The held-out RMSE of some trials, as a function of `TUNED_GENES`, plus a cost of moving."""

    shape = (len(TUNED_GENES),)

    def __init__(self, trials: Sequence[Trial], fixed: Fixed) -> None:
        self._trials = trials
        self._fixed = fixed

    def __call__(self, genes: Floats, /) -> float:
        losses = [trial.loss(self.settings(trial, genes)) for trial in self._trials]
        mean: float = math.prod(loss ** (1 / len(losses)) for loss in losses)
        return mean * (1 + _COST_OF_MOVING * SharedGenes(*genes).squared_move())

    def many(self, arrays: Floats, /) -> Floats:
        return np.array(thread_map(self, list(arrays)))

    def settings(self, trial: Trial, genes: Floats) -> KernelSettings:
        return self._fixed.applied_to(SharedGenes(*genes).applied_to(trial.start))


@dataclass(frozen=True, eq=False)
class KernelNetwork:
    """A kernel ELM on its own, from `KernelFitness.network`. It can be saved and exported."""

    step: Step
    intercept: Floats  # Of shape () or (outputs,), as the targets were.
    n_features: int

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs for the rows of X, which has the columns of the training rows."""
        rows = finite_array("X", X)
        if rows.ndim != 2 or rows.shape[1] != self.n_features or len(rows) == 0:
            raise ValueError(f"X must have shape (rows, {self.n_features}), got {rows.shape}")
        outputs = apply_steps([self.step], rows)
        return outputs.reshape(len(rows), *self.intercept.shape) + self.intercept


class KernelFitness(Objective):
    """A kernel ELM's cross-validated RMSE, as a function of its settings.

    The genes lie between −1 and 1. There is one for each input's relevance (the one-hot columns of
    a category are one input), and then five: the kernel's shape, the contrast among relevances,
    the ridge, the size of the additive part, and the kernel's width.

    Parameters
    ----------
    X : array of shape (n, d)
        Standardised inputs.
    y : array of shape (n,) or (n, outputs)
    n_hidden : int, optional
        The most centres in `network`. By default every row is one, up to 3,200 rows.
    C : positive float, optional
        Fixes the readout's C, which otherwise evolves.
    kernel : {"auto", "rbf", "matern", "laplace"}, default="auto"
        Fixes the kernel's shape, which otherwise evolves.
    sample_weight, tau
        As for `ELMFitness`.
    ordered : bool, default=False
        Whether the rows are in time order, so that folds must be runs of rows.
    random_state : int, default=0
        The seed of the three folds, and of their samples: each learns from at most 400 rows.

    Examples
    --------
    >>> import numpy as np, ga_elm
    >>> X = np.random.default_rng(0).normal(size=(150, 3))
    >>> fitness = ga_elm.KernelFitness(X, np.sin(2 * X[:, 0]))
    >>> run = ga_elm.evolve(ga_elm.make_toolbox(fitness), 10, 10, algorithm="pso", random_state=0)
    >>> fitness.network(run.weights).predict([[0.25, 0, 0]]).round(1)
    array([0.5])
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        n_hidden: int | None = None,
        C: float | None = None,
        *,
        kernel: str = "auto",
        sample_weight: ArrayLike | None = None,
        tau: float = LEAST_SQUARES,
        ordered: bool = False,
        random_state: int = 0,
    ) -> None:
        X, y = check_rows(X, y)
        check_integer("n_hidden", 1 if n_hidden is None else n_hidden, 1)
        check_number("C", 1 if C is None else C, 0, math.inf, "(]")
        check_number("tau", tau, 0, 1, "()")
        weights = check_weights(sample_weight, len(X))
        self._mean = np.asarray(np.average(y, axis=0, weights=weights))
        Y = (y - self._mean).reshape(len(y), -1)
        mean_weight = float(weights[weights > 0].mean())
        self._problem = Problem(X, Y, weights / mean_weight, tau).take(weights > 0)
        self._fixed = Fixed.of(kernel, C, mean_weight)
        self._n_hidden = n_hidden
        self._identity = [n_hidden, C, kernel, ordered, random_state]
        self._basis = Basis.of(self._problem, Features.of(X, find_inputs(X)))
        _, self._gene_of_group = np.unique(self._basis.inputs, return_inverse=True)
        self.tau = tau
        self.shape = (int(self._gene_of_group.max()) + 1 + SHARED_GENES,)
        self.columns = (X.shape[1], Y.shape[1])

        rng = np.random.default_rng(random_state)
        groups = row_groups(self._problem.X, self._problem.Y)
        folds = deal_folds(
            np.arange(len(groups)) if ordered else groups, _FOLDS, None if ordered else rng
        )
        if not folds.any():
            raise ValueError("cross-validation needs at least two different rows")
        self._trials = [
            Trial(
                self._basis,
                self._basis.start,
                self._problem.take(rng.permutation(np.flatnonzero(folds != fold))[:TRIAL_ROWS]),
                self._problem.take(rng.permutation(np.flatnonzero(folds == fold))[:HELD_OUT_ROWS]),
            )
            for fold in np.unique(folds)
        ]

    def many(self, arrays: Floats, /) -> Floats:
        """The losses of a stack of genes, computed in threads.

        Parameters
        ----------
        arrays : array of shape `(candidates, *shape)`
        """

        def loss(genes: Floats) -> float:
            settings = self._settings(genes)
            return math.sqrt(np.mean([trial.loss(settings) ** 2 for trial in self._trials]))

        return np.array(thread_map(loss, list(arrays)))

    def network(self, genes: ArrayLike, /) -> KernelNetwork:  # type: ignore[override]
        """The kernel ELM with these settings, and its readout on all rows.

        Parameters
        ----------
        genes : array of shape `shape`
        """
        fit = fit_kernel(self._basis, self._settings(genes), self._problem, self._n_hidden)
        return KernelNetwork(fit.step, self._mean, self.columns[0])

    def fingerprint_parts(self) -> list[object]:
        """Everything that the loss depends on, by which a checkpoint knows its problem."""
        return [*self._problem, self._mean, *self._identity]

    def _settings(self, genes: ArrayLike) -> KernelSettings:
        own, shared = np.split(self._check(genes).clip(-1, 1), [-SHARED_GENES])
        start = self._basis.start
        start = start._replace(
            log_relevance=start.log_relevance + _RELEVANCE_REACH * own[self._gene_of_group]
        )
        return self._fixed.applied_to(SharedGenes(*shared).applied_to(start))
