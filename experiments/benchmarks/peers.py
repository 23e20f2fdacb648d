"""The GA-ELM as people write it without ga_elm. Each function returns its count of evaluations.

Run as a script, this times one of them, so that IntelELM can live in an environment of its own.
"""

import json
import random
import sys
import time

import numpy as np
from threadpoolctl import threadpool_limits

BITS, POPULATION = 16, 50


def make_data(rows, features):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, features))
    return X, np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=rows)


def numpy_fitness(X, y, neurons):
    ones, powers = np.c_[X, np.ones(len(X))], 2.0 ** np.arange(BITS)

    def fitness(bits):
        W = np.asarray(bits, dtype=float).reshape(neurons, -1, BITS) @ powers
        Z = ones @ (2 * W / (2**BITS - 1) - 1).T
        H = Z / (1e-6 + (1 + np.abs(Z) ** 18) ** (1 / 18))
        beta = np.linalg.solve(H.T @ H + 10 * np.eye(neurons), H.T @ y)
        return np.sqrt(np.mean((H @ beta - y) ** 2))

    return fitness, neurons * ones.shape[1] * BITS


def run_pymoo(X, y, neurons, generations):
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from pymoo.optimize import minimize

    fitness, length = numpy_fitness(X, y, neurons)

    class Weights(Problem):
        def _evaluate(self, population, out, *args, **kwargs):
            out["F"] = np.array([fitness(bits) for bits in population])

    algorithm = GA(
        POPULATION,
        sampling=BinaryRandomSampling(),
        crossover=TwoPointCrossover(),
        mutation=BitflipMutation(),
        eliminate_duplicates=False,  # Its fastest setting.
    )
    problem = Weights(n_var=length, n_obj=1, xl=0, xu=1, vtype=bool)
    return minimize(
        problem, algorithm, ("n_gen", generations + 1), seed=0
    ).algorithm.evaluator.n_eval


def run_deap(X, y, neurons, generations):
    from deap import algorithms, base, creator, tools

    fitness, length = numpy_fitness(X, y, neurons)
    if not hasattr(creator, "Bits"):
        creator.create("Least", base.Fitness, weights=(-1.0,))
        creator.create("Bits", list, fitness=creator.Least)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda bits: (fitness(bits),))
    toolbox.register("clone", creator.Bits)  # Far faster than the default deepcopy.
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / length)
    population = [creator.Bits(random.choices((0, 1), k=length)) for _ in range(POPULATION)]
    _, log = algorithms.eaSimple(population, toolbox, 0.9, 0.2, generations, verbose=False)
    return sum(log.select("nevals"))


def run_intelelm(X, y, neurons, generations):
    from intelelm import MhaElmRegressor

    settings = {"epoch": generations, "pop_size": POPULATION}
    model = MhaElmRegressor((neurons,), "tanh", optim_params=settings, lb=-1.0, ub=1.0, seed=0)
    return model.fit(X, y).optimizer.nfe_counter


def best_rate(run, shape, generations, repeats, limit=threadpool_limits, counts=(1, 2)):
    """Evaluations per second over a whole run: the best of the repeats and thread counts."""
    rows, features, neurons = shape
    X, y = make_data(rows, features)
    run(X[:200], y[:200], neurons, 1)  # Imports and compilation are not the search.
    rates = []
    for count in counts:
        with limit(count):
            for _ in range(repeats):
                start = time.perf_counter()
                evaluations = run(X, y, neurons, generations)
                rates.append(evaluations / (time.perf_counter() - start))
    return max(rates)


if __name__ == "__main__":
    print(best_rate(run_intelelm, **json.loads(sys.argv[1])))
