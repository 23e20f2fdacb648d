"""The compact GA-ELM finds the inputs that matter, and its front holds real models."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

import ga_elm
from ga_elm.estimators.compact import model as compact_method
from ga_elm.estimators.compact.choice import Judge, choose, front_of
from ga_elm.network.activations import Activation
from ga_elm.network.gradient import squared_loss
from ga_elm.network.problem import Problem
from ga_elm.objectives.structure import Candidate, Genome, Structure, Trainer

QUICK = {"n_hidden": 8, "refine_steps": 30, "population_size": 8, "generations": 1}
TINY = {"n_hidden": 4, "refine_steps": 6, "population_size": 4, "generations": 0}


def compact(kind=ga_elm.GAELMRegressor, **settings):
    return kind(method="compact", random_state=0, **settings)


@pytest.fixture(scope="module")
def plant():
    """A table in which a text column and a number with gaps matter, and the model of it."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "idle": rng.normal(size=500),
            "kind": rng.choice([*"abcd"], 500),
            "shift": rng.choice(["day", "night", "late"], 500),
            "load": np.where(rng.random(500) < 0.1, np.nan, rng.normal(size=500)),
        }
    )
    effect = table.kind.map({"a": 0, "b": 3, "c": -2, "d": 1})
    y = 100 * (effect + table.load.fillna(4) + 0.3 * rng.normal(size=500))
    return table, y, compact(**QUICK).fit(table, y)


@parametrize_with_checks([compact(**TINY), compact(ga_elm.GAELMClassifier, **TINY)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_five_of_fifty_inputs_are_found():
    model = compact().fit(*make_friedman1(1000, 50, noise=1, random_state=21))
    assert np.flatnonzero(model.support_).tolist() == [0, 1, 2, 3, 4]
    assert model.n_neurons_ <= 32


@pytest.mark.parametrize("kind", [ga_elm.GAELMRegressor, ga_elm.GAELMClassifier])
def test_inputs_that_matter_only_together_are_found(kind):
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (1000, 32))
    y = X[:, 3] * X[:, 7] + 0.1 * rng.normal(size=1000)
    model = compact(kind, n_hidden=16, generations=1)
    model.fit(X, y if kind is ga_elm.GAELMRegressor else y > 0)
    assert np.flatnonzero(model.support_).tolist() == [3, 7]


def test_a_text_column_or_a_number_with_its_gaps_is_one_input(plant):
    table, y, model = plant
    assert table.columns[model.support_].tolist() == ["kind", "load"]
    assert model.front_.inputs.tolist() == [each.support_.sum() for each in model.front_.model]

    encoded = ga_elm.TableEncoder().set_output(transform="pandas").fit_transform(table)
    model = compact(**QUICK).fit(encoded.to_numpy(), y)
    assert model.support_.tolist() == [name[:4] in ("kind", "load") for name in encoded]
    is_chosen = [each.steps_ is model.steps_ for each in model.front_.model]
    assert model.front_.inputs[is_chosen].tolist() == [2]


def test_unused_inputs_play_no_part(plant):
    table, _, model = plant
    other = table.assign(idle=1e9 * table.idle[::-1].to_numpy(), shift="never seen")
    np.testing.assert_array_equal(model.predict(other), model.predict(table))
    np.testing.assert_array_equal(model.predict_interval(other), model.predict_interval(table))


def test_the_front_holds_models_that_none_beats_and_the_chosen_one(plant):
    table, y, model = plant
    front = model.front_
    assert list(front) == ["inputs", "neurons", "loss", "model"]
    for first, second in itertools.permutations(front.drop(columns="model").to_numpy(), 2):
        assert (first > second).any()
    assert front.neurons.tolist() == [each.n_neurons_ for each in front.model]
    rmse = [np.std(y - each.predict(table)) for each in front.model]
    np.testing.assert_allclose(front.loss, rmse, rtol=0.3)  # In the target's units.
    (chosen,) = front.query(f"inputs == 2 and neurons == {model.n_neurons_}").model
    np.testing.assert_array_equal(chosen.predict(table), model.predict(table))
    assert model.history_.attrs["labels"]["best"] == "Held-out RMSE"


def test_the_model_and_each_member_of_its_front_are_saved(plant, tmp_path):
    table, _, model = plant
    path = tmp_path / "model.npz"
    ga_elm.save_model(model, path)
    loaded = ga_elm.load_model(path)
    np.testing.assert_array_equal(loaded.support_, model.support_)
    for member, stored in zip(model.front_.model, loaded.front_.model, strict=True):
        ga_elm.save_model(member, path)
        for copy in stored, ga_elm.load_model(path):
            np.testing.assert_array_equal(
                copy.predict_interval(table), member.predict_interval(table)
            )


def test_threads_and_units_change_nothing(data):
    X, y = data
    with ga_elm.threads(1):
        serial = compact(**QUICK).fit(X, y).predict(X)
    with ga_elm.threads(3):
        other = compact(**QUICK).fit(X * [1e-9, 1, 1e9], 1e6 * y).predict(X * [1e-9, 1, 1e9])
    np.testing.assert_allclose(other / 1e6, serial, atol=1e-6)


@pytest.mark.parametrize(
    "settings", [{"loss": "mae", "cv": 3}, {"algorithm": "random"}, {"C": 10}, {"tau": 0.8}]
)
def test_other_settings_learn_several_targets(data, settings):
    Y = np.c_[data[1], data[0][:, 0]]
    assert compact(**QUICK, **settings).fit(data[0], Y).score(data[0], Y) > 0.8


@pytest.mark.parametrize("rows", [60, 300])
def test_rows_that_steer_the_choice_do_not_calibrate(rows):
    """Among so many idle inputs, some explain the labels of the steering rows by chance."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 2000, 200))
    y = rng.integers(2, size=len(X))
    model = compact(ga_elm.GAELMClassifier, **QUICK).fit(X[:rows], y[:rows])
    for member in model.front_.model:
        assert log_loss(y[rows:], member.predict_proba(X[rows:])) < np.log(2) + 0.06


def test_in_time_order_the_latest_rows_are_set_aside(monkeypatch):
    search = compact_method.search_structures
    steering = []

    def recording(rows, mask, *arguments):
        steering.append(mask)
        return search(rows, mask, *arguments)

    monkeypatch.setattr(compact_method, "search_structures", recording)
    compact(ordered=True, **TINY).fit(*make_friedman1(300, 5, random_state=0))
    assert [mask.tolist() for mask in steering] == [[True] * 240 + [False] * 60]


def test_the_choice_is_the_smallest_within_a_standard_error_of_the_best():
    rng = np.random.default_rng(0)
    rows = np.arange(400)
    judge = Judge(lambda _, losses: losses.mean(), rows, rows, ordered=False)

    def candidate(inputs, neurons, mean, spread):
        noise = rng.normal(size=(400, 1))
        losses = mean + spread * (noise - noise.mean())
        return Candidate(Structure(tuple(range(inputs)), neurons, 1), [], losses, mean)

    # A gap's standard error is its spread over √400.
    surely_worse = candidate(1, 2, 1.03, 0.1)
    maybe_worse = candidate(2, 2, 1.02, 1.0)
    best = candidate(3, 8, 1.0, 0)
    beaten = candidate(3, 9, 1.001, 0)
    front = front_of([beaten, best, maybe_worse, surely_worse])
    assert [member.loss for member in front] == [1.03, 1.02, 1.0]
    assert choose(front, judge) is maybe_worse


def test_genes_give_back_their_structure():
    genome = Genome(4, (1, 2, 4), (0.1, 1.0))
    for parts in itertools.product([(2,), (0, 1, 3)], genome.sizes, genome.Cs):
        assert genome.decode(genome.encode(Structure(*parts))) == parts
    assert genome.decode(np.array([0, 0, 0.4, 0, 1, 1])) == ((2,), 4, 1.0)


def test_an_input_stands_in_for_its_dropped_copy(data):
    X = np.c_[data[0], 2 * data[0][:, 0] + 1]
    problem = Problem(X, data[1][:, None], np.ones(150))
    trainer = Trainer(np.arange(4), Activation("tanh"), squared_loss)
    W = np.random.default_rng(0).normal(size=(5, 5))
    whole, narrow = (
        trainer.fit(Structure(inputs, 5, 1), problem, W, 0) for inputs in [(0, 1, 2, 3), (0, 1, 2)]
    )
    assert not narrow.W[:, 3].any()
    np.testing.assert_allclose(narrow.predict(X), whole.predict(X), atol=1e-4)


def test_the_front_finds_the_best_single_input_among_inputs_that_say_the_same():
    rng = np.random.default_rng(0)
    strongest, weaker = rng.normal(size=(2, 400))
    copies = strongest[:, None] + 0.1 * rng.normal(size=(400, 5))
    y = 1.3 * strongest + weaker + 0.1 * rng.normal(size=400)
    front = compact(**QUICK).fit(np.column_stack([weaker, copies]), y).front_
    single = front.query("inputs == 1").sort_values("loss").model.iloc[0]
    assert not single.support_[0]
