import numpy as np
import oracles
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import ga_elm
from ga_elm.network.activations import Activation
from ga_elm.network.layer import Layer
from ga_elm.network.problem import Problem
from ga_elm.network.readouts import (
    DualReadout,
    PrimalReadout,
    SpectralReadout,
    WideReadout,
    solve_wide,
)


def build(data, neurons):
    X, y = data
    layer = Layer(np.random.default_rng(0).normal(size=(neurons, 4)), Activation(), True)
    return layer, Problem(X, y[:, None], np.ones(len(y)), 0.5), oracles.hidden(X, layer.W)


def test_leave_one_out_equals_refitting(data):
    layer, problem, H = build(data, 20)
    readout = SpectralReadout(layer, problem)
    ridge = readout.best_ridge_by_leave_one_out()
    outputs = [
        cross_val_predict(Ridge(ridge * f), H, data[1], cv=LeaveOneOut()) for f in (1, 0.1, 10)
    ]
    np.testing.assert_allclose(readout.left_out(ridge)[:, 0], outputs[0])
    assert np.argmin(((np.array(outputs) - data[1]) ** 2).sum(axis=1)) == 0
    assert 0.1 < readout.best_ridge_by_gcv() / ridge < 10


@pytest.mark.parametrize("tau", [0.01, 0.7])
def test_beta_minimises_the_expectile_loss(data, tau):
    layer, problem, H = build(data, 5)

    def loss(c):
        r = data[1] - c[0] - H @ c[1:]
        return 2 * np.sum(np.where(r > 0, tau, 1 - tau) * r**2) + c[1:] @ c[1:] / 3

    found = PrimalReadout(layer, problem._replace(tau=tau)).coefficients(1 / 3)[:, 0]
    np.testing.assert_allclose(found, minimize(loss, np.zeros(6)).x, atol=1e-4)


def test_the_evidence_is_the_gaussian_marginal_likelihood(data):
    layer, problem, H = build(data, 90)
    loss = DualReadout(layer, problem).evidence(5.0)
    K, y = H @ H.T + 90 + 5 * np.eye(150), data[1]
    expected = multivariate_normal(cov=K * (y @ np.linalg.solve(K, y)) / 150).logpdf(y)
    assert -np.log(loss * np.sqrt(2 * np.pi * np.e)) == pytest.approx(expected / 150, abs=1e-3)


@pytest.mark.parametrize("neurons", [30, 300])
@pytest.mark.parametrize("tau", [0.5, 0.8])
def test_wide_readouts_in_primal_and_dual_form(data, neurons, tau):
    layer, problem, H = build(data, neurons)
    problem, held = problem._replace(tau=tau), np.arange(150) == 7
    coefficients, unseen = solve_wide(layer, problem, [10.0], held)
    design = np.c_[np.ones(150), H]
    whole, without = (
        design @ PrimalReadout(layer, part).coefficients(10.0)
        for part in (problem, problem.take(~held))
    )
    np.testing.assert_allclose(design @ coefficients, whole, atol=5e-3)
    np.testing.assert_allclose(unseen[held], without[held], atol=2e-3 if tau == 0.5 else 0.05)


def test_evolving_a_recipe_finds_the_inputs_that_matter():
    X = np.random.default_rng(0).normal(size=(400, 8))
    y = np.sin(2 * X[:, 5])
    fitness = ga_elm.RecipeFitness(X[:200], y[:200], n_hidden=256)
    run = ga_elm.evolve(ga_elm.make_toolbox(fitness, bits=6), 16, 15, random_state=0)
    assert run.weights[:8].argmax() == 5
    assert fitness.loss_on(X[200:], y[200:])(run.weights) < 0.2


def test_one_gene_leans_the_layer_toward_inputs_that_explain_the_target_alone():
    X = np.random.default_rng(0).normal(size=(300, 40))
    fitness = ga_elm.RecipeFitness(X, X[:, 7] ** 2, n_hidden=512)  # Uncorrelated, yet dependent.
    blind, trusting = np.zeros((2, *fitness.shape))
    blind[-2], trusting[-2] = -1, 1
    uses = [(fitness.network(genes).W[:, :-1] != 0).sum(axis=0) for genes in (blind, trusting)]
    assert uses[1].argmax() == 7
    assert uses[0][7] < 1.3 * np.median(uses[0])
    assert fitness(trusting) < 0.7 * fitness(blind)


def test_the_memory_order_of_the_data_does_not_matter(data):
    X, y = data
    recipe = np.zeros(13)
    first, second = (
        ga_elm.RecipeFitness(table, y, 256).network(recipe).predict(table)
        for table in (X, np.asfortranarray(X))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)


@pytest.mark.parametrize("activation", ["p", np.sin])
def test_a_wide_gram_matrix_is_exact_whatever_the_thread_count(activation):
    rng = np.random.default_rng(0)
    X, Y, weights = rng.normal(size=(700, 3)), rng.normal(size=(700, 2)), rng.uniform(1, 2, 700)
    layer = Layer(rng.normal(size=(1538, 4)), Activation(activation), True)
    design = np.c_[np.ones(700), oracles.hidden(X, layer.W, activation=activation), Y]
    grams = []
    for count in 1, 3:
        with ga_elm.threads(count):
            grams.append(np.tril(layer.gram(Problem(X, Y, weights, 0.5).pack())[:1541, :1541]))
    np.testing.assert_array_equal(*grams)
    np.testing.assert_allclose(grams[0], np.tril(design.T * weights @ design), atol=1e-8)


FORMS = {
    "primal": PrimalReadout,
    "spectral": SpectralReadout,
    "dual": DualReadout,
    "wide": lambda layer, problem: WideReadout(layer, problem, np.arange(150) % 4 == 0),
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("tau", [0.5, 0.02, 0.8])
def test_every_form_balances_the_weighted_expectile_loss_against_the_ridge(data, form, tau):
    layer, problem, H = build(data, 40)
    weights = np.random.default_rng(1).uniform(0.5, 3, 150)
    Y = np.c_[data[1], data[0][:, 0] ** 2 - 1]
    coefficients = FORMS[form](layer, Problem(problem.X, Y, weights, tau)).coefficients(5.0)
    residuals = Y - coefficients[0] - H @ coefficients[1:]
    forces = weights[:, None] * np.where(residuals > 0, 2 * tau, 2 - 2 * tau) * residuals
    rounding = 2e-2 if form in ("dual", "wide") else 1e-9  # The first two sum in float32.
    np.testing.assert_allclose(H.T @ forces, 5 * coefficients[1:], atol=rounding)
    intercept_ridge = 5 / 40 if form == "dual" else 0
    np.testing.assert_allclose(forces.sum(axis=0), intercept_ridge * coefficients[0], atol=rounding)


def test_the_spectral_form_goes_on_from_a_stored_gram_matrix(data):
    layer, problem, H = build(data, 20)
    earlier = SpectralReadout(layer, problem.take(slice(100))).gram
    readout = SpectralReadout(layer, problem.take(slice(100, None)), earlier)
    expected = Ridge(2.0).fit(H, data[1])
    np.testing.assert_allclose(
        readout.coefficients(2.0)[:, 0], [expected.intercept_, *expected.coef_]
    )
    left_out = cross_val_predict(Ridge(2.0), H, data[1], cv=LeaveOneOut())
    np.testing.assert_allclose(readout.left_out(2.0)[:, 0], left_out[100:])
