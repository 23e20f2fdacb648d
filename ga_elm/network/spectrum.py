"""The ridge readout for every C at once, from one eigendecomposition: leave-one-out and GCV."""

from collections.abc import Iterator

import numpy as np

from ..kernels.rows import Rows
from ..runtime.blas import serial_blas
from ..runtime.threads import thread_map
from .layer import Layer


class Spectrum:
    """Of the centred hidden layer, given `Layer.gram` for a layer with an intercept."""

    def __init__(self, gram: np.ndarray, size: int, outputs: int) -> None:
        gram = np.tril(gram[: size + outputs, : size + outputs])
        gram += np.tril(gram, -1).T
        self.total_weight, self.means = gram[0, 0], gram[0, 1:] / gram[0, 0]
        centred = gram[1:, 1:] - np.outer(gram[0, 1:], self.means)
        self.neurons = h = size - 1
        with serial_blas:
            values, self.vectors = np.linalg.eigh(centred[:h, :h])
            self.moments = self.vectors.T @ centred[:h, h:]
        self.values, self.squares = values.clip(0), np.trace(centred[h:, h:])
        scale = np.trace(gram[1:size, 1:size]) or 1.0
        self._noise = 1e-14 * scale
        # From next to no fit, down to where rounding in the Gram matrix would show.
        self.ridges = np.geomspace(30 * max(self.values.sum(), 1e-9 * scale), 1e-12 * scale, 40)

    def coefficients(self, ridge: float) -> np.ndarray:
        with serial_blas:
            beta = self.vectors @ (self.moments * self._inverses(np.array([ridge])))
            return np.vstack([self.means[self.neurons :] - self.means[: self.neurons] @ beta, beta])

    def best_by_gcv(self) -> float:
        """Generalised cross-validation, which needs no rows."""
        inverses, values = self._inverses(self.ridges), self.values[:, None]
        explained = (self.moments**2).sum(axis=1) @ (inverses * (2 - values * inverses))
        spare = self.total_weight - 1 - self.values @ inverses
        errors = (self.squares - explained).clip(0) / spare.clip(1e-9) ** 2
        # Rows that come twice make interpolation look perfect, so the least ridges are barred.
        allowed = (spare >= 1) & (self.ridges > 1e4 * self.ridges[-1])
        return float(self.ridges[np.where(allowed, errors, np.inf).argmin()])

    def best_by_leave_one_out(self, layer: Layer, rows: Rows) -> float:
        def errors(part: Rows) -> np.ndarray:
            blocks = self._left_out(layer, part, self.ridges)
            return np.sum([np.einsum("nrm,nrm->r", block, block) for block in blocks], axis=0)

        return float(self.ridges[np.sum(thread_map(errors, rows.parts(8)), axis=0).argmin()])

    def left_out_outputs(self, layer: Layer, rows: Rows, ridge: float) -> np.ndarray:
        """What each row would be predicted as, had it been left out. Weights must be positive."""
        with serial_blas:
            residuals = np.concatenate([*self._left_out(layer, rows, np.array([ridge]))])
        return rows.Y - residuals[: rows.n_rows, 0] / np.sqrt(rows.weights)[:, None]

    def _inverses(self, ridges: np.ndarray) -> np.ndarray:
        shifted = self.values[:, None] + ridges
        return 1 / np.where(shifted > self._noise, shifted, np.inf)

    def _left_out(self, layer: Layer, rows: Rows, ridges: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each block's weighted residuals, of shape (rows, ridges, outputs)."""
        h, inverses = self.neurons, self._inverses(ridges)
        betas = (inverses[:, :, None] * self.moments[:, None]).reshape(h, -1)
        for design in layer.blocks(rows):
            weights = design[0] ** 2
            centred = (design[1:] - np.outer(self.means, design[0])).T
            rotated = centred[:, :h] @ self.vectors
            residuals = centred[:, None, h:] - (rotated @ betas).reshape(
                len(weights), len(ridges), -1
            )
            leverage = rotated**2 @ inverses + (weights / self.total_weight)[:, None]
            yield residuals / (1 - leverage).clip(1e-9)[:, :, None]
