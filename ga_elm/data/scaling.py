"""Scalings learnt from the training rows, so that units do not matter. Each is a model's step."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..runtime.threads import thread_map
from ..runtime.types import Floats, Indices
from .outliers import far_inputs

# The quantiles between which ranks are interpolated.
_KNOTS = 65
# A column that varies by less than this share of its size is constant but for rounding.
_ROUNDING = 1e-14
# Shorter columns are summarised faster than a thread wakes.
_LEAST_ROWS_FOR_THREADS = 20_000


@dataclass(frozen=True, eq=False)
class _ColumnRanges:
    mean: Floats
    scale: Floats
    least: Floats
    most: Floats
    # How far beyond the training range a value may lie, in ranges. Further out, neurons
    # saturate and an ELM only guesses.
    margin: float = 1.0

    @property
    def lower(self) -> Floats:
        return self.least - self.margin * (self.most - self.least)

    @property
    def upper(self) -> Floats:
        return self.most + self.margin * (self.most - self.least)

    def standardise(self, X: Floats) -> Floats:
        scaled: Floats = X.clip(self.lower, self.upper)
        scaled -= self.mean
        scaled /= self.scale
        return scaled

    def widened(self, least: Floats, most: Floats) -> Self:
        return replace(self, least=np.minimum(self.least, least), most=np.maximum(self.most, most))


class Scaling(_ColumnRanges):
    """Holds each input to a margin around its training range, and standardises it.

    A value far from all others is no part of that range. It lands on the margin's edge, where it
    stays distinct but cannot squeeze the other values together.
    """

    @classmethod
    def learn(cls, X: Floats, weights: Floats) -> Self:
        def summarise(column: Floats) -> list[float]:
            far = far_inputs(column, weights)
            return _summary(column, weights, column[~far] if far.any() else column)

        if len(X) < _LEAST_ROWS_FOR_THREADS:
            summaries = [summarise(column) for column in X.T]
        else:
            summaries = thread_map(summarise, list(X.T))
        mean, scale, least, most = np.array(summaries).T.copy()
        return cls(mean, scale, least, most)

    def apply(self, X: Floats) -> Floats:
        return self.standardise(X)


class Unscaling(_ColumnRanges):
    """Takes standardised outputs back to the targets' units, within a margin of their range."""

    @classmethod
    def learn(cls, Y: Floats, weights: Floats) -> Self:
        mean, scale, least, most = np.array([_summary(y, weights, y) for y in Y.T]).T.copy()
        return cls(mean, scale, least, most)

    def apply(self, outputs: Floats) -> Floats:
        return (outputs * self.scale + self.mean).clip(self.lower, self.upper)


def _summary(column: Floats, weights: Floats, usual_values: Floats) -> list[float]:
    """The mean, deviation, least and most of a column that is held near its usual values."""
    least = float(usual_values.min())
    most = float(usual_values.max())
    if most - least <= _ROUNDING * abs(most):
        return [least, 1.0, least, most]
    span = most - least
    position = ((column - least) / span).clip(-1, 2)  # In ranges, so that no square overflows.
    total = weights.sum()
    mean = np.einsum("n,n", weights, position) / total
    position -= mean
    deviation = np.sqrt(np.einsum("n,n,n", weights, position, position) / total)
    return [least + span * mean, span * deviation, least, most]


@dataclass(frozen=True, eq=False)
class Ranking:
    """Appends some columns' standardised ranks, interpolated between a few quantiles."""

    columns: Indices
    knots: Floats  # Of shape (columns, quantiles), as `ranks` is.
    ranks: Floats

    @classmethod
    def learn(cls, X: Floats, weights: Floats, columns: Indices) -> Self:
        knots = np.zeros((len(columns), _KNOTS))
        ranks = np.zeros((len(columns), _KNOTS))
        for index, column in enumerate(columns):
            values, codes = np.unique(X[:, column], return_inverse=True)
            shares = np.bincount(codes, weights) / weights.sum()
            mid_ranks = np.cumsum(shares) - shares / 2
            chosen = np.searchsorted(mid_ranks, np.linspace(0, 1, _KNOTS)).clip(max=len(values) - 1)
            knots[index] = values[chosen]
            ranks[index] = (mid_ranks[chosen] - 0.5) * np.sqrt(12)  # A uniform's variance is 1/12.
        return cls(columns, knots, ranks)

    def apply(self, X: Floats) -> Floats:
        width = X.shape[1]
        extended = np.empty((len(X), width + len(self.columns)), order="F")
        extended[:, :width] = X
        for index, column in enumerate(self.columns):
            extended[:, width + index] = np.interp(
                X[:, column], self.knots[index], self.ranks[index]
            )
        return extended
