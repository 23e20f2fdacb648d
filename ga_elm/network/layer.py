"""The hidden layer H = f([X, 1] Wᵀ), streamed block by block."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..kernels import gram as kernel
from ..kernels.rows import Rows
from ..kernels.simd import aligned_zeros
from ..runtime.blas import serial_blas
from ..runtime.threads import thread_count, thread_map
from .activations import Activation

BLOCKS_PER_TASK = 8  # Fixed, so that sums keep their order whatever the thread count.
_WIDE, _BAND = 1500, 128  # In rows of the Gram matrix.


@dataclass(frozen=True)
class Layer:
    """Neurons W, of shape (n_hidden, d + 1), after a constant one if `intercept` is set."""

    W: np.ndarray
    activation: Activation
    intercept: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "W", np.ascontiguousarray(self.W, np.float64))

    @property
    def first_neuron(self) -> int:
        return int(self.intercept)

    @property
    def size(self) -> int:
        return self.first_neuron + len(self.W)

    def blocks(self, rows: Rows) -> Iterator[np.ndarray]:
        """Yield the weighted `[1, H, Y]ᵀ` of each block, in one buffer."""
        design = self._buffer(rows)
        H = design[self.first_neuron : self.size]
        dtype = rows.inputs.dtype.type
        W, constants = self.W.astype(dtype, copy=False), self.activation.constants(dtype)
        for block, inputs in enumerate(rows.inputs):
            kernel.fill_hidden(inputs, W, constants, H)
            if self.activation.function:
                used = H[:, : rows.n_rows - block * rows.width].T
                used[:] = self.activation.function(used)
            kernel.complete_design(rows, block, self.first_neuron, design)
            yield design

    def gram(self, rows: Rows) -> np.ndarray:
        """The lower triangle of `[1, H, Y]ᵀ [1, H, Y]`, in the precision of `rows`."""
        size, dtype = self.size + rows.n_outputs, rows.inputs.dtype.type
        if size > _WIDE:
            return self._gram_by_bands(rows, size)
        W, constants = self.W.astype(dtype), self.activation.constants(dtype)

        def of_part(part: Rows) -> np.ndarray:
            gram = kernel.empty_gram(size)
            if self.activation.function:
                gram[:size, :size] = sum(design @ design.T for design in self.blocks(part))
            else:
                kernel.add_gram(part, W, constants, self.first_neuron, self._buffer(part), gram)
            return gram

        if len(rows.inputs) <= BLOCKS_PER_TASK:
            with serial_blas:
                return of_part(rows)
        parts, total = rows.parts(BLOCKS_PER_TASK), kernel.empty_gram(size)
        wave = max(thread_count(), 2**20 // total.size)  # Bounds the partial sums held at once.
        for start in range(0, len(parts), wave):
            for gram in thread_map(of_part, parts[start : start + wave]):
                total += gram
        return total

    def outputs(self, rows: Rows, coefficients: np.ndarray) -> np.ndarray:
        """`[1, H] @ coefficients`, of shape (rows, outputs)."""

        def of_part(part: Rows) -> np.ndarray:
            bare = part._replace(targets=part.targets[:, :0].copy(), roots=part.roots[:, :0].copy())
            products = [design.T @ coefficients for design in self.blocks(bare)]
            return np.concatenate(products)[: part.n_rows]

        return np.concatenate(thread_map(of_part, rows.parts(BLOCKS_PER_TASK)))

    def _gram_by_bands(self, rows: Rows, size: int) -> np.ndarray:
        """Threads share out one matrix's rows, as a partial sum each would be too large."""
        gram, longest_first = kernel.empty_gram(size), range(0, size, _BAND)[::-1]
        for design in self.blocks(rows):
            thread_map(partial(kernel.add_band, design, gram, _BAND), longest_first)
        return gram

    def _buffer(self, rows: Rows) -> np.ndarray:
        return aligned_zeros((self.size + rows.n_outputs, rows.width), rows.inputs.dtype)


def random_neurons(rng: np.random.Generator, neurons: int, inputs: int, gain: float) -> np.ndarray:
    """W such that pre-activations of standardised inputs spread by about `gain`."""
    spreads = np.append(np.full(inputs - 1, (inputs - 1) ** -0.5), 0.7)
    return rng.normal(size=(neurons, inputs)) * gain * spreads
