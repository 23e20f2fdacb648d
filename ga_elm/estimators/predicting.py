"""How a fitted model predicts. It needs no scikit-learn, so a model file can do it alone."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..network.steps import Step, apply_steps
from ..runtime.types import Floats
from .columns import Columns
from .intervals import Intervals


class Predicts:
    """Turns rows into numbers, and passes those through the steps."""

    columns_: Columns | None
    steps_: tuple[Step, ...]
    n_features_in_: int

    def _numbers(self, X: ArrayLike) -> Floats:
        """X, checked and encoded."""
        raise NotImplementedError

    def _outputs(self, X: ArrayLike) -> Floats:
        numbers = self._numbers(X)
        return apply_steps(self.steps_, numbers)


class PredictsTargets(Predicts):
    intervals_: Intervals | None
    target_ndim_: int

    def predict(self, X: ArrayLike) -> Floats:
        """Predict the targets, in the shape that y had.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_inputs)
        """
        predicted = self._outputs(X)
        return predicted[:, 0] if self.target_ndim_ == 1 else predicted

    def predict_interval(self, X: ArrayLike, coverage: float = 0.9) -> Floats:
        """Give conformal intervals, from errors on rows that the model did not learn from.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_inputs)
        coverage : float between 0 and 1
            The share of new rows, like the training rows, whose target lies in its interval.

        Returns
        -------
        array of shape (n_rows, 2), or (n_rows, n_targets, 2)
            The lower and the upper ends.
        """
        numbers = self._numbers(X)
        if self.intervals_ is None:
            raise ValueError(
                "this model has no held-out errors to make intervals from: it had too few rows, or "
                "comes from a version 1 file; fit it again"
            )
        predicted = apply_steps(self.steps_, numbers)
        half_widths = self.intervals_.half_widths(numbers, predicted, coverage)
        keep_sign = self.steps_[-1]
        ends = [keep_sign.apply(predicted - half_widths), keep_sign.apply(predicted + half_widths)]
        intervals = np.stack(ends, axis=-1)
        return intervals[:, 0] if self.target_ndim_ == 1 else intervals


class PredictsClasses(Predicts):
    classes_: NDArray[np.generic]

    def predict(self, X: ArrayLike) -> NDArray[np.generic]:
        """Predict the most probable label.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_inputs)
        """
        most_probable = self.predict_proba(X).argmax(axis=1)
        labels: NDArray[np.generic] = self.classes_[most_probable]
        return labels

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Give probabilities, in the order of `classes_`, calibrated on held-out rows.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_inputs)
        """
        return self._outputs(X)


def check_steps(estimator: Predicts) -> None:
    """Refuse steps that do not fit together, by predicting one row."""
    width = len(estimator.columns_.inputs) if estimator.columns_ else estimator.n_features_in_
    outputs = apply_steps(estimator.steps_, np.zeros((1, width)))
    if not np.isfinite(outputs).all():
        raise ValueError("the model's predictions are not finite")
    if outputs.shape[1] != len(getattr(estimator, "classes_", outputs.T)):
        raise ValueError("the model's outputs do not match its classes")
