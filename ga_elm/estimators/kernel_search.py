"""A kernel ELM whose settings are found for it: by gradients where they have one, else by evolution.

The relevances follow the gradient of the evidence. The kernel's shape and the number of inputs have
no gradient, and the evidence trusts the kernel too much, so a GA tunes those on held-out rows.
"""

import math
import time
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..network.features import Features
from ..network.kernel.basis import Basis, KernelSettings
from ..network.kernel.evidence import SAMPLE_ROWS, raise_evidence, sample_rows
from ..network.kernel.readout import MOST_EXACT_ROWS, KernelFit, fit_kernel
from ..network.problem import Problem
from ..network.steps import Linear, Step, Sum, apply_steps
from ..objectives.kernel import SHARED_GENES, TRIAL_ROWS, Fixed, KernelTuning, Trial
from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices, Mask
from ..search.run import Run
from .ridge import TIME_FOLDS
from .search_plan import SearchPlan, run_search
from .training import TrainingRows

# With fewer rows, relevances fit the noise. Each fold then gets its own, so that its held-out
# outputs are honest, and the networks are averaged.
_FEW_ROWS = 1200
_FOLDS = 4
_GRADIENT_STEPS = 30
_SEARCH: SearchPlan = {"bits": 6, "gray": True, "crossover": "uniform", "population_size": 10, "generations": 4, "mutation_rate": 0.3}
_START_SPREAD = 0.25


@dataclass(frozen=True)
class KernelRequest:
    kernel: str = "auto"
    C: float | None = None
    n_hidden: int | None = None
    search: SearchPlan = field(default_factory=dict)
    deadline: float = math.inf  # By `time.perf_counter`.
    steps: int = _GRADIENT_STEPS


class FoundKernel(NamedTuple):
    step: Step
    unseen: Floats
    run: Run


def find_kernel(
    rows: TrainingRows, features: Features, request: KernelRequest, rng: np.random.Generator
) -> FoundKernel:
    X, Y, weights, tau = rows.pooled
    mean = np.average(Y, axis=0, weights=weights)
    problem = Problem(X, Y - mean, weights / weights.mean(), tau)
    fixed = Fixed.of(request.kernel, request.C, float(weights.mean()))
    few_rows = len(X) < _FEW_ROWS
    folds = rows.folds(_FOLDS, rng)
    held_masks = [folds == fold for fold in np.unique(folds)] if few_rows else [np.zeros(len(X), bool)] * 2
    seeds = rng.spawn(len(held_masks))

    def learn(number: int) -> Trial:
        held = held_masks[number]
        own = seeds[number]
        training = problem.take(~held) if held.any() and not held.all() else problem
        basis = Basis.of(training, features)
        settings = raise_evidence(basis, fixed.applied_to(basis.start), training, request.steps, own, fixed.ridge is None, request.deadline)
        if few_rows:
            return Trial(basis, settings, training.take(own.permutation(len(training.X))[:TRIAL_ROWS]), problem.take(held))
        chosen = sample_rows(basis, settings, problem, own, number == 1 and not rows.ordered, 2 * TRIAL_ROWS)
        if rows.ordered:
            chosen = np.sort(chosen)
        return Trial(basis, settings, *map(problem.take, np.array_split(chosen, 2)))

    trials = thread_map(learn, range(len(held_masks)))
    if not few_rows:
        a, b = (t.start for t in trials)
        both = KernelSettings(a.shape, (a.log_relevance + b.log_relevance) / 2, (a.log_amplitude + b.log_amplitude) / 2, (a.log_noise + b.log_noise) / 2)
        trials = [t._replace(start=both) for t in trials]
    tuning = KernelTuning(trials, fixed)
    size = request.search.get("population_size", _SEARCH["population_size"])
    initial = rng.normal(0, _START_SPREAD, (size, SHARED_GENES)).clip(-1, 1)
    initial[:, 0] = np.resize([-2 / 3, 0, 2 / 3], size)
    initial[:3, 1:] = 0
    run, _ = run_search(tuning, request.search, rng, _SEARCH, list(initial))
    import os
    G = run.weights if not os.environ.get("NOGA") else initial[0]
    find_kernel.genes = G

    def solve(number: int) -> KernelFit:
        trial = trials[number]
        settings = tuning.settings(trial, G)
        if os.environ.get("P2"):
            held = held_masks[number]
            settings = raise_evidence(trial.basis, trial.start._replace(shape=settings.shape) if os.environ["P2"]=="1" else settings._replace(log_relevance=settings.log_relevance.clip(-9), log_amplitude=settings.log_amplitude.clip(-9)), problem.take(~held), request.steps, seeds[number], fixed.ridge is None)
        fit = fit_kernel(trial.basis, settings, problem, request.n_hidden)
        return fit

    fits = thread_map(solve, range(len(trials) if few_rows else 1))
    unseen = fits[0].left_out
    for fit, held in zip(fits, held_masks, strict=False):
        unseen[held] = fit.left_out[held]
    constant = Linear(np.zeros((X.shape[1], len(mean))), mean)
    step = Sum((*((fit.step,) for fit in fits), (constant,)), np.array([[1 / len(fits)]] * len(fits) + [[1.0]]))
    return FoundKernel(step, unseen + mean, run)
