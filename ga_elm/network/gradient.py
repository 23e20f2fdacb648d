"""Exact gradients of a loss in W, with the readout solved again for each W, and descent on them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import log_softmax, softmax

from ..kernels.compiled import kernel
from ..kernels.gram import add_gram, clear, complete_design, empty_gram, solve_gram
from ..kernels.lbfgs import Search, advance
from ..kernels.rows import Rows
from ..kernels.simd import TILE, add_dots, aligned_zeros, dot, multiply
from ..runtime.blas import serial_blas
from .activations import activate
from .layer import Layer
from .problem import expectile_weights
from .readouts import primal, ridge_penalty

Loss = Callable[[Layer, Rows, float], tuple[float, np.ndarray]]

# The outputs estimate ±1 class codes; this factor lets them stand for confident probabilities.
LOGIT_SCALE = 3.0


def squared_loss(layer: Layer, rows: Rows, C: float, tau: float = 0.5) -> tuple[float, np.ndarray]:
    """The expectile-weighted squared residuals plus |β|² / C.

    β minimises this very sum, so the gradient needs no derivative of β.
    """
    coefficients, squares = primal.solve(layer, rows, ridge_penalty(C), tau)
    beta, Y = coefficients[layer.first_neuron :], rows.Y
    residuals = Y - layer.outputs(rows, coefficients)
    upstream = -2 * residuals * expectile_weights(residuals, tau)
    loss = squares + ridge_penalty(C) * np.sum(beta**2)
    return loss, _pull_back(layer, rows, upstream, beta)


def expectile_loss(tau: float) -> Loss:
    return squared_loss if tau == 0.5 else partial(squared_loss, tau=tau)


def cross_entropy(layer: Layer, rows: Rows, C: float) -> tuple[float, np.ndarray]:
    """The cross-entropy of the softmax of the ridge outputs F, for targets of ±1.

    β does not minimise this loss, so it adds a term. With G = ∂loss/∂F and A the ridge
    solution for the targets G,  ∂loss/∂H = (G − HA) βᵀ + (Y − F) Aᵀ.
    """
    coefficients, Y, weights = primal.solve(layer, rows, ridge_penalty(C))[0], rows.Y, rows.weights
    outputs = layer.outputs(rows, coefficients)
    G = LOGIT_SCALE * (softmax(LOGIT_SCALE * outputs, axis=1) - (Y + 1) / 2)
    A = primal.solve(layer, rows.with_targets(G, weights), ridge_penalty(C))[0]
    upstream = np.hstack([G - layer.outputs(rows, A), Y - outputs])
    gradient = _pull_back(layer, rows, upstream, np.hstack([coefficients, A])[layer.first_neuron :])
    return -float(weights @ log_likelihoods(outputs, Y)), gradient


def log_likelihoods(outputs: np.ndarray, Y: np.ndarray) -> np.ndarray:
    return (log_softmax(LOGIT_SCALE * outputs, axis=1) * (Y + 1) / 2).sum(axis=1)


def descend(
    layer: Layer,
    rows: Rows,
    C: float,
    decay: Any,
    steps: int,
    loss: Loss = squared_loss,
    bounds: tuple[Any, Any] = (-np.inf, np.inf),
    single: Rows | None = None,
) -> tuple[np.ndarray, int]:
    """Minimise `loss + Σ decay W²` with up to `steps` gradients. Return W and the count used.

    `single` is a float32 copy of the rows, for callers that can do with a coarser gradient.
    """
    search = Search.starting_at(layer.W, *bounds)
    W, decay = search.trial.reshape(layer.W.shape), np.broadcast_to(decay, layer.W.shape).ravel()
    used, going, compiled = 0, True, loss is squared_loss and not layer.activation.function
    with serial_blas:
        for copy in (single, rows) if compiled else ():
            if copy and going and used < steps:
                dtype = copy.inputs.dtype.type
                settings = layer.activation.constants(dtype), layer.first_neuron, ridge_penalty(C)
                work = _Workspace.of(layer, copy, copy.n_outputs)
                taken, going = _descend(search, copy, *settings, decay.copy(), steps - used, work)
                used += taken
        while going and used < steps:
            value, gradient = loss(replace(layer, W=W), rows, C)
            value += decay @ search.trial**2
            used, going = (
                used + 1,
                advance(search, value, gradient.ravel() + 2 * decay * search.trial),
            )
    return search.best.reshape(W.shape).copy(), used


class _Workspace(NamedTuple):
    W: np.ndarray
    design: np.ndarray
    slopes: np.ndarray
    upstream: np.ndarray
    signals: np.ndarray
    mix: np.ndarray
    V: np.ndarray
    gram: np.ndarray
    gradient: np.ndarray

    @classmethod
    def of(cls, layer: Layer, rows: Rows, channels: int) -> "_Workspace":
        (neurons, inputs), size, width = layer.W.shape, layer.size + rows.n_outputs, rows.width
        shapes = [layer.W.shape, (size, width), (neurons, width), (channels, width)]
        shapes += [(neurons, width), (channels, size), (neurons, channels)]
        W, design, slopes, upstream, signals, mix, V = (
            aligned_zeros(shape, rows.inputs.dtype) for shape in shapes
        )
        gradient = np.zeros((neurons + -neurons % TILE, inputs + -inputs % TILE))
        return cls(W, design, slopes, upstream, signals, mix, V, empty_gram(size), gradient)


def _pull_back(layer: Layer, rows: Rows, upstream: np.ndarray, V: np.ndarray) -> np.ndarray:
    """The gradient in W, given that ∂loss/∂H is `upstream @ V.T` times the row weights."""
    work, function = _Workspace.of(layer, rows, V.shape[1]), layer.activation.function
    work.V[:], Z = V, work.signals
    constants = layer.activation.constants(np.float64)
    for inputs, block in zip(
        rows.inputs, rows.block(upstream * rows.weights[:, None]), strict=True
    ):
        _hidden_and_slopes(inputs, layer.W, constants, Z, work.slopes)
        if function:  # Its slope is not known, so take a central difference.
            work.slopes[:] = (function(Z + 1e-6) - function(Z - 1e-6)) / 2e-6
        _add_gradient(inputs, block, work)
    return work.gradient[: len(V), : layer.W.shape[1]]


@kernel
def _hidden_and_slopes(
    inputs: np.ndarray, W: np.ndarray, constants: Any, H: np.ndarray, slopes: np.ndarray
) -> None:
    multiply(W, inputs, H)
    activate(H.ravel(), slopes.ravel(), constants)


@kernel
def _add_gradient(inputs: np.ndarray, upstream: np.ndarray, work: _Workspace) -> None:
    multiply(work.V, upstream, work.signals)
    signals, slopes = work.signals.ravel(), work.slopes.ravel()
    for i in range(len(signals)):
        signals[i] *= slopes[i]
    add_dots(work.signals, inputs, work.gradient, False)


@kernel
def _descend(
    search: Search,
    rows: Rows,
    constants: Any,
    first: int,
    ridge: float,
    decay: np.ndarray,
    steps: int,
    work: _Workspace,
) -> tuple[int, bool]:
    """`descend`'s loop for least squares. It hands back early if the normal equations fail."""
    (neurons, inputs), outputs = work.W.shape, rows.targets.shape[1]
    size, W = first + neurons, work.W.ravel()
    coefficients, gradient = np.zeros((outputs, len(work.gram))), np.zeros(len(W))
    for used in range(steps):
        for i in range(len(W)):
            W[i] = search.trial[i]
        clear(work.gram)
        clear(work.gradient)
        add_gram(rows, work.W, constants, first, work.design, work.gram)
        _, error = solve_gram(work.gram, work.W, first, ridge, rows.sizes, 1e-16, coefficients)
        if not error < 1e-3:
            return used, True
        loss = 0.0
        for output in range(outputs):  # The residuals are `mix` times the design.
            work.mix[output, size + output] = -1
            for j in range(size):
                work.mix[output, j] = coefficients[output, j]
            for j in range(neurons):
                work.V[j, output] = 2 * coefficients[output, first + j]
                loss += ridge * coefficients[output, first + j] ** 2
        for block in range(len(rows.inputs)):
            H = work.design[first:size]
            _hidden_and_slopes(rows.inputs[block], work.W, constants, H, work.slopes)
            complete_design(rows, block, first, work.design)
            multiply(work.mix, work.design, work.upstream)
            loss += dot(work.upstream.ravel(), work.upstream.ravel())
            for output in range(outputs * rows.roots.shape[1]):
                for r in range(rows.inputs.shape[2]):
                    work.upstream[output, r] *= rows.roots[block, 0, r]
            _add_gradient(rows.inputs[block], work.upstream, work)
        for i in range(len(W)):
            loss += decay[i] * search.trial[i] ** 2
            gradient[i] = work.gradient[i // inputs, i % inputs] + 2 * decay[i] * search.trial[i]
        if not advance(search, loss, gradient):
            return used + 1, False
    return steps, False
