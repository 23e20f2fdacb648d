"""The scales on which the default model's members learn."""

import numpy as np
import pytest
from scipy.special import expit, logit

import ga_elm
from ga_elm.estimators.default import links
from ga_elm.estimators.default.member import Member
from ga_elm.estimators.steps import LogShare
from ga_elm.network.problem import Problem
from ga_elm.network.steps import run_steps


def rate(X):
    return np.exp(1 + X[:, 0] + 0.5 * np.sin(2 * X[:, 1]))


@pytest.fixture
def root_fits(monkeypatch):
    calls = []
    fit_to_roots = links.fit_to_roots
    monkeypatch.setattr(links, "fit_to_roots", lambda *a: calls.append(a) or fit_to_roots(*a))
    return calls


def test_counts_are_learnt_by_their_roots_and_predicted_without_bias(root_fits, tmp_path):
    rng = np.random.default_rng(0)
    X, X_test = rng.uniform(-2, 2, (2, 1500, 2))
    model = ga_elm.GAELMRegressor(random_state=0).fit(X, rng.poisson(rate(X)))
    errors = model.predict(X_test) - rate(X_test)
    assert root_fits
    assert abs(errors.mean()) < 0.15  # Squared roots alone would fall short by a quarter.
    assert errors.std() < 0.1 * rate(X_test).std()
    ga_elm.save_model(model, tmp_path / "model.npz")
    assert (ga_elm.load_model(tmp_path / "model.npz").predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("case", ["even noise", "no skew", "an expectile"])
def test_other_targets_are_learnt_as_they_are(root_fits, case):
    rng = np.random.default_rng(0)
    X = rng.uniform(-2, 2, (500, 2))
    noise = rng.normal(size=len(X))
    y, tau = {
        "even noise": (rate(X) + 3 * noise, 0.5),
        "no skew": (X[:, 0] + 0.1 * (X[:, 0] + 2) * noise, 0.5),
        "an expectile": (rng.poisson(rate(X)), 0.8),
    }[case]
    ga_elm.GAELMRegressor(tau=tau, refine_steps=0, random_state=0).fit(X, y)
    assert not root_fits


def test_codes_become_logits_and_stay_in_order_beyond_their_range():
    shares = np.linspace(0.2, 0.8, 7)[:, None]
    to_logits = links._to_logits(1, softness=0.03)
    np.testing.assert_allclose(run_steps(to_logits, 2 * shares - 1), logit(shares), atol=0.03)
    assert (np.diff(run_steps(to_logits, np.linspace(-5, 5, 99)[:, None]), axis=0) > 0).all()
    log_ratios = LogShare(1e-9).apply(2 * shares - 1) - LogShare(1e-9).apply(np.ones(1))
    np.testing.assert_allclose(log_ratios, np.log(shares))


@pytest.mark.parametrize(("noise", "softness"), [(0, 0.01), (0.4, 0.5)])
def test_small_shares_are_trusted_as_far_as_they_are_right(noise, softness):
    rng = np.random.default_rng(0)
    shares = expit(3 * rng.normal(size=(8000, 1)))
    codes = np.where(rng.random(shares.shape) < shares, 1.0, -1.0)
    member = Member((), 2 * shares - 1 + noise * rng.normal(size=shares.shape))
    (logits,) = links._with_logits(member, Problem(shares, codes, np.ones(8000))).steps
    assert logits.branches[0][0].softness == softness
