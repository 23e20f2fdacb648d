import copy
import multiprocessing
import pickle
import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, tools

import ga_elm
from ga_elm import make_toolbox

LOOPS = {
    "simple": lambda people, toolbox, **k: algorithms.eaSimple(people, toolbox, 0.8, 0.5, 15, **k),
    "plus": lambda p, toolbox, **k: algorithms.eaMuPlusLambda(
        p, toolbox, 11, 20, 0.6, 0.4, 15, **k
    ),
    "comma": lambda p, toolbox, **k: algorithms.eaMuCommaLambda(
        p, toolbox, 11, 20, 0.6, 0.4, 15, **k
    ),
}


def run_loop(toolbox, name="simple"):
    random.seed(0)
    fame, statistics = tools.HallOfFame(3), tools.Statistics(lambda one: one.fitness.values)
    statistics.register("min", np.min)
    options = {"stats": statistics, "halloffame": fame, "verbose": False}
    return fame, LOOPS[name](toolbox.population(n=11), toolbox, **options)[1].select("min")


@pytest.mark.parametrize("name", LOOPS)
def test_runs_under_deaps_loops(toolbox, fitness, name):
    fame, minima = run_loop(toolbox, name)
    assert type(toolbox) is base.Toolbox
    assert fame[0].fitness.values[0] == fitness(toolbox.decode(fame[0])) < minima[0]


def test_stock_operators_and_decorators_work(toolbox):
    def plus_ten(evaluate):
        return lambda individual: (evaluate(individual)[0] + 10,)

    history = tools.History()
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.02)
    toolbox.decorate("mate", history.decorator)
    toolbox.decorate("evaluate", plus_ten)
    _, minima = run_loop(toolbox)
    assert 10 < min(minima) < minima[0]
    assert history.genealogy_history


@pytest.mark.parametrize("method", sorted({"spawn", multiprocessing.get_all_start_methods()[0]}))
def test_a_process_pool_equals_the_serial_run(toolbox, method):
    serial = run_loop(toolbox)[1], ga_elm.evolve(toolbox, 10, 4, random_state=0).best
    with multiprocessing.get_context(method).Pool(2) as pool:
        toolbox.register("map", pool.map)
        assert (run_loop(toolbox)[1], ga_elm.evolve(toolbox, 10, 4, random_state=0).best) == serial


def test_map_is_an_ordinary_map_for_anything_else(toolbox):
    assert toolbox.map(pow, [2, 3], [2, 2]) == [4, 9]
    assert toolbox.map(toolbox.evaluate, []) == []


def test_a_subclass_of_the_fitness_is_not_bypassed(data):
    class Penalised(ga_elm.ELMFitness):
        def __call__(self, W):
            return super().__call__(W) + 100

    assert ga_elm.evolve(make_toolbox(Penalised(*data, 4)), 4, 1).loss > 100


def test_copies_keep_fitness_and_attributes_apart(toolbox):
    original = toolbox.individual()
    original.fitness.values, original.notes = (1.5,), ["a"]
    for twin in (
        toolbox.clone(original),
        copy.deepcopy(original),
        pickle.loads(pickle.dumps(original)),
    ):
        assert (twin, twin.fitness.values, twin.notes) == (original, (1.5,), ["a"])
        del twin.fitness.values
        assert original.fitness.valid
        assert twin.notes is not original.notes


def test_minimises_any_function():
    toolbox = make_toolbox(
        lambda x: np.sum((x - 2) ** 2) - 7, shape=(10,), bounds=(-5, 5), gray=True
    )
    np.testing.assert_allclose(ga_elm.evolve(toolbox, random_state=0).weights, 2, atol=0.05)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"selection": "rulette"}, "unknown selection 'rulette'; choose from death_list"),
        ({"selection": tools.selRoulette}, "selection='roulette'"),
        ({"selection": partial(tools.selStochasticUniversalSampling)}, "selection='sus'"),
        ({"mutation": tools.mutFlipBit}, "indpb"),
        ({"crossover": "best_neurons"}, "needs an ELMFitness"),
        ({"death_rate": 1}, "death_rate"),
        ({"mutation_rate": 2}, "mutation_rate"),
        ({"shape": None}, "shape is required"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        make_toolbox(sum, **{"shape": 3} | settings)
