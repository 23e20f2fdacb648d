"""Validation, scaling and labels, for all six estimators."""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from ..data.scaling import Ranking, Scaling
from ..network.network import Member, Network
from ..network.problem import Problem
from ..objectives.base import check_weights
from ..runtime.blas import serial_blas
from ..runtime.checks import check_number
from ..runtime.threads import thread_map
from ..search.seeding import resolve_seed
from .calibration import calibrate, logits

_ROWS_PER_TASK = 4608


class ELMBase(BaseEstimator):
    """A subclass supplies `_learn`, and a mixin below says what the targets mean."""

    activation: Any
    p: Any
    C: Any
    random_state: Any
    network_: Network
    ranking_: Ranking | None
    _searches = True

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the rows of X. A sample weight of 2 counts as the row given twice."""
        for name in [name for name in vars(self) if name.endswith("_") and name[0] != "_"]:
            delattr(self, name)
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> Self:
        X, Y, weights = self._rows(X, y, sample_weight)
        if self._searches or self._cross_validates():
            # Copies of a row must not fall on both sides of a hold-out. Sorting also frees the
            # result from the order of the rows.
            X, Y, weights = _merge_duplicates(X, Y, weights)
        problem = self._scaled_problem(X, Y, weights)
        with serial_blas:
            self._finish(self._learn(problem), problem)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _learn(self, problem: Problem) -> Member:
        raise NotImplementedError

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """y as a matrix of numbers, and the rows' final weights."""
        raise NotImplementedError

    def _scale_targets(self, Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """What the network is to fit, and at which expectile."""
        return Y, 0.5

    def _finish(self, member: Member, problem: Problem) -> None:
        self.network_ = member.network

    def _keep(self, arguments: dict[str, Any]) -> None:
        """Store `__init__`'s arguments under their own names, as scikit-learn requires."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(resolve_seed(self.random_state))

    def _cross_validates(self) -> bool:
        return self._fixed_C() is None or isinstance(self, ClassifierMixin)

    def _fixed_C(self) -> float | None:
        if isinstance(self.C, str) and self.C == "auto":
            return None
        check_number("C, unless it is 'auto',", self.C, 0, np.inf, "(]")
        return float(self.C)

    def _rows(self, X: Any, y: Any, sample_weight: Any) -> tuple[np.ndarray, ...]:
        regressor = isinstance(self, RegressorMixin)
        checks: Any = {"dtype": np.float64, "multi_output": regressor, "y_numeric": regressor}
        checks["order"] = "F"  # NumPy is several times faster along columns than across them.
        X, y = validate_data(self, X, y, reset=not hasattr(self, "network_"), **checks)
        Y, weights = self._targets(y, check_weights(sample_weight, len(X)))
        used = check_weights(weights, len(X)) > 0
        return (X, Y, weights) if used.all() else (X[used], Y[used], weights[used])

    def _scaled_problem(self, X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> Problem:
        self.scaling_, self.ranking_ = _scaling(self, "scaling_", X, weights), None
        X, (Y, tau) = self.scaling_.apply(X), self._scale_targets(Y, weights)
        if (
            self._searches
        ):  # A search would amplify the last digits, which a change of units alters.
            X, Y = (array.astype(np.float32).astype(np.float64) for array in (X, Y))
        return Problem(X, Y, weights, tau)

    def _outputs(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)

        def of_part(start: int) -> np.ndarray:
            inputs = self.scaling_.apply(np.asfortranarray(X[start : start + _ROWS_PER_TASK]))
            if self.ranking_:
                inputs = np.hstack([inputs, self.ranking_.apply(inputs)])
            return self.network_.predict(inputs)

        return np.concatenate(thread_map(of_part, range(0, len(X), _ROWS_PER_TASK)))


class Regressor(RegressorMixin, ELMBase):
    tau: float

    def predict(self, X: Any) -> np.ndarray:
        outputs = self._outputs(X)
        predictions = self.target_scaling_.undo(outputs)
        return predictions[:, 0] if self.target_ndim_ == 1 else predictions

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_number("tau", self.tau, 0, 1, "()")
        Y = np.asarray(y, np.float64).reshape(len(weights), -1)
        if hasattr(self, "network_") and Y.shape[1] != (outputs := self.network_.beta.shape[1]):
            raise ValueError(f"y must have {outputs} outputs as before, got {Y.shape[1]}")
        self.target_ndim_ = y.ndim
        return Y, weights

    def _scale_targets(self, Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
        self.target_scaling_ = _scaling(self, "target_scaling_", Y, weights)
        return self.target_scaling_.apply(Y), self.tau


class Classifier(ClassifierMixin, ELMBase):
    class_weight: Any
    classes_: np.ndarray
    calibration_: np.ndarray

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return self.classes_[chosen]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities calibrated on rows that the network had not learnt from."""
        return softmax(logits(self._outputs(X), self.calibration_), axis=1)

    def _targets(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        check_classification_targets(y)
        if not hasattr(self, "classes_"):
            self.classes_ = np.unique(y)
        members = y[:, None] == self.classes_
        if not (known := members.any(axis=1)).all():
            raise ValueError(f"the label {y[~known][0]!r} is not among the classes given at first")
        if isinstance(self.class_weight, str) and self.class_weight == "balanced":
            totals = weights @ members  # As repeated rows would give.
            shares = totals.sum() / np.count_nonzero(totals) / np.where(totals, totals, np.inf)
            return 2.0 * members - 1, weights * (members @ shares)
        return 2.0 * members - 1, weights * compute_sample_weight(self.class_weight, y)

    def _finish(self, member: Member, problem: Problem) -> None:
        self.calibration_ = calibrate(member.unseen, problem.Y, problem.weights)
        super()._finish(member, problem)


def _scaling(estimator: ELMBase, name: str, X: np.ndarray, weights: np.ndarray) -> Scaling:
    """Later pieces of data widen the range, but cannot change what the neurons were drawn for."""
    if hasattr(estimator, "network_"):
        return getattr(estimator, name).widened(X)
    return Scaling.learn(X, weights)


def _merge_duplicates(X: np.ndarray, Y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, ...]:
    key = np.zeros(len(X))  # Equal rows get equal keys, in an order that units do not change.
    for number, column in enumerate([*X.T, *Y.T], 1):
        key += np.sin(number) * ((column - column.min()) / (np.ptp(column) or 1))
    order = np.argsort(key, kind="stable")
    X, Y = X[order], Y[order]
    new = np.r_[True, (X[1:] != X[:-1]).any(axis=1) | (Y[1:] != Y[:-1]).any(axis=1)]
    merged = np.add.reduceat(weights[order], np.flatnonzero(new))
    return (X, Y, merged) if new.all() else (X[new], Y[new], merged)
