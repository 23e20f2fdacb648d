"""An objective whose genes say how to draw a wide random layer, rather than holding its weights."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Member, Network
from ..network.problem import Problem
from ..network.readouts import MOST_DUAL_ROWS, DualReadout, solve_wide
from ..runtime.checks import check_integer, check_memory, check_number
from ..runtime.threads import thread_map
from .base import Objective, check_rows, check_weights

_LARGE = 20_000  # Rows.
_NEURONS_PER_SAMPLE_ROW = 1.6
_RELEVANCE_PRIOR = 2.0
_SHARED_GENES = 10  # Those that follow the inputs' own.
_SCREENED_ROWS = 5000


class _Dice(NamedTuple):
    """The random numbers behind a layer. Recipes are compared on the same ones."""

    directions: np.ndarray
    lots: np.ndarray  # Exponential: an input joins a neuron if lot / relevance is among the least.
    centres: np.ndarray
    uniform: np.ndarray


class RecipeFitness(Objective):
    """How well a wide random layer, drawn to a recipe, explains the training rows.

    The genes lie between −1 and 1. There is one for each input's relevance, and then:

    - four for the shares of neurons that see one, two, three and all inputs;
    - the steepness of the dense neurons, that of the sparse ones, and its spread;
    - the blend of X and `ranked`;
    - how far relevance follows what each input explains on its own;
    - the ridge.

    The loss is the Bayesian evidence, on the scale of an RMSE. It charges for complexity, so it
    needs no held-out rows. X should be standardised.

    Parameters
    ----------
    n_hidden : the final network's width; by default it follows from the number of rows
    C : fixes the readout's C, which otherwise evolves
    ranked : a second version of X, such as its standardised ranks
        The network then takes the columns of X, followed by these.
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        n_hidden: int | None = None,
        activation: str | Callable[..., Any] = "p",
        p: float = 1,
        C: float | None = None,
        *,
        sample_weight: Any = None,
        tau: float = 0.5,
        ranked: Any = None,
        random_state: int = 0,
    ) -> None:
        X, y = check_rows(X, y)
        weights, self._features = check_weights(sample_weight, len(X)), X.shape[1]
        X = X if ranked is None else np.hstack([X, check_rows(ranked, y)[0]])
        n_hidden = _default_width(len(X), tau) if n_hidden is None else n_hidden
        check_integer("n_hidden", n_hidden, 1)
        check_number("C", 1 if C is None else C, 0, math.inf, "(]")
        check_number("tau", tau, 0, 1, "()")
        solved = len(X) if len(X) <= MOST_DUAL_ROWS else n_hidden
        check_memory(f"{n_hidden:,} neurons", 32 * solved**2 + 48 * n_hidden * X.shape[1])
        self.n_hidden, self.C, self.tau, self._seed = n_hidden, C, tau, random_state
        self.activation, self._output_shape = Activation(activation, p), y.shape[1:]
        Y = y.reshape(len(y), -1)
        self.shape, self.columns = (self._features + _SHARED_GENES,), (X.shape[1], Y.shape[1])
        self._mean, self._weight = np.average(Y, 0, weights), weights[weights > 0].mean()
        self._problem = Problem(X, Y - self._mean, weights / self._weight, tau)
        if not weights.all():
            self._problem = self._problem.take(weights > 0)
        rng, rows = np.random.default_rng([random_state, 0]), len(self._problem.X)
        sample = int(np.clip(640 * (rows / 1000) ** 0.3, 640, 900 if rows < _LARGE else 1400))
        order = rng.permutation(rows)
        self._sample = self._problem.take(order[:sample])
        self._merits = _lone_merits(self._problem.take(order[:_SCREENED_ROWS]), self._features)
        self._dice = self._roll(rng, min(n_hidden, int(_NEURONS_PER_SAMPLE_ROW * sample)))
        self.rows_per_sampled_row = rows / len(self._sample.X)

    def many(self, recipes: Any) -> np.ndarray:
        def loss(genes: np.ndarray) -> float:
            layer = Layer(self._neurons(genes, self._dice), self.activation, intercept=True)
            evidence = DualReadout(layer, self._sample).evidence(self._ridge(genes, len(layer.W)))
            # A Gaussian prior on relevance, which matters only where rows are few.
            return evidence * math.exp(
                _RELEVANCE_PRIOR * np.sum(genes[: self._features] ** 2) / len(self._sample.X)
            )

        return np.array(thread_map(loss, recipes))

    def random_recipe(self, rng: np.random.Generator) -> np.ndarray:
        """A good start for a search: any kind of neuron, but no input singled out by chance."""
        own = rng.normal(0, 0.12, self._features).clip(-1, 1)
        return np.r_[own, rng.uniform(-1, 1, _SHARED_GENES)]

    def network(self, recipe: Any) -> Network:
        return self.fit([self._check(recipe)], np.arange(len(self._problem.X)) % 5 == 0).network

    def fit(self, recipes: Sequence[np.ndarray], held_out: np.ndarray, gain: float = 1) -> Member:
        """The network with an equal share of neurons from each recipe, `gain` times as steep."""
        rng = np.random.default_rng([self._seed, round(100 * gain)])
        shares = map(len, np.array_split(range(self.n_hidden), len(recipes)))
        layers = [
            self._neurons(g, self._roll(rng, n)) for g, n in zip(recipes, shares, strict=True)
        ]
        layer = Layer(gain * np.vstack(layers), self.activation, intercept=True)
        ridge = np.exp(np.mean([np.log(self._ridge(genes, self.n_hidden)) for genes in recipes]))
        # More rows and neurons than the search saw bear a lighter ridge.
        factors = [1] if self.C else [0.2, 1] if len(self._problem.X) > 2000 else [0.1, 0.3, 1, 3]
        fitted, unseen = solve_wide(layer, self._problem, [ridge * f for f in factors], held_out)
        fitted[0] += self._mean
        return Member(
            Network.of(layer, fitted.reshape(-1, *self._output_shape)), unseen + self._mean
        )

    def fingerprint_parts(self) -> list[Any]:
        settings = [self.n_hidden, self.C, self.activation.given, self.activation.p, self._seed]
        return [*self._problem, self._mean, *settings]

    def _ridge(self, genes: np.ndarray, neurons: int) -> float:
        if self.C:
            return max(1 / self.C / self._weight, 1e-12)
        return neurons * 10 ** (-2.25 + 2.75 * genes[-1])

    def _roll(self, rng: np.random.Generator, neurons: int) -> _Dice:
        shape, X = (neurons, self._features), self._problem.X
        centres = X[rng.integers(len(X), size=neurons)]
        return _Dice(
            rng.normal(size=shape), rng.exponential(size=shape), centres, rng.random((3, neurons))
        )

    def _neurons(self, genes: np.ndarray, dice: _Dice) -> np.ndarray:
        d, (kind, steepness, offset) = self._features, dice.uniform
        dense, sparse, spread, blend, trust = genes[d + 4 : d + 9]
        relevance = np.exp(1.5 * genes[:d] + (1 + trust) / 2 * self._merits)
        shares = np.exp(2 * genes[d : d + 4])
        kinds = np.searchsorted(np.cumsum(shares[:3]), kind * shares.sum())
        inputs = np.array([1, 2, 3, d]).clip(1, d)[kinds]
        lots = dice.lots / relevance
        last = np.take_along_axis(np.sort(lots), inputs[:, None] - 1, axis=1)
        W = dice.directions * relevance * (lots <= last)
        level = sparse + (inputs == d) * (dense - sparse)
        logs = 0.7 + 2.5 * level + (1 + spread) * (2 * steepness - 1)
        W *= (np.exp(logs) / np.linalg.norm(W, axis=1))[:, None]
        if self.columns[0] > d:
            share = np.clip(0.5 + 0.7 * blend, 0, 1)
            W = np.hstack([(1 - share) * W, share * W])
        # Each neuron bends near a training row, so that steep ones are not wasted on empty space.
        return np.column_stack([W, 2 * offset - 1 - np.einsum("hd,hd->h", W, dice.centres)])


def _lone_merits(problem: Problem, features: int) -> np.ndarray:
    """The centred logarithm of each input's correlation ratio with Y, over its quintiles.

    With these, one gene moves all the relevances at once, which matters where inputs are many.
    """
    X, Y, weights, _ = problem
    Y = Y - np.average(Y, 0, weights)
    weighted, explained = weights[:, None] * Y, []
    for column in X.T[:features]:
        bins = np.searchsorted(np.quantile(column, [0.2, 0.4, 0.6, 0.8]), column)
        members = bins == np.unique(bins)[:, None]
        explained.append(1 / (members @ weights) @ (members @ weighted) ** 2)
    shares = np.mean(explained / ((weighted * Y).sum(axis=0) + 1e-300), axis=1)
    logs = np.log(shares + 2 / len(X)) / 2  # Shares that small are chance.
    return logs - logs.mean()


def _default_width(rows: int, tau: float) -> int:
    """Neurons are cheap in the dual form. In the primal they cost by the square."""
    if rows <= MOST_DUAL_ROWS:
        return 8192
    return 1024 if tau != 0.5 else 4096 if rows < _LARGE else 6144
