import numpy as np
import pytest

from ga_elm.kernels.rows import Rows
from ga_elm.network import gradient
from ga_elm.network.activations import Activation
from ga_elm.network.layer import Layer

LOSSES = [gradient.cross_entropy, gradient.expectile_loss(0.2), gradient.expectile_loss(0.999)]


def in_python(loss):
    """A loss whose gradient is checked against finite differences, off the compiled path."""
    return lambda *arguments: loss(*arguments)


def make_rows(count, classes, weighted):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 2))
    labels = np.digitize(X[:, 0] * X[:, 1], np.linspace(-0.5, 0.5, classes - 1))
    Y = np.where(labels[:, None] == np.arange(classes), 1.0, -1.0)
    Y[0] = (Y[0] + np.roll(Y[0], 1)) / 2  # Pooled rows of two classes.
    return Rows.pack(X, Y, rng.uniform(0.5, 2, count) if weighted else None)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("count", "classes", "weighted", "intercept", "activation"),
    [(40, 2, False, True, "tanh"), (700, 3, True, True, "p"), (1300, 7, True, False, "sigmoid")],
)
def test_it_follows_the_descent_in_python(loss, count, classes, weighted, intercept, activation):
    rows = make_rows(count, classes, weighted)
    layer = Layer(np.random.default_rng(1).normal(size=(5, 3)), Activation(activation), intercept)
    decay = np.array([0.3, 0.2, 0.1])
    compiled, used = gradient.descend(layer, rows, 2.0, decay, 15, loss)
    expected, expected_used = gradient.descend(layer, rows, 2.0, decay, 15, in_python(loss))
    np.testing.assert_allclose(compiled, expected, atol=1e-6)
    assert used == expected_used
    assert abs(compiled - layer.W).max() > 0.1


@pytest.mark.parametrize("loss", LOSSES[:2])
def test_it_hands_back_when_the_normal_equations_fail(loss):
    rows = make_rows(100, 3, weighted=False)
    twins = Layer(np.ones((4, 3)), Activation("tanh"), True)
    compiled, _ = gradient.descend(twins, rows, np.inf, np.zeros(3), 2, loss)
    expected, _ = gradient.descend(twins, rows, np.inf, np.zeros(3), 2, in_python(loss))
    np.testing.assert_allclose(compiled, expected)
