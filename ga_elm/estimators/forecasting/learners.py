"""The members that learn from lags: all steps' changes at once, from one Gram matrix."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ...runtime.types import Floats, Indices, Mask
from .history import History, carried_forward, thinned
from .lags import Lags, without_pattern
from .pattern import Pattern

_MOST_ORIGINS = 20_000
_GROUPS_PER_NEURON = 6
_ODDS_OF_CHOSEN = 2.0
_GAIN = 1.3
_BIAS_SPREAD = 0.7
_ROUNDING = 1e-9


class Learner(Protocol):
    def predict(self, X: Floats, /) -> Floats:
        """The changes at all steps, for each row of inputs."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """Turns a history into scaled inputs, and scaled changes back into forecasts.

    Attributes
    ----------
    lowest, highest : the target's range in training
    factors : what brings each input to a root mean square of 1
    units : the root mean square of the change at each step
    """

    lags: Lags
    pattern: Pattern
    lowest: float
    highest: float
    factors: Floats
    units: Floats

    @classmethod
    def learn(cls, history: History, lags: Lags, pattern: Pattern) -> "tuple[Inputs, Examples]":
        """Also give the examples that the history holds."""
        lowest = float(np.nanmin(history.y))
        highest = float(np.nanmax(history.y))
        unscaled = cls(lags, pattern, lowest, highest, np.ones(1), np.ones(1))
        examples = unscaled.examples(history, training_origins(history, lags))
        sizes = _root_mean_squares(examples.X)
        units = _root_mean_squares(examples.Y)
        # An input that never varied would serve as an intercept, and go wild once it does vary.
        sizes[np.ptp(examples.X, axis=0) <= _ROUNDING] = np.inf
        units = units.clip(_ROUNDING * (highest - lowest or 1))
        examples.X[:] /= sizes
        examples.Y[:] /= units
        return cls(lags, pattern, lowest, highest, 1 / sizes, units), examples

    def examples(self, history: History, origins: Indices) -> "Examples":
        pattern = self.pattern.values(history)
        rest = without_pattern(history, pattern)
        span = self.highest - self.lowest or 1.0
        middle = (self.lowest + self.highest) / 2
        level = carried_forward(history.y).clip(self.lowest, self.highest) - middle
        groups = self.lags.groups(history, rest / span, level / span, origins)
        X = np.hstack([columns for _, columns in groups])
        X *= self.factors
        widths = [columns.shape[1] for _, columns in groups]

        ahead = history.ahead(origins)
        present = np.flatnonzero(~np.isnan(history.y))
        # A gap among the outcomes is bridged. They serve training only, and are never inputs.
        bridged = np.interp(np.arange(len(pattern)), present, rest[present])
        return Examples(
            X,
            Y=(bridged[ahead] - rest[origins, None]) / self.units,
            no_change=pattern[ahead] + rest[origins, None],
            is_inside=ahead < len(history.y),
            groups=np.repeat(np.arange(len(groups)), widths),
            names=[name for name, _ in groups],
        )


@dataclass(frozen=True, eq=False)
class Examples:
    """Inputs X and changes Y, a row for each origin; and the forecast if all changes were zero."""

    X: Floats
    Y: Floats
    no_change: Floats
    is_inside: Mask  # Which of Y lie within the series. The others mean nothing.
    groups: Indices  # Each input's place among the `names`.
    names: list[str]


@dataclass(frozen=True, eq=False)
class LinkedELM:
    """An ELM with direct links from some inputs to the outputs (Pao, Park and Sobajic, 1994).

    The links carry trends on, where neurons would saturate. With no neurons it is linear.
    """

    links: Indices
    W: Floats
    beta: Floats

    def design(self, X: Floats) -> Floats:
        design = np.empty((len(X), len(self.links) + len(self.W)))
        design[:, : len(self.links)] = X[:, self.links]
        sums = X @ self.W[:, :-1].T
        sums += self.W[:, -1]
        np.tanh(sums, out=design[:, len(self.links) :])
        return design

    def predict(self, X: Floats) -> Floats:
        return self.design(X) @ self.beta


def draw_neurons(count: int, groups: Indices, chosen: Mask, rng: np.random.Generator) -> Floats:
    """W, in which each neuron sees a few groups of inputs, the chosen ones more often."""
    odds = np.where(chosen, _ODDS_OF_CHOSEN, 1.0)
    keys = rng.exponential(size=(count, len(chosen))) / odds
    few = min(_GROUPS_PER_NEURON, len(chosen))
    sees = keys <= np.sort(keys, axis=1)[:, few - 1, None]
    # Each group weighs the same, however many columns it has.
    spreads = sees / np.sqrt(few * np.bincount(groups))
    weights = _GAIN * rng.normal(size=(count, len(groups))) * spreads[:, groups]
    return np.column_stack([weights, _BIAS_SPREAD * rng.normal(size=count)])


def training_origins(history: History, lags: Lags) -> Indices:
    """Those with some past, a value of their own, and most of their outcomes."""
    is_present = ~np.isnan(history.y)
    warm_up = min(lags.reach // 2, round(max(lags.seasons, default=24)))
    origins = np.arange(is_present.argmax() + warm_up, len(history.y) - history.horizon)
    counts = np.cumsum(is_present)
    outcomes = counts[origins + history.horizon] - counts[origins]
    return thinned(origins[is_present[origins] & (2 * outcomes >= history.horizon)], _MOST_ORIGINS)


def _root_mean_squares(X: Floats) -> Floats:
    roots: Floats = np.sqrt(np.einsum("nc,nc->c", X, X) / len(X))
    return roots
