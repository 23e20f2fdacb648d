"""An objective whose genes say how to draw a wide random layer, rather than holding its weights."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import LEAST_SQUARES, Problem
from ..network.readouts import MOST_DUAL_ROWS, DualReadout, solve_wide
from ..network.recipe import SHARED_GENES, Draws, Recipe, screen_inputs
from ..runtime.checks import check_integer, check_memory, check_number
from ..runtime.threads import thread_map
from ..runtime.types import Floats
from .base import Objective, check_rows, check_weights

# The evidence costs by the cube of its rows, so its sample grows slowly with the table.
_LEAST_SAMPLE = 640
_SAMPLE_GROWTH = 0.3
_MOST_SAMPLE = 900
_LARGE_TABLE = 20_000
_MOST_SAMPLE_OF_LARGE_TABLE = 1400
_NEURONS_PER_SAMPLE_ROW = 1.6
_SCREENED_ROWS = 5000
# The precision of a Gaussian prior on relevance, which matters only where rows are few.
_RELEVANCE_PRIOR = 2.0
_START_RELEVANCE_SPREAD = 0.12
_LEAST_RIDGE = 1e-12
# More rows and neurons than the search saw bear a lighter ridge. Few rows afford more trials.
_FEW_ROWS = 2000
_RIDGE_FACTORS = (0.2, 1.0)
_RIDGE_FACTORS_FOR_FEW_ROWS = (0.1, 0.3, 1.0, 3.0)
# Neurons are cheap in the dual form. In the primal they cost by the square, more if reweighted.
_DUAL_WIDTH = 8192
_PRIMAL_WIDTH = 4096
_LARGE_TABLE_WIDTH = 6144
_EXPECTILE_WIDTH = 1024


class RecipeFitness(Objective):
    """How well a wide random layer, drawn to a recipe, explains the training rows.

    The genes lie between −1 and 1. There is one for each input's relevance, and then:

    - four for the shares of neurons that see one, two, three and all inputs;
    - the steepness of the dense neurons, that of the sparse ones, and its spread;
    - the blend of X and `ranked`;
    - how far relevance follows what each input explains on its own;
    - the ridge.

    The loss is the Bayesian evidence (D. MacKay, "Bayesian interpolation", 1992), on the scale of
    an RMSE. It charges for complexity, so it needs no held-out rows.

    Parameters
    ----------
    X : array of shape (n, d)
        Standardised inputs.
    y : array of shape (n,) or (n, outputs)
    n_hidden : int, optional
        The final network's width. By default it is 8,192 up to 3,000 rows, then 4,096, and 6,144
        from 20,000 rows; for an expectile on over 3,000 rows it is 1,024.
    activation, p, sample_weight, tau
        As for `ELMFitness`.
    C : positive float, optional
        Fixes the readout's C, which otherwise evolves.
    ranked : array of shape (n, d), optional
        A second version of X, such as its standardised ranks. The network then takes the columns
        of X, followed by these.
    random_state : int
        The seed of the sample of rows, and of the neurons.
    """

    def __init__(
        self,
        X: ArrayLike,
        y: ArrayLike,
        n_hidden: int | None = None,
        activation: str | Callable[[Floats], Floats] = "p",
        p: float = 1,
        C: float | None = None,
        *,
        sample_weight: ArrayLike | None = None,
        tau: float = LEAST_SQUARES,
        ranked: ArrayLike | None = None,
        random_state: int = 0,
    ) -> None:
        X, y = check_rows(X, y)
        weights = check_weights(sample_weight, len(X))
        self._features = X.shape[1]
        if ranked is not None:
            X = np.hstack([X, check_rows(ranked, y)[0]])
        self.n_hidden = _default_width(len(X), tau) if n_hidden is None else n_hidden
        check_integer("n_hidden", self.n_hidden, 1)
        check_number("C", 1 if C is None else C, 0, math.inf, "(]")
        check_number("tau", tau, 0, 1, "()")
        _check_size(len(X), X.shape[1], self.n_hidden)
        self.C = C
        self.tau = tau
        self.activation = Activation(activation, p)
        self._seed = random_state
        self._output_shape = y.shape[1:]
        Y = y.reshape(len(y), -1)
        self.shape = (self._features + SHARED_GENES,)
        self.columns = (X.shape[1], Y.shape[1])

        self.target_mean: Floats = np.average(Y, axis=0, weights=weights)
        self._mean_weight = weights[weights > 0].mean()
        problem = Problem(X, Y - self.target_mean, weights / self._mean_weight, tau)
        self.problem = problem if weights.all() else problem.take(weights > 0)

        rng = np.random.default_rng([random_state, 0])
        order = rng.permutation(len(self.problem.X))
        sample_size = _sample_size(len(order))
        self.sample = self.problem.take(order[:sample_size])
        screened = self.problem.take(order[:_SCREENED_ROWS])
        self.screening = screen_inputs(screened._replace(X=screened.X[:, : self._features]))
        trial_width = min(self.n_hidden, int(_NEURONS_PER_SAMPLE_ROW * sample_size))
        self._draws = Draws.new(rng, trial_width, self._features, self.problem.X)

    def many(self, Ws: ArrayLike) -> Floats:
        """The losses of a stack of recipes, computed in threads.

        Parameters
        ----------
        Ws : array of shape `(recipes, *shape)`
        """
        recipes = [self._check(genes) for genes in np.asarray(Ws)]
        return np.array(thread_map(self._loss, recipes))

    def random_recipe(self, rng: np.random.Generator) -> Floats:
        """A good start for a search: any kind of neuron, but no input singled out by chance."""
        relevance = np.clip(rng.normal(0, _START_RELEVANCE_SPREAD, self._features), -1, 1)
        return np.concatenate([relevance, rng.uniform(-1, 1, SHARED_GENES)])

    def network(self, W: ArrayLike) -> Network:
        """The full-width network that the genes describe, with its readout on all rows.

        Parameters
        ----------
        W : array of shape `shape`
        """
        recipes = [self._check(W)]
        layer = self.layer(recipes)
        every_fifth = np.arange(len(self.problem.X)) % 5 == 0  # Lets a long table use the primal.
        coefficients, _ = solve_wide(layer, self.problem, self.ridges(recipes), every_fifth)
        coefficients[0] += self.target_mean
        return Network.of(layer, coefficients.reshape(-1, *self._output_shape))

    def layer(self, recipes: Sequence[Floats], gain: float = 1) -> Layer:
        """A full-width layer with an equal share from each recipe, and `gain` times as steep."""
        rng = np.random.default_rng([self._seed, round(100 * gain)])  # New neurons for each gain.
        shares = np.array_split(range(self.n_hidden), len(recipes))
        parts = []
        for genes, share in zip(recipes, shares, strict=True):
            draws = Draws.new(rng, len(share), self._features, self.problem.X)
            parts.append(Recipe.from_genes(genes).neurons(draws, self.screening))
        return Layer(gain * np.vstack(parts), self.activation, intercept=True)

    def ridges(self, recipes: Sequence[Floats]) -> list[float]:
        """The ridges worth trying for that layer, the lightest first."""
        logs = [math.log(self._ridge(Recipe.from_genes(genes), self.n_hidden)) for genes in recipes]
        typical = math.exp(np.mean(logs))
        if self.C:
            return [typical]
        few_rows = len(self.problem.X) <= _FEW_ROWS
        factors = _RIDGE_FACTORS_FOR_FEW_ROWS if few_rows else _RIDGE_FACTORS
        return [typical * factor for factor in factors]

    def fingerprint_parts(self) -> list[object]:
        """Everything that the loss depends on, by which a checkpoint knows its problem."""
        settings = [self.n_hidden, self.C, self.activation.given, self.activation.p, self._seed]
        return [*self.problem, self.target_mean, *settings]

    def _loss(self, genes: Floats) -> float:
        recipe = Recipe.from_genes(genes)
        layer = Layer(recipe.neurons(self._draws, self.screening), self.activation, intercept=True)
        evidence = DualReadout(layer, self.sample).evidence(self._ridge(recipe, len(layer.W)))
        prior = _RELEVANCE_PRIOR * np.sum(genes[: self._features] ** 2)
        return evidence * math.exp(prior / len(self.sample.X))

    def _ridge(self, recipe: Recipe, neurons: int) -> float:
        if self.C:
            return max(1 / self.C / float(self._mean_weight), _LEAST_RIDGE)
        return neurons * recipe.ridge_per_neuron


def _sample_size(rows: int) -> int:
    most = _MOST_SAMPLE if rows < _LARGE_TABLE else _MOST_SAMPLE_OF_LARGE_TABLE
    return int(np.clip(_LEAST_SAMPLE * (rows / 1000) ** _SAMPLE_GROWTH, _LEAST_SAMPLE, most))


def _default_width(rows: int, tau: float) -> int:
    if rows <= MOST_DUAL_ROWS:
        return _DUAL_WIDTH
    if tau != LEAST_SQUARES:
        return _EXPECTILE_WIDTH
    return _PRIMAL_WIDTH if rows < _LARGE_TABLE else _LARGE_TABLE_WIDTH


def _check_size(rows: int, features: int, neurons: int) -> None:
    solved = rows if rows <= MOST_DUAL_ROWS else neurons
    floats = 4 * solved**2 + 6 * neurons * features  # Copies of the Gram matrix, and the draws.
    check_memory(f"{neurons:,} neurons", 8 * floats)
