"""A fitted model as data: a short list of steps, each of which turns one matrix into the next.

`predict`, the model file and the exporters all work from that list. The scalings among the steps
are in `data.scaling`.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..network.network import Network
from ..runtime.threads import thread_map
from ..runtime.types import Floats

# As many rows as stay in the cache from one step to the next.
_ROWS_PER_TASK = 4608
# Outputs estimate class codes of ±1. Far beyond that they show an odd row, not confidence.
LARGEST_CLASS_OUTPUT = 3.0


class Step(Protocol):
    """A frozen dataclass of arrays and numbers, which treats each row on its own."""

    def apply(self, X: Floats, /) -> Floats:
        """Map a matrix with a row for each case to another, leaving the first unchanged."""


@dataclass(frozen=True, eq=False)
class Neurons:
    """A hidden layer and its readout, with a column for each output."""

    network: Network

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
        return self.sharpness * held + self.offsets

    def apply(self, outputs: Floats) -> Floats:
        logits = self.logits(outputs)
        odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        return odds


def apply_steps(steps: Sequence[Step], X: Floats) -> Floats:
    """Pass the rows through the steps, a part at a time, so that memory stays bounded."""

    def of_part(start: int) -> Floats:
        # NumPy is several times faster along columns than across them.
        values: Floats = np.asfortranarray(X[start : start + _ROWS_PER_TASK])
        for step in steps:
            values = step.apply(values)
        return values

    return np.concatenate(thread_map(of_part, range(0, len(X), _ROWS_PER_TASK)))


def networks_in(steps: Sequence[Step]) -> Iterator[Network]:
    for step in steps:
        if isinstance(step, Neurons):
            yield step.network
