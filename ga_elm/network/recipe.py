"""A recipe: the few numbers from which a wide random layer is drawn."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from ..runtime.types import Floats
from .problem import Problem

# Each gene lies between −1 and 1, and stands for a value in one of these ranges.
_LOG_RELEVANCE = (-1.5, 1.5)
_LOG_KIND_SHARE = (-2.0, 2.0)
_LOG_STEEPNESS = (-1.8, 3.2)
_STEEPNESS_SPREAD = (0.0, 2.0)
_RANK_SHARE = (-0.2, 1.2)  # Wider than 0 to 1, so that either pure choice is easy to hit.
_TRUST = (0.0, 1.0)
_LOG10_RIDGE = (-5.0, 0.5)

_SPARSE_INPUT_COUNTS = (1, 2, 3)  # A fourth kind of neuron sees all inputs.
_KINDS = len(_SPARSE_INPUT_COUNTS) + 1
SHARED_GENES = _KINDS + 6  # Those that follow the inputs' own.
_QUINTILES = (0.2, 0.4, 0.6, 0.8)


class Draws(NamedTuple):
    """The random numbers behind a layer, a row for each neuron. Recipes compete on the same."""

    directions: Floats
    # An input joins a neuron if its waiting time, over its relevance, is among the shortest:
    # weighted sampling without replacement (Efraimidis and Spirakis, 2006).
    waiting_times: Floats
    centres: Floats  # Training rows.
    kind: Floats  # From 0 to 1.
    steepness_offset: Floats  # From −1 to 1, as the next is.
    bias_offset: Floats

    @classmethod
    def new(cls, rng: np.random.Generator, neurons: int, features: int, X: Floats) -> Self:
        centres = X[rng.integers(len(X), size=neurons)]
        directions = rng.normal(size=(neurons, features))
        waiting_times = rng.exponential(size=(neurons, features))
        kind, steepness, bias = rng.random((3, neurons))
        return cls(directions, waiting_times, centres, kind, 2 * steepness - 1, 2 * bias - 1)


@dataclass(frozen=True)
class Recipe:
    """The genes, in this order, each as the value that it stands for."""

    log_relevance: Floats  # One for each input.
    kind_shares: Floats  # Of the neurons that see one, two, three and all inputs.
    dense_log_steepness: float
    sparse_log_steepness: float
    steepness_spread: float
    rank_share: float  # How far neurons see the inputs' ranks, and not their values.
    trust_in_screening: float  # How far relevance follows what each input explains alone.
    ridge_per_neuron: float

    @classmethod
    def from_genes(cls, genes: Floats) -> Self:
        own, kinds, others = np.split(genes, [-SHARED_GENES, _KINDS - SHARED_GENES])
        dense, sparse, spread, rank_share, trust, ridge = others
        kind_shares = np.exp(_stretch(kinds, _LOG_KIND_SHARE))
        return cls(
            log_relevance=_stretch(own, _LOG_RELEVANCE),
            kind_shares=kind_shares / kind_shares.sum(),
            dense_log_steepness=float(_stretch(dense, _LOG_STEEPNESS)),
            sparse_log_steepness=float(_stretch(sparse, _LOG_STEEPNESS)),
            steepness_spread=float(_stretch(spread, _STEEPNESS_SPREAD)),
            rank_share=float(_stretch(rank_share, _RANK_SHARE).clip(0, 1)),
            trust_in_screening=float(_stretch(trust, _TRUST)),
            ridge_per_neuron=float(10 ** _stretch(ridge, _LOG10_RIDGE)),
        )

    def neurons(self, draws: Draws, screening: Floats) -> Floats:
        """The layer's W. If the centres have ranks after their values, so have the weights."""
        features = len(self.log_relevance)
        relevance = np.exp(self.log_relevance + self.trust_in_screening * screening)
        kinds = np.searchsorted(np.cumsum(self.kind_shares[:-1]), draws.kind)
        input_counts = np.minimum([*_SPARSE_INPUT_COUNTS, features], features)[kinds]
        waits = draws.waiting_times / relevance
        longest_wait = np.take_along_axis(np.sort(waits), input_counts[:, None] - 1, axis=1)
        W = draws.directions * relevance * (waits <= longest_wait)

        sees_all_inputs = input_counts == features
        typical = np.where(sees_all_inputs, self.dense_log_steepness, self.sparse_log_steepness)
        log_steepness = typical + self.steepness_spread * draws.steepness_offset
        W *= (np.exp(log_steepness) / np.linalg.norm(W, axis=1))[:, None]
        if draws.centres.shape[1] > features:
            W = np.hstack([(1 - self.rank_share) * W, self.rank_share * W])

        # Each neuron bends near a training row, so that steep ones are not wasted on empty space.
        biases = draws.bias_offset - np.einsum("hd,hd->h", W, draws.centres)
        return np.column_stack([W, biases])


def screen_inputs(problem: Problem) -> Floats:
    """What each input explains alone: the centred logarithm of its correlation ratio with Y.

    The ratio is over the input's quintiles. With it one gene moves all the relevances at once,
    which matters where inputs are many.
    """
    X, Y, weights, _ = problem
    Y = Y - np.average(Y, axis=0, weights=weights)
    weighted = weights[:, None] * Y
    explained = []
    for column in X.T:
        bins = np.searchsorted(np.quantile(column, _QUINTILES), column)
        is_in_bin = bins == np.unique(bins)[:, None]
        explained.append(1 / (is_in_bin @ weights) @ (is_in_bin @ weighted) ** 2)
    total = (weighted * Y).sum(axis=0).clip(np.finfo(float).tiny)
    shares = np.mean(explained / total, axis=1)
    by_chance = 2 / len(X)
    log_ratios: Floats = np.log(shares + by_chance) / 2
    log_ratios -= log_ratios.mean()
    return log_ratios


def _stretch(genes: Floats, span: tuple[float, float]) -> Floats:
    low, high = span
    return low + (high - low) * (np.asarray(genes) + 1) / 2
