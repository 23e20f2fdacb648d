"""Gradients in W, and the whole descent on the penalised squared loss as one kernel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..runtime.types import Floats
from .activations import CompiledActivation, activate
from .compiled import kernel, step
from .design import add_gram, complete_design, empty_design, empty_gram
from .intrinsics import flat
from .lbfgs import TRIAL, Search, advance
from .ridge import COEFFICIENTS, ROUNDOFF, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import add_dots, aligned_zeros, clear, dot, multiply, padded_zeros

# A gradient may be coarse, so the descent hands back only where even float64 would be doubtful.
ROUNDING = 1e-16
TOLERANCE = 1e-3


def pull_back(
    rows: Rows,
    W: Floats,
    with_slopes: CompiledActivation,
    left: Floats,
    right: Floats,
    slope_of: Callable[[Floats], Floats] | None = None,
) -> Floats:
    """The gradient in W, given that ∂loss/∂H = `left @ right.T`, in float64.

    `slope_of` gives the slopes at the compiled activation's values, in place of its own.
    """
    rows.check_neurons(W.shape)
    if right.shape != (len(W), left.shape[1]):
        raise ValueError(f"factors of shapes {left.shape} and {right.shape} do not suit W")
    W = np.array(W, np.float64, order="C")
    right = np.array(right, np.float64, order="C")
    H, slopes = aligned_zeros((2, len(W), rows.width), np.float64)
    gradient = padded_zeros(*W.shape)
    for inputs, left_block in zip(rows.inputs, rows.block(left), strict=True):
        _fill_hidden_and_slopes(inputs, W, with_slopes, H, slopes)
        if slope_of:
            slopes[:] = slope_of(H)
        _add_gradient_alone(inputs, left_block, right, slopes, H, gradient)
    return gradient[: len(W), : W.shape[1]]


class _Workspace(NamedTuple):
    """Buffers in the rows' precision, and then in float64."""

    W: Floats
    design: Floats
    slopes: Floats
    mixture: Floats  # The residuals are this matrix times the design.
    residuals: Floats
    twice_beta: Floats
    gram: Floats
    solution: Floats
    padded_gradient: Floats
    gradient: Floats


def descend_on_squares(
    search: Search,
    rows: Rows,
    activation: CompiledActivation,
    with_slopes: CompiledActivation,
    first_neuron: int,
    ridge: float,
    decay: Floats,
    steps: int,
) -> tuple[int, bool]:
    """Advance the search on squared residuals + ridge |β|² + Σ decay W², for up to `steps`.

    Returns the steps taken, and True if it handed back because the normal equations failed.
    """
    shape = search.trial.shape
    rows.check_neurons(shape)
    neurons = shape[0]
    size = first_neuron + neurons
    outputs = rows.n_outputs
    work = _Workspace(
        W=aligned_zeros(shape, rows.precision),
        design=empty_design(rows, size),
        slopes=aligned_zeros((neurons, rows.width), rows.precision),
        mixture=aligned_zeros((outputs, size + outputs), rows.precision),
        residuals=aligned_zeros((outputs, rows.width), rows.precision),
        twice_beta=aligned_zeros((neurons, outputs), rows.precision),
        gram=empty_gram(size + outputs),
        solution=ridge_workspace(size, outputs),
        padded_gradient=padded_zeros(*shape),
        gradient=np.zeros(search.trial.size),
    )
    work.mixture[:, size:] = -np.eye(outputs)
    decay = flat_decay(decay, shape)
    settings = activation, with_slopes, first_neuron, float(ridge)
    return _descend(search.vectors, search.scalars, rows, *settings, decay, int(steps), work)


def flat_decay(decay: Floats, shape: tuple[int, ...]) -> Floats:
    """The penalty on each entry of W, as `add_decay` takes it."""
    return np.broadcast_to(decay, shape).astype(np.float64).flatten()


@kernel
def _fill_hidden_and_slopes(
    inputs: Floats, W: Floats, with_slopes: CompiledActivation, H: Floats, slopes: Floats
) -> None:
    multiply(W, inputs, H)
    activate(with_slopes, flat(H), flat(slopes))


@kernel
def _add_gradient_alone(
    inputs: Floats, left: Floats, right: Floats, slopes: Floats, scratch: Floats, gradient: Floats
) -> None:
    add_gradient(inputs, left, right, slopes, scratch, gradient)


@step
def add_gradient(
    inputs: Floats, left: Floats, right: Floats, slopes: Floats, scratch: Floats, gradient: Floats
) -> None:
    """Add one block's (slopes × ∂loss/∂Hᵀ) inputsᵀ. `scratch` has the shape of `slopes`."""
    multiply(right, left, scratch)
    for neuron in range(len(slopes)):
        for r in range(slopes.shape[1]):
            scratch[neuron, r] *= slopes[neuron, r]
    add_dots(scratch, inputs, gradient, False)


@step
def load_trial(vectors: Floats, W: Floats) -> None:
    """Copy the search's trial point into W."""
    neurons, inputs = W.shape
    for neuron in range(neurons):
        for k in range(inputs):
            W[neuron, k] = vectors[TRIAL, neuron * inputs + k]


@step
def add_decay(
    vectors: Floats, decay: Floats, loss: float, padded: Floats, gradient: Floats, inputs: int
) -> float:
    """The loss with the penalty on W. The flat `gradient` gets the `padded` one, with its slope."""
    for neuron in range(len(gradient) // inputs):
        for k in range(inputs):
            i = neuron * inputs + k
            loss += decay[i] * vectors[TRIAL, i] ** 2
            slope = 2 * decay[i] * vectors[TRIAL, i]
            gradient[i] = padded[neuron, k] + slope
    return loss


@kernel
def _descend(
    vectors: Floats,
    scalars: Floats,
    rows: Rows,
    activation: CompiledActivation,
    with_slopes: CompiledActivation,
    first_neuron: int,
    ridge: float,
    decay: Floats,
    steps: int,
    work: _Workspace,
) -> tuple[int, bool]:
    neurons, inputs = work.W.shape
    outputs, width = work.residuals.shape
    H = work.design[first_neuron : first_neuron + neurons]
    for taken in range(steps):
        load_trial(vectors, work.W)

        # The readout.
        clear(work.gram)
        add_gram(rows, work.W, activation, first_neuron, work.design, work.gram)
        measure_roundoff(work.W, rows.input_norms, work.solution[ROUNDOFF])
        _, error = solve_ridge(work.gram, first_neuron, ridge, ROUNDING, work.solution)
        if not error < TOLERANCE:
            return taken, True
        loss = 0.0
        for output in range(outputs):
            for j in range(first_neuron + neurons):
                coefficient = work.solution[COEFFICIENTS + output, j]
                work.mixture[output, j] = coefficient
                if j >= first_neuron:
                    work.twice_beta[j - first_neuron, output] = 2 * coefficient
                    loss += ridge * coefficient**2

        # The residuals, and the gradient of their squares.
        clear(work.padded_gradient)
        for block in range(len(rows.inputs)):
            multiply(work.W, rows.inputs[block], H)
            activate(with_slopes, flat(H), flat(work.slopes))
            complete_design(rows, block, first_neuron, work.design)
            multiply(work.mixture, work.design, work.residuals)
            loss += dot(flat(work.residuals), flat(work.residuals))
            if rows.root_weights.size:  # They hold the weights' roots once, and need them twice.
                for output in range(outputs):
                    for r in range(width):
                        work.residuals[output, r] *= rows.root_weights[block, 0, r]
            factors = work.residuals, work.twice_beta
            add_gradient(rows.inputs[block], *factors, work.slopes, H, work.padded_gradient)

        loss = add_decay(vectors, decay, loss, work.padded_gradient, work.gradient, inputs)
        if not advance(vectors, scalars, loss, work.gradient):
            return taken + 1, False
    return steps, False
