import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import RBF, Matern
from sklearn.kernel_ridge import KernelRidge

import ga_elm
from ga_elm.network.features import Features
from ga_elm.network.kernel import readout
from ga_elm.network.kernel.basis import Basis, KernelSettings
from ga_elm.network.kernel.evidence import evidence_gradient
from ga_elm.network.kernel.neurons import Radial, kernel_matrix
from ga_elm.network.problem import Problem
from ga_elm.network.steps import count_neurons

ORACLES = {"laplace": Matern(nu=0.5), "matern": Matern(3**0.5 / 2, nu=1.5), "rbf": RBF(0.5**0.5)}
shapes = pytest.mark.parametrize("shape", ORACLES)


@pytest.fixture
def problem(data):
    X, y = data
    rng = np.random.default_rng(1)
    X = np.c_[X, np.eye(3)[rng.integers(3, size=len(X))]]
    return Problem(X, np.c_[y, X[:, 3] - X[:, 0]], rng.uniform(0.5, 2, len(X)))


@pytest.fixture
def basis(problem):
    return Basis.of(problem, Features.of(problem.X, np.array([0, 1, 2, 3, 3, 3])))


def full_kernel(basis, settings, A, B):
    """Smoothed at its tip, as the real one is, by a further coordinate that differs a little."""
    a, b = (basis.to_points(settings).apply(rows) for rows in (A, B))
    radial = ORACLES[settings.shape](np.c_[a, np.zeros(len(a))], np.c_[b, np.full(len(b), 1e-3)])
    return radial + basis.additive(A, settings) @ basis.additive(B, settings).T


@shapes
def test_the_kernels_are_the_textbook_ones(shape):
    rng = np.random.default_rng(0)
    points, centres, beta = rng.normal(size=(300, 4)), rng.normal(size=(700, 4)), np.eye(700, 2)
    expected = ORACLES[shape](points, centres)
    np.testing.assert_allclose(kernel_matrix(points, centres, shape), expected, atol=1e-5)
    np.testing.assert_allclose(
        Radial(shape, centres, beta + 1).apply(points), expected @ (beta + 1), rtol=1e-5
    )


@shapes
def test_the_exact_readout_is_kernel_ridge_regression(problem, basis, shape):
    settings = basis.start._replace(shape=shape)
    fit = readout.fit_kernel(basis, settings, problem.take(slice(100)))
    K = full_kernel(basis, settings, problem.X, problem.X[:100])
    oracle = KernelRidge(settings.ridge, kernel="precomputed")
    expected = oracle.fit(K[:100], problem.Y[:100], problem.weights[:100]).predict(K[100:])
    np.testing.assert_allclose(fit.step.apply(problem.X[100:]), expected, atol=1e-6)
    without_first = oracle.fit(K[1:100, 1:], problem.Y[1:100], problem.weights[1:100])
    np.testing.assert_allclose(fit.left_out[:1], without_first.predict(K[:1, 1:]), atol=1e-6)


@pytest.mark.parametrize("tau", [0.5, 0.8])
def test_the_reduced_readout_with_all_centres_but_one_is_nearly_exact(problem, basis, tau):
    problem = problem._replace(tau=tau)
    settings = basis.start._replace(shape="rbf")
    exact, reduced = (readout.fit_kernel(basis, settings, problem, count) for count in (150, 149))
    np.testing.assert_allclose(
        reduced.step.apply(problem.X), exact.step.apply(problem.X), atol=1e-3
    )
    np.testing.assert_allclose(reduced.left_out, exact.left_out, atol=1e-2)


@shapes
def test_the_gradient_is_that_of_the_gaussian_evidence(problem, basis, shape):
    count = len(basis.start.log_relevance)

    def settings_of(logs):
        return KernelSettings(shape, logs[:count], logs[count:-1], logs[-1])

    def loss(logs):
        settings = settings_of(logs)
        K = full_kernel(basis, settings, problem.X, problem.X) + np.diag(
            settings.ridge / problem.weights
        )
        signal = np.mean(problem.Y * np.linalg.solve(K, problem.Y))
        return -multivariate_normal(cov=signal * K).logpdf(problem.Y.T).mean() / len(K)

    logs = np.r_[basis.start.log_relevance, basis.start.log_amplitude, basis.start.log_noise]
    gradient = evidence_gradient(basis, settings_of(logs), problem)
    np.testing.assert_allclose(gradient, approx_fprime(logs, loss, 1e-6), rtol=0.03, atol=1e-3)


def test_patches_add_the_detail_that_a_reduced_network_misses(monkeypatch):
    monkeypatch.setattr(readout, "MOST_EXACT_ROWS", 200)
    monkeypatch.setattr(readout, "_REDUCED_CENTRES", 20)
    monkeypatch.setattr(readout, "_PATCH_ROWS", 200)
    X = np.random.default_rng(0).uniform(-2, 2, (1500, 2))
    Y = np.sin(5 * X[:, :1]) * np.cos(5 * X[:, 1:])
    problem = Problem(X[:1000], Y[:1000], np.ones(1000))
    basis = Basis.of(problem, Features.of(problem.X, np.arange(2)))
    settings = basis.start._replace(shape="matern", log_relevance=np.full(2, 0.5), log_noise=-3)
    both, reduced = (readout.fit_kernel(basis, settings, problem, count) for count in (None, 20))
    errors = [np.std(fit.step.apply(X[1000:]) - Y[1000:]) for fit in (both, reduced)]
    assert errors[0] < 0.25 * errors[1]
    assert np.std(both.left_out - problem.Y) == pytest.approx(errors[0], rel=0.4)
    assert count_neurons([both.step]) == count_neurons([reduced.step]) + 1000


def test_each_row_of_a_patch_is_routed_to_it():
    X = np.round(np.random.default_rng(0).normal(size=(400, 3)), 1)
    X = np.unique(X, axis=0)
    assert cdist(X, X)[np.triu_indices(len(X), 1)].min() > 0.09
    fit = readout.fit_patches(Problem(100 * X, X[:, :1], np.ones(len(X))), "rbf", 1e-9, 32)
    np.testing.assert_allclose(fit.step.apply(100 * X), X[:, :1], atol=1e-5)


def test_any_optimiser_tunes_a_kernel_and_its_network_is_saved(tmp_path):
    X = np.random.default_rng(0).normal(size=(300, 6))
    y = np.sin(2 * X[:, 4])
    fitness = ga_elm.KernelFitness(X[:150], y[:150])
    run = ga_elm.evolve(ga_elm.make_toolbox(fitness), 10, 10, algorithm="de", random_state=0)
    assert fitness.loss_on(X[150:], y[150:])(run.weights) < 0.12
    ga_elm.save_model(fitness.network(run.weights), tmp_path / "kernel.npz")
    loaded = ga_elm.load_model(tmp_path / "kernel.npz")
    np.testing.assert_array_equal(loaded.predict(X), fitness.network(run.weights).predict(X))
