"""An objective over a small network for each fold of the rows, and their common penalty."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..network import gradient
from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Network
from ..network.problem import Problem, root_loss
from ..network.pruning import keep_best
from ..network.readouts import primal, ridge_penalty
from ..runtime.threads import thread_map
from .base import Objective

_MOST_ROWS = 40_000  # For each network. Networks this small learn no more from further rows.
_LEAST_PENALTY = -11.0  # A power of ten, per unit of row weight.


class FoldFitness(Objective):
    """The out-of-fold loss of networks that each leave out one fold.

    The array holds each network's W in turn, and then a row that starts with the logarithm of
    the penalty on both β and W. With `classes`, Y holds ±1 and the loss is the cross-entropy.
    """

    def __init__(
        self,
        problem: Problem,
        folds: np.ndarray,
        neurons: int,
        activation: Activation,
        C: float | None = None,
        classes: bool = False,
    ) -> None:
        self.problem, self.activation, self.tau, self._C = problem, activation, problem.tau, C
        self.columns, self._classes = (problem.X.shape[1], problem.Y.shape[1]), classes
        self._held = [folds == fold for fold in np.unique(folds)]
        self._neurons = neurons
        self.shape = (len(self._held) * neurons + 1, self.columns[0] + 1)
        # A single row cannot be left out; it then stands in for itself.
        kept = [np.flatnonzero(~held if len(self._held) > 1 else held) for held in self._held]
        self._train = [problem.take(rows[:: len(rows) // _MOST_ROWS + 1]).pack() for rows in kept]
        self._single = [rows.single_precision() for rows in self._train]
        self._weight = self._train[0].weights.sum()
        self._loss = gradient.cross_entropy if classes else gradient.expectile_loss(self.tau)

    def random_array(self, rng: np.random.Generator) -> np.ndarray:
        array = random_neurons(rng, self.shape[0], self.shape[1], gain=0.7)
        array[-1] = np.log10(1.5 / np.sqrt(self._train[0].n_rows))  # Just silences pure noise.
        return array

    def C(self, array: np.ndarray) -> float:
        return self._C or 1 / (self._weight * 10 ** array[-1, 0])

    def many(self, arrays: Any) -> np.ndarray:
        problem = self.problem
        losses: list[Any] = []
        for outputs in map(self.out_of_fold, arrays):
            if self._classes:
                losses.append(
                    -np.average(gradient.log_likelihoods(outputs, problem.Y), 0, problem.weights)
                )
            else:
                losses.append(root_loss(problem.Y - outputs, self.tau, problem.weights))
        # While the penalty silences every neuron the loss is flat: tilt it toward going on.
        return np.array(losses) * (1 + 1e-3 * np.asarray(arrays)[:, -1, 0])

    def out_of_fold(self, array: np.ndarray) -> np.ndarray:
        outputs = np.empty_like(self.problem.Y)
        for held, network in zip(self._held, self.networks(array), strict=True):
            outputs[held] = network.predict(self.problem.X[held])
        return outputs

    def networks(self, array: np.ndarray) -> list[Network]:
        def fit(fold: int, layer: Layer) -> Network:
            rows = self._train[fold]
            return Network.of(
                layer,
                primal.solve(layer, rows, ridge_penalty(self.C(array)), self.tau).coefficients,
            )

        return self._each(fit, array)

    def network(self, array: Any) -> Network:
        return Network.mix(self.networks(array), np.full(len(self._held), 1 / len(self._held)))

    def loosen(self, array: np.ndarray, decades: float) -> np.ndarray:
        penalty = max(array[-1, 0] - decades, _LEAST_PENALTY)
        return np.vstack([array[:-1], np.full(self.shape[1], penalty)])

    def redraw_silent(self, array: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Replace the neurons that the penalty has silenced."""
        sizes = np.array([np.linalg.norm(network.beta, axis=1) for network in self.networks(array)])
        silent = np.append(sizes < 0.03 * sizes.max(axis=1, keepdims=True), False)
        return np.where(silent[:, None], self.random_array(rng), array)

    def refine(self, array: np.ndarray, steps: int, bounds: tuple[Any, Any]) -> np.ndarray:
        C = self.C(array)
        coarse = C * self._weight < 1e5

        def descend(fold: int, layer: Layer) -> np.ndarray:
            rows, single = self._train[fold], self._single[fold] if coarse else None
            return gradient.descend(
                layer, rows, C, decay(layer, C), steps, self._loss, bounds, single
            )[0]

        return np.vstack([*self._each(descend, array), array[-1]])

    def best_neurons(self, pool: np.ndarray) -> np.ndarray:
        """Within each fold, so that no neuron meets rows that it was trained on."""
        h, half, kept = self._neurons, len(pool) // 2, []
        for fold, precisions in enumerate(zip(self._single, self._train, strict=True)):
            rows = np.r_[fold * h : (fold + 1) * h, half + fold * h : half + (fold + 1) * h]
            layer = Layer(pool[rows], self.activation, True)
            kept += rows[keep_best(layer, precisions, self.C(pool), h)].tolist()
        return np.array([*kept, len(pool) - 1])

    def _each(self, function: Callable[[int, Layer], Any], array: np.ndarray) -> list[Any]:
        Ws = array[:-1].reshape(len(self._held), self._neurons, -1)
        return thread_map(
            lambda i: function(i, Layer(Ws[i], self.activation, True)), range(len(Ws))
        )


def decay(layer: Layer, C: float) -> np.ndarray:
    """The penalty on each column of W: the readout's, but lighter on the bias."""
    return np.append(np.ones(layer.W.shape[1] - 1), 0.1) * ridge_penalty(C)
