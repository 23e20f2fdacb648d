"""pymoo's counterparts of our optimisers, each with pymoo's default operators."""

import numpy as np
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.algorithms.soo.nonconvex.cmaes import CMAES
from pymoo.algorithms.soo.nonconvex.de import DE
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.algorithms.soo.nonconvex.pso import PSO
from pymoo.core.problem import Problem
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem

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


def run_on_elm(peer, X, y, neurons, evaluations):
    """A search for an ELM's input weights, with the fitness formula as written in NumPy."""
    inputs = np.column_stack([X, np.ones(len(X))])

    def fitness(weights):
        Z = inputs @ weights.reshape(neurons, -1).T
        H = Z / (1e-6 + (1 + np.abs(Z) ** 18) ** (1 / 18))
        beta = np.linalg.solve(H.T @ H + 10 * np.eye(neurons), H.T @ y)
        return np.sqrt(np.mean((H @ beta - y) ** 2))

    def many(points):
        return np.array([fitness(weights) for weights in points])

    run_peer(PEERS[peer](), many, neurons * inputs.shape[1], (-1, 1), evaluations, seed=0)


class Zdt:
    """One of pymoo's ZDT problems, as an objective for `make_toolbox`."""

    bounds = (0, 1)

    def __init__(self, name):
        self._problem = get_problem(name)
        self.shape = (self._problem.n_var,)

    def __call__(self, x):
        return self._problem.evaluate(x)

    def many(self, points):
        return self._problem.evaluate(points)


def nsga2_hypervolume(name, evaluations, seed):
    result = minimize(get_problem(name), NSGA2(100), ("n_eval", evaluations), seed=seed + 1)
    return HV(ref_point=np.ones(2))(result.F)
