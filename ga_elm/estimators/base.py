"""What every estimator does around its learning method: read, group and scale the rows."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils.validation import check_is_fitted, check_X_y, validate_data

from ..data.indicators import find_inputs
from ..data.scaling import Scaling
from ..data.splitting import GroupedRows, group_rows
from ..network.problem import Problem
from ..network.steps import count_neurons
from ..objectives.base import check_weights
from ..runtime.blas import serial_blas
from ..runtime.checks import check_number
from ..runtime.types import Floats, Indices, Mask, RandomState
from ..search.seeding import resolve_seed
from .columns import Columns
from .predicting import Predicts
from .training import Learnt, TrainingRows

ActivationName: TypeAlias = str | Callable[[Floats], Floats]
Penalty: TypeAlias = float | Literal["auto"]
Targets: TypeAlias = NDArray[np.generic]


class ELMBase(Predicts, BaseEstimator):  # type: ignore[misc]
    """A learning method supplies `_learn`. `Regressor` or `Classifier` says what targets mean."""

    C: Penalty
    ordered: bool | None
    random_state: RandomState

    _searches = True

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn from the rows of X.

        Parameters
        ----------
        X : array of numbers, or DataFrame, of shape (n_rows, n_inputs)
            A DataFrame may hold text, categories, booleans and gaps.
        y : array of shape (n_rows,) or, for regression, (n_rows, n_targets)
        sample_weight : array of shape (n_rows,), optional
            A weight of 2 counts as the row given twice.
        """
        self._forget()
        return self._fit(X, y, sample_weight)

    @property
    def n_neurons_(self) -> int:
        """The number of hidden neurons in the fitted model."""
        return count_neurons(self.steps_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "steps_")

    def _learn(self, rows: TrainingRows, rng: np.random.Generator) -> Learnt:
        """The learning method."""
        raise NotImplementedError

    def _read_targets(self, y: Targets) -> Floats:
        """y as a matrix of numbers."""
        raise NotImplementedError

    def _scale_targets(self, rows: Problem) -> Problem:
        """The rows with the targets and weights that a learning method should see."""
        raise NotImplementedError

    def _adopt(
        self,
        learnt: Learnt,
        rows: TrainingRows,
        scaling: Scaling,
        rng: np.random.Generator,
        used: Mask | None = None,
    ) -> None:
        """Set `steps_`, given the unscaled rows, and the columns that count if not all do."""
        raise NotImplementedError

    def _usable_weights(self, X: Floats, Y: Floats, weights: Floats) -> Floats:
        """The weights, with zero for rows that must not be learnt from."""
        return weights

    def _groups_rows(self, count: int) -> bool:
        """Whether so many rows are sorted into groups, which any choice on held-out rows needs."""
        return True

    def _forget(self) -> None:
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)

    def _fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        groups: ArrayLike | None = None,
    ) -> Self:
        started = time.perf_counter()
        ordered = _is_in_time_order(X) if self.ordered is None else bool(self.ordered)
        rows = self._arrange(self._read_all_rows(X, y, sample_weight, ordered), ordered, groups)
        rng = np.random.default_rng(resolve_seed(self.random_state))
        with serial_blas:
            self._fit_rows(rows, Scaling.learn(rows.whole.X, rows.whole.weights), rng, started)
        return self

    def _arrange(self, given: Problem, ordered: bool, groups: ArrayLike | None) -> TrainingRows:
        """The rows that count, in their groups. `groups` are a user's, for a GA-ELM's `cv`."""
        X, Y, weights, _ = counted_rows(given)
        if self._groups_rows(len(X)):
            grouped = group_rows(X, Y, weights, ordered)
        else:
            grouped = GroupedRows(X, Y, weights, np.arange(len(X)))
        whole = Problem(grouped.X, grouped.Y, grouped.weights)
        inputs = self._inputs(X)
        return TrainingRows(whole, grouped.groups, inputs, ordered, not is_regressor(self))

    def _inputs(self, X: Floats) -> Indices:
        """For each encoded column, the number of its input."""
        return self.columns_.inputs if self.columns_ else find_inputs(X)

    def _fit_rows(
        self, rows: TrainingRows, scaling: Scaling, rng: np.random.Generator, started: float
    ) -> None:
        """Learn from unscaled rows. `started` is when `fit` was entered, for a time limit."""
        learnt = self._learn(self._scale(rows, scaling), rng)
        self._adopt(learnt, rows, scaling, rng)

    def _scale(self, rows: TrainingRows, scaling: Scaling) -> TrainingRows:
        scaled = self._scale_targets(rows.whole._replace(X=scaling.apply(rows.whole.X)))
        if self._searches:
            # A search would amplify the last digits, which a change of units alters.
            rounded_X = scaled.X.astype(np.float32).astype(np.float64)
            rounded_Y = scaled.Y.astype(np.float32).astype(np.float64)
            scaled = scaled._replace(X=rounded_X, Y=rounded_Y)
        return replace(rows, whole=scaled)

    def _read_rows(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> Problem:
        """The rows that count, as unscaled numbers."""
        return counted_rows(self._read_all_rows(X, y, sample_weight, ordered=False))

    def _read_all_rows(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None, ordered: bool
    ) -> Problem:
        """Unscaled numbers, with zero weights where rows do not count.

        The first call decides how X is read.
        """
        is_first = not hasattr(self, "steps_")
        is_table = isinstance(X, pd.DataFrame) if is_first else self.columns_ is not None
        regression = is_regressor(self)
        checks = {"multi_output": regression, "y_numeric": regression}
        if is_table:
            if is_first:
                validate_data(self, X, y, skip_check_array=True)
            y = check_X_y(np.zeros((len(np.asarray(y)), 1)), y, estimator=self, **checks)[1]
        else:
            X, y = validate_data(self, X, y, reset=is_first, dtype=np.float64, order="F", **checks)
        row_count = np.shape(X)[0]
        if row_count != np.shape(y)[0]:
            raise ValueError(f"X has {row_count} rows, but y has {np.shape(y)[0]}")
        Y = self._read_targets(np.asarray(y))
        weights = check_weights(sample_weight, len(Y))

        if is_first and is_table:
            self.columns_, numbers = Columns.learn(X, Y, weights, ordered)
        elif is_first:
            self.columns_ = None
            numbers = np.asarray(X)
        else:
            numbers = self._numbers(X) if is_table else np.asarray(X)
        return Problem(numbers, Y, self._usable_weights(numbers, Y, weights))

    def _numbers(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        if self.columns_:
            return self.columns_.encode(X)
        if type(X) is np.ndarray and X.dtype == np.float64 and X.size:
            plain: Floats = X
            if plain.shape[1:] == (self.n_features_in_,) and np.isfinite(plain).all():
                return plain  # scikit-learn's checks would take longer than predicting a row.
        numbers: Floats = validate_data(self, X, dtype=np.float64, reset=False)
        return numbers

    def _fixed_C(self) -> float | None:
        if isinstance(self.C, str) and self.C == "auto":
            return None
        check_number("C, unless it is 'auto',", self.C, 0, np.inf, "(]")
        return float(self.C)


def counted_rows(given: Problem) -> Problem:
    return given if given.weights.all() else given.take(given.weights > 0)


def _is_in_time_order(X: ArrayLike) -> bool:
    if not isinstance(X, pd.DataFrame):
        return False
    stamps = [
        X.index,
        *(column for _, column in X.select_dtypes(["datetime", "datetimetz"]).items()),
    ]
    return any(
        (stamp.dtype.kind == "M" or isinstance(stamp.dtype, pd.PeriodDtype))
        and (stamp.is_monotonic_increasing or stamp.is_monotonic_decreasing)
        and stamp.min() < stamp.max()
        for stamp in stamps
    )
