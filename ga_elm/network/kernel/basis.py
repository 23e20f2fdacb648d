"""The neurons that a table gets, and the settings that weigh them.

The kernel is 1 + k(|z − z′|²) + p · p′. The point z holds the columns, each times its relevance.
The vector p holds ramps along single columns, each times its amplitude: an additive model, which
needs far fewer rows than the radial part does (D. Duvenaud et al., "Additive Gaussian processes",
2011). The indicators of one text column share a relevance and an amplitude.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ...runtime.types import Floats, Indices
from ..features import Features
from ..problem import Problem
from ..steps import Stretch
from .neurons import Ramps

_MOST_INPUTS = 100  # Of more, those that explain most alone are kept.
_RAMPS_PER_COLUMN = 12
_KNOT_ROWS = 5000
# These bring indicators and ramps to about the spread of a standardised column.
_INDICATOR_DISTANCE = 1.2
_RAMPS_HEIGHT = 2.4
# One more ramp spans so many standard deviations each way, and so is a straight line.
_LINE_REACH = 100.0
# The first guess: relevance follows the screening half way, and sums to a kernel of this width.
_TRUST_IN_SCREENING = 0.5
_START_LOG_RELEVANCE = -1.2
_START_LOG_AMPLITUDE = -1.2
_START_LOG_NOISE = -1.5


class KernelSettings(NamedTuple):
    """Each relevance and each amplitude belongs to a group of a `Basis`. Ridge = noise²."""

    shape: str
    log_relevance: Floats
    log_amplitude: Floats
    log_noise: float

    @property
    def ridge(self) -> float:
        return float(np.exp(2 * self.log_noise))


@dataclass(frozen=True, eq=False)
class Basis:
    """The columns of z and the ramps of p, before relevance and amplitude, with their groups."""

    stretch: Stretch
    point_groups: Indices
    ramps: Ramps
    ramp_means: Floats
    ramp_heights: Floats
    ramp_groups: Indices
    inputs: Indices  # Of each group of z.
    start: KernelSettings

    @classmethod
    def of(cls, problem: Problem, features: Features) -> Self:
        screening = features.screening(problem)
        columns = features.most_promising(screening, _MOST_INPUTS)
        is_indicator = features.is_indicator[columns]
        stretch = features.unit_indicators(problem.X, columns)
        stretch.factors[is_indicator] *= _INDICATOR_DISTANCE
        # Indicators are grouped by their input, and other columns stand alone.
        labels = np.where(is_indicator, -1 - features.inputs[columns], columns)
        _, firsts, point_groups = np.unique(labels, return_index=True, return_inverse=True)

        sample = problem.X[:: len(problem.X) // _KNOT_ROWS + 1]
        listed: list[_Ramp] = []
        for column, label in zip(columns.tolist(), labels.tolist(), strict=True):
            if features.is_indicator[column]:
                listed.append(_indicator_ramp(problem.X[:, column], column, label))
            elif not features.is_rank[column]:
                listed += _bends(sample[:, column], column, label)
                line_label = label + len(features.inputs)
                listed.append(_Ramp(column, -_LINE_REACH, _LINE_REACH, 2 * _LINE_REACH, line_label))
        ramp_columns, starts, ends, heights, ramp_labels = map(np.array, zip(*listed, strict=True))
        ramps = Ramps(ramp_columns, starts, ends)
        _, first_ramps, ramp_groups = np.unique(ramp_labels, return_index=True, return_inverse=True)

        return cls(
            stretch=stretch,
            point_groups=point_groups,
            ramps=ramps,
            ramp_means=ramps.apply(sample).mean(axis=0),
            ramp_heights=heights,
            ramp_groups=ramp_groups,
            inputs=features.inputs[columns[firsts]],
            start=KernelSettings(
                shape="laplace",  # The roughest, so that gradients can find fine detail.
                log_relevance=_first_guess(screening[columns[firsts]]) + _START_LOG_RELEVANCE,
                log_amplitude=_first_guess(screening[ramp_columns[first_ramps]])
                + _START_LOG_AMPLITUDE,
                log_noise=_START_LOG_NOISE,
            ),
        )

    def to_points(self, settings: KernelSettings) -> Stretch:
        """The step from X to z."""
        relevance = np.exp(settings.log_relevance)[self.point_groups]
        used = relevance > 0
        return Stretch(self.stretch.columns[used], (self.stretch.factors * relevance)[used])

    def amplitudes(self, settings: KernelSettings) -> Floats:
        each: Floats = self.ramp_heights * np.exp(settings.log_amplitude)[self.ramp_groups]
        return each

    def additive(self, X: Floats, settings: KernelSettings) -> Floats:
        """The rows' vectors p, with the kernel's constant as a last entry of 1."""
        vectors = np.empty((len(X), len(self.ramp_means) + 1), order="F")
        np.subtract(self.ramps.apply(X), self.ramp_means, out=vectors[:, :-1])
        vectors[:, :-1] *= self.amplitudes(settings)
        vectors[:, -1] = 1
        return vectors


class _Ramp(NamedTuple):
    column: int
    start: float
    end: float
    height: float
    label: int  # Of its group.


def _indicator_ramp(values: Floats, column: int, label: int) -> _Ramp:
    least = float(values.min())
    span = float(np.ptp(values)) or 1.0
    return _Ramp(column, least, least + span, 1.0, label)


def _bends(values: Floats, column: int, label: int) -> list[_Ramp]:
    """A ramp from each quantile to the next."""
    knots = np.unique(values)
    if len(knots) > _RAMPS_PER_COLUMN + 1:
        knots = np.unique(np.quantile(values, np.linspace(0, 1, _RAMPS_PER_COLUMN + 1)))
    height = _RAMPS_HEIGHT / math.sqrt(max(1, len(knots) - 1))
    return [_Ramp(column, start, end, height, label) for start, end in pairwise(knots.tolist())]


def _first_guess(screening: Floats) -> Floats:
    """Logarithms of weights whose squares sum to one."""
    logs = _TRUST_IN_SCREENING * screening
    guess: Floats = logs - np.log(np.exp(2 * logs).sum()) / 2
    return guess
