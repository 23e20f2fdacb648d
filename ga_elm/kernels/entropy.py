"""The whole descent on the penalised cross-entropy as one kernel.

`network.gradient.cross_entropy` states the mathematics, with the same letters.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.types import Floats
from .activations import CompiledActivation, activate, exp_of_negative
from .compiled import kernel, step
from .descent import ROUNDING, TOLERANCE, add_decay, add_gradient, flat_decay, load_trial
from .design import add_gram, empty_design, empty_gram
from .intrinsics import flat
from .lbfgs import Search, advance
from .ridge import COEFFICIENTS, ROUNDOFF, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import add_dots, aligned_zeros, clear, multiply, padded_zeros
from .triangular import substitute


class _Workspace(NamedTuple):
    """Buffers in float64. ∂loss/∂H is `right @ left`."""

    W: Floats
    weights: Floats  # In blocks, and zero in the padding.
    design: Floats
    slopes: Floats
    gram: Floats
    solution: Floats
    A: Floats
    outputs: Floats
    odds: Floats  # Each class's probability, over the likeliest one's.
    per_row: Floats
    left: Floats  # For each block, G − HA and then Y − F, times the rows' weights.
    right: Floats  # β and then A.
    padded_gradient: Floats
    gradient: Floats


def descend_on_entropy(
    search: Search,
    rows: Rows,
    activation: CompiledActivation,
    with_slopes: CompiledActivation,
    first_neuron: int,
    ridge: float,
    decay: Floats,
    steps: int,
    logit_scale: float,
) -> tuple[int, bool]:
    """Advance the search on the cross-entropy + Σ decay W², for up to `steps`, on float64 rows.

    Returns the steps taken, and True if it handed back because the normal equations failed.
    """
    shape = search.trial.shape
    rows.check_neurons(shape)
    neurons = shape[0]
    size = first_neuron + neurons
    classes = rows.n_outputs
    work = _Workspace(
        W=aligned_zeros(shape, np.float64),
        weights=rows.block(rows.weights[:, None]),
        design=empty_design(rows, size),
        slopes=aligned_zeros((neurons, rows.width), np.float64),
        gram=empty_gram(size + classes),
        solution=ridge_workspace(size, classes),
        A=padded_zeros(classes, size),
        outputs=aligned_zeros((classes, rows.width), np.float64),
        odds=aligned_zeros((classes, rows.width), np.float64),
        per_row=aligned_zeros((2, rows.width), np.float64),
        left=aligned_zeros((len(rows.inputs), 2 * classes, rows.width), np.float64),
        right=aligned_zeros((neurons, 2 * classes), np.float64),
        padded_gradient=padded_zeros(*shape),
        gradient=np.zeros(search.trial.size),
    )
    decay = flat_decay(decay, shape)
    settings = activation, with_slopes, first_neuron, float(ridge), float(logit_scale)
    return _descend(search.vectors, search.scalars, rows, *settings, decay, int(steps), work)


@kernel
def _descend(
    vectors: Floats,
    scalars: Floats,
    rows: Rows,
    activation: CompiledActivation,
    with_slopes: CompiledActivation,
    first_neuron: int,
    ridge: float,
    logit_scale: float,
    decay: Floats,
    steps: int,
    work: _Workspace,
) -> tuple[int, bool]:
    neurons, inputs = work.W.shape
    classes, width = work.outputs.shape
    size = first_neuron + neurons
    features = work.design[:size]
    H = work.design[first_neuron:size]
    coefficients = work.solution[COEFFICIENTS : COEFFICIENTS + classes]
    A = work.A[:classes]
    for taken in range(steps):
        load_trial(vectors, work.W)

        # The readout.
        clear(work.gram)
        add_gram(rows, work.W, activation, first_neuron, work.design, work.gram)
        measure_roundoff(work.W, rows.input_norms, work.solution[ROUNDOFF])
        _, error = solve_ridge(work.gram, first_neuron, ridge, ROUNDING, work.solution)
        if not error < TOLERANCE:
            return taken, True
        if first_neuron:  # From here on the design is not weighted.
            for r in range(width):
                features[0, r] = 1

        # The loss, and A, which shares the readout's Cholesky factor.
        loss = 0.0
        clear(work.A)
        for block in range(len(rows.inputs)):
            multiply(work.W, rows.inputs[block], H)
            activate(with_slopes, flat(H), flat(work.slopes))
            multiply(coefficients, features, work.outputs)
            loss += _score_block(rows.targets[block], block, logit_scale, work)
            add_dots(work.left[block, :classes], features, work.A, False)
        substitute(work.gram, size, A)
        for neuron in range(neurons):
            for c in range(classes):
                work.right[neuron, c] = coefficients[c, first_neuron + neuron]
                work.right[neuron, classes + c] = A[c, first_neuron + neuron]

        # The gradient. It starts from the last block, whose neurons are still in the buffers.
        clear(work.padded_gradient)
        for block in range(len(rows.inputs) - 1, -1, -1):
            if block < len(rows.inputs) - 1:
                multiply(work.W, rows.inputs[block], H)
                activate(with_slopes, flat(H), flat(work.slopes))
            multiply(A, features, work.outputs)
            for c in range(classes):
                for r in range(width):
                    work.left[block, c, r] -= work.weights[block, 0, r] * work.outputs[c, r]
            factors = work.left[block], work.right
            add_gradient(rows.inputs[block], *factors, work.slopes, H, work.padded_gradient)

        loss = add_decay(vectors, decay, loss, work.padded_gradient, work.gradient, inputs)
        if not advance(vectors, scalars, loss, work.gradient):
            return taken + 1, False
    return steps, False


@step
def _score_block(Y: Floats, block: int, logit_scale: float, work: _Workspace) -> float:
    """A block's cross-entropy, from `work.outputs`. Its `left` gets the weighted G and Y − F."""
    F = work.outputs
    classes, width = F.shape
    weights = work.weights[block, 0]
    left = work.left[block]
    largest = work.per_row[0]
    total = work.per_row[1]
    for r in range(width):
        largest[r] = F[0, r]
        total[r] = 0
    for c in range(1, classes):
        for r in range(width):
            largest[r] = max(largest[r], F[c, r])
    for c in range(classes):
        for r in range(width):
            work.odds[c, r], _ = exp_of_negative(logit_scale * (F[c, r] - largest[r]))
            total[r] += work.odds[c, r]

    loss = 0.0
    for r in range(width):
        log_total = np.log(total[r])
        for c in range(classes):
            share = (Y[c, r] + 1) / 2
            loss -= weights[r] * share * (logit_scale * (F[c, r] - largest[r]) - log_total)
            left[c, r] = weights[r] * logit_scale * (work.odds[c, r] / total[r] - share)
            left[classes + c, r] = weights[r] * (Y[c, r] - F[c, r])
    return loss
