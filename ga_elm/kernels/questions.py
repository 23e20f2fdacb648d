"""Applies layers of threshold neurons. See `network.thresholds`.

Each value is first replaced by its rank among its column's cuts. The answers stay the same, and a
vector holds four times as many ranks as values.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..runtime.types import Floats, Indices
from .compiled import kernel, step

_BLOCK_ROWS = 512  # As many as stay in the first cache.


class Questions(NamedTuple):
    """Layers × depth questions, each whether a value's rank is above a cut's."""

    used: Indices  # The columns that any question is about.
    sorted_cuts: Floats  # A row for each of those, with infinities up to a power of two.
    places: Indices  # Of each question's column in `used`.
    ranks: NDArray[np.uint16]  # Of each question's cut in its row.

    @classmethod
    def of(cls, columns: Indices, cuts: Floats) -> Self:
        used = np.unique(columns)
        distinct = [np.unique(cuts[columns == column]) for column in used]
        width = 2 ** max(map(len, distinct)).bit_length()
        if width > 2**16:
            raise ValueError("a column has too many different cuts")
        sorted_cuts = np.full((len(used), width), np.inf)
        ranks = np.zeros(cuts.shape, np.uint16)
        for column, own_cuts, row in zip(used, distinct, sorted_cuts, strict=True):
            row[: len(own_cuts)] = own_cuts
            ranks[columns == column] = np.searchsorted(own_cuts, cuts[columns == column])
        return cls(used, sorted_cuts, np.searchsorted(used, columns), ranks)

    def outputs(self, X: Floats, beta: Floats) -> Floats:
        """The sum over the layers of β, of shape (layers, outputs, neurons), where it fires."""
        values = np.ascontiguousarray(X.T[self.used])
        block_rows = min(len(X), _BLOCK_ROWS)
        ranks = np.empty((len(self.used), block_rows), np.uint16)
        neurons = np.empty(block_rows, np.uint16)
        outputs = np.zeros((beta.shape[1], len(X)))
        _add_layers(self, beta, values, ranks, neurons, outputs)
        return outputs.T


@kernel
def _add_layers(
    questions: Questions,
    beta: Floats,
    values: Floats,
    ranks: NDArray[np.uint16],
    neurons: NDArray[np.uint16],
    outputs: Floats,
) -> None:
    """`values` and `outputs` have the rows last. `ranks` and `neurons` are for one block."""
    layers, depth = questions.places.shape
    for start in range(0, values.shape[1], _BLOCK_ROWS):
        count = min(_BLOCK_ROWS, values.shape[1] - start)
        for place in range(len(values)):
            column = values[place, start : start + count]
            _find_ranks(column, questions.sorted_cuts[place], ranks[place])

        for layer in range(layers):
            for row in range(count):
                neurons[row] = 0
            for level in range(depth):
                asked = ranks[questions.places[layer, level]]
                cut = questions.ranks[layer, level]
                for row in range(count):
                    neurons[row] = 2 * neurons[row] + (asked[row] > cut)
            for output in range(len(outputs)):
                totals = outputs[output, start:]
                weights = beta[layer, output]
                for row in range(count):
                    totals[row] += weights[neurons[row]]


@step
def _find_ranks(values: Floats, cuts: Floats, ranks: NDArray[np.uint16]) -> None:
    """A binary search, one bit of every rank at a time, so that no branch depends on a value."""
    for row in range(len(values)):
        ranks[row] = 0
    stride = len(cuts) // 2
    while stride:
        middles = cuts[stride - 1 :]
        for row in range(len(values)):
            middle = middles[np.uint64(2 * stride * ranks[row])]
            ranks[row] = 2 * ranks[row] + (values[row] > middle)
        stride //= 2
