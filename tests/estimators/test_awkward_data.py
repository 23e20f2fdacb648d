"""Ordinary tables on which a model with default settings must not be silently wrong."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import ga_elm
from ga_elm.estimators.catalogue import MODELS, make_model
from ga_elm.estimators.regression import OddTargetWarning

TEST_ROWS = 2000
every_model = pytest.mark.parametrize("name", MODELS)


def one_hot(codes, levels):
    return np.eye(levels)[codes]


def flags(rng, count, rows):
    X = rng.integers(2, size=(rows + TEST_ROWS, count)) * 1.0
    return X, 4 * (X - 0.5).mean(axis=1) * np.sqrt(count)


def category(rng, rows):
    codes = rng.integers(60, size=rows + TEST_ROWS)
    return one_hot(codes, 60), 2 * rng.normal(size=60)[codes]


def passengers(rng):
    kind, sex, child = (rng.integers(levels, size=1300 + TEST_ROWS) for levels in (3, 2, 8))
    X = np.c_[one_hot(kind, 3), one_hot(sex, 2), child == 0]
    return X, 2.5 * sex - 0.9 * kind + (child == 0)


def design(rng):
    levels = np.indices((3, 3, 3)).reshape(3, -1).T
    X = np.r_[np.repeat(levels, 3, axis=0), rng.integers(3, size=(TEST_ROWS, 3))] * 1.0
    return X, X @ [1.5, -1, 0.3]


def replicates(rng):
    """Each sample is measured five times, and has an effect of its own."""
    sample = np.r_[np.repeat(np.arange(60), 5), 60 + np.arange(TEST_ROWS)]
    X = rng.normal(size=(60 + TEST_ROWS, 4))
    return X[sample], (X[:, 0] + 2 * rng.normal(size=len(X)))[sample] * 3


def heavy_tails(rng):
    X = np.exp(1.2 * rng.normal(size=(400 + TEST_ROWS, 3)))
    return X, np.log(X) @ [1.5, -1, 0]


def sentinel(rng):
    X = rng.normal(size=(400 + TEST_ROWS, 3))
    signal = X @ [2, -1, 0.5]
    X[rng.random(len(X)) < 0.1, 0] = -999
    return X, signal


def rare(rng):
    X = rng.normal(size=(500 + TEST_ROWS, 4))
    return X, 1.5 * X[:, 0] - 4.5


def ten_rows(rng):
    X = rng.normal(size=(10 + TEST_ROWS, 2))
    return X, 3 * X[:, 0]


def noise(rng):
    return rng.normal(size=(100 + TEST_ROWS, 8)), np.zeros(100 + TEST_ROWS)


# Each gives the inputs, and the mean target or the log odds. The last rows are the test rows.
ZOO = {
    "one flag": lambda rng: flags(rng, 1, 2000),
    "three flags": lambda rng: flags(rng, 3, 2000),
    "six flags": lambda rng: flags(rng, 6, 300),
    "one category": lambda rng: category(rng, 2000),
    "one thin category": lambda rng: category(rng, 300),
    **{make.__name__: make for make in (passengers, design, replicates, heavy_tails)},
    **{make.__name__: make for make in (sentinel, rare, ten_rows, noise)},
}


def split(X, y):
    return X[:-TEST_ROWS], X[-TEST_ROWS:], y[:-TEST_ROWS], y[-TEST_ROWS:]


def fit(name, X, y, classes=False):
    return make_model(name, classes, random_state=0).fit(X, y)


@every_model
@pytest.mark.parametrize("table", ZOO)
def test_no_regressor_is_clearly_worse_than_a_constant_or_a_line(name, table):
    rng = np.random.default_rng(0)
    X, signal = ZOO[table](rng)
    X, X_test, y, y_test = split(X, signal + rng.normal(size=len(X)))
    ridge = make_pipeline(StandardScaler(), RidgeCV(np.logspace(-3, 4, 15)))
    simple = max(model.fit(X, y).score(X_test, y_test) for model in (ridge, DummyRegressor()))
    assert fit(name, X, y).score(X_test, y_test) > simple - (0.15 if len(X) < 20 else 0.06)


def class_scores(name, table, seed):
    """The log loss and the AUC of ours, of logistic regression and of a constant."""
    rng = np.random.default_rng(seed)
    X, signal = ZOO[table](rng)
    labels = signal - np.median(signal) * (table != "rare") > rng.logistic(size=len(X))
    X, X_test, y, y_test = split(X, labels)
    logistic = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    models = fit(name, X, y, classes=True), logistic, DummyClassifier().fit(X, y)
    probabilities = [model.predict_proba(X_test)[:, 1] for model in models]
    return [[score(y_test, each) for each in probabilities] for score in (log_loss, roc_auc_score)]


@every_model
@pytest.mark.parametrize("table", ZOO)
def test_no_classifier_is_clearly_worse_than_a_constant_or_a_line(name, table):
    is_tiny = table == "ten_rows"  # One draw of ten labels says little about a method.
    seeds = range(4 if is_tiny else 1)
    losses, areas = np.mean([class_scores(name, table, seed) for seed in seeds], axis=0)
    assert losses[0] < losses[1:].min() + (0.2 if is_tiny else 0.07)
    assert areas[0] > areas[1:].max() - 0.06


@every_model
@pytest.mark.parametrize("typo", [1e6, -1e11])
def test_one_mistyped_input_does_not_set_the_scale(name, typo):
    X, X_test, y, y_test = split(*make_friedman1(800 + TEST_ROWS, 5, noise=1, random_state=0))
    clean = fit(name, X, y).score(X_test, y_test)
    X[7, 3] = typo
    assert fit(name, X, y).score(X_test, y_test) > clean - 0.03


@every_model
def test_one_mistyped_target_is_named_and_left_out(name):
    X, X_test, y, y_test = split(*make_friedman1(800 + TEST_ROWS, 5, noise=1, random_state=0))
    without = fit(name, np.delete(X, 7, axis=0), np.delete(y, 7))
    assert len(without.odd_rows_) == 0
    y[7] *= 10
    with pytest.warns(OddTargetWarning, match=r"\[7\]"):
        model = fit(name, X, y)
    assert model.odd_rows_.tolist() == [7]
    np.testing.assert_array_equal(model.predict(X_test), without.predict(X_test))
    if name == "ga-elm":
        boosting = HistGradientBoostingRegressor().fit(X, y)
        assert model.score(X_test, y_test) > boosting.score(X_test, y_test)


def test_a_rare_kind_of_row_with_large_targets_is_kept():
    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=1000), np.arange(1000) < 5]
    model = fit("elm", X, X @ [1, 100] + rng.normal(size=1000))
    assert model.predict([[0, 1]]) == pytest.approx(100, abs=5)


@every_model
def test_an_informative_gap_is_not_the_median(name):
    rng = np.random.default_rng(0)
    rating = pd.Series(rng.integers(1, 6, size=600)).mask(rng.random(600) < 0.2)
    y = rating.fillna(7) + 0.2 * rng.normal(size=600)
    assert (
        fit(name, rating.to_frame()[:400], y[:400]).score(rating.to_frame()[400:], y[400:]) > 0.97
    )


@every_model
def test_counts_are_never_predicted_negative(name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500 + TEST_ROWS, 3))
    X, X_test, y, _ = split(X, rng.poisson(np.exp(X @ [1.2, -0.8, 0])))
    model = fit(name, X, y)
    assert model.predict(X_test).min() >= 0
    assert model.predict_interval(X_test).min() == 0


@pytest.mark.parametrize("label", [0, 1])
def test_a_piece_of_one_class_does_not_undo_the_earlier_pieces(label):
    X, X_test, y, y_test = split(*make_classification(7500, flip_y=0.3, random_state=0))
    model = ga_elm.ELMClassifier(random_state=0).partial_fit(X[:5000], y[:5000], classes=[0, 1])
    before = model.score(X_test, y_test)
    piece = 5000 + np.flatnonzero(y[5000:] == label)[:100]
    assert model.partial_fit(X[piece], y[piece]).score(X_test, y_test) > before - 0.01


@every_model
def test_numpys_global_seed_repeats_a_fit(name, data):
    predictions = []
    for seed in 0, 0, 1:
        np.random.seed(seed)
        predictions.append(make_model(name, False).fit(*data).predict(data[0]).tolist())
    assert predictions[0] == predictions[1] != predictions[2]


@pytest.mark.parametrize("name", ["elm", "gradient-elm", "kernel-elm", "ga-elm"])
def test_neighbours_in_time_do_not_narrow_the_intervals(name):
    """Unrelated random walks: nothing can be learnt, though each row gives the next away."""
    walks = np.random.default_rng(0).normal(size=(400, 5)).cumsum(axis=0)
    dated = pd.DataFrame(walks[:, 1:], pd.date_range("2020-01-01", periods=400))
    widths = [
        np.diff(fit(name, X, walks[:, 0]).predict_interval(X)).mean() for X in (dated, walks[:, 1:])
    ]
    assert widths[0] > 2 * widths[1]


def test_a_trend_with_autocorrelated_noise_is_followed_as_by_ridge_regression():
    ratios = []
    for seed in 0, 1, 2, 3, 4, 13:
        rng = np.random.default_rng(seed)
        drift = pd.Series(rng.normal(size=600)).ewm(alpha=0.05).mean() * 6
        X = np.c_[np.arange(600), rng.normal(size=600)]
        y = 0.04 * X[:, 0] + drift.to_numpy()
        models = ga_elm.GAELMRegressor(ordered=True, random_state=0), RidgeCV()
        ours, ridge = (
            np.std(m.fit(X[:480], y[:480]).predict(X[480:]) - y[480:], mean=0) for m in models
        )
        ratios.append(ours / ridge)
    assert max(ratios) < 1.1
