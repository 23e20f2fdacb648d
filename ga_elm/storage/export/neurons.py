"""The hidden layers, as formulas. Each sums its neurons a block at a time."""

from collections.abc import Callable

import numpy as np

from ...kernels.activations import GUARD
from ...kernels.radial import TIP
from ...network.activations import Activation
from ...network.kernel.neurons import Radial
from ...network.network import Network
from ...network.steps import Split, Step
from ...network.thresholds import Thresholds
from .formulas import Vector, as_vector, entrywise, in_blocks, look_up, total, where


def _p_activation(x: Vector, p: float) -> Vector:
    """(1 + |x|^k)^(1/k) = m (1 + t^k)^(1/k), with m = max(|x|, 1) and t ≤ 1, cannot overflow."""
    k = 4 * p - 2
    size = abs(x)
    larger = size.at_least(1)
    ratio = size.at_most(1) / larger
    return x / (larger * (ratio**k + 1) ** (1 / k) + GUARD)


ACTIVATIONS: dict[str, Callable[[Vector, float], Vector]] = {
    "p": _p_activation,
    "sigmoid": lambda x, _: entrywise("Tanh", x * 0.5) * 0.5 + 0.5,
    "tanh": lambda x, _: entrywise("Tanh", x),
    "relu": lambda x, _: x.at_least(0),
}


def _matern(squared_distance: Vector) -> Vector:
    twice_distance = entrywise("Sqrt", squared_distance) * 2
    return (twice_distance + 1) * entrywise("Exp", -twice_distance)


# Of the squared distance.
SHAPES: dict[str, Callable[[Vector], Vector]] = {
    "laplace": lambda squared: entrywise("Exp", -entrywise("Sqrt", squared)),
    "matern": _matern,
    "rbf": lambda squared: entrywise("Exp", -squared),
}


def _activate(activation: Activation, x: Vector) -> Vector:
    if callable(activation.given):
        raise ValueError(
            "an activation that is a Python function cannot be exported; use one by name: "
            + ", ".join(ACTIVATIONS)
        )
    return ACTIVATIONS[activation.given](x, activation.p)


def network(step: Network, x: Vector) -> Vector:
    weights = in_blocks(step.W[:, :-1]).swapaxes(1, 2)
    biases = in_blocks(step.W[:, -1])
    beta = in_blocks(step.beta.reshape(len(step.W), -1))
    blocks, neurons, outputs = beta.shape

    def of_block(block: Vector) -> Vector:
        sums = x.times(look_up(weights, block), neurons) + look_up(biases, block)
        return _activate(step.activation, sums).times(look_up(beta, block), outputs)

    return total(blocks, of_block) + step.intercept


def radial(step: Radial, x: Vector) -> Vector:
    """|x − c|² = −2 x·c + |x|² + |c|², so a matrix product does most of the work."""
    weights = in_blocks(-2 * step.centres).swapaxes(1, 2)
    centre_squares = in_blocks(np.square(step.centres).sum(axis=1))
    beta = in_blocks(step.beta)
    blocks, neurons, outputs = beta.shape
    square = (x * x).sum()

    def of_block(block: Vector) -> Vector:
        products = x.times(look_up(weights, block), neurons)
        squares = abs(products + square + look_up(centre_squares, block))
        return SHAPES[step.shape](squares + TIP).times(look_up(beta, block), outputs)

    return total(blocks, of_block)


def thresholds(step: Thresholds, x: Vector) -> Vector:
    columns = in_blocks(step.columns)
    cuts = in_blocks(step.cuts)
    blocks, layers, depth = cuts.shape
    # A row for each neuron of each layer.
    beta = in_blocks(step.beta.swapaxes(1, 2)).reshape(-1, step.beta.shape[1])

    def of_block(block: Vector) -> Vector:
        neuron = block * layers + np.arange(layers)  # Each answer adds a bit to the layer's number.
        for level in range(depth):
            values = x.take(look_up(columns[:, :, level], block))
            neuron = neuron * 2 + values.exceeds(look_up(cuts[:, :, level], block))
        return look_up(beta, neuron)

    return total(blocks, of_block)


def patches(tree: Split, x: Vector) -> Vector | None:
    """A tree of splits with radial neurons of one shape at its leaves, or None for another tree.

    The tree becomes tables. So a row meets only its own patch's neurons, and a hundred patches
    need no more code than two.
    """
    nodes: list[Step] = [tree]
    depths = [0]
    directions = []
    cuts = []
    children = []
    leaves: list[Radial] = []
    leaf_numbers = []
    for place, node in enumerate(nodes):  # The list grows as the tree is walked.
        leaf_numbers.append(len(leaves))
        if isinstance(node, Split):
            directions.append(node.direction)
            cuts.append(node.cut)
            children.append((len(nodes), len(nodes) + 1))
            nodes += [node.below, node.above]
            depths += [depths[place] + 1] * 2
        elif isinstance(node, Radial):  # A row that has reached a leaf stays there.
            directions.append(np.zeros(x.width))
            cuts.append(0.0)
            children.append((place, place))
            leaves.append(node)
        else:
            return None
    if len({leaf.shape for leaf in leaves}) > 1:
        return None

    below, above = np.transpose(children)
    reached = as_vector(0)
    for _ in range(max(depths)):
        is_above = (x * look_up(directions, reached)).sum().exceeds(look_up(cuts, reached))
        reached = where(is_above, look_up(above, reached), look_up(below, reached))
    return _one_patch(leaves, look_up(leaf_numbers, reached), x)


def _one_patch(leaves: list[Radial], chosen: Vector, x: Vector) -> Vector:
    size = max(leaf.n_neurons for leaf in leaves)
    paddings = [((0, size - leaf.n_neurons), (0, 0)) for leaf in leaves]
    centres = np.vstack(list(map(np.pad, [leaf.centres for leaf in leaves], paddings)))
    beta = np.vstack(list(map(np.pad, [leaf.beta for leaf in leaves], paddings)))
    first_neuron = chosen * size

    def of_neuron(number: Vector) -> Vector:
        neuron = first_neuron + number
        offset = x - look_up(centres, neuron)
        return SHAPES[leaves[0].shape]((offset * offset).sum() + TIP) * look_up(beta, neuron)

    return total(size, of_neuron)
