"""A trained network."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..kernels.rows import Rows
from ..runtime.checks import finite_array
from ..runtime.threads import thread_map
from ..runtime.types import Floats
from .activations import Activation
from .layer import Layer

_ROWS_PER_TASK = 2304  # Four of the kernels' widest blocks.


@dataclass(frozen=True, eq=False)
class Network:
    """An Extreme Learning Machine (Huang, Zhu and Siew, 2006): `f([X, 1] Wᵀ) β + intercept`.

    Parameters
    ----------
    W : array of shape (n_hidden, d + 1)
        A row for each neuron, with the bias last.
    beta : array of shape (n_hidden,) or (n_hidden, outputs)
        The output weights. Predictions have as many dimensions.
    intercept : array of shape () or (outputs,)
    activation : Activation
    """

    W: Floats
    beta: Floats
    intercept: Floats
    activation: Activation

    def __post_init__(self) -> None:
        for name in "W", "beta", "intercept":
            object.__setattr__(self, name, finite_array(name, getattr(self, name)))
        if self.W.ndim != 2 or self.W.size == 0:
            raise ValueError(f"W must have shape (neurons, features + 1), got {self.W.shape}")
        neurons = len(self.W)
        if self.beta.ndim not in (1, 2) or len(self.beta) != neurons:
            raise ValueError(
                f"beta must have shape ({neurons},) or ({neurons}, outputs), got {self.beta.shape}"
            )
        if self.intercept.shape not in ((), self.beta.shape[1:]):
            raise ValueError(
                f"intercept must have shape {self.beta.shape[1:]}, got {self.intercept.shape}"
            )
        if not isinstance(self.activation, Activation):
            raise ValueError(f"activation must be an Activation, got {self.activation!r}")

    @classmethod
    def of(cls, layer: Layer, coefficients: Floats) -> "Network":
        """The network that a readout's coefficients make of a layer."""
        beta = coefficients[layer.first_neuron :]
        intercept = coefficients[0] if layer.intercept else np.zeros(beta.shape[1:])
        return cls(layer.W, beta, intercept, layer.activation)

    @classmethod
    def mix(cls, networks: Sequence["Network"], shares: Iterable[float]) -> "Network":
        """A weighted sum of ELMs with one activation, which is one wider ELM."""
        used = [(net, share) for net, share in zip(networks, shares, strict=True) if share]
        activation = used[0][0].activation
        for net, _ in used:
            if (net.activation.given, net.activation.p) != (activation.given, activation.p):
                raise ValueError("networks can be mixed only if they have the same activation")
        W = np.vstack([net.W for net, _ in used])
        beta = np.concatenate([share * net.beta for net, share in used])
        intercept = np.sum([share * net.intercept for net, share in used], axis=0)
        return cls(W, beta, intercept, activation)

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs for X, of shape (rows, d)."""
        inputs = finite_array("X", X)
        features = self.W.shape[1] - 1
        if inputs.ndim != 2 or inputs.shape[1] != features:
            raise ValueError(f"X must have shape (rows, {features}), got {inputs.shape}")
        layer = Layer(self.W, self.activation)
        predictions = np.empty((len(inputs), *self.beta.shape[1:]))

        def fill(start: int) -> None:
            part = slice(start, start + _ROWS_PER_TASK)
            predictions[part] = layer.outputs(Rows.pack(inputs[part]), self.beta) + self.intercept

        thread_map(fill, range(0, len(inputs), _ROWS_PER_TASK))
        return predictions
