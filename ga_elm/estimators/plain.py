"""The plain ELM: random W, and a readout in closed form."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.utils.metaestimators import available_if

from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Member, Network
from ..network.problem import Problem
from ..network.readouts import SpectralReadout, check_size, ridge_penalty
from ..runtime.checks import check_integer, check_number
from .base import Classifier, ELMBase, Regressor
from .calibration import calibrate


class _Plain(ELMBase):
    n_hidden: int
    weight_scale: float | None
    _searches = False

    def _learn(self, problem: Problem) -> Member:
        check_integer("n_hidden", self.n_hidden, 1)
        check_size(self.n_hidden, problem.X.size, copies=6)
        rng, shape = self._generator(), (self.n_hidden, problem.X.shape[1] + 1)
        if self.weight_scale is None:
            W = random_neurons(rng, *shape, gain=2 if self.activation == "sigmoid" else 1)
        else:
            check_number("weight_scale", self.weight_scale, 0, np.inf, "()")
            W = rng.normal(0, self.weight_scale, shape)
        layer = Layer(W, Activation(self.activation, self.p), True)
        readout = SpectralReadout(layer, problem)
        self.gram_, unseen = readout.gram, problem.Y[:0]
        self.C_ = self._fixed_C() or 1 / readout.best_ridge_by_leave_one_out()
        if isinstance(self, Classifier):
            unseen = readout.left_out(ridge_penalty(self.C_))
        return Member(Network.of(layer, readout.coefficients(ridge_penalty(self.C_))), unseen)

    def _add(self, problem: Problem) -> SpectralReadout:
        layer = Layer(self.network_.W, self.network_.activation, True)
        readout = SpectralReadout(layer, problem, earlier_gram=self.gram_)
        self.gram_ = readout.gram
        self.C_ = self._fixed_C() or 1 / readout.best_ridge_by_gcv()
        self.network_ = Network.of(layer, readout.coefficients(ridge_penalty(self.C_)))
        return readout


class ELMRegressor(_Plain, Regressor):
    """An Extreme Learning Machine for regression.

    Parameters
    ----------
    n_hidden : int
    activation : {"sigmoid", "tanh", "relu", "p"}, or a function that acts on each array entry
    p : how sharply the p-activation bends
    C : positive float, `inf` or "auto"
        A larger C regularises less. "auto" chooses `C_` by leave-one-out.
    tau : the expectile to predict; 0.5 is the mean
    weight_scale : the standard deviation of W; by default it shrinks as the features grow
    random_state : int, NumPy generator or None
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str | Callable[..., Any] = "sigmoid",
        p: float = 5,
        C: float | str = "auto",
        tau: float = 0.5,
        weight_scale: float | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    @available_if(lambda self: self.tau == 0.5)  # An expectile needs all rows at once.
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from more rows. The first piece fixes the scaling, so it should be typical."""
        if not hasattr(self, "network_"):
            return self.fit(X, y, sample_weight)
        self._add(self._scaled_problem(*self._rows(X, y, sample_weight)))
        return self


class ELMClassifier(_Plain, Classifier):
    """An Extreme Learning Machine for classification, with calibrated probabilities.

    The parameters are `ELMRegressor`'s, with `class_weight` (a dict or "balanced") for `tau`.
    """

    def __init__(
        self,
        n_hidden: int = 200,
        *,
        activation: str | Callable[..., Any] = "sigmoid",
        p: float = 5,
        C: float | str = "auto",
        class_weight: Any = None,
        weight_scale: float | None = None,
        random_state: Any = None,
    ) -> None:
        self._keep(locals())

    @available_if(lambda self: self.class_weight != "balanced")  # That needs all rows at once.
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from more rows. The first piece fixes the scaling, and needs all the `classes`."""
        if not hasattr(self, "network_"):
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self.classes_ = np.unique(classes)
            return self._fit(X, y, sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_}, got {classes}")
        problem = self._scaled_problem(*self._rows(X, y, sample_weight))
        earlier = min(
            self.gram_[0, 0], 200
        )  # Old calibrations were for other readouts: let them fade.
        readout = self._add(problem)
        unseen = readout.left_out(ridge_penalty(self.C_))
        self.calibration_ = calibrate(
            unseen, problem.Y, problem.weights, self.calibration_, earlier
        )
        return self
