import inspect
from functools import partial

import pytest

import ga_elm
from ga_elm import evolve, make_toolbox
from ga_elm.search.settings import ALGORITHMS, algorithm_settings, used_settings

UNUSED = [
    ({"crossover": "two_point"}, {"crossover_rate": 0.2}),
    ({"crossover": "none"}, {"crossover_rate": 0}),
    ({"crossover": partial(ga_elm.cxPerGene, indpb=0.1)}, {"crossover_rate": 0.2}),
    ({"selection": "tournament"}, {"death_rate": 0.5}),
    ({}, {"tournament_size": 3}),
    ({"mutation": "neuron"}, {"mutation_rate": 0.5}),
    ({"mutation": lambda individual: (individual,)}, {"mutation_rate": 0.5}),
    ({"encoding": "real"}, {"bits": 8}),
    ({"encoding": "real"}, {"gray": True}),
]


@pytest.mark.parametrize(("choice", "unused"), UNUSED)
def test_an_unused_setting_is_refused_and_can_be_left_out(choice, unused):
    with pytest.raises(ValueError, match=f"{next(iter(unused))} is not used"):
        make_toolbox(sum, shape=3, **choice, **unused)
    assert used_settings(choice | unused) == choice


def test_each_optimiser_keeps_its_own_settings():
    common = {"bounds": (0, 1), "population_size": 9, "n_hidden": 4}
    genetic = {"selection": "tournament", "tournament_size": 2, "bits": 8, "cxpb": 0.5}
    for algorithm, own in ("ga", genetic), ("pso", {"inertia": 0.5}), ("de", {}):
        chosen = common | {"algorithm": algorithm}
        assert used_settings(chosen | genetic | {"inertia": 0.5}) == chosen | own


def test_no_setting_of_an_optimiser_clashes_with_another_functions():
    own = {name for algorithm in ALGORITHMS for name in algorithm_settings(algorithm)}
    functions = make_toolbox, evolve, ga_elm.ELMFitness, ga_elm.run_study
    taken = {name for function in functions for name in inspect.signature(function).parameters}
    assert own & taken == {"cxpb", "mutpb", "elitism"}
