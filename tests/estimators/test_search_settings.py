"""What a user asks of a GA-ELM's search is used, or refused."""

import itertools
import time

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import differential_evolution
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit

import ga_elm
from ga_elm.estimators import classic as classic_method

SMALL = {"n_hidden": 6, "population_size": 8, "generations": 3, "random_state": 0}


def classic(kind=ga_elm.GAELMRegressor, **settings):
    return kind(**{"method": "classic", **SMALL, **settings})


def scipy_de(problem, strategy="best1bin"):
    bounds = list(zip(problem.lower, problem.upper, strict=True))
    differential_evolution(problem, bounds, strategy=strategy, popsize=1, rng=problem.seed)


@pytest.fixture
def fitnesses(monkeypatch):
    """The rows and cv of each fitness that the classic method builds, the real search's first."""
    seen = []

    def recording(X, Y, *arguments, cv, **settings):
        seen.append((Y[:, 0], cv))
        return ga_elm.ELMFitness(X, Y, *arguments, cv=cv, **settings)

    monkeypatch.setattr(classic_method, "ELMFitness", recording)
    return seen


def test_each_optimiser_gives_its_own_model_within_the_budget(data):
    algorithms = ["ga", "de", "pso", "cma_es", "gwo", "woa", "ssa", "random", scipy_de]
    losses = set()
    for algorithm in algorithms:
        model = classic(algorithm=algorithm, generations=None, evaluations=200).fit(*data)
        assert model.history_.evaluations.iloc[-1] == 200
        losses.add(model.history_.best.iloc[-1])
    assert len(losses) == len(algorithms)


@pytest.mark.parametrize("method", ["classic", "hybrid"])
@pytest.mark.parametrize(
    ("base", "setting"),
    [
        ({}, {"encoding": "real"}),
        ({}, {"mutation_rate": 0.9}),
        ({}, {"cxpb": 0.1}),
        ({}, {"algorithm": "de"}),
        ({"selection": "tournament"}, {"tournament_size": 7}),
        ({"algorithm": "pso"}, {"algorithm_settings": {"inertia": 0.1}}),
    ],
)
def test_a_setting_changes_the_search(data, method, base, setting):
    first, second = (
        classic(method=method, refine_steps=0, **base, **extra).fit(*data).history_.avg.tolist()
        for extra in ({}, setting)
    )
    assert first != second


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"algorithm": "pso", "crossover": "uniform"}, "crossover is not used by .*'pso'"),
        ({"algorithm": "pso", "elitism": 2}, "elitism is not used"),
        ({"algorithm": "pso", "encoding": "binary"}, "encoding is not used"),
        ({"crossover": "two_point", "crossover_rate": 0.2}, "crossover_rate is not used"),
        ({"algorithm": "pso", "algorithm_settings": {"inertial": 1}}, "no setting 'inertial'"),
        ({"cxpb": 0.5, "algorithm_settings": {"cxpb": 0.6}}, "given twice"),
        ({"algorithm": "annealing"}, "algorithm"),
        ({"method": "hybrid", "loss": "mae"}, "loss is for method='classic'"),
        ({"method": "hybrid", "cv": 3}, "cv must be a splitter"),
        ({"method": "compact", "cv": "loo"}, "a number of folds"),
        ({"method": "compact", "encoding": "binary"}, "encoding"),
        ({"method": "compact", "algorithm": "pso"}, "nsga2"),
        ({"loss": "error"}, "is for classes"),
        ({"loss": "huber"}, "loss"),
        ({"cv": 1}, "cv"),
        ({"cv": "ten"}, "cv must be"),
    ],
)
def test_a_setting_without_a_use_is_refused(data, settings, message):
    with pytest.raises(ValueError, match=message):
        classic(**settings).fit(*data)


def test_the_readouts_C_follows_the_noise_unless_it_is_given():
    X = np.random.default_rng(0).uniform(-1, 1, (300, 1))
    y = np.sin(4 * X[:, 0])
    chosen, given = (classic(n_hidden=32, C=C).fit(X, y) for C in ("auto", 0.1))
    assert chosen.history_.best.tolist() == given.history_.best.tolist()
    assert 10 * (1 - chosen.score(X, y)) < 1 - given.score(X, y)


@pytest.mark.parametrize(
    ("loss", "label", "oracle"),
    [
        (None, "RMSE of standardised targets", lambda y, p: np.std(y - p) / np.std(y)),
        ("mae", "MAE of standardised targets", lambda y, p: np.mean(abs(y - p)) / np.std(y)),
        ("mape", "MAPE", lambda y, p: np.mean(abs(p / y - 1))),
        (mean_absolute_error, "mean_absolute_error", mean_absolute_error),
        (
            lambda y, p: np.mean(abs(np.log(p / y))),
            "loss",
            lambda y, p: np.mean(abs(np.log(p / y))),
        ),
    ],
)
def test_the_log_holds_the_loss_that_its_label_names(data, loss, label, oracle):
    X = np.r_[data[0], data[0][:30]]  # Copies, which the fit merges.
    y = 50 * np.r_[data[1], data[1][:30]] + 1000
    model = classic(loss=loss, C=1).fit(X, y)
    assert model.history_.attrs["labels"]["best"] == f"Training {label}"
    assert model.history_.best.iloc[-1] == pytest.approx(oracle(y, model.predict(X)), rel=1e-3)


def test_a_classifiers_loss_function_sees_labels(data):
    labels = np.where(data[1] > 0, "high", "low")

    def mistakes(y, predicted):
        assert {*y, *predicted} <= {"high", "low"}
        return np.mean(y != predicted)

    own, named = (
        classic(ga_elm.GAELMClassifier, loss=loss).fit(data[0], labels).history_.best
        for loss in (mistakes, "error")
    )
    np.testing.assert_allclose(own, named)
    with pytest.raises(ValueError, match="is for regression"):
        classic(ga_elm.GAELMClassifier, loss="mape").fit(data[0], labels)


@pytest.mark.parametrize("cv", [4, "loo"])
def test_folds_keep_repeated_inputs_together(fitnesses, cv):
    rng = np.random.default_rng(0)
    sample = np.repeat(np.arange(40), 3)
    X = rng.normal(size=(40, 3))[sample]
    classic(cv=cv, loss="mape").fit(X, 1 + sample + rng.uniform(0, 0.5, 120))
    for y, splits in fitnesses:
        assert len(splits) > 1
        for train, test in splits:
            assert not set(y[train].astype(int)) & set(y[test].astype(int))


@pytest.mark.parametrize("cv", [4, "loo"])
def test_folds_in_time_order_are_runs_of_rows(fitnesses, data, cv):
    table = pd.DataFrame(data[0], pd.date_range("2020-01-01", periods=150))
    classic(cv=cv, loss="mape").fit(table, np.arange(1.0, 151))
    y, splits = fitnesses[0]
    assert all(len(y[test]) > 10 and set(np.diff(y[test])) == {1} for _, test in splits)


@pytest.mark.parametrize(
    "cv",
    [TimeSeriesSplit(4), KFold(2), ShuffleSplit(1, random_state=0), GroupKFold(5)],
    ids=lambda cv: type(cv).__name__,
)
def test_a_splitter_sees_the_rows_as_given(fitnesses, data, cv):
    X = np.r_[data[0][:140], data[0][:10]]
    y = np.arange(1.0, 151)
    weights = np.arange(150) % 7 != 0
    groups = np.arange(150) % 15 if isinstance(cv, GroupKFold) else None
    model = classic(cv=cv, loss="mape").fit(X, y, weights, groups)
    counted, splits = fitnesses[0]
    for ours, theirs in zip(splits, cv.split(X, y, groups), strict=True):
        for our_part, their_part in zip(ours, theirs, strict=True):
            assert sorted(counted[our_part]) == sorted(y[their_part][weights[their_part]])
    assert np.isfinite(model.predict_interval(X, 0.8)).all()


def test_pilot_searches_leave_out_whole_groups_of_the_user(fitnesses, data):
    groups = np.arange(150) % 15
    classic(cv=5, loss="mape").fit(data[0], 1.0 + groups + np.arange(150) / 1000, groups=groups)
    assert len(fitnesses) == 4
    for y, _ in fitnesses[1:]:
        assert len(y) < 150
        assert set(np.unique(y.astype(int), return_counts=True)[1]) == {10}


@pytest.mark.parametrize("method", ["classic", "compact"])
def test_a_fit_keeps_to_its_time_limit(monkeypatch, data, method):
    clock = itertools.count()  # A second passes whenever someone looks.
    monkeypatch.setattr(time, "perf_counter", lambda: float(next(clock)))
    model = classic(method=method, generations=10**6, time_limit=400).fit(*data)
    assert 200 < next(clock) <= 400
    assert model.set_params(time_limit=1e-9).fit(*data).score(*data) > 0


def test_a_model_with_a_users_code_in_its_settings_is_saved(data, tmp_path):
    settings = {"algorithm_settings": {"strategy": "rand1bin"}, "cv": KFold(3)}
    model = classic(algorithm=scipy_de, loss=mean_absolute_error, **settings).fit(*data)
    ga_elm.save_model(model, tmp_path / "model.npz")
    loaded = ga_elm.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict(data[0]), model.predict(data[0]))
