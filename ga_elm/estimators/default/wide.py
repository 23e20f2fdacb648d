"""The wide member: thousands of random neurons, drawn to an evolved recipe."""

import numpy as np

from ...network.network import Network
from ...network.readouts import solve_wide
from ...objectives.recipe import RecipeFitness
from ...search.operators.informed import cxBestNeurons, mutRefine
from ..search_plan import run_search
from .blend import blend_shares
from .member import Context, Member

_POPULATION = 16
_RECIPES_KEPT = 4
_NEED_NEURONS = ("best_neurons", cxBestNeurons, "refine", mutRefine)


def fit_wide(context: Context) -> list[Member]:
    settings = context.settings
    X, Y, weights, tau = context.rows.pooled
    values, ranks = np.hsplit(X, 2)
    fitness = RecipeFitness(
        values,
        Y,
        settings.n_hidden,
        settings.activation,
        context.activation.p,
        settings.C,
        sample_weight=weights,
        tau=tau,
        ranked=ranks,
        random_state=int(context.rng.integers(2**32)),
    )
    plan = {name: value for name, value in settings.search.items() if value not in _NEED_NEURONS}
    defaults = {
        "bits": 6,
        "gray": True,
        "crossover": "uniform",
        "population_size": _POPULATION,
        "generations": 9,
    }
    defaults["mutation_rate"] = min(0.15, 3 / fitness.shape[0])
    size = plan.get("population_size", _POPULATION)
    initial = [fitness.random_recipe(context.rng) for _ in range(size)]
    run, recipes = run_search(fitness, plan, context.rng, defaults, initial)
    context.runs.append(run)
    recipes = recipes[:_RECIPES_KEPT]

    def fit(gain: float) -> Member:
        layer = fitness.layer(recipes, gain)
        held = context.folds == context.folds.max()
        coefficients, unseen = solve_wide(layer, fitness.problem, fitness.ridges(recipes), held)
        coefficients[0] += fitness.target_mean
        return Member(Network.of(layer, coefficients), unseen + fitness.target_mean)

    members = [fit(1)]
    if (
        len(X) > 5 * len(fitness.sample.X)
        and blend_shares([*members, *context.members.values()], context.rows)[0] > 0.25
    ):
        members.append(fit(5))
    return members
