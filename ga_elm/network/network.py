"""A trained network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..kernels.rows import Rows
from ..runtime.checks import finite_array
from ..runtime.threads import thread_map
from .activations import Activation
from .layer import Layer

_ROWS_PER_TASK = 2304


@dataclass(frozen=True, eq=False)
class Network:
    """Predicts `f([X, 1] Wᵀ) β + intercept`.

    Attributes
    ----------
    W : array of shape (n_hidden, d + 1)
    beta : array of shape (n_hidden,) or (n_hidden, outputs), as the targets were
    intercept : array of shape () or (outputs,)
    """

    W: np.ndarray
    beta: np.ndarray
    intercept: np.ndarray
    activation: Activation

    @classmethod
    def of(cls, layer: Layer, coefficients: np.ndarray) -> "Network":
        offset = np.asarray(coefficients[: layer.first_neuron].sum(axis=0))
        return cls(layer.W, coefficients[layer.first_neuron :], offset, layer.activation)

    @classmethod
    def mix(cls, networks: Sequence["Network"], shares: Any) -> "Network":
        """A weighted sum of ELMs is one wider ELM."""
        used = [(net, share) for net, share in zip(networks, shares, strict=True) if share]
        W = np.vstack([net.W for net, _ in used])
        beta = np.concatenate([share * net.beta for net, share in used])
        offset = np.sum([share * net.intercept for net, share in used], axis=0)
        return cls(W, beta, offset, networks[0].activation)

    def predict(self, X: Any) -> np.ndarray:
        X = finite_array("X", X)
        features = self.W.shape[1] - 1
        if X.ndim != 2 or X.shape[1] != features:
            raise ValueError(f"X must have shape (rows, {features}), got {X.shape}")
        layer = Layer(self.W, self.activation)
        predictions = np.empty((len(X), *self.beta.shape[1:]))

        def fill(start: int) -> None:
            part = slice(start, start + _ROWS_PER_TASK)
            predictions[part] = layer.outputs(Rows.pack(X[part]), self.beta) + self.intercept

        thread_map(fill, range(0, len(X), _ROWS_PER_TASK))
        return predictions


class Member(NamedTuple):
    """A network, with outputs for the training rows that were made without learning from them."""

    network: Network
    unseen: np.ndarray  # NaN where there is none.
