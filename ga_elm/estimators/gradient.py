"""The gradient ELM: W by a quasi-Newton method, with the readout solved at each step.

That is variable projection: G. H. Golub and V. Pereyra, "The differentiation of pseudo-inverses
and nonlinear least squares problems whose variables separate", 1973.
"""

import math
from dataclasses import KW_ONLY, dataclass

import numpy as np

from ..network import gradient
from ..network.activations import Activation
from ..network.layer import Layer
from ..network.network import Network
from ..network.problem import LEAST_SQUARES
from ..network.readouts import check_size, primal, ridge_penalty
from ..runtime.checks import check_integer
from ..runtime.types import RandomState
from .base import ActivationName, ELMBase, Penalty
from .classification import Classifier, ClassWeight
from .fold_networks import FoldNetworks, training_loss
from .regression import Regressor
from .steps import Neurons
from .training import Learnt, TrainingRows

_FOLDS = 4
_PARTS_PER_FOLD = 2
_ENOUGH_UNSEEN_ROWS = 2000
_STEPS_PER_LEVEL = 1 / 3  # As a share of `max_iter`: each level goes on from the one before.


@dataclass(repr=False, eq=False)
class _Gradient(ELMBase):
    n_hidden: int = 32
    _: KW_ONLY
    activation: ActivationName = "tanh"
    p: float = 5
    C: Penalty = "auto"
    max_iter: int = 200
    ordered: bool | None = None
    random_state: RandomState = None

    def _learn(self, rows: TrainingRows, rng: np.random.Generator) -> Learnt:
        check_integer("n_hidden", self.n_hidden, 1)
        check_integer("max_iter", self.max_iter, 1)
        check_size(self.n_hidden, rows.whole.X.size, copies=2 * _FOLDS)
        activation = Activation(self.activation, self.p)
        loss = training_loss(rows)
        parts = rows.folds(_FOLDS * _PARTS_PER_FOLD, rng)
        folds = FoldNetworks(rows, parts // _PARTS_PER_FOLD, self.n_hidden, activation, loss)
        C = self._fixed_C()
        if C is None:
            steps = math.ceil(_STEPS_PER_LEVEL * self.max_iter)
            level = folds.follow_path(steps, rng, renew=folds.redraw_silent)
        else:
            level = folds.refine(folds.random_weights(rng), C, self.max_iter)
        self.C_ = level.C

        # The first fold's network goes on to learn from all rows.
        packed = rows.whole.pack()
        start = Layer(level.Ws[0], activation, intercept=True)
        decay = folds.decay(start, self.C_)
        W, self.n_iter_ = gradient.descend(start, packed, self.C_, decay, self.max_iter, loss)
        layer = Layer(W, activation, intercept=True)
        solution = primal.solve(layer, packed, ridge_penalty(self.C_), rows.whole.tau)
        network = Network.of(layer, solution.coefficients)

        # That network errs less than the folds' did, so their errors would make intervals too wide.
        # They go on likewise, each with all rows but one part of its fold.
        needed = math.ceil((parts.max() + 1) * _ENOUGH_UNSEEN_ROWS / len(parts))
        parts[parts <= parts.max() - needed] = -1
        starts = level.Ws[np.unique(parts[parts >= 0]) // _PARTS_PER_FOLD]
        finer = FoldNetworks(rows, parts, self.n_hidden, activation, loss)
        return Learnt((Neurons(network),), finer.refine(starts, self.C_, self.max_iter).unseen)


@dataclass(repr=False, eq=False, kw_only=True)
class GradientELMRegressor(_Gradient, Regressor):
    """An ELM for regression whose input weights are optimised by L-BFGS.

    Parameters
    ----------
    n_hidden : int, default=32
    activation : {"tanh", "sigmoid", "relu", "p"} or callable, default="tanh"
    C : positive float, inf or "auto", default="auto"
        1/C penalises both β and W. "auto" chooses `C_` by cross-validation.
    max_iter : int, default=200
        The most gradients to compute for the final network.
    p, ordered, random_state, tau
        As for `ELMRegressor`.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from ga_elm import GradientELMRegressor
    >>> X, y = make_friedman1(600, random_state=0)
    >>> model = GradientELMRegressor(12, random_state=0).fit(X[:400], y[:400])
    >>> model.score(X[400:], y[400:]) > 0.99
    True
    """

    tau: float = LEAST_SQUARES


@dataclass(repr=False, eq=False, kw_only=True)
class GradientELMClassifier(_Gradient, Classifier):
    """An ELM for classification whose input weights minimise the cross-entropy, by L-BFGS.

    Parameters
    ----------
    n_hidden, activation, p, C, max_iter, ordered, random_state
        As for `GradientELMRegressor`.
    class_weight : dict or "balanced", optional
        As for `ELMClassifier`.
    """

    class_weight: ClassWeight = None
