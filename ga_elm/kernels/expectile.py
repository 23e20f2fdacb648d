"""Exact leave-one-out for an expectile, without refitting.

Leaving a row out shifts the fit, and a few small residuals change their sign and so their weight.
Each such change, like the leaving out itself, is a rank-one update (Sherman and Morrison, 1950).
They are made one at a time until every weight suits its residual, as in principal pivoting.
"""

import numpy as np

from ..runtime.types import Floats
from .compiled import kernel, step
from .tiles import dot

_LEAST_PIVOT = 1e-6  # Below it, the rows that are left hardly determine the fit.
_SPARE_UPDATES = 32  # Beyond two for each coefficient. With more, refitting is as quick.


def left_out_residuals(Z: Floats, residuals: Floats, weights: Floats, tau: float) -> Floats:
    """Each row's residual under the fit to the other rows, or NaN where it must be refitted.

    Z holds the rows in coordinates where the penalised Gram matrix of the fit to all is I.
    """
    n_rows, size = Z.shape
    if residuals.shape != (n_rows,) or weights.shape != (n_rows,):
        raise ValueError(f"expected {n_rows} residuals and weights")
    # No shift of the coefficients that is shorter than this can change the residual's sign.
    with np.errstate(divide="ignore", invalid="ignore"):
        distances = abs(residuals) / np.sqrt(np.einsum("ij,ij->i", Z, Z))
    order = np.argsort(distances)
    signed_weights = np.outer(weights[order], [2 * (1 - tau), 2 * tau])
    capacity = 2 * size + _SPARE_UPDATES
    found = np.full(n_rows, np.nan)
    _leave_out(
        np.ascontiguousarray(Z[order], np.float64),
        residuals[order].astype(np.float64),
        distances[order].astype(np.float64),
        signed_weights,
        np.zeros((capacity + 1, size)),
        np.zeros(capacity),
        np.zeros(n_rows),
        found,
    )
    return found[np.argsort(order)]


@kernel
def _leave_out(
    Z: Floats,
    residuals: Floats,
    distances: Floats,
    signed_weights: Floats,
    vectors: Floats,
    factors: Floats,
    weights: Floats,
    found: Floats,
) -> None:
    """`signed_weights` holds each row's weight for a negative and for a positive residual."""
    shift = vectors[-1]
    touched = len(Z)
    for left_out in range(len(Z)):
        for row in range(touched):
            weights[row] = signed_weights[row, int(residuals[row] > 0)]
        for k in range(len(shift)):
            shift[k] = 0
        touched = 0
        updates = 0
        reach = 0.0

        row = left_out
        change = -weights[left_out]
        while updates < len(factors):
            if not _reweight(Z[row], residuals[row], change, vectors, factors, updates):
                break
            updates += 1
            reach = max(reach, np.sqrt(dot(shift, shift)))
            while touched < len(Z) and distances[touched] <= reach:
                touched += 1

            # Look for a weight that no longer suits its residual, from the last one onward.
            change = 0.0
            start = 0 if row == left_out else row + 1
            for offset in range(touched):
                row = start + offset - (touched if start + offset >= touched else 0)
                positive = residuals[row] > dot(Z[row], shift)
                if row != left_out and signed_weights[row, int(positive)] != weights[row]:
                    change = signed_weights[row, int(positive)] - weights[row]
                    weights[row] = signed_weights[row, int(positive)]
                    break
            if change == 0:
                found[left_out] = residuals[left_out] - dot(Z[left_out], shift)
                break


@step
def _reweight(
    z: Floats, residual: float, change: float, vectors: Floats, factors: Floats, updates: int
) -> bool:
    """Add `change` to a row's weight. False if that leaves the Gram matrix almost singular.

    Its inverse is I − Σ factor × v vᵀ over the updates so far. The last vector is the fit's shift.
    """
    shift = vectors[-1]
    v = vectors[updates]
    for k in range(len(z)):
        v[k] = z[k]
    for earlier in range(updates):
        overlap = factors[earlier] * dot(vectors[earlier], z)
        for k in range(len(z)):
            v[k] -= overlap * vectors[earlier, k]
    pivot = 1 + change * dot(z, v)
    factors[updates] = change / pivot
    length = factors[updates] * (residual - dot(z, shift))
    for k in range(len(z)):
        shift[k] += length * v[k]
    return pivot > _LEAST_PIVOT
