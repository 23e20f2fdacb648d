import numpy as np
import pytest
from deap import benchmarks

from ga_elm.objectives.functions import FUNCTIONS, ShiftedFunction


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_minimum_is_zero_and_off_centre(name):
    function = ShiftedFunction(name, 7, seed=3)
    points = np.random.default_rng(0).uniform(*function.bounds, (100, 7))
    assert function(function.optimum) == pytest.approx(0, abs=1e-14)
    assert function.many(points).min() > 0
    assert 0.2 < abs(function.optimum).max() / function.bounds[1] <= 0.8
    assert not ShiftedFunction(name, shift=0).optimum.any()


@pytest.mark.parametrize("name", ["sphere", "rosenbrock", "rastrigin", "ackley", "griewank"])
def test_values_agree_with_deaps(name):
    function = ShiftedFunction(name, 5)
    point = np.random.default_rng(1).uniform(*function.bounds, 5)
    unshifted = point - function.optimum + (name == "rosenbrock")
    assert function(point) == pytest.approx(getattr(benchmarks, name)(unshifted)[0])
