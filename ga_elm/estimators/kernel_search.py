"""Finds a kernel ELM's settings: by gradients where they have one, and else by evolution.

The relevances follow the gradient of the evidence. The kernel's shape has no gradient, so a GA
chooses it on held-out rows, with the few settings that must change to suit.
"""

import math
import time
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from ..kernels.radial import SHAPES
from ..network.features import Features
from ..network.kernel.basis import Basis, KernelSettings
from ..network.kernel.evidence import raise_evidence, sample_rows
from ..network.kernel.readout import KernelFit, affordable_rows, fit_kernel
from ..network.problem import Problem
from ..network.steps import Linear, Step, Sum, apply_steps
from ..objectives.kernel import HELD_OUT_ROWS, TRIAL_ROWS, TUNED_GENES, Fixed, KernelTuning, Trial
from ..runtime.checks import check_integer
from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices
from ..search.run import Run
from .search_plan import SearchPlan, run_search
from .training import TrainingRows

SEARCH_LOSS = "Held-out RMSE of the kernel's settings"
# With fewer rows, relevances fit the noise. Each fold then learns its own, so that its held-out
# outputs owe nothing to them, and the folds' networks are averaged.
_FEW_ROWS = 1200
_FOLDS = 4
_VERY_FEW_ROWS = 600  # With more than this, half of the folds will do.
_DESCENTS = 2  # With more rows, so many descents on all rows are averaged into one setting.
_GRADIENT_STEPS = 30
_POPULATION = 10
_SEARCH: SearchPlan = {
    "bits": 6,  # Steps of about a tenth in a logarithm. Held-out rows cannot tell finer ones apart.
    "gray": True,
    "crossover": "uniform",
    "mutation_rate": 0.4,  # One or two of the four genes.
    "population_size": _POPULATION,
    "generations": 3,
}
_START_SPREAD = 0.4  # Of the first genes: the gradients have already come near.
# The shares of a time limit by which the gradients, and then the search, must end.
_GRADIENT_TIME = 0.3
_SEARCH_TIME = 0.45


@dataclass(frozen=True)
class KernelRequest:
    """See `KernelELMRegressor`. The deadline is on the clock of `time.perf_counter`."""

    kernel: str = "auto"
    C: float | None = None
    n_hidden: int | None = None
    search: SearchPlan = field(default_factory=dict)
    deadline: float = math.inf


class FoundKernel(NamedTuple):
    step: Step
    unseen: Floats
    run: Run


def find_kernel(
    rows: TrainingRows, features: Features, request: KernelRequest, rng: np.random.Generator
) -> FoundKernel:
    """Learn from the pooled rows, whose columns are as `features` says."""
    started = time.perf_counter()
    seconds = request.deadline - started
    X, Y, weights, tau = rows.pooled
    mean = np.average(Y, axis=0, weights=weights)
    problem = Problem(X, Y - mean, weights / weights.mean(), tau)
    fixed = Fixed.of(request.kernel, request.C, float(weights.mean()))
    folds = rows.folds(_FOLDS, rng)

    descent = _Descent(features, fixed, started + _GRADIENT_TIME * seconds)
    by_fold = 1 < len(X) < _FEW_ROWS
    if by_fold:
        count = _FOLDS if len(X) < _VERY_FEW_ROWS or not rows.leaves_one_out else _FOLDS // 2
        trials = _fold_trials(problem, folds, min(count, folds.max() + 1), descent, rng)
    else:
        trials = _shared_trials(problem, None if rows.leaves_one_out else folds, descent, rng)
    tuning = KernelTuning(trials, fixed)
    first_genes = _first_genes(request.search, rng)
    deadline = started + _SEARCH_TIME * seconds
    run, _ = run_search(tuning, request.search, rng, _SEARCH, first_genes, deadline)

    trials = trials if by_fold else trials[:1]  # Shared trials differ only in their rows.
    solves = len(trials) + (0 if rows.leaves_one_out else _FOLDS)
    most_rows = affordable_rows((request.deadline - time.perf_counter()) / solves)
    # The rows whose held-out outputs each network must give: those that its settings did not see.
    own_folds = [[fold] for fold in range(len(trials))] if by_fold else [np.unique(folds).tolist()]

    def solve(number: int) -> KernelFit:
        trial = trials[number]
        settings = tuning.settings(trial, run.weights)
        fit_to = partial(
            fit_kernel, trial.basis, settings, most_centres=request.n_hidden, most_rows=most_rows
        )
        fit = fit_to(problem)
        if not rows.leaves_one_out and folds.any():
            for fold in own_folds[number]:
                held = folds == fold
                fit.left_out[held] = apply_steps([fit_to(problem.take(~held)).step], X[held])
        return fit

    fits = thread_map(solve, range(len(trials)))
    unseen = np.mean([fit.left_out for fit in fits], axis=0)  # For a fold that is no network's own.
    for fit, own in zip(fits, own_folds, strict=True):
        held = np.isin(folds, own)
        unseen[held] = fit.left_out[held]
    networks = Sum.of(*[(fit.step,) for fit in fits], share=1 / len(fits))
    add_mean = Linear(np.eye(len(mean)), mean)
    return FoundKernel(Sum.of((networks, add_mean)), unseen + mean, run)


class _Descent(NamedTuple):
    features: Features
    fixed: Fixed
    deadline: float

    def settings(self, basis: Basis, problem: Problem, rng: np.random.Generator) -> KernelSettings:
        start = self.fixed.applied_to(basis.start)
        learns_noise = self.fixed.ridge is None
        return raise_evidence(
            basis, start, problem, _GRADIENT_STEPS, rng, learns_noise, self.deadline
        )


def _fold_trials(
    problem: Problem, folds: Indices, count: int, descent: _Descent, rng: np.random.Generator
) -> list[Trial]:
    """For the first `count` folds, settings that are learnt without it, and tried on it."""
    generators = rng.spawn(count)

    def trial(fold: int) -> Trial:
        training = problem.take(folds != fold)
        basis = Basis.of(training, descent.features)
        settings = descent.settings(basis, training, generators[fold])
        sample = generators[fold].permutation(len(training.X))[:TRIAL_ROWS]
        return Trial(basis, settings, training.take(sample), problem.take(folds == fold))

    return thread_map(trial, range(len(generators)))


def _shared_trials(
    problem: Problem, folds: Indices | None, descent: _Descent, rng: np.random.Generator
) -> list[Trial]:
    """One setting for all rows, tried on a random sample and on patches of near rows.

    Rows that must stay in their `folds` are tried across those instead.
    """
    basis = Basis.of(problem, descent.features)
    found = thread_map(lambda own: descent.settings(basis, problem, own), rng.spawn(_DESCENTS))
    settings = KernelSettings(
        found[0].shape,
        np.mean([each.log_relevance for each in found], axis=0),
        np.mean([each.log_amplitude for each in found], axis=0),
        float(np.mean([each.log_noise for each in found])),
    )
    trials = []
    may_use_patches = folds is None
    for as_patches in [False, may_use_patches]:
        sample = sample_rows(basis, settings, problem, rng, as_patches, TRIAL_ROWS + HELD_OUT_ROWS)
        if folds is not None:
            sample = sample[np.lexsort((sample, folds[sample]))]
        count = min(TRIAL_ROWS, len(sample) // 2)
        training = problem.take(sample[: max(1, count)])  # A single row stands in for itself.
        trials.append(Trial(basis, settings, training, problem.take(sample[count:])))
    return trials


def _first_genes(search: SearchPlan, rng: np.random.Generator) -> list[Floats]:
    """The gradients' own settings with each shape, and then settings near them."""
    count = search.get("population_size", _POPULATION)
    check_integer("population_size", count, 2)
    genes = rng.normal(0, _START_SPREAD, (count, len(TUNED_GENES)))
    genes[: len(SHAPES)] = 0
    middle_of_each_shape = np.linspace(-1, 1, 2 * len(SHAPES) + 1)[1::2]
    genes[:, 0] = np.resize(middle_of_each_shape, len(genes))
    return list(genes.clip(*search.get("bounds", (-1, 1))))
