"""The spectral form: the readout for every ridge at once, from one eigendecomposition."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ...kernels.rows import Rows
from ...runtime.blas import serial_blas
from ...runtime.threads import thread_map
from ...runtime.types import Floats
from ..layer import BLOCKS_PER_TASK, Layer
from ..problem import LEAST_SQUARES, Problem
from .primal import PrimalReadout

_RIDGES = 40  # About three for each power of ten.
_HEAVIEST_RIDGE = 30  # Times the neurons' total variance: next to no fit is left.
# Shares of the trace of HᵀH, which sets the size of rounding errors in the Gram matrix.
_LEAST_VARIANCE = 1e-9
_LIGHTEST_RIDGE = 1e-12
_LIGHTEST_GCV_RIDGE = 1e-8  # Rows that come twice make interpolation look perfect to GCV.
_NOISE = 1e-14
_LEAST_DIVISOR = 1e-9


class SpectralReadout:
    """The readout of a layer with an intercept, and the choice of its ridge. See `Readout`.

    Parameters
    ----------
    layer : Layer
    problem : Problem
    earlier_gram : array, optional
        The `gram` of a readout on earlier rows, which then count as training rows too. Only least
        squares can go on in this way. Leave-one-out covers the rows of `problem` alone.

    Attributes
    ----------
    gram : the Gram matrix of all rows, as `Layer.gram` gives it
    """

    def __init__(self, layer: Layer, problem: Problem, earlier_gram: Floats | None = None) -> None:
        if not layer.intercept:
            raise ValueError("the spectral readout needs a layer with an intercept")
        self._layer = layer
        self._primal = PrimalReadout(layer, problem)
        self._rows = self._primal.rows
        self._has_all_rows = earlier_gram is None
        self.gram = self._primal.gram
        if earlier_gram is not None:
            if problem.tau != LEAST_SQUARES:
                raise ValueError("an expectile needs all rows at once, not their Gram matrix")
            if earlier_gram.shape != self.gram.shape:
                raise ValueError(
                    f"the earlier Gram matrix must have shape {self.gram.shape}, "
                    f"got {earlier_gram.shape}"
                )
            self.gram = earlier_gram + self.gram

    @cached_property
    def _spectrum(self) -> "_Spectrum":
        return _Spectrum(self.gram, len(self._layer.W), self._rows.n_outputs)

    @property
    def ridges(self) -> Floats:
        """The ridges worth trying: from next to no fit, down to where rounding would show."""
        spectrum = self._spectrum
        variance = max(spectrum.values.sum(), _LEAST_VARIANCE * spectrum.trace)
        return np.geomspace(_HEAVIEST_RIDGE * variance, _LIGHTEST_RIDGE * spectrum.trace, _RIDGES)

    def coefficients(self, ridge: float) -> Floats:
        if self._has_all_rows:  # They allow reweighting, and QR where the ridge is very light.
            return self._primal.coefficients(ridge)
        return self._spectrum.coefficients(ridge)

    def left_out(self, ridge: float) -> Floats:
        """See `LeaveOneOutReadout`. A row that a very light ridge fits exactly gets NaN."""
        rows = self._rows
        with serial_blas:
            blocks = list(self._left_out_residuals(rows, np.array([ridge])))
        weighted = np.concatenate(blocks)[: rows.n_rows, 0]
        outputs: Floats = rows.Y - weighted / np.sqrt(rows.weights)[:, None]
        if self._primal.tau != LEAST_SQUARES:  # Move them as far as the expectile is from the mean.
            difference = self.coefficients(ridge) - self._spectrum.coefficients(ridge)
            outputs += self._layer.outputs(rows, difference)
        return outputs

    def left_out_squares(self) -> Floats:
        """The weighted sum of squared leave-one-out residuals of least squares, for `ridges`."""
        ridges = self.ridges

        def of_part(part: Rows) -> Floats:
            squares = np.zeros(len(ridges))
            for residuals in self._left_out_residuals(part, ridges):
                squares += np.einsum("nro,nro->r", residuals, residuals)
            return squares

        total: Floats = np.sum(thread_map(of_part, self._rows.parts(BLOCKS_PER_TASK)), axis=0)
        return total

    def best_ridge_by_leave_one_out(self) -> float:
        """The ridge with the least PRESS statistic (Allen, 1974)."""
        squares = np.nan_to_num(self.left_out_squares(), nan=np.inf)
        return float(self.ridges[squares.argmin()])

    def best_ridge_by_gcv(self) -> float:
        """Generalised cross-validation (Golub, Heath and Wahba, 1979), which needs no rows."""
        spectrum = self._spectrum
        ridges = self.ridges
        inverses = spectrum.inverses(ridges)
        gains = inverses * (2 - spectrum.values[:, None] * inverses)
        explained = (spectrum.moments**2).sum(axis=1) @ gains
        squares = (spectrum.target_squares - explained).clip(0)
        degrees_of_freedom = spectrum.total_weight - 1 - spectrum.values @ inverses
        scores = squares / degrees_of_freedom.clip(_LEAST_DIVISOR) ** 2
        allowed = (degrees_of_freedom >= 1) & (ridges > _LIGHTEST_GCV_RIDGE * spectrum.trace)
        return float(ridges[np.where(allowed, scores, np.inf).argmin()])

    def _left_out_residuals(self, rows: Rows, ridges: Floats) -> Iterator[Floats]:
        """Yield each block's weighted r / (1 − leverage), of shape (rows, ridges, outputs)."""
        spectrum = self._spectrum
        neurons = len(spectrum.values)
        inverses = spectrum.inverses(ridges)
        rotated_betas = (inverses[:, :, None] * spectrum.moments[:, None]).reshape(neurons, -1)
        for design in self._layer.blocks(rows):
            root_weights = design[0]
            centred = (design[1:] - np.outer(spectrum.means, root_weights)).T
            rotated = centred[:, :neurons] @ spectrum.vectors
            fitted = (rotated @ rotated_betas).reshape(len(centred), len(ridges), -1)
            residuals = centred[:, None, neurons:] - fitted
            leverage = rotated**2 @ inverses + (root_weights**2 / spectrum.total_weight)[:, None]
            # Where a row is fitted all but exactly, both parts of the ratio are only rounding.
            divisors = np.where(1 - leverage > _LEAST_DIVISOR, 1 - leverage, np.nan)
            yield residuals / divisors[:, :, None]


class _Spectrum:
    """The eigenvalues and eigenvectors of the centred HᵀH, and HᵀY in their basis."""

    def __init__(self, lower_gram: Floats, neurons: int, outputs: int) -> None:
        size = 1 + neurons + outputs
        gram = np.tril(lower_gram[:size, :size])
        gram += np.tril(gram, -1).T
        self.total_weight = float(gram[0, 0])
        self.means: Floats = gram[0, 1:] / self.total_weight  # Of H's columns, then of Y's.
        self.trace = float(gram.diagonal()[1 : 1 + neurons].sum()) or 1.0
        centred = gram[1:, 1:] - np.outer(gram[0, 1:], self.means)
        with serial_blas:
            values, self.vectors = np.linalg.eigh(centred[:neurons, :neurons])
            self.moments: Floats = self.vectors.T @ centred[:neurons, neurons:]
        self.values: Floats = values.clip(0)
        self.target_squares = float(np.trace(centred[neurons:, neurons:]))

    def inverses(self, ridges: Floats) -> Floats:
        """1 / (eigenvalue + ridge), of shape (neurons, ridges); 0 where that is only rounding."""
        shifted = self.values[:, None] + ridges
        return 1 / np.where(shifted > _NOISE * self.trace, shifted, np.inf)

    def coefficients(self, ridge: float) -> Floats:
        neurons = len(self.values)
        with serial_blas:
            beta = self.vectors @ (self.moments * self.inverses(np.array([ridge])))
            intercept = self.means[neurons:] - self.means[:neurons] @ beta
        return np.vstack([intercept, beta])
