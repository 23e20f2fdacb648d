"""What all regressors share: scaled targets, mistyped targets, and intervals."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import Tags

from ..data.outliers import odd_targets
from ..data.scaling import Scaling, Unscaling
from ..network.problem import Problem
from ..network.steps import Step, apply_steps
from ..runtime.checks import check_number
from ..runtime.types import Floats, Indices, Mask
from .base import ELMBase, Targets
from .intervals import Intervals, learn_intervals
from .predicting import PredictsTargets
from .steps import KeepSign
from .training import Learnt, TrainingRows

# So many targets of one sign show that the other cannot occur, as for counts or prices.
LEAST_ROWS_FOR_SIGN = 50


class OddTargetWarning(UserWarning):
    """Rows were left out of a fit, because their targets look mistyped."""


class Regressor(RegressorMixin, PredictsTargets, ELMBase):  # type: ignore[misc]
    """Its steps are a `Scaling`, the learning method's own, an `Unscaling` and a `KeepSign`."""

    tau: float

    odd_rows_: Indices

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _read_targets(self, y: Targets) -> Floats:
        check_number("tau", self.tau, 0, 1, "()")
        self.target_ndim_ = y.ndim
        return np.asarray(y, np.float64).reshape(len(y), -1)

    def _usable_weights(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        counted = np.flatnonzero(weights)
        rows = Problem(X, Y, weights)
        rows = rows if weights.all() else rows.take(counted)
        self.odd_rows_ = counted[odd_targets(rows.X, rows.Y, rows.weights)]
        if len(self.odd_rows_) == 0:
            return weights
        warnings.warn(
            f"the rows at positions {self.odd_rows_.tolist()} are left out: their targets lie far "
            "from all others, and look mistyped",
            OddTargetWarning,
            stacklevel=5,  # The caller of `fit`.
        )
        usable = weights.copy()
        usable[self.odd_rows_] = 0
        return usable

    def _scale_targets(self, rows: Problem) -> Problem:
        standardised = Unscaling.learn(rows.Y, rows.weights).standardise(rows.Y)
        return rows._replace(Y=standardised, tau=self.tau)

    def _adopt(
        self,
        learnt: Learnt,
        rows: TrainingRows,
        scaling: Scaling,
        rng: np.random.Generator,
        used: Mask | None = None,
    ) -> None:
        X, Y, weights, _ = rows.whole
        unscaling = Unscaling.learn(Y, weights)
        to_units = (replace(unscaling, margin=learnt.margin), signs_of(unscaling, weights.sum()))
        self.steps_ = (replace(scaling, margin=learnt.margin), *learnt.steps, *to_units)
        if used is not None:  # A column that was constant has no say in the intervals.
            rows = replace(rows, whole=rows.whole._replace(X=X * used))
        self.intervals_ = intervals_from(rows, learnt.unseen, to_units, rng)


def signs_of(targets: Unscaling, row_count: float) -> KeepSign:
    """The step that keeps each prediction to the sign that all its training targets had."""
    signs = np.select([targets.least >= 0, targets.most <= 0], [1.0, -1.0], 0.0)
    return KeepSign(signs if row_count >= LEAST_ROWS_FOR_SIGN else np.zeros_like(signs))


def intervals_from(
    rows: TrainingRows, unseen: Floats, to_units: tuple[Step, ...], rng: np.random.Generator
) -> Intervals | None:
    """Intervals from unscaled rows, and their groups' standardised held-out outputs."""
    return learn_intervals(rows, apply_steps(to_units, unseen)[rows.groups], rng)
