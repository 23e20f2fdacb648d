"""The part of a series that can be computed for any time: drift, seasons and known columns.

It is a regression on time, on the seasons' harmonics and on the known columns, directly and
through a small ELM. The other members forecast what it leaves.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from ...network.layer import random_neurons
from ...runtime.types import Floats, Indices
from .history import History

_MOST_HARMONICS = 24
_MOST_YEARLY_HARMONICS = 8  # Of a season that is no whole number of steps, and seldom seen.
_MOST_NEURONS = 128
_ROWS_PER_NEURON = 8
_GAIN = 1.5
_MOST_ROWS = 20_000
_MOST_CARRY = 0.9
_ITERATIONS = 10
# A term is shrunk by 1 − threshold / F, where F is its test statistic, and dropped below that.
# A false drift costs the most, as its error grows with each step.
_TERM_THRESHOLD = 1.5
_DRIFT_THRESHOLD = 5.0
# A place is the start of a block plus a place within it, so two small tables of waves serve all.
_BLOCK = 128
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Pattern:
    """A linear function of time, of waves, of the known columns and of their neurons W."""

    seasons: Floats
    frequencies: Floats  # In cycles per step.
    W: Floats
    coefficients: Floats

    @classmethod
    def draw(
        cls, history: History, seasons: Sequence[float], rng: np.random.Generator
    ) -> "Pattern":
        """The terms for a series, with no coefficients yet."""
        frequencies: list[float] = []
        for season in seasons:
            most = _MOST_HARMONICS if season % 1 == 0 else _MOST_YEARLY_HARMONICS
            harmonics = np.arange(1, min(season // 2, most) + 1) / season
            frequencies += [new for new in harmonics if not np.isclose(new, frequencies).any()]
        known = history.known.shape[1]
        neurons = min(len(history.y) // _ROWS_PER_NEURON, _MOST_NEURONS) if known else 0
        inputs = known + 2 * len(seasons)
        W = random_neurons(rng, neurons, max(inputs, 1) + 1, _GAIN)
        W[::2, known:-1] = 0  # Half of the neurons see the known columns alone.
        W[::2, :known] *= np.sqrt(inputs / max(known, 1))
        return cls(np.array(seasons, float), np.array(frequencies), W, np.zeros(0))

    def fitted(self, history: History) -> "Pattern":
        """Regression with errors that wander, by feasible generalised least squares."""
        rows = np.flatnonzero(~np.isnan(history.y))[-_MOST_ROWS:]
        # Changes, because the level may wander or jump. Over a gap it wanders further.
        weights = np.diff(rows) ** -0.5
        terms = np.diff(self._terms(history.places[rows], history.known[rows]), axis=0)
        terms *= weights[:, None]
        changes = np.diff(history.y[rows]) * weights
        groups = self._groups(history.known.shape[1])
        coefficients = _sparse_regression(terms, changes, groups)

        # Noise around the level makes each change undo part of the last. Filter that out.
        carry = _moving_average_coefficient(changes - terms @ coefficients)
        if carry > 0:
            terms = lfilter([1], [1, -carry], terms, axis=0)
            coefficients = _sparse_regression(terms, lfilter([1], [1, -carry], changes), groups)
        return replace(self, coefficients=coefficients)

    def values(self, history: History) -> Floats:
        """For each row, and for the horizon after the last."""
        places = history.places
        values = self.coefficients[0] * places + self.seasonal_values(history.start, len(places))
        of_known = self.coefficients[1 + 2 * len(self.frequencies) :]
        if of_known.any():
            values += self._known_terms(places, history.known) @ of_known
        return np.asarray(values)

    def seasonal_values(self, first: int, count: int) -> Floats:
        """The sum of the waves at `count` places from `first` on."""
        cosines, sines = self.coefficients[1 : 1 + 2 * len(self.frequencies)].reshape(-1, 2).T
        starts = _turns(np.arange(first, first + count, _BLOCK), self.frequencies)
        sums = (starts * (cosines - 1j * sines)) @ _turns(np.arange(_BLOCK), self.frequencies).T
        values: Floats = sums.real.ravel()[:count]
        return values

    @property
    def size(self) -> int:
        """The number of terms in use."""
        return int(np.count_nonzero(self.coefficients))

    def _terms(self, places: Indices, known: Floats) -> Floats:
        seasonal = waves(places, self.frequencies)
        return np.hstack([places[:, None], seasonal, self._known_terms(places, known)])

    def _known_terms(self, places: Indices, known: Floats) -> Floats:
        if len(self.W) == 0:
            return known
        inputs = np.hstack([known, waves(places, 1 / self.seasons)])
        return np.hstack([known, np.tanh(inputs @ self.W[:, :-1].T + self.W[:, -1])])

    def _groups(self, known: int) -> Indices:
        """The terms that stay or go together: a sine with its cosine, and each half of W."""
        harmonics = len(self.frequencies)
        of_waves = 1 + np.arange(2 * harmonics) // 2
        of_known = 1 + harmonics + np.arange(known)
        of_neurons = 1 + harmonics + known + np.arange(len(self.W)) % 2
        return np.concatenate([[0], of_waves, of_known, of_neurons])


def waves(places: Indices, frequencies: Floats) -> Floats:
    """A cosine and a sine for each frequency, of shape (places, 2 × frequencies)."""
    blocks, within = np.divmod(places, _BLOCK)
    distinct, which = np.unique(blocks, return_inverse=True)
    turns = _turns(_BLOCK * distinct, frequencies)[which]
    turns *= _turns(np.arange(_BLOCK), frequencies)[within]
    pairs: Floats = turns.view(np.float64)
    return pairs


def _turns(places: Indices, frequencies: Floats) -> NDArray[np.complex128]:
    """The waves as points on the unit circle, where adding places is multiplying."""
    return np.asarray(np.exp(2j * np.pi * (np.outer(places, frequencies) % 1)))


def _moving_average_coefficient(errors: Floats) -> float:
    """The θ of e[t] − θ e[t − 1], from its autocorrelation −θ / (1 + θ²)."""
    correlation = -float(errors[1:] @ errors[:-1] / (errors @ errors or 1.0))
    if correlation < 2 / np.sqrt(len(errors) + 1):  # Within two standard errors of none.
        return 0.0
    root = np.sqrt(max(0.0, 1 - 4 * correlation**2))
    return float(min((1 - root) / (2 * correlation), _MOST_CARRY))


def _sparse_regression(X: Floats, y: Floats, groups: Indices) -> Floats:
    """Ridge regression with a penalty for each group, set by the evidence (MacKay, 1992)."""
    coefficients = np.zeros(X.shape[1])
    gram = X.T @ X
    sizes = np.sqrt(gram.diagonal())
    used = np.flatnonzero(sizes > _TINY**0.5)
    unit = np.linalg.norm(y)
    if unit == 0 or len(used) == 0:
        return coefficients
    gram = gram / np.outer(sizes, sizes).clip(_TINY)
    cross = X.T @ y / sizes.clip(_TINY) / unit
    thresholds = np.where(groups == 0, _DRIFT_THRESHOLD, _TERM_THRESHOLD)
    ridges = np.full(len(groups), 0.01)
    for _ in range(_ITERATIONS):
        kept_gram = gram[used][:, used]
        inverse = np.linalg.inv(kept_gram + np.diag(ridges[used]))
        beta = inverse @ cross[used]
        coefficients[:] = 0
        coefficients[used] = beta * unit / sizes[used]

        determined = 1 - ridges[used] * inverse.diagonal()  # The share that the data settle.
        squares = max(1 - beta @ (2 * cross[used] - kept_gram @ beta), _TINY)
        noise = squares / max(len(y) - determined.sum(), 1)
        group_determined = np.bincount(groups[used], determined)[groups[used]]
        group_squares = np.bincount(groups[used], beta**2)[groups[used]]
        wanted = thresholds[used] * noise * group_determined / group_squares.clip(_TINY**2)
        ridges[used] = wanted.clip(1e3 * _TINY)
        used = used[ridges[used] < 20]  # Such a ridge leaves a twentieth of a term.
        if len(used) == 0:
            return np.zeros_like(coefficients)
    return coefficients
