import numpy as np
import oracles
import pytest

from ga_elm.kernels.rows import Rows
from ga_elm.network import gradient
from ga_elm.network.activations import Activation
from ga_elm.network.layer import Layer

LOSSES = [gradient.squared_loss, gradient.expectile_loss(0.2), gradient.cross_entropy]
ACTIVATIONS = [("p", 5), ("p", 1.3), ("sigmoid",), ("tanh",), ("relu",), (np.sin,)]


@pytest.fixture
def rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 2))
    Y = np.where(np.digitize(X[:, 0] * X[:, 1], [-0.3, 0.3])[:, None] == [0, 1, 2], 1.0, -1.0)
    return Rows.pack(X, Y, rng.uniform(0.5, 2, 700))


def start(*activation):
    return Layer(np.random.default_rng(1).normal(size=(5, 3)), Activation(*activation), True)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_gradients_match_finite_differences(rows, loss, activation):
    layer = start(*activation)

    def value(W):
        return loss(Layer(W, layer.activation, True), rows, 2.0)[0]

    nudges = 1e-6 * np.eye(15).reshape(15, 5, 3)
    expected = [(value(layer.W + nudge) - value(layer.W - nudge)) / 2e-6 for nudge in nudges]
    np.testing.assert_allclose(loss(layer, rows, 2.0)[1].ravel(), expected, rtol=1e-4, atol=1e-4)


def test_the_compiled_descent_follows_the_general_one(rows):
    compiled, general = (
        gradient.descend(start("tanh"), rows, 2.0, 0.3, 15, loss)[0]
        for loss in (gradient.squared_loss, lambda *arguments: gradient.squared_loss(*arguments))
    )
    np.testing.assert_allclose(compiled, general, atol=1e-6)
    assert abs(compiled - start().W).max() > 0.1


def test_the_squared_loss_is_the_penalised_least_squares(data):
    layer = Layer(np.random.default_rng(0).normal(size=(5, 4)), Activation())
    stacked = np.vstack([oracles.hidden(data[0], layer.W), np.eye(5) / 2])
    expected = np.linalg.lstsq(stacked, np.r_[data[1], np.zeros(5)])[1][0]
    found = gradient.squared_loss(layer, Rows.pack(data[0], data[1][:, None]), 4.0)[0]
    assert found == pytest.approx(expected)


def test_soft_class_codes_stand_for_the_rows_that_they_pool():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 2))
    codes = np.where(rng.integers(3, size=(2, 40, 1)) == np.arange(3), 1.0, -1.0)
    apart = Rows.pack(np.vstack([X, X]), np.vstack(codes))
    pooled = Rows.pack(X, codes.mean(axis=0), np.full(40, 2.0))
    loss, slopes = gradient.cross_entropy(start("tanh"), pooled, 2.0)
    expected_loss, expected_slopes = gradient.cross_entropy(start("tanh"), apart, 2.0)
    assert loss == pytest.approx(expected_loss)
    np.testing.assert_allclose(slopes, expected_slopes)
