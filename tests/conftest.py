import os

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import ga_elm

os.environ["MPLBACKEND"] = "Agg"
settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(150, 3))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2] + 0.1 * rng.normal(size=150)


@pytest.fixture
def fitness(data):
    return ga_elm.ELMFitness(*data, n_hidden=6)


@pytest.fixture
def toolbox(fitness):
    return ga_elm.make_toolbox(fitness)
