"""The problems whose runs release 0.1.0 saved here, with Python 3.11. Never edit their code."""

import random
from functools import partial

import numpy as np
from deap import tools

import ga_elm

X = np.linspace(-1, 1, 60).reshape(20, 3) ** [1, 2, 3]
y = X[:, 0] * X[:, 1]
FLIPS = 2


def flip_some(individual, toolbox, repeats=1):
    for _ in range(FLIPS * repeats):
        individual[random.randrange(len(individual))] ^= 1
    return (individual,)


def sphere(x):
    return float(np.sum((x - 0.25) ** 2))


def own_operators():
    fitness = ga_elm.ELMFitness(X, y, 3)
    mutation = partial(flip_some, repeats=2)
    toolbox = ga_elm.make_toolbox(fitness, selection="tournament", mutation=mutation)
    return toolbox, {"validation": (X[:5], y[:5]), "cxpb": 0.7}


def plain_function():
    settings = {"bits": 5, "gray": True, "bounds": (-2, [1, 2, 3]), "death_rate": 0.5}
    toolbox = ga_elm.make_toolbox(sphere, shape=3, crossover="neuron", **settings)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    return toolbox, {"elitism": 2}


def informed_operators():
    fitness = ga_elm.ELMFitness(X, y, 3, "tanh", C=10, intercept=True)
    operators = {"selection": "sus", "crossover": "best_neurons", "mutation": "neuron"}
    return ga_elm.make_toolbox(fitness, **operators), {}


PROBLEMS = [own_operators, plain_function, informed_operators]
