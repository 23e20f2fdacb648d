"""The default GA-ELM: an evolved wide layer, evolved small networks and a linear part, blended."""

import math
import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.stats import expectile

from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Member, Network
from ..network.problem import Problem, expectile_weights
from ..network.readouts import SpectralReadout
from ..objectives.folds import FoldFitness
from ..objectives.recipe import RecipeFitness
from ..search.evolve import evolve
from ..search.operators.informed import cxBestNeurons, mutRefine
from ..search.run import Run
from ..search.toolbox import make_toolbox

_WEIGHT_BOUNDS = (-32, 32)
_NEED_NEURONS = ("best_neurons", cxBestNeurons, "refine", mutRefine)
_RECIPES_KEPT = 4
_MANY_ROWS = 3000
_EVEN_PULL = 10  # In rows: draws the blend toward equal shares where few rows speak.


def fit_hybrid(
    problem: Problem,
    ranked: np.ndarray,
    network: dict[str, Any],
    operators: dict[str, Any],
    search: dict[str, Any],
    refine_steps: int,
) -> tuple[Member, Run, float]:
    """Return a network on X and `ranked`, the run that evolved recipes, and the linear share.

    That share is 0 if the linear part found no trend.
    The dicts hold the user's settings for `RecipeFitness`, `make_toolbox` and `evolve`.
    """
    (X, Y, weights, tau), rng, C = problem, search["random_state"], network["C"]
    rows: Any = {"sample_weight": weights, "tau": tau, "ranked": ranked}
    wide = RecipeFitness(X, Y, random_state=int(rng.integers(2**32)), **rows, **network)
    problem = problem._replace(X=np.hstack([X, ranked]))
    # Few rows call for many small networks; many rows, for fewer and larger ones.
    count, neurons, pace = (6, 24, 1) if len(X) < _MANY_ROWS else (4, 40, 0.5)
    folds = rng.permutation(len(X)) % count

    # A recipe has no neurons to pool or to refine; the small networks have.
    on_genes = {kind: given for kind, given in operators.items() if given not in _NEED_NEURONS}
    crossover = operators["crossover"] if operators.get("crossover") in _NEED_NEURONS else "none"
    recipes, run = evolve_recipes(wide, on_genes, search)
    linear = fit_linear(problem, X.shape[1], wide.activation, C)
    members = [wide.fit(recipes, folds == 0), linear]
    if refine_steps:
        small = FoldFitness(problem, folds, min(wide.n_hidden, neurons), wide.activation, C)
        members.append(evolve_refined(small, math.ceil(pace * refine_steps), crossover, rng))
    # Many rows can show detail that the search's sample was too sparse for.
    if wide.rows_per_sampled_row > 5 and blend_shares(members, problem)[0] > 0.25:
        members.append(wide.fit(recipes, folds == 0, gain=5))
    shares = blend_shares(members, problem)
    if not _clearly_better(blend(members, shares, problem).unseen, linear.unseen, problem):
        shares = np.array([member is linear for member in members], float)
    trend = _clearly_better(linear.unseen, _expectiles(Y, problem), problem)
    return blend(members, shares, problem), run, float(trend * shares[1])


def evolve_recipes(
    fitness: RecipeFitness, operators: dict[str, Any], search: dict[str, Any]
) -> tuple[list[np.ndarray], Run]:
    (genes,) = fitness.shape
    defaults: Any = {"crossover": "uniform", "mutation_rate": min(0.15, 3 / genes)}
    toolbox = make_toolbox(fitness, bits=6, gray=True, **defaults | operators)
    _start_from(toolbox, fitness.random_recipe)
    size: Any = {"population_size": 16, "generations": 9}
    run = evolve(toolbox, **size | search)
    return [toolbox.decode(best) for best in run.population[:_RECIPES_KEPT]], run


def evolve_refined(fitness: FoldFitness, steps: int, crossover: Any, seed: Any) -> Member:
    """Each mutation lowers the penalty by a random step and refines; held-out rows select."""

    def loosen_and_refine(individual: Any, toolbox: Any) -> tuple[Any]:
        loosened = fitness.loosen(toolbox.decode(individual), random.uniform(0.3, 0.8))
        return mutRefine(toolbox.encode(loosened), toolbox, steps)

    operators: Any = {"selection": "best", "crossover": crossover, "mutation": loosen_and_refine}
    toolbox = make_toolbox(fitness, bits=24, bounds=_WEIGHT_BOUNDS, crossover_rate=0, **operators)
    _start_from(
        toolbox, lambda rng: fitness.refine(fitness.random_array(rng), steps, _WEIGHT_BOUNDS)
    )
    best = evolve(toolbox, 2, generations=15, stagnation=2, random_state=seed).weights
    return Member(fitness.network(best), fitness.out_of_fold(best))


def fit_linear(problem: Problem, features: int, activation: Activation, C: float | None) -> Member:
    """Ridge regression on the first `features` columns, by neurons kept to their linear part."""
    gain = 0.001
    W = gain * np.eye(features, problem.X.shape[1] + 1)
    W[:, -1] = activation.given == "relu"
    layer = Layer(W, activation, True)
    readout = SpectralReadout(layer, problem)
    ridge = gain**2 / C if C else readout.best_ridge_by_leave_one_out()
    return Member(Network.of(layer, readout.coefficients(ridge)), readout.left_out(ridge))


def blend_shares(members: list[Member], problem: Problem) -> np.ndarray:
    """The shares, summing to one, with which the members predict unseen rows best."""
    unseen = np.stack([member.unseen for member in members], axis=-1)
    known = np.isfinite(unseen).all(axis=(1, 2))
    errors = problem.Y[known, :, None] - unseen[known]
    weights = problem.weights[known, None] * expectile_weights(errors.mean(axis=2), problem.tau)
    A = (errors * np.sqrt(weights)[:, :, None]).reshape(-1, len(members))
    # Shares that minimise |A s| subject to Σ s = 1 are a multiple of this solution.
    A = np.vstack([A / (np.linalg.norm(A, axis=0).min() + 1e-100), np.ones(len(members))])
    A = np.vstack([np.sqrt(_EVEN_PULL / known.sum()) * np.eye(len(members)), A])
    shares = nnls(A, np.r_[np.zeros(len(A) - 1), 1])[0]
    shares[shares < 0.02 * shares.sum()] = 0  # Not worth its neurons.
    return shares / shares.sum()


def blend(members: list[Member], shares: np.ndarray, problem: Problem) -> Member:
    unseen: Any = sum(
        share * member.unseen for member, share in zip(members, shares, strict=True) if share
    )
    network = Network.mix([member.network for member in members], shares)
    if problem.tau != 0.5:  # An average of expectile fits is not quite one: restore the balance.
        shifts = _expectiles(problem.Y - network.predict(problem.X), problem)
        network = replace(network, intercept=network.intercept + shifts)
    return Member(network, unseen)


def _expectiles(Y: np.ndarray, problem: Problem) -> np.ndarray:
    return np.array([expectile(column, problem.tau, weights=problem.weights) for column in Y.T])


def _clearly_better(outputs: np.ndarray, simpler: np.ndarray, problem: Problem) -> bool:
    """By a standard error. Short of that, the simpler model is the safer bet far from the data."""
    first, second = (
        (expectile_weights(errors, problem.tau) * errors**2).sum(axis=1)
        for errors in (problem.Y - outputs, problem.Y - simpler)
    )
    gains = (problem.weights * (second - first))[np.isfinite(first + second)]
    return bool(gains.sum() > np.sqrt(len(gains)) * gains.std())


def _start_from(toolbox: Any, draw: Callable[[np.random.Generator], np.ndarray]) -> None:
    toolbox.register("individual", lambda: toolbox.encode(draw(_rng())))


def _rng() -> np.random.Generator:
    return np.random.default_rng(random.getrandbits(63))
