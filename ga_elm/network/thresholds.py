"""Layers of threshold neurons, each fitted to what the layers before it leave.

A layer asks a few questions of the form "is this column above that cut?", and has a neuron for each
combination of answers. Its questions are the best of some random candidates, and its ridge readout
is solved on the residuals: an incremental ELM (G.-B. Huang and L. Chen, "Enhanced random search
based incremental extreme learning machine", 2008). Seen from the other side, this is Newton
boosting (J. H. Friedman, 2001) of randomised oblivious trees, as in CatBoost (L. Prokhorenkova et
al., 2018).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..kernels.questions import Questions
from ..kernels.thresholds import (
    CUT_SPACING,
    LEVELS,
    Chances,
    Layers,
    Sample,
    grow_layers,
)
from ..runtime.types import Floats, Indices
from .features import Features
from .problem import Problem
from .steps import Linear, Step, Sum

_MOST_DEPTH = 8  # A neuron's number is one byte.
# A threshold is chosen on half of the rows, and among half of the inputs, within these limits.
_MOST_WINDOW_ROWS = 4096
_LEAST_CANDIDATES = 3
_MOST_CANDIDATES = 24
_RIDGE = 3.0  # In rows. For classes a row's curvature is at most a quarter, so the ridge is less.
_CLASS_RIDGE = 1.0
_CATEGORY_PRIOR_ROWS = 10  # Shrinks the mean target by which categories are put in order.
_INDICATOR_CHANCE = 0.5  # Of trying some single category, against trying their order.
_CUT_POSITION = 0.503  # Between two values; off the middle, where a round number would often lie.
_QUANTILE_ROWS = 20_000


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Layers whose questions are `X[:, columns] > cuts`, the first being the highest bit.

    Attributes
    ----------
    columns, cuts : arrays of shape (layers, depth)
    beta : array of shape (layers, outputs, 2 ** depth)
    """

    columns: Indices
    cuts: Floats
    beta: Floats

    def __post_init__(self) -> None:
        layers, depth = self.columns.shape
        fits = self.cuts.shape == (layers, depth) and self.beta.shape[::2] == (layers, 2**depth)
        if not fits or depth > _MOST_DEPTH or self.columns.min() < 0:
            raise ValueError("the thresholds' columns, cuts and output weights do not fit together")

    @property
    def n_neurons(self) -> int:
        return int(self.beta[:, 0].size)

    def apply(self, X: Floats) -> Floats:
        if self._questions.used[-1] >= X.shape[1]:
            raise ValueError(f"the thresholds need more than {X.shape[1]} columns")
        return self._questions.outputs(X, self.beta)

    @cached_property
    def _questions(self) -> Questions:
        return Questions.of(self.columns, self.cuts)


@dataclass(frozen=True, eq=False)
class Append:
    """Appends a step's outputs to the columns."""

    step: Linear

    def apply(self, X: Floats) -> Floats:
        if len(self.step.intercept) == 0:
            return X
        return np.vstack([X.T, self.step.apply(X).T]).T


class ThresholdGrower:
    """Grows layers on some rows, and follows their outputs on others.

    For classes, Y holds each class's share and the outputs are logits; a single column is the
    second of two classes. Both sets of rows start from the outputs `start`.
    """

    def __init__(
        self,
        training: Problem,
        held_out: Floats,
        features: Features,
        start: Floats,
        classes: bool,
        rng: np.random.Generator,
    ) -> None:
        self._rng = rng
        self._ridge = _CLASS_RIDGE if classes else _RIDGE
        training = training.take(rng.permutation(len(training.X)))  # So that a window is a sample.
        self._append, self._columns, self._chances = _candidate_columns(training, features)
        X = self._append.apply(np.vstack([training.X, held_out]))
        coded = [_code(X[:, column], len(training.X)) for column in self._columns]
        self._cut_values = np.array([cut_values for _, cut_values in coded])
        self._sample = Sample(
            np.array([codes for codes, _ in coded], np.uint8),
            np.ascontiguousarray(training.Y.T, np.float32),
            (training.weights / training.weights.mean()).astype(np.float32),
            np.repeat(start.astype(np.float32)[:, None], len(X), axis=1),
        )
        self._tau = None if classes else float(training.tau)
        self._grown: list[Layers] = []
        self.keep()

    @property
    def held_out_outputs(self) -> Floats:
        return self._sample.outputs[:, len(self._sample.weights) :].T

    def grow(self, count: int, depth: int, rate: float) -> None:
        """Add layers of `depth` questions, each taking the share `rate` of its Newton step."""
        rng = self._rng
        outputs, rows = self._sample.targets.shape
        wanted = np.clip(round(self._chances.sum() / 2), _LEAST_CANDIDATES, _MOST_CANDIDATES)
        shape = (count, depth, min(wanted, len(self._columns)))
        # The shortest waits are a weighted sample without replacement.
        waits = rng.exponential(size=(count, depth, len(self._columns))) / self._chances
        chances = Chances(
            np.argpartition(waits, shape[2] - 1)[:, :, : shape[2]].copy(),
            rng.integers(CUT_SPACING, size=shape),
            rng.normal(size=shape),
            rng.integers(rows, size=shape[:2]),
            min(math.ceil(rows / 2), _MOST_WINDOW_ROWS),
            (rng.normal(size=(count, outputs)) ** (outputs > 1)).astype(np.float32),
        )
        beta = np.zeros((count, outputs, 2**depth), np.float32)
        layers = Layers(np.zeros(shape[:2], np.int64), np.zeros(shape[:2], np.int64), beta)
        grow_layers(self._sample, self._tau, chances, rate, self._ridge, layers)
        self._grown.append(layers)

    def keep(self) -> None:
        """Mark the layers so far as the ones to go back to."""
        self._kept = (len(self._grown), self._sample.outputs.copy())

    def go_back(self) -> None:
        count, self._sample.outputs[:] = self._kept
        del self._grown[count:]

    @staticmethod
    def average(growers: Sequence["ThresholdGrower"]) -> tuple[Step, ...]:
        """The steps that give the mean of the growers' layers, without their start."""
        orders = np.hstack([grower._append.step.weights for grower in growers])
        by_depth: dict[int, list[tuple[Indices, Floats, Floats]]] = {}
        earlier_orders = 0
        for grower in growers:
            is_order = grower._columns >= len(orders)
            places = grower._columns + np.where(is_order, earlier_orders, 0)
            earlier_orders += len(grower._append.step.intercept)
            for columns, cuts, beta in grower._grown:
                cut_values = grower._cut_values[columns, cuts.clip(max=LEVELS - 1)]
                layers = (places[columns], cut_values, beta / len(growers))
                by_depth.setdefault(columns.shape[1], []).append(layers)
        branches = [
            (Thresholds(*map(np.concatenate, zip(*layers, strict=True))),)
            for layers in by_depth.values()
        ]
        return Append(Linear(orders, np.zeros(orders.shape[1]))), Sum.of(*branches)


def _candidate_columns(training: Problem, features: Features) -> tuple[Append, Indices, Floats]:
    """The step that orders categories by their mean targets, the columns, and each one's chance."""
    X, Y, weights, _ = training
    centred = weights[:, None] * (Y - np.average(Y, axis=0, weights=weights))
    chances = np.where(features.is_rank, 0.0, 1.0)  # A cut in ranks is a cut in values.
    orders = [np.zeros((X.shape[1], 0))]
    for number in np.unique(features.inputs[features.is_indicator]):
        columns = np.flatnonzero(features.is_indicator & (features.inputs == number))
        if len(columns) <= 2:
            chances[columns[1:]] = 0  # The second of two categories says nothing new.
            continue
        chances[columns] = _INDICATOR_CHANCE / len(columns)
        least = X[:, columns].min(axis=0)
        is_member = X[:, columns] > least
        means = is_member.T @ centred / (weights @ is_member + _CATEGORY_PRIOR_ROWS)[:, None]
        spans = X[:, columns].max(axis=0) - least
        order = np.zeros((X.shape[1], Y.shape[1]))
        order[columns] = means / np.where(spans, spans, np.inf)[:, None]
        orders.append(order)
    matrix = np.hstack(orders)
    chances = np.concatenate([chances, np.full(matrix.shape[1], 1 / Y.shape[1])])
    append = Append(Linear(matrix, np.zeros(matrix.shape[1])))
    return append, np.flatnonzero(chances), chances[chances > 0]


def _code(values: Floats, training_rows: int) -> tuple[Indices, Floats]:
    """Each value's code, spread over a byte, and for each code the cut just above its values."""
    sample = values[: min(training_rows, _QUANTILE_ROWS)]
    levels = np.unique(sample)
    if len(levels) > LEVELS:
        levels = np.unique(np.quantile(sample, np.linspace(0, 1, LEVELS), method="nearest"))
    # Values that differ by rounding alone must never be told apart.
    levels = levels[
        np.r_[True, np.diff(levels) > 8 * np.finfo(np.float32).eps * (abs(levels[1:]) + 1)]
    ]
    cuts = np.r_[levels[:-1] + _CUT_POSITION * np.diff(levels), np.finfo(np.float32).max]
    level_codes = np.arange(len(levels)) * (LEVELS - 1) // max(1, len(levels) - 1)
    last_level_of_code = np.searchsorted(level_codes, np.arange(LEVELS), "right") - 1
    return level_codes[np.searchsorted(cuts, values)], cuts[last_level_of_code]
