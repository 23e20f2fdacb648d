"""The metrics by which models are compared."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.base import BaseEstimator

from ..runtime.types import Floats, Mask


class Metric(NamedTuple):
    """A metric's name in print, and the values that it can take."""

    label: str
    least: float
    most: float


REGRESSION_METRICS = {
    "mae": Metric("MAE", 0, math.inf),
    "rmse": Metric("RMSE", 0, math.inf),
    "mape": Metric("MAPE (%)", 0, math.inf),
    "r2": Metric("R²", -math.inf, 1),
}
CLASSIFICATION_METRICS = {
    "accuracy": Metric("Accuracy", 0, 1),
    "macro_f1": Metric("Macro F1", 0, 1),
    "auc": Metric("AUC", 0, 1),
    "log_loss": Metric("Log loss", 0, math.inf),
    "balanced_accuracy": Metric("Balanced accuracy", 0, 1),
}
METRICS = REGRESSION_METRICS | CLASSIFICATION_METRICS
LABELS = {name: metric.label for name, metric in METRICS.items()}


def score(model: BaseEstimator, X: Floats, y: np.ndarray, classification: bool) -> dict[str, float]:
    """All metrics of the task. NaN stands for one that is not defined on these rows."""
    if classification:
        return _classification_scores(model, X, y)
    return regression_scores(y, model.predict(X))


def regression_scores(y: Floats, predicted: Floats) -> dict[str, float]:
    errors = abs(predicted.reshape(y.shape) - y)
    return {
        "mae": float(errors.mean()),
        "rmse": math.sqrt(np.mean(errors**2)),
        "mape": 100 * float(np.mean(errors / abs(y))) if y.all() else math.nan,
        "r2": float(metrics.r2_score(y, predicted)) if len(y) > 1 else math.nan,
    }


def log_loss(probabilities: Floats, is_member: Mask) -> float:
    """Unlike scikit-learn's, this takes test rows of a class that training never saw."""
    of_true_class = (probabilities * is_member).sum(axis=1)
    return float(-np.log(of_true_class.clip(np.finfo(float).eps)).mean())


def class_scores(y: np.ndarray, predicted: np.ndarray) -> pd.DataFrame:
    """Each class's `rows`, `precision`, `recall` and `f1`. A share of no rows is NaN."""
    classes = np.union1d(y, predicted)
    precision, recall, f1, rows = metrics.precision_recall_fscore_support(
        y, predicted, labels=classes, zero_division=np.nan
    )
    columns = {"rows": rows.astype(int), "precision": precision, "recall": recall, "f1": f1}
    return pd.DataFrame(columns, classes)


def _classification_scores(model: BaseEstimator, X: Floats, y: np.ndarray) -> dict[str, float]:
    predicted = model.predict(X)
    by_class = class_scores(y, predicted)
    scores = {
        "accuracy": float(np.mean(predicted == y)),
        "macro_f1": float(by_class.f1.mean()),
        "auc": math.nan,
        "log_loss": math.nan,
        "balanced_accuracy": float(by_class.recall.mean()),
    }
    if hasattr(model, "predict_proba"):
        probabilities = model.predict_proba(X)
        is_member = y[:, None] == model.classes_
        scores["auc"] = _mean_auc(probabilities, is_member)
        scores["log_loss"] = log_loss(probabilities, is_member)
    return scores


def _mean_auc(probabilities: Floats, is_member: Mask) -> float:
    """Of each class against the rest, where the rows have both."""
    areas = [
        metrics.roc_auc_score(members, chances)
        for members, chances in zip(is_member.T, probabilities.T, strict=True)
        if members.any() and not members.all()
    ]
    return float(np.mean(areas)) if areas else math.nan
