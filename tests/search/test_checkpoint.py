import os
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import oracles
import pytest
from deap import benchmarks

import ga_elm
from ga_elm import ELMFitness, evolve, make_toolbox

STORED = Path(__file__).parents[1] / "stored"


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


@pytest.mark.parametrize("noise", [1e-9, 1e-3, 0.5])
def test_noise_hides_no_change_of_objective_and_is_no_change_itself(path, noise):
    rng = np.random.default_rng(0)

    def toolbox_for(centre):
        return make_toolbox(lambda x: np.sum((x - centre) ** 2) + rng.normal(0, noise), shape=2)

    evolve(toolbox_for(0.5), 10, 20, random_state=0, checkpoint=path)
    with pytest.raises(ValueError, match="different data or objective"):
        evolve(toolbox_for(9), 10, 25, checkpoint=path)
    assert evolve(toolbox_for(0.5), 10, 25, checkpoint=path).generation == 25


def test_another_optimisers_checkpoint_is_refused(toolbox, path):
    start = np.zeros(toolbox.codec.shape)
    evolve(toolbox, 10, 2, algorithm="pso", initial=[start], checkpoint=path)
    for settings, cause in [
        ({"algorithm": "de"}, "algorithm"),
        ({"algorithm": "pso", "inertia": 0.1}, "inertia"),
        ({"algorithm": "pso", "initial": [start + 0.5]}, "initial"),
    ]:
        with pytest.raises(ValueError, match=f"different {cause};"):
            evolve(toolbox, 10, 5, checkpoint=path, **settings)
    assert evolve(toolbox, 10, 3, algorithm="pso", checkpoint=path).generation == 3
    assert evolve(toolbox, 10, 4, algorithm="pso", initial=[start], checkpoint=path).generation == 4


@pytest.mark.parametrize("failures", [2, 1000])
def test_a_save_that_fails_does_not_end_the_run(toolbox, path, monkeypatch, failures):
    replace = os.replace
    attempts = []

    def locked(*arguments):
        attempts.append(1)
        if len(attempts) <= failures:
            raise PermissionError(13, "in use")
        replace(*arguments)

    monkeypatch.setattr(os, "replace", locked)
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    with pytest.warns(match="could not be saved"):
        run = evolve(toolbox, 10, 5, random_state=0, checkpoint=path)
    assert_same(run, evolve(toolbox, 10, 5, random_state=0))
    assert path.exists() == (failures == 2)
    if path.exists():
        assert_same(run, evolve(toolbox, 10, 0, checkpoint=path))


@pytest.mark.parametrize(
    ("name", "loss"),
    [
        ("own_operators", 0.21156481449553463),
        ("plain_function", 1.3550338189386055),
        ("informed_operators", 0.02585164534400189),
    ],
)
def test_a_version_1_checkpoint_resumes(name, loss, path):
    if name == "own_operators" and sys.version_info[:2] != (3, 11):
        pytest.skip("version 1 knew a user's operator by its bytecode")
    folder = STORED / "checkpoints-1"
    variables = {"__name__": "problems"}
    exec((folder / "problems.py").read_text(), variables)
    toolbox, settings = variables[name]()
    shutil.copy(folder / f"{name}.npz", path)
    with pytest.raises(ValueError, match="mutpb"):
        evolve(toolbox, 6, 5, checkpoint=path, mutpb=0.5, **settings)
    for generations in 5, 8:  # The second resumes what the first has migrated.
        run = evolve(toolbox, 6, generations, checkpoint=path, **settings)
    assert run.logbook.select("gen") == list(range(9))
    assert run.logbook[3]["best"] == loss >= run.loss


@pytest.mark.parametrize(
    "stored", sorted(STORED.glob("checkpoints-2/*")), ids=lambda path: path.stem
)
def test_a_version_2_checkpoint_resumes(stored, path):
    """The runs were stopped after two of their six generations. Never regenerate the files."""
    shutil.copy(stored, path)
    function = benchmarks.zdt1 if stored.stem == "nsga2" else benchmarks.sphere
    seen = []
    options = {"algorithm": stored.stem, "checkpoint": path, "callbacks": seen.append}
    evolve(make_toolbox(function, shape=3, bounds=(0, 1)), 4, 6, **options)
    assert [run.generation for run in seen] == [3, 4, 5, 6]
