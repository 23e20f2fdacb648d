"""One layer's readout refitted to many subsets of the rows, in float64, with all of H in memory.

This serves where the kernels do not: for expectiles, for an activation given as a function, for
ill-conditioned layers, and for gradients. The neurons are first mixed into columns Z whose
penalised Gram matrix is I. Refits then stay well conditioned, unless they leave out all the rows
that determine some direction. Those few are handed to the primal form.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy import linalg

from ..kernels.expectile import left_out_residuals
from ..kernels.rows import Rows
from ..runtime.types import Floats
from .held_out import HoldOut
from .layer import Layer
from .problem import LEAST_SQUARES, expectile_weights
from .readouts import primal
from .readouts.expectile import WeightedFit, fit_expectile

# Of a Gram matrix that was I with all rows. It leaves nine digits, where five are needed.
_LEAST_EIGENVALUE = 1e-7
_MOST_CONDITION = 1e10  # Up to here a Cholesky factor is good enough to whiten with.


@dataclass(frozen=True)
class Refit(WeightedFit):
    """A fit in Z's coordinates, with its final row weights and its Gram matrix's lower factor."""

    weights: Floats
    factor: Floats


class Refits:
    """Predictions for held-out rows, as real refits would give them.

    The rows must have positive weights. Raises `LinAlgError` if the layer overflows.

    Attributes
    ----------
    Z : `[1, H] @ whitening`
    columns : the outputs that are fitted together: all of them, or for an expectile each alone
    """

    def __init__(self, layer: Layer, rows: Rows, ridge: float, tau: float) -> None:
        self.layer = layer
        self.rows = rows
        self.Y = rows.Y
        self.weights = rows.weights
        self._ridge = ridge
        self._tau = tau
        outputs = range(rows.n_outputs)
        self.columns = [slice(None)] if tau == LEAST_SQUARES else [slice(o, o + 1) for o in outputs]

        root_penalty = np.sqrt(ridge) * np.eye(layer.size)[layer.first_neuron :]
        self.Z, self.whitening, whitened_penalty = _whiten(
            layer.values(rows), self.weights, root_penalty
        )
        self._penalty = whitened_penalty.T @ whitened_penalty
        # The latest Gram matrix, which the next differs from in a few rows.
        self._gram = self._penalty.copy()
        self._gram_weights: Floats = np.zeros(rows.n_rows)

    def predict(self, hold_out: HoldOut) -> Floats:
        """The pooled predictions, of shape (len(hold_out.scored), outputs)."""
        if hold_out.leave_one_out:
            return self._left_out()
        pooled = np.empty((len(hold_out.scored), self.rows.n_outputs))
        for split, places in zip(hold_out.splits, hold_out.places, strict=True):
            pooled[places] = self._outputs(self.weights * hold_out.counts(split.train))[split.test]
        return pooled

    @cached_property
    def whole(self) -> list[Refit]:
        """The fit to all rows, for each of the `columns`."""
        return [self._fit(self.Y[:, columns], self.weights) for columns in self.columns]

    def refit(self, weights: Floats) -> list[Refit]:
        """The fit with these row weights, for each of the `columns`. Raises `LinAlgError`."""
        if self._tau == LEAST_SQUARES:
            return [self._fit(self.Y, weights)]
        # Most residuals keep the sign that they have in the fit to all rows.
        return [
            self._fit(self.Y[:, columns], weights, expectile_weights(fit.residuals, self._tau))
            for columns, fit in zip(self.columns, self.whole, strict=True)
        ]

    def whitened_for(self, fit: Refit) -> Floats:
        """Z in coordinates where that fit's penalised Gram matrix is I."""
        inverse, _ = linalg.lapack.dtrtri(fit.factor, lower=True)
        whitened: Floats = self.Z @ inverse.T
        return whitened

    def _fit(self, Y: Floats, weights: Floats, guess: Floats | float = 1.0) -> Refit:
        if self._tau == LEAST_SQUARES:
            return self._solve(Y, weights)
        return fit_expectile(partial(self._solve, Y[:, 0]), weights, self._tau, guess)

    def _solve(self, targets: Floats, weights: Floats) -> Refit:
        changes = weights - self._gram_weights
        changed = np.flatnonzero(changes)
        Z_changed = self.Z if len(changed) == len(changes) else self.Z[changed]
        self._gram += (Z_changed.T * changes[changed]) @ Z_changed
        self._gram_weights = weights
        factor, failed = linalg.lapack.dpotrf(self._gram, lower=True)
        least_eigenvalue, _ = linalg.lapack.dpocon(factor, 1.0, uplo="L")  # An estimate.
        if failed or not least_eigenvalue > _LEAST_EIGENVALUE:
            raise np.linalg.LinAlgError("these rows do not determine the readout")
        solution, _ = linalg.lapack.dpotrs(factor, self.Z.T @ (weights * targets.T).T, lower=True)
        residuals = targets - self.Z @ solution
        return Refit(solution, self._penalty @ solution, residuals, weights, factor)

    def _outputs(self, weights: Floats) -> Floats:
        """The outputs for all rows, of the fit with these row weights."""
        try:
            return self.Y - np.column_stack([fit.residuals for fit in self.refit(weights)])
        except np.linalg.LinAlgError:
            used = weights > 0
            rows = Rows.pack(self.rows.X[used], self.Y[used], weights[used])
            coefficients, _ = primal.solve(self.layer, rows, self._ridge, self._tau)
            return self.layer.outputs(self.rows, coefficients)

    def _left_out(self) -> Floats:
        try:
            residuals = np.column_stack([self._left_out_residuals(fit) for fit in self.whole])
        except np.linalg.LinAlgError:
            residuals = np.full_like(self.Y, np.nan)
        outputs = self.Y - residuals
        for row in np.flatnonzero(np.isnan(residuals).any(axis=1)):
            weights = self.weights.copy()
            weights[row] = 0
            outputs[row] = self._outputs(weights)[row]
        return outputs

    def _left_out_residuals(self, fit: Refit) -> Floats:
        """NaN marks the rows that need a refit of their own."""
        Z = self.whitened_for(fit)
        if self._tau != LEAST_SQUARES:
            return left_out_residuals(Z, fit.residuals, self.weights, self._tau)
        spare = 1 - fit.weights * np.einsum("ij,ij->i", Z, Z)  # One less the leverage.
        return fit.residuals / np.where(spare > _LEAST_EIGENVALUE, spare, np.nan)[:, None]


def _whiten(design: Floats, weights: Floats, root_penalty: Floats) -> tuple[Floats, Floats, Floats]:
    """Return design T, T and root_penalty T, for a T that makes the penalised Gram matrix I."""
    roots = np.sqrt(weights)[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        weighted = roots * design
        gram = weighted.T @ weighted + root_penalty.T @ root_penalty
    if not np.isfinite(gram).all():
        raise np.linalg.LinAlgError("the hidden layer overflows")
    factor, failed = linalg.lapack.dpotrf(gram)
    if not failed:
        T, _ = linalg.lapack.dtrtri(factor)
        if gram.diagonal() @ np.sum(T**2, axis=1) < _MOST_CONDITION:
            return design @ T, T, root_penalty @ T

    stacked = np.vstack([weighted, root_penalty])
    U, singular, Vt = linalg.svd(stacked, full_matrices=False, lapack_driver="gesvd")
    # As in the primal form: only the pseudo-inverse drops what rounding alone could have made.
    noise = 0 if root_penalty.any() else np.finfo(float).eps * max(design.shape) * singular[0]
    kept = singular > noise
    if not kept.any():  # Every neuron is zero, and so is every fit.
        return design[:, :1], np.eye(len(gram), 1), np.ones((1, 1))
    return U[: len(design), kept] / roots, Vt[kept].T / singular[kept], U[len(design) :, kept]
