import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from ga_elm.network.features import Features
from ga_elm.network.problem import Problem
from ga_elm.network.steps import run_steps
from ga_elm.network.thresholds import ThresholdGrower, Thresholds


def grower_of(X, Y, held_out, seed=0, classes=False, inputs=None, tau=0.5):
    features = Features.of(X, np.arange(X.shape[1]) if inputs is None else inputs)
    problem = Problem(X, Y, np.ones(len(X)), tau)
    start = np.zeros(Y.shape[1])
    return ThresholdGrower(problem, held_out, features, start, classes, np.random.default_rng(seed))


@given(st.integers(0, 99), st.integers(1, 6), st.integers(1, 700))
def test_a_layer_has_a_neuron_for_each_combination_of_answers(seed, depth, rows):
    rng = np.random.default_rng(seed)
    X, columns, cuts = (
        rng.normal(size=(rows, 4)),
        rng.integers(4, size=(3, depth)),
        rng.normal(size=(3, depth)),
    )
    beta = rng.normal(size=(3, 2, 2**depth)).astype(np.float32)
    neurons = (X[:, columns] > cuts) @ 2 ** np.arange(depth)[::-1]
    expected = beta[np.arange(3), :, neurons].sum(axis=1, dtype=float)
    np.testing.assert_allclose(Thresholds(columns, cuts, beta).apply(X), expected)


@given(st.integers(0, 99))
def test_the_steps_give_the_outputs_that_growing_followed(seed):
    rng = np.random.default_rng(seed)
    X = np.c_[
        rng.normal(size=(400, 2)), rng.integers(5, size=400), np.eye(4)[rng.integers(4, size=400)]
    ]
    Y = np.c_[X[:, 0] * X[:, 3], X[:, 2] + X[:, 5]]
    inputs = np.array([0, 1, 2, 3, 3, 3, 3])
    growers = [grower_of(X[:300], Y[:300], X[300:], seed + i, inputs=inputs) for i in range(2)]
    for grower in growers:
        grower.grow(5, 2, 0.5)
        grower.grow(5, 4, 0.5)
        grower.keep()
        grower.grow(5, 6, 0.5)
        grower.go_back()
    followed = np.mean([grower.held_out_outputs for grower in growers], axis=0)
    np.testing.assert_allclose(
        run_steps(ThresholdGrower.average(growers), X[300:]), followed, atol=1e-5
    )


def test_one_layers_readout_is_ridge_regression_on_its_neurons():
    X = np.repeat([[0.0], [1.0]], [30, 10], axis=0)
    grower = grower_of(X, 1 + 4 * X, np.array([[0.0], [1.0]]))
    grower.grow(1, 1, 1.0)
    np.testing.assert_allclose(grower.held_out_outputs[:, 0], [30 / 33, 50 / 13], rtol=1e-6)


@pytest.mark.parametrize("shares", [[0.2], [0.5, 0.3, 0.2]])
def test_logits_tend_to_the_classes_shares(shares):
    grower = grower_of(np.zeros((50, 1)), np.tile(shares, (50, 1)), np.zeros((1, 1)), classes=True)
    grower.grow(100, 1, 0.3)
    logits = grower.held_out_outputs[0]
    found = softmax(np.r_[logits, 0])[:1] if len(shares) == 1 else softmax(logits)
    np.testing.assert_allclose(found, shares, atol=1e-4)


def test_outputs_tend_to_the_expectile():
    Y = np.repeat([[0.0], [1.0]], 20, axis=0)
    grower = grower_of(np.zeros((40, 1)), Y, np.zeros((1, 1)), tau=0.9)
    grower.grow(100, 1, 0.5)
    assert grower.held_out_outputs[0, 0] == pytest.approx(0.9, abs=1e-4)


def test_parts_that_do_not_fit_never_reach_the_loop():
    beta = np.zeros((1, 1, 2), np.float32)
    with pytest.raises(ValueError, match="do not fit together"):
        Thresholds(np.zeros((1, 2), int), np.zeros((1, 2)), beta)
    with pytest.raises(ValueError, match="more than 3 columns"):
        Thresholds(np.full((1, 1), 3), np.zeros((1, 1)), beta).apply(np.zeros((2, 3)))
