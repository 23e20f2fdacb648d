import numpy as np
import oracles
import pytest

from ga_elm.kernels.rows import Rows
from ga_elm.network import gradient
from ga_elm.network.activations import Activation
from ga_elm.network.layer import Layer
from ga_elm.network.network import Network
from ga_elm.network.pruning import keep_best

PARTS = {"W": np.ones((3, 2)), "beta": np.ones(3), "intercept": 0.0, "activation": Activation()}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"W": np.ones(3)}, "W must have shape"),
        ({"W": np.ones((0, 2)), "beta": np.ones(0)}, "W must have shape"),
        ({"W": np.full((3, 2), np.nan)}, "W holds NaN"),
        ({"beta": np.ones(4)}, r"beta must have shape \(3,\)"),
        ({"beta": [1, np.inf, 1]}, "beta holds NaN or infinity"),
        ({"intercept": np.ones(2)}, "intercept must have shape"),
        ({"activation": "tanh"}, "must be an Activation"),
    ],
)
def test_parts_that_do_not_fit_together_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        Network(**PARTS | change)


def test_a_mix_predicts_the_weighted_sum(data):
    rng = np.random.default_rng(0)
    networks = [
        Network(rng.normal(size=(size, 4)), rng.normal(size=size), size, Activation())
        for size in (2, 5)
    ]
    first, second = (oracles.hidden(data[0], net.W) @ net.beta + net.intercept for net in networks)
    mixed = Network.mix(networks, [0.3, 0.7])
    np.testing.assert_allclose(mixed.predict(data[0]), 0.3 * first + 0.7 * second)


def test_networks_with_different_activations_do_not_mix():
    networks = [Network(**PARTS), Network(**PARTS | {"activation": Activation("tanh")})]
    with pytest.raises(ValueError, match="same activation"):
        Network.mix(networks, [0.5, 0.5])


@pytest.mark.parametrize("width", [3, 5])
@pytest.mark.parametrize(
    "use",
    [
        lambda layer, rows: layer.gram(rows),
        lambda layer, rows: layer.values(rows),
        lambda layer, rows: layer.outputs(rows, np.ones(layer.size)),
        lambda layer, rows: gradient.descend(layer, rows, 1.0, 0.0, 3),
        lambda layer, rows: gradient.pull_back(layer, rows, np.ones((150, 1)), np.ones((4, 1))),
        lambda layer, rows: keep_best(layer, (rows.single_precision(), rows), 1.0, 2),
    ],
)
def test_neurons_of_the_wrong_width_reach_no_kernel(data, use, width):
    X, y = data
    with pytest.raises(ValueError, match=r"W must have shape \(neurons, 4\)"):
        use(Layer(np.ones((4, width)), Activation()), Rows.pack(X, y[:, None]))
