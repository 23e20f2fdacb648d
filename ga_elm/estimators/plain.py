"""The plain ELM: random input weights, and a readout in closed form.

G.-B. Huang, Q.-Y. Zhu and C.-K. Siew, "Extreme learning machine: a new learning scheme of
feedforward neural networks", 2004.
"""

import math
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if

from ..data.outliers import far_inputs
from ..data.scaling import Scaling, Unscaling
from ..data.splitting import group_rows
from ..network.activations import Activation
from ..network.layer import Layer, random_neurons
from ..network.network import Network
from ..network.problem import LEAST_SQUARES, Problem
from ..network.readouts import PrimalReadout, SpectralReadout, check_size, ridge_penalty
from ..runtime.checks import check_integer, check_number
from ..runtime.types import Floats, RandomState
from ..search.seeding import resolve_seed
from .base import ActivationName, ELMBase, Penalty
from .calibration import recalibrate
from .classification import Classifier, ClassWeight
from .regression import Regressor, intervals_from, signs_of
from .ridge import clearly_better, fit_ridge
from .steps import Neurons, Softmax
from .training import Learnt, TrainingRows

# A smaller piece says less about the errors than the intervals from the earlier pieces do.
_LEAST_ROWS_FOR_INTERVALS = 200
# A long fit at a fixed C holds out so many rows for its intervals, and at most a fifth of all.
_SAMPLED_ROWS = 2000
_LEAST_STRIDE = 5
# Fewer rows than neurons may show no more than a trend, which an almost linear layer finds better.
_FEW_ROWS = 200
_GENTLE_GAIN = 0.1


@dataclass(repr=False, eq=False)
class _Plain(ELMBase):
    n_hidden: int = 200
    _: KW_ONLY
    activation: ActivationName = "sigmoid"
    p: float = 5
    C: Penalty = "auto"
    weight_scale: float | None = None
    ordered: bool | None = None
    random_state: RandomState = None

    _searches = False

    def _learn(self, rows: TrainingRows, rng: np.random.Generator) -> Learnt:
        check_integer("n_hidden", self.n_hidden, 1)
        check_size(self.n_hidden, rows.whole.X.size, copies=6)  # For the eigendecomposition.
        W = self._draw_weights(rows.whole.X.shape[1], rng)
        layer = Layer(W, Activation(self.activation, self.p), intercept=True)
        C = self._fixed_C()
        if self._groups_rows(len(rows.pooled.X)):
            fit = fit_ridge(layer, rows, None if C is None else ridge_penalty(C))
            if C is None and self.weight_scale is None and len(rows.pooled.X) < _FEW_ROWS:
                gentle = fit_ridge(replace(layer, W=_GENTLE_GAIN * W), rows)
                fit = fit if clearly_better(fit.unseen, gentle.unseen, rows) else gentle
            self.C_ = C or 1 / fit.ridge
            self.gram_ = fit.gram
            return Learnt((Neurons(fit.network),), fit.unseen)

        self.C_ = C or math.inf
        readout = PrimalReadout(layer, rows.whole)
        self.gram_ = readout.gram
        network = Network.of(layer, readout.coefficients(ridge_penalty(self.C_)))
        return Learnt((Neurons(network),), self._sampled_unseen(layer, rows.whole))

    def _sampled_unseen(self, layer: Layer, rows: Problem) -> Floats:
        """Outputs for a sample of the rows, from the Gram matrix less their part of it."""
        stride = max(_LEAST_STRIDE, math.ceil(len(rows.X) / _SAMPLED_ROWS))
        is_sampled = np.arange(len(rows.X)) % stride == 0
        sample = rows.take(is_sampled).pack()
        others = PrimalReadout(layer, rows.take(~is_sampled))
        others.gram = self.gram_ - layer.gram(sample)
        unseen = np.full_like(rows.Y, np.nan)
        unseen[is_sampled] = layer.outputs(sample, others.coefficients(ridge_penalty(self.C_)))
        return unseen

    def _draw_weights(self, features: int, rng: np.random.Generator) -> Floats:
        if self.weight_scale is not None:
            check_number("weight_scale", self.weight_scale, 0, np.inf, "()")
            return rng.normal(0, self.weight_scale, (self.n_hidden, features + 1))
        gain = 2 if self.activation == "sigmoid" else 1  # A sigmoid is a tanh, half as steep.
        return random_neurons(rng, self.n_hidden, features + 1, gain)

    def _add_rows(self, scaled: TrainingRows) -> tuple[Neurons, Floats]:
        """Add to the Gram matrix, and return the new network and the rows' held-out outputs."""
        earlier = self.steps_[1]
        assert isinstance(earlier, Neurons)
        layer = Layer(earlier.network.W, earlier.network.activation, intercept=True)
        readout = SpectralReadout(layer, scaled.whole, self.gram_)
        pooled = SpectralReadout(layer, scaled.pooled, self.gram_)
        self.gram_ = readout.gram
        self.C_ = self._fixed_C() or 1 / readout.best_ridge_by_gcv()
        ridge = ridge_penalty(self.C_)
        return Neurons(Network.of(layer, readout.coefficients(ridge))), pooled.left_out(ridge)

    def _further_rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[TrainingRows, Scaling]:
        """A later piece, unscaled, and the scaling with its range widened to take it in."""
        X, Y, weights, _ = self._read_rows(X, y, sample_weight)
        grouped = group_rows(X, Y, weights, ordered=False)
        whole = Problem(grouped.X, grouped.Y, grouped.weights)
        scaling = self.steps_[0]
        assert isinstance(scaling, Scaling)
        usual = [column[~far_inputs(column, weights)] for column in X.T]
        least = np.array([column.min() for column in usual])
        most = np.array([column.max() for column in usual])
        rows = TrainingRows(whole, grouped.groups, np.arange(X.shape[1]))
        return rows, scaling.widened(least, most)


@dataclass(repr=False, eq=False, kw_only=True)
class ELMRegressor(_Plain, Regressor):
    """An Extreme Learning Machine for regression.

    Parameters
    ----------
    n_hidden : int, default=200
        The number of hidden neurons.
    activation : {"sigmoid", "tanh", "relu", "p"} or callable, default="sigmoid"
        A function must act on each entry of an array.
    p : float, default=5
        How sharply the p-activation bends.
    C : positive float, inf or "auto", default="auto"
        A larger C regularises less. "auto" chooses `C_` by leave-one-out.
    weight_scale : float, optional
        The standard deviation of the input weights. By default it shrinks as the inputs grow.
    ordered : bool, optional
        Whether the rows are in time order, so that hold-outs must be runs of rows. By default
        they are if X is a DataFrame whose index, or one of whose columns, is dates in order.
    random_state : int or NumPy generator, optional
        By default the seed is drawn from NumPy's global generator.
    tau : float, default=0.5
        The expectile to predict. 0.5 is the mean.

    Attributes
    ----------
    C_ : float
    steps_ : tuple
        The fitted model, as steps from numbers to predictions.
    odd_rows_ : array of int
        The positions of rows that were left out, because their targets look mistyped.

    Examples
    --------
    >>> from sklearn.datasets import make_friedman1
    >>> from ga_elm import ELMRegressor
    >>> X, y = make_friedman1(1200, random_state=0)
    >>> model = ELMRegressor(random_state=0).fit(X[:1000], y[:1000])
    >>> model.score(X[1000:], y[1000:]) > 0.8
    True
    >>> model.predict_interval(X[1000:], coverage=0.9).shape
    (200, 2)
    """

    tau: float = LEAST_SQUARES

    def _groups_rows(self, count: int) -> bool:
        # At a fixed C only the intervals need held-out rows, and they must not slow a long fit.
        is_one_solve = self._fixed_C() is not None and self.tau == LEAST_SQUARES
        return not is_one_solve or count < _LEAST_STRIDE * _SAMPLED_ROWS

    @available_if(lambda self: self.tau == LEAST_SQUARES)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn from more rows. The first piece fixes the scaling, so it should be typical.

        An expectile needs all rows at once, so this is available only for `tau=0.5`.

        Parameters
        ----------
        X, y, sample_weight : as for `fit`
        """
        if not hasattr(self, "steps_"):
            return self.fit(X, y, sample_weight)
        rows, scaling = self._further_rows(X, y, sample_weight)
        X, Y, weights, _ = rows.whole
        unscaling = self.steps_[2]
        assert isinstance(unscaling, Unscaling)
        if Y.shape[1] != len(unscaling.mean):
            raise ValueError(
                f"y must have {len(unscaling.mean)} outputs as before, got {Y.shape[1]}"
            )
        unscaling = unscaling.widened(Y.min(axis=0), Y.max(axis=0))
        scaled = Problem(scaling.apply(X), unscaling.standardise(Y), weights)
        neurons, unseen = self._add_rows(replace(rows, whole=scaled))
        to_units = (unscaling, signs_of(unscaling, _total_weight(self.gram_)))
        self.steps_ = (scaling, neurons, *to_units)
        if self.intervals_ is None or len(X) >= min(
            self.intervals_.count, _LEAST_ROWS_FOR_INTERVALS
        ):
            rng = np.random.default_rng(resolve_seed(self.random_state))
            self.intervals_ = intervals_from(rows, unseen, to_units, rng)
        return self


@dataclass(repr=False, eq=False, kw_only=True)
class ELMClassifier(_Plain, Classifier):
    """An Extreme Learning Machine for classification, with calibrated probabilities.

    Parameters
    ----------
    n_hidden, activation, p, C, weight_scale, ordered, random_state
        As for `ELMRegressor`.
    class_weight : dict or "balanced", optional
        How much each label's rows count. "balanced" makes all classes count alike.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ga_elm import ELMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> ELMClassifier(random_state=0).fit(X, y).predict(X[::50])
    array([0, 1, 2])
    """

    class_weight: ClassWeight = None

    @available_if(lambda self: self.class_weight != "balanced")  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from more rows. The first piece fixes the scaling, so it should be typical.

        Balancing needs all rows at once, so this is not available for `class_weight="balanced"`.

        Parameters
        ----------
        X, y, sample_weight : as for `fit`
        classes : array, optional
            All labels that will come. The first call needs them.
        """
        if not hasattr(self, "steps_"):
            if classes is None:
                raise ValueError("classes must be passed on the first call to partial_fit")
            self.classes_ = np.unique(classes)
            return self._fit(X, y, sample_weight)
        if classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_}, got {classes!r}")
        rows, scaling = self._further_rows(X, y, sample_weight)
        scaled = self._weigh_classes(rows.whole._replace(X=scaling.apply(rows.whole.X)))
        earlier = self.steps_[2]
        assert isinstance(earlier, Softmax)
        earlier_weight = _total_weight(self.gram_)
        neurons, unseen = self._add_rows(replace(rows, whole=scaled))
        softmax = recalibrate(unseen[rows.groups], scaled, earlier, earlier_weight)
        self.steps_ = (scaling, neurons, softmax)
        return self


def _total_weight(gram: Floats) -> float:
    return float(gram[0, 0])  # The intercept's column of ones, times itself.
