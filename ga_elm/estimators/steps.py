"""The steps (see `network.steps`) that every estimator's model has: neurons, and what ends it."""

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
