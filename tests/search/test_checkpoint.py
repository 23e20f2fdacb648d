import numpy as np
import oracles
import pytest

import ga_elm
from ga_elm import ELMFitness, evolve, make_toolbox


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.npz"


def assert_same(first, second):
    assert first.history.drop(columns="elapsed").equals(second.history.drop(columns="elapsed"))
    assert (first.best, first.population) == (second.best, second.population)


def test_a_run_resumed_in_a_new_process_equals_an_unbroken_one(data, toolbox, path):
    np.save(path.with_name("data.npy"), np.column_stack(data))
    script = """
import ga_elm, numpy as np
table = np.load("data.npy")
toolbox = ga_elm.make_toolbox(ga_elm.ELMFitness(table[:, :-1], table[:, -1], 6))
ga_elm.evolve(toolbox, 10, 5, random_state=0, checkpoint="run.npz")"""
    oracles.python(script, cwd=path.parent)
    seen = []
    resumed = evolve(
        toolbox, 10, 10, checkpoint=path, callbacks=lambda r: seen.append(r.generation)
    )
    assert seen == [6, 7, 8, 9, 10]
    assert_same(resumed, evolve(toolbox, 10, 10, random_state=0))
    assert all(array.dtype != object for array in np.load(path, allow_pickle=False).values())


@pytest.mark.parametrize("crossover", ["per_gene", "best_neurons"])
def test_a_budget_can_be_extended(fitness, path, crossover):
    toolbox = make_toolbox(fitness, crossover=crossover)
    for budget in 95, 95, 333:
        resumed = evolve(toolbox, 10, evaluations=budget, random_state=0, checkpoint=path)
        assert_same(resumed, evolve(toolbox, 10, evaluations=budget, random_state=0))


def test_ctrl_c_loses_at_most_a_generation(path):
    calls = []

    def objective(x):
        calls.append(1)
        if len(calls) == 55:
            raise KeyboardInterrupt
        return x @ x

    toolbox = make_toolbox(objective, shape=40)
    with pytest.raises(ga_elm.Interrupted) as stop:
        evolve(toolbox, 10, 12, random_state=0, checkpoint=path)
    assert stop.value.run.evaluations > 44
    assert_same(stop.value.run, evolve(toolbox, 10, 0, checkpoint=path))
    assert_same(evolve(toolbox, 10, 12, checkpoint=path), evolve(toolbox, 10, 12, random_state=0))


def test_another_problems_checkpoint_is_refused_and_kept(data, fitness, toolbox, path):
    X, y = data
    evolve(toolbox, 10, 2, random_state=0, checkpoint=path)
    saved = path.read_bytes()
    for other, settings, cause in [
        (make_toolbox(ELMFitness(X, 2 * y, 6)), {}, "data"),
        (make_toolbox(ELMFitness(X, y, 6, C=1)), {}, "objective"),
        (make_toolbox(fitness, bits=8), {}, "bits"),
        (make_toolbox(fitness, death_rate=0.2), {}, "operators"),
        (toolbox, {"elitism": 2}, "elitism"),
        (toolbox, {"random_state": 1}, "random_state"),
    ]:
        with pytest.raises(ValueError, match=f"different .*{cause}"):
            evolve(other, 10, 5, checkpoint=path, **settings)
    assert path.read_bytes() == saved


def test_a_function_of_other_data_is_refused(path):
    def toolbox_for(centre):
        return make_toolbox(lambda x: np.sum((x - centre) ** 2), shape=2)

    evolve(toolbox_for(0.5), 6, 2, checkpoint=path)
    with pytest.raises(ValueError, match="different data"):
        evolve(toolbox_for(0.7), 6, 4, checkpoint=path)
