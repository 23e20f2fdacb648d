"""The hidden layer H = f([X, 1] Wᵀ), streamed block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..kernels.design import BAND, add_band, design_blocks, empty_gram, gram_matrix
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.threads import thread_count, thread_map
from ..runtime.types import Floats
from .activations import Activation

BLOCKS_PER_TASK = 8  # Fixed, so that sums keep their order whatever the thread count.
_WIDE = 1500  # A Gram matrix of more rows than this is too large for each thread to have its own.
_PARTIAL_SUM_ENTRIES = 2**20  # Of the Gram matrices that wait to be added up.
_BIAS_SPREAD = (
    0.7  # Relative to that of the inputs' weighted sum: most neurons bend among the rows.
)


@dataclass(frozen=True)
class Layer:
    """Neurons W, of shape (n_hidden, d + 1), after a constant one if `intercept` is set."""

    W: Floats
    activation: Activation
    intercept: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "W", np.ascontiguousarray(self.W, np.float64))

    @property
    def first_neuron(self) -> int:
        """The place of the first neuron among the coefficients."""
        return 1 if self.intercept else 0

    @property
    def size(self) -> int:
        """The number of coefficients for each output."""
        return self.first_neuron + len(self.W)

    def blocks(self, rows: Rows) -> Iterator[Floats]:
        """Yield each block's `[1, H, Y]ᵀ`, times the roots of the row weights, in one buffer."""
        compiled = self.activation.compiled(rows.precision)
        return design_blocks(rows, self.W, compiled, self.first_neuron, self.activation.function)

    def values(self, rows: Rows) -> Floats:
        """The whole of `[1, H]`, unweighted, of shape (rows, size)."""
        transposed = np.empty((self.size, len(rows.inputs), rows.width))
        for block, design in enumerate(self.blocks(rows.inputs_only())):
            transposed[:, block] = design
        return transposed.reshape(self.size, -1)[:, : rows.n_rows].T

    def outputs(self, rows: Rows, coefficients: Floats) -> Floats:
        """`[1, H] @ coefficients`, without holding all of H."""

        def of_part(part: Rows) -> Floats:
            products = [design.T @ coefficients for design in self.blocks(part)]
            return np.concatenate(products)[: part.n_rows]

        return np.concatenate(thread_map(of_part, rows.inputs_only().parts(BLOCKS_PER_TASK)))

    def gram(self, rows: Rows) -> Floats:
        """The weighted `[1, H, Y]ᵀ [1, H, Y]`, summed in the precision of `rows`.

        Only the lower triangle counts, and up to three spare rows and columns follow it.
        """
        size = self.size + rows.n_outputs
        if size > _WIDE:
            return self._gram_by_bands(rows, size)
        if 0 < len(rows.inputs) <= BLOCKS_PER_TASK:
            return self._gram_of_part(rows)
        total = empty_gram(size)
        parts = rows.parts(BLOCKS_PER_TASK)
        at_once = max(thread_count(), _PARTIAL_SUM_ENTRIES // total.size)
        for start in range(0, len(parts), at_once):
            for gram in thread_map(self._gram_of_part, parts[start : start + at_once]):
                total += gram
        return total

    def _gram_of_part(self, rows: Rows) -> Floats:
        if not self.activation.function:
            compiled = self.activation.compiled(rows.precision)
            return gram_matrix(rows, self.W, compiled, self.first_neuron)
        size = self.size + rows.n_outputs
        gram = empty_gram(size)
        with serial_blas:
            for design in self.blocks(rows):
                gram[:size, :size] += design @ design.T
        return gram

    def _gram_by_bands(self, rows: Rows, size: int) -> Floats:
        """Threads share out the rows of one matrix."""
        gram = empty_gram(size)
        longest_first = range(0, size, BAND)[::-1]
        for design in self.blocks(rows):
            thread_map(partial(add_band, design, gram), longest_first)
        return gram


def random_neurons(rng: np.random.Generator, neurons: int, inputs: int, gain: float) -> Floats:
    """W such that pre-activations of standardised inputs spread by about `gain`.

    `inputs` counts the bias. The weights shrink with the root of the fan-in (LeCun et al., 1998).
    """
    features = inputs - 1
    spreads = np.append(np.full(features, features**-0.5), _BIAS_SPREAD)
    W: Floats = rng.normal(size=(neurons, inputs)) * gain * spreads
    return W
