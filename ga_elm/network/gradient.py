"""Exact gradients of a loss in W, with the readout solved again for each W, and descent on them.

Eliminating the readout in this way is variable projection (Golub and Pereyra, 1973).
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

import numpy as np
from scipy.special import log_softmax, softmax

from ..kernels import descent
from ..kernels.entropy import descend_on_entropy
from ..kernels.expectile_descent import descend_on_expectile
from ..kernels.lbfgs import Search
from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.types import Floats
from .layer import Layer
from .problem import LEAST_SQUARES, expectile_weights
from .readouts import primal, ridge_penalty

# A function of the layer, the rows and C, which returns its value and its gradient in W.
Loss: TypeAlias = Callable[[Layer, Rows, float], tuple[float, Floats]]
Bounds: TypeAlias = tuple[Floats | float, Floats | float]
_CompiledDescent: TypeAlias = Callable[..., tuple[int, bool]]

# The outputs estimate ±1 class codes; this factor lets them stand for confident probabilities.
LOGIT_SCALE = 3.0
_DIFFERENCE_STEP = 1e-6  # Near the cube root of float64's precision, which balances both errors.


def squared_loss(
    layer: Layer, rows: Rows, C: float, tau: float = LEAST_SQUARES
) -> tuple[float, Floats]:
    """The expectile-weighted squared residuals plus |β|² / C.

    β minimises this very sum, so the gradient needs no derivative of β.
    """
    ridge = ridge_penalty(C)
    coefficients, squares = primal.solve(layer, rows, ridge, tau)
    beta = coefficients[layer.first_neuron :]
    residuals = rows.Y - layer.outputs(rows, coefficients)
    output_slopes = -2 * residuals * expectile_weights(residuals, tau) * rows.weights[:, None]
    loss = squares + ridge * float(np.sum(beta**2))
    return loss, pull_back(layer, rows, output_slopes, beta)


@dataclass(frozen=True)
class _ExpectileLoss:
    tau: float

    def __call__(self, layer: Layer, rows: Rows, C: float) -> tuple[float, Floats]:
        return squared_loss(layer, rows, C, self.tau)


def expectile_loss(tau: float) -> Loss:
    """`squared_loss` at the expectile τ."""
    return squared_loss if tau == LEAST_SQUARES else _ExpectileLoss(tau)


def cross_entropy(layer: Layer, rows: Rows, C: float) -> tuple[float, Floats]:
    """The cross-entropy of the softmax of the ridge outputs F, for class codes from −1 to 1.

    β does not minimise this loss, so it adds a term. With G = ∂loss/∂F and A the ridge
    solution for the targets G,  ∂loss/∂H = (G − HA) βᵀ + (Y − F) Aᵀ.
    """
    ridge = ridge_penalty(C)
    Y = rows.Y
    weights = rows.weights
    coefficients = primal.solve(layer, rows, ridge).coefficients
    F = layer.outputs(rows, coefficients)
    G = LOGIT_SCALE * (softmax(LOGIT_SCALE * F, axis=1) - class_shares(Y))
    A = primal.solve(layer, rows.with_targets(G, weights), ridge).coefficients
    left = np.hstack([G - layer.outputs(rows, A), Y - F]) * weights[:, None]
    right = np.hstack([coefficients, A])[layer.first_neuron :]
    return -float(weights @ log_likelihoods(F, Y)), pull_back(layer, rows, left, right)


def class_shares(codes: Floats) -> Floats:
    """The share of each class in a row, from codes of 1 for its class and −1 for the others."""
    return (codes + 1) / 2


def log_likelihoods(outputs: Floats, Y: Floats) -> Floats:
    """Each row's expected log probability of its class, given class codes Y from −1 to 1."""
    logs: Floats = (log_softmax(LOGIT_SCALE * outputs, axis=1) * class_shares(Y)).sum(axis=1)
    return logs


def pull_back(layer: Layer, rows: Rows, left: Floats, right: Floats) -> Floats:
    """The gradient in W, by the chain rule, given that ∂loss/∂H = `left @ right.T`."""
    function = layer.activation.function
    slope_of = partial(_central_difference, function) if function else None
    with_slopes = layer.activation.compiled(np.float64, slopes=True)
    return descent.pull_back(rows, layer.W, with_slopes, left, right, slope_of)


def descend(
    layer: Layer,
    rows: Rows,
    C: float,
    decay: Floats | float,
    steps: int,
    loss: Loss = squared_loss,
    bounds: Bounds = (-np.inf, np.inf),
    single: Rows | None = None,
) -> tuple[Floats, int]:
    """Minimise `loss + Σ decay W²` by L-BFGS, with up to `steps` gradients.

    Returns W and the count used. `single` is a float32 copy of the rows, for callers that can do
    with a coarser gradient.
    """
    search = Search(layer.W, *bounds)
    activation = layer.activation
    compiled = [] if activation.function else _compiled_descents(loss, rows, single)

    used = 0
    going = True
    with serial_blas:
        for advance, copy in compiled:  # Each hands over to the next when its precision fails.
            if going and used < steps:
                taken, going = advance(
                    search,
                    copy,
                    activation.compiled(copy.precision),
                    activation.compiled(copy.precision, slopes=True),
                    layer.first_neuron,
                    ridge_penalty(C),
                    np.asarray(decay),
                    steps - used,
                )
                used += taken
        while going and used < steps:
            W = search.trial
            value, gradient = loss(replace(layer, W=W), rows, C)
            going = search.tell(value + float(np.sum(decay * W**2)), gradient + 2 * decay * W)
            used += 1
    return search.best.copy(), used


def _compiled_descents(
    loss: Loss, rows: Rows, single: Rows | None
) -> list[tuple[_CompiledDescent, Rows]]:
    """The kernels that descend on this loss, each with its rows, the coarsest first."""
    if loss is squared_loss:
        copies = [rows] if single is None else [single, rows]
        return [(descent.descend_on_squares, copy) for copy in copies]
    if loss is cross_entropy:
        return [(partial(descend_on_entropy, logit_scale=LOGIT_SCALE), rows)]
    if isinstance(loss, _ExpectileLoss):
        return [(partial(descend_on_expectile, tau=loss.tau), rows)]
    return []


def _central_difference(function: Callable[[Floats], Floats], x: Floats) -> Floats:
    rise = function(x + _DIFFERENCE_STEP) - function(x - _DIFFERENCE_STEP)
    return rise / (2 * _DIFFERENCE_STEP)
