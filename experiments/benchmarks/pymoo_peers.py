"""pymoo's counterparts of our optimisers, each with pymoo's default operators."""

import numpy as np
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.optimize import minimize

from ga_elm.objectives.functions import ShiftedFunction

# pymoo's GA and DE default to 100 individuals. At these budgets they do better with our 50.
PEERS = {"ga": lambda: GA(50), "de": lambda: DE(50), "pso": PSO, "cma_es": CMAES}


def run_peer(algorithm, many, dimension, bounds, evaluations, seed):
    """Every loss that the algorithm obtains from `many`, in order."""
    losses = []

    class Logged(Problem):
        def _evaluate(self, points, out, *args, **kwargs):
            out["F"] = many(points)
            losses.extend(out["F"])

    problem = Logged(n_var=dimension, xl=bounds[0], xu=bounds[1])
    minimize(problem, algorithm, ("n_eval", evaluations), seed=seed + 1)  # pycma ignores seed 0.
    return np.array(losses)


def best_so_far(peer, name, dimension, evaluations, seed):
    """The least loss after each evaluation, on a shifted test function."""
    function = ShiftedFunction(name, dimension, seed=seed)
    losses = run_peer(PEERS[peer](), function.many, dimension, function.bounds, evaluations, seed)
    return np.minimum.accumulate(losses)
