"""The design matrix `[1, H, Y]ᵀ` and its Gram matrix.

Kernels work on one block of it at a time, so their memory does not grow with the rows. Each of its
columns is a row of data, times the root of that row's weight. `first_neuron` is the design's row
for the first neuron: 1 with an intercept, else 0.
"""

from collections.abc import Callable, Iterator

import numpy as np

from ..runtime.types import Floats
from .activations import CompiledActivation, activate
from .compiled import kernel, step
from .intrinsics import flat
from .rows import Rows
from .tiles import TILE, add_dots, aligned_zeros, multiply, padded_zeros

BAND = 32 * TILE  # Rows of a wide Gram matrix that one thread adds at a time.


def design_blocks(
    rows: Rows,
    W: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    function: Callable[[Floats], Floats] | None = None,
) -> Iterator[Floats]:
    """Yield each block of the design, in one buffer. A Python `function` follows the activation."""
    rows.check_neurons(W.shape)
    W = np.array(W, rows.precision, order="C")
    design = empty_design(rows, first_neuron + len(W))
    H = design[first_neuron : first_neuron + len(W)]
    for block, inputs in enumerate(rows.inputs):
        fill_hidden(inputs, W, activation, H)
        if function:
            used = H[:, : rows.n_rows - block * rows.width].T
            used[:] = function(used)
        _complete_design(rows, block, first_neuron, design)
        yield design


def gram_matrix(rows: Rows, W: Floats, activation: CompiledActivation, first_neuron: int) -> Floats:
    """The lower triangle of the design's Gram matrix, padded as by `empty_gram`."""
    rows.check_neurons(W.shape)
    design = empty_design(rows, first_neuron + len(W))
    gram = empty_gram(len(design))
    _add_gram(rows, np.array(W, rows.precision, order="C"), activation, first_neuron, design, gram)
    return gram


def add_band(design: Floats, gram: Floats, top: int) -> None:
    """Add `BAND` rows of one block's Gram matrix, up to the diagonal and a little beyond it."""
    bottom = top + BAND
    add_products(design[top:bottom], design[:bottom], gram[top:bottom])


def add_products(A: Floats, B: Floats, out: Floats) -> None:
    """Add `A @ B.T` to a matrix from `padded_zeros`, for two blocks of the same rows."""
    if A.shape[1] != B.shape[1] or len(out) < len(A) or out.shape[1] < len(B) + -len(B) % TILE:
        raise ValueError(f"cannot add the products of {A.shape} and {B.shape} to {out.shape}")
    _add_products(A, B, out)


def empty_design(rows: Rows, size: int) -> Floats:
    """A buffer for one block, for a layer with `size` coefficients."""
    return aligned_zeros((size + rows.n_outputs, rows.width), rows.precision)


def empty_gram(size: int) -> Floats:
    """Zeros for a Gram matrix, with up to three spare rows and columns."""
    return padded_zeros(size, size)


@kernel
def fill_hidden(inputs: Floats, W: Floats, activation: CompiledActivation, H: Floats) -> None:
    """Set H to the outputs of the neurons W, for one block of inputs."""
    multiply(W, inputs, H)
    activate(activation, flat(H), None)


@step
def complete_design(rows: Rows, block: int, first_neuron: int, design: Floats) -> None:
    """Put the ones and targets around H, weight the rows, and blank the padding."""
    size, width = design.shape
    outputs = rows.targets.shape[1]
    if first_neuron:
        for r in range(width):
            design[0, r] = 1
    for output in range(outputs):
        source = rows.targets[block, output]
        target = design[size - outputs + output]
        for r in range(width):
            target[r] = source[r]
    weigh_rows(rows, block, design)


@step
def weigh_rows(rows: Rows, block: int, design: Floats) -> None:
    """Multiply by the roots of the rows' weights, and blank the padding."""
    size, width = design.shape
    used = rows.n_rows - block * width
    if rows.root_weights.size:  # They are zero in the padding.
        roots = rows.root_weights[block, 0]
        for i in range(size):
            for r in range(width):
                design[i, r] *= roots[r]
    elif used < width:
        for i in range(size):
            padding = design[i, used:]
            for r in range(len(padding)):
                padding[r] = 0


@step
def add_gram(
    rows: Rows,
    W: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    design: Floats,
    gram: Floats,
) -> None:
    """Add the lower triangle of the design's Gram matrix to `gram`."""
    H = design[first_neuron : first_neuron + len(W)]
    for block in range(len(rows.inputs)):
        multiply(W, rows.inputs[block], H)
        activate(activation, flat(H), None)
        complete_design(rows, block, first_neuron, design)
        add_dots(design, design, gram, True)


# Python's ways in to the steps above. Other kernels are spared compiling these.


@kernel
def _complete_design(rows: Rows, block: int, first_neuron: int, design: Floats) -> None:
    complete_design(rows, block, first_neuron, design)


@kernel
def _add_gram(
    rows: Rows,
    W: Floats,
    activation: CompiledActivation,
    first_neuron: int,
    design: Floats,
    gram: Floats,
) -> None:
    add_gram(rows, W, activation, first_neuron, design, gram)


@kernel
def _add_products(A: Floats, B: Floats, out: Floats) -> None:
    add_dots(A, B, out, False)
