"""The default GA-ELM: an evolved wide layer, evolved small networks and a linear part, blended."""

import random
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.optimize import nnls
from scipy.stats import expectile

from ..elm.activations import Activation
from ..elm.folds import FoldFitness
from ..elm.layer import Layer
from ..elm.network import Member, Network
from ..elm.readout import expectile_weights, solve_expectile
from ..elm.recipe import RecipeFitness
from ..elm.spectrum import Spectrum
from ..elm.objective import Problem
from ..ga.evolve import evolve
from ..ga.informed import cxBestNeurons, mutRefine
from ..ga.run import Run
from ..ga.toolbox import make_toolbox

_WEIGHT_BOUNDS = (-32, 32)
_NEED_NEURONS = ("best_neurons", cxBestNeurons, "refine", mutRefine)
T = dict(mr=.15,ops={},P=16,G=9,top=4, cx="none", sel="best", stag=2, gens=16, dec=(0.3, 0.8), pop=2)


def route(operators: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """Split a user's operators: a recipe has no neurons to pool or to refine."""
    on_genes = {kind: given for kind, given in operators.items() if given not in _NEED_NEURONS}
    pooling = operators.get("crossover") in _NEED_NEURONS
    return on_genes, {"crossover": operators["crossover"]} if pooling else {}


def evolve_wide(
    fitness: RecipeFitness, held_out: np.ndarray, operators: dict[str, Any], **search: Any
) -> tuple[Member, Run]:
    rate = min(T["mr"], 3 / fitness.shape[0])
    operators = {"crossover": "uniform", "mutation_rate": rate} | T["ops"] | operators
    toolbox = make_toolbox(fitness, bits=6, gray=True, **operators)
    _start_from(toolbox, fitness.random_recipe)
    run = evolve(toolbox, **{"population_size": T["P"], "generations": T["G"]} | search)
    return Member(*fitness.fit([*map(toolbox.decode, run.population[: T["top"]])], held_out)), run


def evolve_refined(fitness: FoldFitness, steps: int, operators: dict[str, Any], seed: Any) -> Member:
    """Each mutation lowers the penalty by a random step and refines; held-out rows select."""

    def loosen_and_refine(individual: Any, toolbox: Any) -> tuple[Any]:
        loosened = fitness.loosen(toolbox.decode(individual), _rng(), random.uniform(*T["dec"]))
        return mutRefine(toolbox.encode(loosened), toolbox, steps)

    operators = {"selection": T["sel"], "crossover": T["cx"], "mutation": loosen_and_refine} | operators
    toolbox = make_toolbox(fitness, bits=24, bounds=_WEIGHT_BOUNDS, crossover_rate=0, **operators)
    _start_from(toolbox, lambda rng: fitness.refine(fitness.random_array(rng), steps, _WEIGHT_BOUNDS))
    best = evolve(toolbox, T["pop"], T["gens"], stagnation=T["stag"], random_state=seed).weights
    return Member(fitness.network(best), fitness.out_of_fold(best))


def fit_linear(problem: Problem, features: int, activation: Activation, C: float | None) -> Member:
    """Ridge regression on the first `features` columns, by neurons kept to their linear part."""
    gain = 0.01
    W = gain * np.eye(features, problem.X.shape[1] + 1)
    W[:, -1] = activation.given == "relu"
    layer, rows = Layer(W, activation, True), problem.pack()
    spectrum = Spectrum(layer.gram(rows), layer.size, rows.n_outputs)
    ridge = gain**2 / C if C else spectrum.best_by_leave_one_out(layer, rows)
    coefficients = solve_expectile(layer, rows, 1 / ridge if ridge else np.inf, problem.tau)[0]
    tilt = layer.outputs(rows, coefficients - spectrum.coefficients(ridge))
    return Member(Network.of(layer, coefficients), spectrum.left_out_outputs(layer, rows, ridge) + tilt)


def blend(members: list[Member], problem: Problem) -> Member:
    """The average, with shares that sum to one, that predicts unseen rows best."""
    unseen = np.stack([member.unseen for member in members], axis=-1)
    known = np.isfinite(unseen).all(axis=(1, 2))
    errors = problem.Y[known, :, None] - unseen[known]
    weights = problem.weights[known, None] * expectile_weights(errors.mean(axis=2), problem.tau)
    A = (errors * np.sqrt(weights)[:, :, None]).reshape(-1, len(members))
    # Shares that minimise |A s| subject to Σ s = 1 are a multiple of this solution.
    A = np.vstack([A / (np.linalg.norm(A, axis=0).min() + 1e-100), np.ones(len(members))])
    shares = nnls(A, np.r_[np.zeros(len(A) - 1), 1])[0]
    shares[shares < 0.02 * shares.sum()] = 0  # Not worth its neurons.
    shares /= shares.sum()
    T["shares"] = shares
    network = Network.mix([member.network for member in members], shares)
    if problem.tau != 0.5:  # An average of expectile fits is not quite one: restore the balance.
        residuals = problem.Y - network.predict(problem.X)
        shifts = [expectile(column, problem.tau, weights=problem.weights) for column in residuals.T]
        network = replace(network, intercept=network.intercept + shifts)
    return Member(network, unseen @ shares)


def _start_from(toolbox: Any, draw: Callable[[np.random.Generator], np.ndarray]) -> None:
    toolbox.register("individual", lambda: toolbox.encode(draw(_rng())))


def _rng() -> np.random.Generator:
    return np.random.default_rng(random.getrandbits(63))
