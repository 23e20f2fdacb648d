"""Scalings learnt from the training rows, so that units do not matter."""

from typing import NamedTuple

import numpy as np

from ..runtime.threads import thread_map

_KNOTS = 65
_CELLS_PER_TASK = 2**17  # As many as stay in the cache from one pass to the next.


class Scaling(NamedTuple):
    """Standardises columns, and holds values to a margin around the training range."""

    mean: np.ndarray
    scale: np.ndarray
    least: np.ndarray
    most: np.ndarray
    margin: float = 1.0  # In ranges. Further out, neurons saturate and an ELM only guesses.

    @classmethod
    def learn(cls, X: np.ndarray, weights: np.ndarray) -> "Scaling":
        shares, width = weights / weights.sum(), max(1, _CELLS_PER_TASK // len(X))
        parts = [X[:, start : start + width] for start in range(0, X.shape[1], width)]
        return cls(*np.hstack(thread_map(lambda part: _summary(part, shares), parts)))

    def widened(self, X: np.ndarray) -> "Scaling":
        least, most = np.minimum(self.least, X.min(axis=0)), np.maximum(self.most, X.max(axis=0))
        return self._replace(least=least, most=most)

    def apply(self, X: np.ndarray) -> np.ndarray:
        scaled = self._held(X)
        scaled -= self.mean
        scaled /= self.scale
        return scaled

    def undo(self, scaled: np.ndarray) -> np.ndarray:
        return self._held(scaled * self.scale + self.mean)

    def _held(self, X: np.ndarray) -> np.ndarray:
        margin = self.margin * (self.most - self.least)
        return X.clip(self.least - margin, self.most + margin)


def _summary(X: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each column's mean, deviation, least and most."""
    least, most = X.min(axis=0), X.max(axis=0)
    span = np.where(most - least > 1e-14 * abs(most), most - least, 1.0)
    unit = X - least
    unit /= span  # So that squares cannot overflow.
    mean = np.einsum("n,nd->d", shares, unit)
    unit -= mean
    spread = np.sqrt(np.einsum("n,nd->d", shares, np.square(unit, out=unit)))
    return np.array([least + span * mean, span * np.where(spread > 1e-13, spread, 1), least, most])


class Ranking(NamedTuple):
    """Maps each column to its standardised rank, linearly between a few quantiles."""

    knots: np.ndarray
    ranks: np.ndarray

    @classmethod
    def learn(cls, X: np.ndarray, weights: np.ndarray) -> "Ranking":
        knots, ranks = np.zeros((2, X.shape[1], _KNOTS))
        for index, column in enumerate(X.T):
            values, codes = np.unique(column, return_inverse=True)
            shares = np.bincount(codes, weights) / weights.sum()
            middles = np.cumsum(shares) - shares / 2
            chosen = np.searchsorted(middles, np.linspace(0, 1, _KNOTS)).clip(max=len(values) - 1)
            knots[index], ranks[index] = values[chosen], (middles[chosen] - 0.5) * 12**0.5
        return cls(knots, ranks)

    def apply(self, X: np.ndarray) -> np.ndarray:
        return np.column_stack([*map(np.interp, X.T, self.knots, self.ranks)])
