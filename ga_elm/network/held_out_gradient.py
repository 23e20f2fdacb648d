"""The gradient in W of any loss of the predictions for held-out rows.

For one split, let G = ∂loss/∂(predictions), zero outside its test rows, let D hold the weights of
its training rows, and solve (HᵀDH + Λ) A = HᵀG. Then, with the residuals R = Y − Hβ,

    ∂loss/∂H = (G − DHA) βᵀ + DR Aᵀ.

An expectile's weights are constant almost everywhere, so the same holds with them in D. Only its
leave-one-out is approximate here: no weight changes as a row is left out.
"""

from collections.abc import Callable

import numpy as np
from scipy import linalg

from ..runtime.types import Floats
from .gradient import pull_back
from .held_out import HoldOut
from .refits import Refit, Refits

_LEAST_SPARE_LEVERAGE = 1e-9


def held_out_gradient(
    refits: Refits, hold_out: HoldOut, loss: Callable[[Floats], tuple[float, Floats]]
) -> tuple[float, Floats]:
    """The loss and its gradient in W. Raises `LinAlgError` if a split determines no readout.

    `loss` takes the pooled predictions, and returns its value and its derivative in each.
    """
    differentiate = _through_leave_one_out if hold_out.leave_one_out else _through_splits
    value, terms = differentiate(refits, hold_out, loss)
    left = np.hstack([left for left, _ in terms])
    right = refits.whitening @ np.hstack([right for _, right in terms])
    layer = refits.layer
    return value, pull_back(layer, refits.rows, left, right[layer.first_neuron :])


def _through_splits(
    refits: Refits, hold_out: HoldOut, loss: Callable[[Floats], tuple[float, Floats]]
) -> tuple[float, list[tuple[Floats, Floats]]]:
    """The loss, and pairs whose products `left @ right.T` add up to ∂loss/∂Z."""
    splits = hold_out.splits
    fits = [refits.refit(refits.weights * hold_out.counts(split.train)) for split in splits]
    pooled = np.empty((len(hold_out.scored), refits.Y.shape[1]))
    for split, places, split_fits in zip(splits, hold_out.places, fits, strict=True):
        residuals = np.column_stack([fit.residuals[split.test] for fit in split_fits])
        pooled[places] = refits.Y[split.test] - residuals
    value, slopes = loss(pooled)

    terms = []
    for split, places, split_fits in zip(splits, hold_out.places, fits, strict=True):
        G = np.zeros_like(refits.Y)
        G[split.test] = slopes[places]
        for columns, fit in zip(refits.columns, split_fits, strict=True):
            terms += _terms_of_fit(refits.Z, fit, G[:, columns])
    return value, terms


def _through_leave_one_out(
    refits: Refits, _: HoldOut, loss: Callable[[Floats], tuple[float, Floats]]
) -> tuple[float, list[tuple[Floats, Floats]]]:
    """A row is predicted as y − r / (1 − ℓ), so its leverage ℓ = d zᵀKz adds a term.

    K is the inverse Gram matrix. With Q = D ∂loss/∂ℓ, the term is 2 (Q Z K − D Z K ZᵀQZ K).
    """
    Z = refits.Z
    fits = refits.whole
    ZKs = [Z @ _solve(fit, np.eye(Z.shape[1])) for fit in fits]
    gains = []
    for fit, ZK in zip(fits, ZKs, strict=True):
        spare = 1 - fit.weights * np.einsum("ij,ij->i", ZK, Z)
        gains.append(1 / spare.clip(_LEAST_SPARE_LEVERAGE))
    residuals = np.column_stack([fit.residuals for fit in fits]) * np.column_stack(gains)
    value, slopes = loss(refits.Y - residuals)

    terms = []
    through_leverage = np.zeros_like(Z)
    for columns, fit, ZK, gain in zip(refits.columns, fits, ZKs, gains, strict=True):
        G = slopes[:, columns] * gain[:, None]
        terms += _terms_of_fit(Z, fit, G)
        D = fit.weights[:, None]
        QZK = -D * np.sum(G * residuals[:, columns], axis=1, keepdims=True) * ZK
        through_leverage += 2 * (QZK - D * (ZK @ (Z.T @ QZK)))
    return value, [*terms, (through_leverage, np.eye(Z.shape[1]))]


def _terms_of_fit(Z: Floats, fit: Refit, G: Floats) -> list[tuple[Floats, Floats]]:
    A = _solve(fit, Z.T @ G)
    D = fit.weights[:, None]
    beta = fit.solution.reshape(A.shape)
    return [(G - D * (Z @ A), beta), (D * fit.residuals.reshape(G.shape), A)]


def _solve(fit: Refit, B: Floats) -> Floats:
    solved: Floats = linalg.cho_solve((fit.factor, True), B, check_finite=False)
    return solved
