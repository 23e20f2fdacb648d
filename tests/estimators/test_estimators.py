from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from deap import tools
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_diabetes, load_iris, make_friedman1
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import ga_elm

SEARCH = {"population_size": 4, "generations": 1, "random_state": 0}
FAMILY = [
    ("ELM", {"n_hidden": 40, "random_state": 0}),
    ("GradientELM", {"n_hidden": 8, "max_iter": 15, "random_state": 0}),
    ("KernelELM", SEARCH),
    ("GAELM", {"n_hidden": 40, "refine_steps": 5, **SEARCH}),
    ("GAELM", {"method": "classic", **SEARCH}),
]
REGRESSORS, CLASSIFIERS = (
    [getattr(ga_elm, name + kind)(**settings) for name, settings in FAMILY]
    for kind in ("Regressor", "Classifier")
)


def each(models):
    return pytest.fixture(params=models, ids=lambda m: type(m).__name__)(
        lambda request: clone(request.param)
    )


regressor, classifier = each(REGRESSORS), each(CLASSIFIERS)


@parametrize_with_checks(REGRESSORS + CLASSIFIERS)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_units_do_not_matter(regressor, data):
    X, y = data
    units = np.array([1e-9, 1, 1e150])
    other = clone(regressor).fit(X * units + units, 1e6 * y + 1e8).predict(X * units + units)
    np.testing.assert_allclose((other - 1e8) / 1e6, regressor.fit(X, y).predict(X), atol=1e-5)


@pytest.mark.parametrize("tau", [0.1, 0.8])
def test_expectile_residuals_balance(regressor, data, tau):
    X, Y = data[0], np.c_[data[1], data[0][:, 0] ** 3]
    weights = np.random.default_rng(0).integers(1, 4, 150)
    residuals = Y - regressor.set_params(tau=tau).fit(X, Y, weights).predict(X)
    above, below = weights @ residuals.clip(0), weights @ (-residuals).clip(0)
    np.testing.assert_allclose(tau * above, (1 - tau) * below, rtol=1e-4)


def test_far_rows_and_degenerate_columns_stay_sane(regressor, data):
    X, y = np.c_[data[0], data[0][:, 0], np.ones(150)][:20], data[1][:20]
    for C in "auto", np.inf:
        predicted = regressor.set_params(C=C).fit(X, y).predict(1e6 * X)
        assert abs(predicted - y.mean()).max() <= 2 * np.ptp(y)


def test_odd_sizes(regressor, data):
    X, y = data
    for rows in 1, 2, 5:
        assert np.isfinite(regressor.fit(X[:rows], y[:rows]).predict(X[:1])).all()
    column = regressor.fit(X, y[:, None]).predict(X)
    np.testing.assert_array_equal(column[:, 0], regressor.fit(X, y).predict(X))
    assert regressor.fit(X, 0 * y + 3).predict(X[:1]) == 3


@pytest.mark.parametrize("activation", ["relu", "p", np.sin])
@pytest.mark.parametrize("regressor", [m for m in REGRESSORS if hasattr(m, "activation")])
def test_other_activations_learn(regressor, data, activation):
    regressor = clone(regressor)
    assert regressor.set_params(activation=activation).fit(*data).score(*data) > 0.3


def test_threads_change_no_digit(regressor):
    X, y = make_friedman1(5000, random_state=0)

    def fit(count):
        with ga_elm.threads(count):
            return clone(regressor).fit(X, y).predict(X).tolist()

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(fit, [2, 3])) == [fit(1)] * 2


@pytest.mark.parametrize("labels", [(1, 2), ("好", "坏"), (False, True)])
def test_labels_come_back_as_given(classifier, data, labels):
    X, y = pd.DataFrame(data[0], columns=[*"abc"]), pd.Series(np.where(data[0][:, 0] > 0, *labels))
    assert (classifier.fit(X, y).predict(X) == y).mean() > 0.9
    assert classifier.classes_.tolist() == sorted(labels)


def test_grid_search_picks_the_better_model(regressor, data):
    pipeline = make_pipeline(StandardScaler(), regressor)
    name = f"{pipeline.steps[1][0]}__n_hidden"
    assert GridSearchCV(pipeline, {name: [1, 10]}, cv=3).fit(*data).best_params_[name] == 10


@pytest.mark.parametrize("name", ["ELM", "GradientELM", "KernelELM", "GAELM"])
class TestDefaults:
    def test_pure_noise_is_not_learnt(self, name):
        table = np.random.default_rng(0).normal(size=(1200, 6))
        model = getattr(ga_elm, f"{name}Regressor")(random_state=0).fit(
            table[:200, 1:], table[:200, 0]
        )
        assert abs(model.score(table[200:, 1:], table[200:, 0])) < 0.06

    def test_a_noisy_set_is_fitted_as_well_as_by_ridge(self, name):
        X, y = load_diabetes(return_X_y=True)
        ours = cross_val_score(getattr(ga_elm, f"{name}Regressor")(random_state=0), X, y, cv=3)
        assert ours.mean() > cross_val_score(RidgeCV(), X, y, cv=3).mean() - 0.03

    @pytest.mark.parametrize("load", [load_iris, load_breast_cancer])
    def test_probabilities_are_as_good_as_logistic_regressions(self, name, load):
        X, X_test, y, y_test = train_test_split(*load(return_X_y=True), random_state=0)
        ours, theirs = (
            log_loss(y_test, model.fit(X, y).predict_proba(X_test))
            for model in (
                getattr(ga_elm, f"{name}Classifier")(random_state=0),
                make_pipeline(StandardScaler(), LogisticRegression()),
            )
        )
        assert ours < theirs + 0.05


@pytest.mark.parametrize("seed", [0, 1, 13])
def test_the_hybrid_follows_a_linear_trend_as_ridge_does(seed):
    rng = np.random.default_rng(seed)
    X = np.exp(rng.normal(size=(1100, 4)))
    y = X @ [1, -2, 3, 1] + 0.1 * rng.normal(size=1100)
    ours, ridge = (
        np.std(model.fit(X[:100], y[:100]).predict(X[100:]) - y[100:])
        for model in (ga_elm.GAELMRegressor(random_state=0), RidgeCV())
    )
    assert ours < 1.05 * ridge


@pytest.mark.parametrize("seed", range(3))
def test_the_hybrid_follows_no_trend_that_is_only_noise(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=40)
    far = ga_elm.GAELMRegressor(64, random_state=0).fit(X, y).predict(1e6 * X)
    assert abs(far - y.mean()).max() <= 2 * np.ptp(y)


def test_the_hybrid_beats_the_rest_of_the_family():
    X, y = make_friedman1(2400, noise=0.5, random_state=0)
    models = ga_elm.GAELMRegressor(), ga_elm.GAELMRegressor(method="classic"), ga_elm.ELMRegressor()
    hybrid, *others = (
        1 - model.set_params(random_state=0).fit(X[:400], y[:400]).score(X[400:], y[400:])
        for model in models
    )
    assert 3 * hybrid < min(others)


@pytest.mark.parametrize("model", REGRESSORS[3:])
@pytest.mark.parametrize("kind", ga_elm.OPERATORS)
def test_operators_can_be_swapped(model, data, kind):
    own = {"selection": tools.selWorst, "crossover": tools.cxTwoPoint, "mutation": ga_elm.mutNeuron}
    results = set()
    for operator in *ga_elm.OPERATORS[kind], own[kind]:
        is_binary = callable(operator) or operator in ga_elm.operator_names(kind, "binary")
        encoding = None if is_binary else "real"
        fitted = clone(model).set_params(population_size=10, generations=3, encoding=encoding)
        fitted.set_params(**{kind: operator})
        fitted.fit(*data)
        results.add((*fitted.history_.avg, fitted.score(*data)))
    assert len(results) >= len(ga_elm.OPERATORS[kind]) - 1
    assert len(ga_elm.plot_convergence(fitted.history_).lines[0].get_xdata()) == 4


def test_partial_fit_equals_one_fit_with_the_same_scaling(data):
    X, y = np.vstack([data[0], data[0][::-1]]), np.r_[data[1], -data[1] / 2]
    pieces = ga_elm.ELMRegressor(30, C=10, random_state=0)
    for rows in np.split(np.arange(300), [150, 151, 220]):
        pieces.partial_fit(X[rows], y[rows])
    whole = clone(pieces).fit(X, y)
    np.testing.assert_allclose(pieces.predict(X), whole.predict(X), atol=1e-8)


def test_partial_fit_chooses_C_and_learns_classes_that_come_late():
    X, y = load_iris(return_X_y=True)
    order = np.r_[np.arange(0, 100, 2), np.random.default_rng(0).permutation(150)]
    model = ga_elm.ELMClassifier(random_state=0)
    for rows in np.split(order, 8):
        model.partial_fit(X[rows], y[rows], classes=[0, 1, 2])
    assert model.score(X, y) > 0.9
