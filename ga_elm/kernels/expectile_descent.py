"""The whole descent on the penalised expectile loss as one kernel.

Each readout is found by reweighted least squares (Newey and Powell, 1987). It starts from the last
step's weights, of which few change, so two or three solves are enough.
"""

from typing import NamedTuple

import numpy as np

from ..runtime.types import Floats
from .activations import CompiledActivation, activate
from .compiled import kernel, step
from .descent import ROUNDING, TOLERANCE, add_decay, add_gradient, flat_decay, load_trial
from .design import add_gram, empty_gram
from .intrinsics import flat
from .lbfgs import Search, advance
from .ridge import COEFFICIENTS, ROUNDOFF, measure_roundoff, ridge_workspace, solve_ridge
from .rows import Rows
from .tiles import aligned_zeros, clear, multiply, padded_zeros

_MOST_REWEIGHTINGS = 30  # Beyond this they go in a circle, which only a line search breaks.


class _Workspace(NamedTuple):
    """Buffers in float64. ∂loss/∂H is `beta @ output_slopes`."""

    W: Floats
    weights: Floats  # In blocks, and zero in the padding.
    targets: Floats  # For each output, in blocks of one column.
    root_weights: Floats  # Likewise, and with the expectile's weights.
    design: Floats
    slopes: Floats
    gram: Floats
    solution: Floats
    fitted: Floats
    output_slopes: Floats
    beta: Floats
    padded_gradient: Floats
    gradient: Floats


def descend_on_expectile(
    search: Search,
    rows: Rows,
    activation: CompiledActivation,
    with_slopes: CompiledActivation,
    first_neuron: int,
    ridge: float,
    decay: Floats,
    steps: int,
    tau: float,
) -> tuple[int, bool]:
    """Advance the search on the expectile loss + ridge |β|² + Σ decay W², on float64 rows.

    Returns the steps taken, and True if it handed back because a readout could not be found.
    """
    shape = search.trial.shape
    rows.check_neurons(shape)
    neurons = shape[0]
    size = first_neuron + neurons
    weights = rows.block(rows.weights[:, None])
    work = _Workspace(
        W=aligned_zeros(shape, np.float64),
        weights=weights,
        targets=np.stack([rows.block(y[:, None]) for y in rows.Y.T]),
        root_weights=np.stack([np.sqrt(weights)] * rows.n_outputs),
        design=aligned_zeros((size + 1, rows.width), np.float64),
        slopes=aligned_zeros((neurons, rows.width), np.float64),
        gram=empty_gram(size + 1),
        solution=ridge_workspace(size, 1),
        fitted=aligned_zeros((1, rows.width), np.float64),
        output_slopes=aligned_zeros(rows.targets.shape, np.float64),
        beta=aligned_zeros((neurons, rows.n_outputs), np.float64),
        padded_gradient=padded_zeros(*shape),
        gradient=np.zeros(search.trial.size),
    )
    decay = flat_decay(decay, shape)
    settings = activation, with_slopes, first_neuron, float(ridge), float(tau)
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
    tau: float,
    decay: Floats,
    steps: int,
    work: _Workspace,
) -> tuple[int, bool]:
    neurons, inputs = work.W.shape
    H = work.design[first_neuron : first_neuron + neurons]
    for taken in range(steps):
        load_trial(vectors, work.W)
        measure_roundoff(work.W, rows.input_norms, work.solution[ROUNDOFF])

        # Each output's readout.
        loss = 0.0
        for output in range(len(work.targets)):
            columns = work.targets[output], work.root_weights[output]
            reweighted = Rows(rows.inputs, columns[0], columns[1], rows.n_rows, rows.input_norms)
            for _ in range(_MOST_REWEIGHTINGS):
                clear(work.gram)
                add_gram(reweighted, work.W, activation, first_neuron, work.design, work.gram)
                _, error = solve_ridge(work.gram, first_neuron, ridge, ROUNDING, work.solution)
                if not error < TOLERANCE:
                    return taken, True
                squares, changes = _reweight(rows, activation, first_neuron, tau, output, work)
                if changes == 0:
                    break
            else:
                return taken, True
            loss += squares
            for neuron in range(neurons):
                work.beta[neuron, output] = work.solution[COEFFICIENTS, first_neuron + neuron]
                loss += ridge * work.beta[neuron, output] ** 2

        # The gradient.
        clear(work.padded_gradient)
        for block in range(len(rows.inputs)):
            multiply(work.W, rows.inputs[block], H)
            activate(with_slopes, flat(H), flat(work.slopes))
            factors = work.output_slopes[block], work.beta
            add_gradient(rows.inputs[block], *factors, work.slopes, H, work.padded_gradient)

        loss = add_decay(vectors, decay, loss, work.padded_gradient, work.gradient, inputs)
        if not advance(vectors, scalars, loss, work.gradient):
            return taken + 1, False
    return steps, False


@step
def _reweight(
    rows: Rows,
    activation: CompiledActivation,
    first_neuron: int,
    tau: float,
    output: int,
    work: _Workspace,
) -> tuple[float, int]:
    """Weight the rows by the signs of the solution's residuals, and fill in `output_slopes`.

    Returns the weighted squared residuals, and how many weights have changed.
    """
    features = work.design[:-1]
    H = features[first_neuron:]
    width = features.shape[1]
    if first_neuron:
        for r in range(width):
            features[0, r] = 1
    squares = 0.0
    changes = 0
    for block in range(len(rows.inputs)):
        multiply(work.W, rows.inputs[block], H)
        activate(activation, flat(H), None)
        multiply(work.solution[COEFFICIENTS : COEFFICIENTS + 1], features, work.fitted)
        roots = work.root_weights[output, block, 0]
        for r in range(width):
            residual = rows.targets[block, output, r] - work.fitted[0, r]
            weight = work.weights[block, 0, r] * 2 * (tau if residual > 0 else 1 - tau)
            root = np.sqrt(weight)
            if root != roots[r]:
                changes += 1
            roots[r] = root
            squares += weight * residual**2
            work.output_slopes[block, output, r] = -2 * weight * residual
    return squares, changes
