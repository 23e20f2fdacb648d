"""What `ELMFitness` offers the informed operators, and its choice of penalties."""

import numpy as np
import oracles
import pytest
from sklearn.model_selection import TimeSeriesSplit

import ga_elm
from ga_elm import ELMFitness

W = np.random.default_rng(1).uniform(-1, 1, (5, 4))
SCORES = [
    {"loss": "mae"},
    {"cv": "loo"},
    {"loss": "mape", "cv": 3, "weight_decay": 2},
    {"loss": "error", "cv": 3},
    {"loss": "log_loss", "cv": "loo"},
    {"loss": lambda y, prediction: np.median(abs(y - prediction)), "cv": TimeSeriesSplit(3)},
]


def build(data, **settings):
    X, y = data
    y = y > 0 if settings.get("loss") in ("error", "log_loss") else y + 6
    return ELMFitness(X, y, 5, **{"C": 3, "intercept": True} | settings)


@pytest.mark.parametrize(
    "settings",
    [
        {"cv": "loo"},
        {"cv": "loo", "loss": "log_loss"},
        {"cv": 3, "loss": "mae", "intercept": False},
        {"cv": TimeSeriesSplit(3), "tau": 0.8},
        {"loss": "mape"},
    ],
)
def test_the_held_out_gradient_matches_finite_differences(data, settings):
    # A function for an activation keeps the fitness in float64.
    fitness = build(data, activation=np.tanh, sample_weight=1 + np.arange(150) % 3, **settings)
    nudges = 1e-6 * np.eye(W.size).reshape(-1, *W.shape)
    expected = (fitness.many(W + nudges) - fitness.many(W - nudges)) / 2e-6
    value, gradient = fitness._score.gradient(W)
    assert value == pytest.approx(fitness(W))
    np.testing.assert_allclose(gradient.ravel(), expected, atol=1e-7)


@pytest.mark.parametrize("settings", [*SCORES, {"cv": "loo", "tau": 0.2}, {"weight_decay": 5}])
def test_refine_lowers_the_fitness_within_the_bounds(data, settings):
    fitness = build(data, **settings)
    refined = fitness.refine(W, 20, (-1, 1))
    assert fitness(refined) < 0.85 * fitness(W)
    assert abs(refined).max() <= 1


def test_refine_follows_the_loss_that_was_asked_for(data):
    X, y = data
    outliers = y + 15 * (np.arange(150) % 25 == 0)
    squared, absolute = (ELMFitness(X, outliers, 5, C=3, loss=loss) for loss in ("rmse", "mae"))
    for_squared, for_absolute = (fitness.refine(W, 40, (-2, 2)) for fitness in (squared, absolute))
    assert absolute(for_absolute) < 0.9 * absolute(for_squared)
    assert squared(for_squared) < squared(for_absolute)


@pytest.mark.parametrize("settings", SCORES)
def test_best_neurons_never_does_worse_than_a_parent(data, settings):
    fitness = build(data, **settings)
    rng = np.random.default_rng(0)
    child = W
    for _ in range(15):
        pool = np.vstack([child, child + 0.3 * rng.normal(size=W.shape)])
        child = pool[fitness.best_neurons(pool)]
        assert fitness(child) <= min(fitness(pool[:5]), fitness(pool[5:]))
    assert fitness(child) < 0.9 * fitness(W)


def test_the_penalty_is_a_share_of_the_loss_and_spares_the_biases(data):
    expected = oracles.rmse(*data, W) * (1 + 4 * np.sum(W[:, :-1] ** 2) / 150)
    assert ELMFitness(*data, 5, weight_decay=4)(W) == pytest.approx(expected, rel=1e-5)


def test_the_penalty_makes_best_neurons_prefer_small_weights(data):
    pool = np.random.default_rng(0).uniform(-2, 2, (20, 4))
    free, penalised = (ELMFitness(*data, 5, C=10, weight_decay=decay) for decay in (0, 50))
    kept_freely, kept = pool[free.best_neurons(pool)], pool[penalised.best_neurons(pool)]
    assert np.sum(kept[:, :-1] ** 2) < np.sum(kept_freely[:, :-1] ** 2)
    assert penalised(kept) < penalised(kept_freely)


def test_auto_penalises_noise_heavily_and_a_clean_signal_lightly():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 3))
    signal = np.tanh(X[:, 0] - X[:, 1]) * X[:, 2]
    noisy = signal + 2 * rng.normal(size=300)
    assert ELMFitness(X, signal, 16, C="auto").C > 3
    fitness = ELMFitness(X, noisy, 16, C="auto")
    assert fitness.C < 0.3
    assert fitness.weight_decay >= 2
    with ga_elm.threads(1):
        other_units = ELMFitness(X, 1024 * noisy, 16, C="auto")
    assert (other_units.C, other_units.weight_decay) == (fitness.C, fitness.weight_decay)


def test_auto_is_not_misled_by_copies_of_rows():
    rng = np.random.default_rng(0)
    X = np.tile(rng.normal(size=(40, 6)), (4, 1))
    noise = np.tile(rng.normal(size=40), 4)
    assert ELMFitness(X, noise, C="auto").C < 0.3


@pytest.mark.parametrize("settings", SCORES)
def test_only_what_is_auto_is_chosen(data, settings):
    assert build(data, **settings | {"C": "auto", "weight_decay": 0}).weight_decay == 0
    fitness = build(data, **settings | {"weight_decay": "auto"})
    assert fitness.C == 3
    assert fitness.weight_decay > 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f.best_neurons(np.ones((12, 3))), r"pool must have shape \(6 or more, 4\)"),
        (lambda f: f.best_neurons(np.ones((5, 4))), "pool must have shape"),
        (lambda f: f.best_neurons(np.ones(4)), "pool must have shape"),
        (lambda f: f.best_neurons(np.full((12, 4), np.nan)), "pool holds NaN"),
        (lambda f: f.refine(np.ones((6, 9)), 5, (-1, 1)), r"W must have shape \(6, 4\)"),
        (lambda f: f.refine(np.ones((6, 4)), -1, (-1, 1)), "steps must"),
        (lambda f: f.refine(np.ones((6, 4)), 5, (np.ones(3), 2)), "bounds must"),
        (lambda f: f.refine(np.ones((6, 4)), 5, (1, -1)), "lower bound"),
        (lambda f: f.many(np.ones((6, 4))), "each W must have shape"),
        (lambda f: f.many(np.full((1, 6, 4), np.inf)), "Ws holds NaN or infinity"),
    ],
)
def test_nothing_reaches_a_kernel_unchecked(fitness, call, message):
    with pytest.raises(ValueError, match=message):
        call(fitness)
