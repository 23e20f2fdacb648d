"""The steps (see `network.steps`) of an estimator's neurons, and those that shape their outputs."""

from dataclasses import dataclass

import numpy as np

from ..network.network import Network
from ..runtime.types import Floats

# Outputs estimate class codes of ±1. Far beyond that they show an odd row, not confidence.
LARGEST_CLASS_OUTPUT = 3.0


@dataclass(frozen=True, eq=False)
class Neurons:
    """A hidden layer and its readout, with a column for each output."""

    network: Network

    @property
    def n_neurons(self) -> int:
        return len(self.network.W)

    def apply(self, X: Floats) -> Floats:
        return self.network.predict(X)


@dataclass(frozen=True, eq=False)
class Square:
    """Undoes a square root. Outputs below zero, which no root has, give zero."""

    def apply(self, roots: Floats) -> Floats:
        squares: Floats = np.maximum(roots, 0) ** 2
        return squares


@dataclass(frozen=True, eq=False)
class LogShare:
    """The logarithm of the class's share s that a code of ±1 estimates, but for a constant.

    An estimate can fall below zero, so s is bent to (s + √(s² + 4 softness²)) / 2 first.
    """

    softness: float

    def apply(self, codes: Floats) -> Floats:
        shares = (codes + 1) / 2
        logs: Floats = np.arcsinh(shares / (2 * self.softness))
        return logs


@dataclass(frozen=True, eq=False)
class KeepSign:
    """Holds at zero each output that would not have its sign: 1, −1, or 0 for either."""

    signs: Floats

    def apply(self, outputs: Floats) -> Floats:
        return np.where(self.signs * outputs < 0, 0.0, outputs)


@dataclass(frozen=True, eq=False)
class Softmax:
    """Class probabilities: softmax(sharpness × outputs + offsets)."""

    sharpness: float
    offsets: Floats

    def logits(self, outputs: Floats) -> Floats:
        held = outputs.clip(-LARGEST_CLASS_OUTPUT, LARGEST_CLASS_OUTPUT)
        logits: Floats = self.sharpness * held + self.offsets
        return logits

    def apply(self, outputs: Floats) -> Floats:
        logits = self.logits(outputs)
        odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds
