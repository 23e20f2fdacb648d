"""The default model's blend, calibration and tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

import ga_elm
from ga_elm.estimators.calibration import calibrate
from ga_elm.estimators.default import model as default
from ga_elm.estimators.default.blend import blend
from ga_elm.estimators.default.linear import _solve_logistic
from ga_elm.estimators.default.member import Member, MemberKind
from ga_elm.network.problem import Problem
from ga_elm.network.steps import Linear

ROWS = 8000


def problem_of(Y):
    return Problem(np.zeros((len(Y), 1)), Y, np.ones(len(Y)))


def test_independent_errors_get_shares_by_their_precision():
    rng = np.random.default_rng(0)
    Y = rng.normal(size=(ROWS, 1))
    members = [Member((), Y + size * rng.normal(size=Y.shape)) for size in (1, 2, 30)]
    _, shares = blend(members, problem_of(Y), classes=False)
    np.testing.assert_allclose(shares, [0.8, 0.2, 0], atol=0.02)


def test_independent_evidence_for_a_class_adds_up_in_logits():
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(2, ROWS, 1))
    Y = np.where(rng.random((ROWS, 1)) < expit(parts.sum(axis=0) - 1), 1.0, -1.0)
    members = [Member((), parts[0] / 5), Member((), parts[1])]
    total, offsets = blend(members, problem_of(Y), classes=True)[0].steps
    np.testing.assert_allclose([*total.shares[:, 0], *offsets.intercept], [5, 1, -1], rtol=0.1)


def test_the_linear_members_classifier_is_logistic_regression(data):
    X, y = data
    rows = Problem(np.c_[X, np.ones(150)], 1.0 * (y[:, None] > 0), np.ones(150))
    oracle = LogisticRegression(C=0.5).fit(X, y > 0)
    beta = _solve_logistic(rows, 2.0, np.zeros((4, 1)))
    np.testing.assert_allclose(beta[:, 0], np.r_[oracle.coef_[0], oracle.intercept_], atol=3e-3)


def test_calibration_finds_the_true_sharpness_and_never_turns_the_outputs_round():
    rng = np.random.default_rng(0)
    outputs = rng.uniform(-1, 1, (ROWS, 3))
    labels = np.argmax(2.5 * outputs + [1, 0, -1] + rng.gumbel(size=outputs.shape), axis=1)
    rows = problem_of(2 * np.eye(3)[labels] - 1)
    truth = softmax(2.5 * outputs + [1, 0, -1], axis=1)
    np.testing.assert_allclose(calibrate(outputs, rows).apply(outputs), truth, atol=0.04)
    assert calibrate(-outputs, rows).sharpness > 0


def test_a_member_is_a_function_and_a_line_in_the_table(data, monkeypatch):
    def fit_oracle(task):
        width = len(task.features.inputs)
        return Member((Linear(np.zeros((width, 1)), np.ones(1)),), task.rows.pooled.Y)

    monkeypatch.setitem(default.MEMBERS, "oracle", MemberKind(fit_oracle, time_share=0.1))
    shares = ga_elm.GAELMRegressor(random_state=0).fit(*data).shares_
    assert shares["oracle"] > 0.8  # Its held-out outputs were perfect.


@pytest.mark.parametrize("seed", range(2))
def test_two_inputs_are_found_among_a_thousand(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(650, 1000))
    y = 2 * np.sin(X[:, 10]) + X[:, 500] ** 2 + 0.2 * rng.normal(size=650)
    assert (
        ga_elm.GAELMRegressor(random_state=0).fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.85
    )


def test_a_twin_is_recalled_and_other_rows_are_not_misled():
    rng = np.random.default_rng(0)
    X, labels = rng.normal(size=(700, 4)), rng.random(700) < 0.5
    rows = rng.integers(200, size=600)
    model = ga_elm.GAELMClassifier(random_state=0).fit(X[rows], labels[rows])
    assert log_loss(labels[rows], model.predict_proba(X[rows])) < 0.1
    assert log_loss(labels[200:], model.predict_proba(X[200:])) < 0.73


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    shop = rng.integers(300, size=2400)
    X = pd.DataFrame(
        {
            "shop": [f"shop {number}" for number in shop],
            "size": pd.Series(rng.normal(size=2400)).mask(rng.random(2400) < 0.1),
            "region": pd.Categorical(rng.choice(["north", "south", None], 2400)),
            "open": rng.random(2400) < 0.5,
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=2400), "D"),
            "receipt": [f"r{number}" for number in range(2400)],
        }
    )
    y = rng.normal(size=300)[shop] + X["size"].fillna(2) + X.region.isna() + X.open
    return X, y + X.day.dt.day_of_year / 50 + 0.2 * rng.normal(size=2400)


@pytest.mark.parametrize("kind", ["ELM", "KernelELM", "GAELM"])
def test_a_dataframe_is_taken_as_it_is(table, kind, tmp_path):
    X, y = table
    model = getattr(ga_elm, f"{kind}Regressor")(random_state=0).fit(X[:2000], y[:2000])
    assert model.score(X[2000:], y[2000:]) > 0.8
    assert len(model.columns_.inputs) < 12  # Many categories are no burden.
    ga_elm.save_model(model, tmp_path / "model.npz")
    reordered = X[2000:].iloc[:, ::-1]
    loaded = ga_elm.load_model(tmp_path / "model.npz")
    np.testing.assert_array_equal(loaded.predict(reordered), model.predict(X[2000:]))
    np.testing.assert_allclose(loaded.predict(reordered[:1]), model.predict(X[2000:])[:1])


def test_a_pipeline_with_the_encoder_gives_the_same_model(table):
    X, y = table[0][["size", "region", "open"]][:200], table[1][:200]
    model = ga_elm.KernelELMRegressor(random_state=0)
    direct = model.fit(X, y).predict(X)
    np.testing.assert_allclose(
        make_pipeline(ga_elm.TableEncoder(), model).fit(X, y).predict(X), direct
    )


def test_a_time_limit_that_is_spent_at_once_still_gives_a_model(data):
    assert ga_elm.GAELMRegressor(time_limit=1e-9, random_state=0).fit(*data).score(*data) > 0.2


def test_spare_time_buys_further_rounds(data, monkeypatch):
    monkeypatch.setattr(default, "_MOST_ROUNDS", 2)
    usual, patient = (
        ga_elm.GAELMRegressor(time_limit=t, random_state=0).fit(*data) for t in (None, 1e6)
    )
    assert patient.n_neurons_ > 1.3 * usual.n_neurons_
