"""A few neurons that gradients fit to the series, as in the gradient ELM.

Random neurons leave much of a nonlinear system's dynamics unexplained, even where it has no noise.
"""

from dataclasses import replace

import numpy as np

from ...network.activations import Activation
from ...network.gradient import descend
from ...network.layer import Layer
from ...network.problem import Problem
from ...runtime.types import Floats, Mask
from .learners import Examples, LinkedELM, draw_neurons

FEWEST_EXAMPLES = 500
_MOST_NEURONS = 48
_EXAMPLES_PER_NEURON = 40
_START_GAIN = 0.7  # Of that of neurons which stay random. Gradients move gentle ones further.
_JUDGED_STEPS = 8  # Neighbouring steps want the same neurons.
_PENALTY = 1e-4  # For each row and step, on W and β. The readout then gets its own, held-out ridge.
_GRADIENTS = 40


def first_neurons(whole: Examples, chosen: Mask, rng: np.random.Generator) -> Floats:
    count = min(len(whole.X) // _EXAMPLES_PER_NEURON, _MOST_NEURONS)
    return _START_GAIN * draw_neurons(count, whole.groups, chosen, rng)


def refined(network: LinkedELM, examples: Examples) -> LinkedELM:
    """The network with its neurons fitted to the examples."""
    X = examples.X
    steps = np.unique(np.linspace(0, examples.Y.shape[1] - 1, _JUDGED_STEPS).astype(int))
    rows = Problem(X, examples.Y[:, steps], np.ones(len(X))).pack()
    layer = Layer(network.W, Activation("tanh"), intercept=True)
    ridge = _PENALTY * len(X)
    decay = np.full(X.shape[1] + 1, ridge * len(steps))
    W, _ = descend(layer, rows, 1 / ridge, decay, _GRADIENTS, single=rows.single_precision())
    return replace(network, W=W)
