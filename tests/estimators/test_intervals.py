"""Prediction intervals cover what they claim, on rows that the model has not seen."""

import numpy as np
import pandas as pd
import pytest

import ga_elm
from ga_elm.estimators.catalogue import MODELS, make_model

TEST_ROWS = 4000
QUICK = {
    "classic-ga-elm": {"generations": 10},
    "compact-ga-elm": {"n_hidden": 8, "refine_steps": 30, "generations": 0},
    "ga-elm": {"n_hidden": 256, "refine_steps": 20, "generations": 1},
}


def uneven_noise(rows):
    """Two targets in different units. Their noise grows sixfold, along different inputs."""
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 1, (rows + TEST_ROWS, 3))
    noise = (0.2 + X[:, :2]) * rng.normal(size=(len(X), 2))
    Y = (2 * np.sin(5 * X[:, 2:]) + X[:, :2] + noise) * [1, 1000]
    return X[:rows], X[rows:], Y[:rows], Y[rows:]


def covers(intervals, y):
    return (intervals[..., 0] <= y) & (y <= intervals[..., 1])


@pytest.fixture(scope="module", params=MODELS)
def fitted(request):
    X, X_test, Y, Y_test = uneven_noise(3000)
    model = make_model(request.param, False, random_state=0, **QUICK.get(request.param, {}))
    return model.fit(X, Y), X_test, Y_test


@pytest.mark.parametrize(("coverage", "slack"), [(0.5, 0.05), (0.9, 0.03), (0.99, 0.01)])
def test_each_target_is_covered_as_asked(fitted, coverage, slack):
    model, X, Y = fitted
    intervals = model.predict_interval(X, coverage)
    assert intervals.shape == (TEST_ROWS, 2, 2)
    assert covers(intervals, Y).mean(axis=0) == pytest.approx(coverage, abs=slack)
    assert covers(intervals, model.predict(X)).all()


def test_intervals_widen_where_the_noise_does(fitted):
    model, X, Y = fitted
    intervals = model.predict_interval(X)
    widths = np.diff(intervals)[..., 0]
    for target in 0, 1:
        quiet = X[:, target] < 0.25
        noisy = X[:, target] > 0.75
        assert widths[noisy, target].mean() > 2 * widths[quiet, target].mean()
        # Intervals of one width would cover only three quarters of these.
        assert covers(intervals, Y)[noisy, target].mean() > 0.84


def test_a_saved_model_gives_the_same_intervals(fitted, tmp_path):
    model, X, _ = fitted
    ga_elm.save_model(model, tmp_path / "model.npz")
    loaded = ga_elm.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict_interval(X, 0.8), model.predict_interval(X, 0.8))


@pytest.mark.parametrize("name", MODELS)
def test_a_tiny_table_gives_the_coverage_that_its_rows_allow(name):
    X, X_test, Y, _ = uneven_noise(9)
    model = make_model(name, False, random_state=0, **QUICK.get(name, {}))
    intervals = model.fit(X, Y[:, 0]).predict_interval(X_test)
    assert intervals.shape == (TEST_ROWS, 2)
    assert (np.diff(intervals) > 0).all()
    with pytest.raises(ValueError, match=r"0\.95 needs at least 19 held-out rows, .* had 9"):
        model.predict_interval(X_test, 0.95)
    with pytest.raises(ValueError, match="too few rows"):
        model.fit(X[:1], Y[:1, 0]).predict_interval(X_test)


def test_small_tables_are_covered_on_average():
    X, _, Y, _ = uneven_noise(2000)
    shares = []
    for rows in np.split(np.arange(1200), 40):
        model = ga_elm.ELMRegressor(random_state=0).fit(X[rows], Y[rows, 0])
        shares.append(covers(model.predict_interval(X[1200:]), Y[1200:, 0]).mean())
    assert 0.87 < np.mean(shares) < 0.94


def test_copies_of_rows_do_not_narrow_the_intervals():
    X, X_test, Y, Y_test = uneven_noise(300)
    model = ga_elm.ELMRegressor(random_state=0).fit(X.repeat(4, axis=0), Y.repeat(4, axis=0))
    assert covers(model.predict_interval(X_test), Y_test).mean() > 0.86


def test_intervals_follow_a_text_column():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=1500), "meter": rng.choice(["old", "new"], 1500)})
    y = table.x + np.where(table.meter == "old", 2, 0.5) * rng.normal(size=1500)
    model = ga_elm.ELMRegressor(random_state=0).fit(table, y)
    intervals = model.predict_interval(pd.DataFrame({"x": 0, "meter": ["old", "new"]}))
    np.testing.assert_allclose(np.diff(intervals)[:, 0], 2 * 1.645 * np.array([2, 0.5]), rtol=0.2)


def test_a_constant_target_has_intervals_of_no_width(data):
    model = ga_elm.ELMRegressor(random_state=0).fit(data[0], np.full(150, 3.0))
    assert (model.predict_interval(data[0]) == 3).all()


@pytest.mark.parametrize("coverage", [0, 1, 90, np.nan])
def test_a_coverage_must_be_a_share(data, coverage):
    with pytest.raises(ValueError, match="coverage"):
        ga_elm.ELMRegressor(10).fit(*data).predict_interval(data[0], coverage)
