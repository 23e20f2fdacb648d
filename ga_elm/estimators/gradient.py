"""The gradient ELM: W by a quasi-Newton method, with the readout solved at each step."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..network import gradient
from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Member, Network
from ..network.problem import Problem
from ..network.readouts import PrimalReadout, check_size, ridge_penalty
from ..objectives.folds import FoldFitness, decay
from ..runtime.checks import check_integer
from .base import Classifier, ELMBase, Regressor

_FOLDS, _LEVELS, _DECADES, _PATIENCE = 4, 16, 0.5, 2
_UNBOUNDED = (-np.inf, np.inf)


class _Gradient(ELMBase):
    n_hidden: int
    max_iter: int

    def _learn(self, problem: Problem) -> Member:
        check_integer("n_hidden", self.n_hidden, 1)
        check_integer("max_iter", self.max_iter, 1)
        check_size(self.n_hidden, problem.X.size, copies=8)
        rng, activation, C = self._generator(), Activation(self.activation, self.p), self._fixed_C()
        classes, unseen = isinstance(self, Classifier), problem.Y[:0]
        W = random_neurons(rng, self.n_hidden, problem.X.shape[1] + 1, gain=1)
        if self._cross_validates():
            folds = rng.permutation(len(problem.X)) % _FOLDS
            fitness = FoldFitness(problem, folds, self.n_hidden, activation, C, classes)
            best = self._lower_penalty(fitness, rng, levels=1 if C else _LEVELS)
            W, C, unseen = best[: self.n_hidden], fitness.C(best), fitness.out_of_fold(best)
        layer, rows, C = Layer(W, activation, True), problem.pack(), C or np.inf
        loss = gradient.cross_entropy if classes else gradient.expectile_loss(problem.tau)
        W, self.n_iter_ = gradient.descend(layer, rows, C, decay(layer, C), self.max_iter, loss)
        layer, self.C_ = Layer(W, activation, True), C
        return Member(
            Network.of(layer, PrimalReadout(layer, problem).coefficients(ridge_penalty(C))), unseen
        )

    def _lower_penalty(
        self, fitness: FoldFitness, rng: np.random.Generator, levels: int
    ) -> np.ndarray:
        """Refine at ever lower penalties, until the out-of-fold loss stops falling."""
        steps = self.max_iter if levels == 1 else -(-self.max_iter // 3)
        path: list[np.ndarray] = []
        losses: list[float] = []
        while len(path) < levels and (not path or np.argmin(losses) >= len(path) - _PATIENCE):
            if path:
                start = fitness.loosen(fitness.redraw_silent(path[-1], rng), _DECADES)
            else:
                start = fitness.random_array(rng)
            path.append(fitness.refine(start, steps, _UNBOUNDED))
            losses.append(fitness(path[-1]))
        return path[np.argmin(losses)]


class GradientELMRegressor(_Gradient, Regressor):
    """An ELM for regression whose input weights are optimised by L-BFGS.

    Parameters
    ----------
    C : positive float, `inf` or "auto"
        1/C penalises both β and W. "auto" chooses `C_` by cross-validation.
    max_iter : the most gradients to compute for the final network

    The other parameters are `ELMRegressor`'s.
    """

    def __init__(
        self,
        n_hidden: int = 32,
        *,
        activation: str | Callable[..., Any] = "tanh",
        p: float = 5,
        C: float | str = "auto",
        tau: float = 0.5,
        max_iter: int = 200,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())


class GradientELMClassifier(_Gradient, Classifier):
    """An ELM for classification whose input weights minimise the cross-entropy, by L-BFGS.

    The parameters are `GradientELMRegressor`'s, with `class_weight` for `tau`.
    """

    def __init__(
        self,
        n_hidden: int = 32,
        *,
        activation: str | Callable[..., Any] = "tanh",
        p: float = 5,
        C: float | str = "auto",
        class_weight: Any = None,
        max_iter: int = 200,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())
