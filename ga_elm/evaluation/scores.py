"""The metrics by which models are compared."""

import math
from typing import Any

import numpy as np
from sklearn import metrics

METRICS = {
    "mae": "MAE",
    "rmse": "RMSE",
    "mape": "MAPE (%)",
    "r2": "R²",
    "accuracy": "Accuracy",
    "macro_f1": "Macro F1",
    "auc": "AUC",
    "log_loss": "Log loss",
}


def score(model: Any, X: np.ndarray, y: np.ndarray, classification: bool) -> dict[str, float]:
    """NaN stands for a metric that is not defined on these rows."""
    scores = _of_classes(model, X, y) if classification else _of_numbers(model.predict(X), y)
    return {name: float(value) for name, value in scores.items()}


def log_loss(probabilities: np.ndarray, hits: np.ndarray) -> float:
    """Unlike scikit-learn's, this takes test rows of a class that training never saw."""
    return float(-np.log((probabilities * hits).sum(axis=1).clip(np.finfo(float).eps)).mean())


def _of_numbers(predicted: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    errors = abs(predicted.reshape(y.shape) - y)
    return {
        "mae": errors.mean(),
        "rmse": np.sqrt(np.mean(errors**2)),
        "mape": 100 * np.mean(errors / abs(y)) if y.all() else math.nan,
        "r2": metrics.r2_score(y, predicted) if len(y) > 1 else math.nan,
    }


def _of_classes(model: Any, X: np.ndarray, y: np.ndarray) -> dict[str, Any]:
    predicted, auc, surprise = model.predict(X), math.nan, math.nan
    if hasattr(model, "predict_proba"):
        probabilities, hits = model.predict_proba(X), y[:, None] == model.classes_
        if (mixed := hits.any(axis=0) & ~hits.all(axis=0)).any():
            auc = np.mean([*map(metrics.roc_auc_score, hits.T[mixed], probabilities.T[mixed])])
        surprise = log_loss(probabilities, hits)
    return {
        "accuracy": np.mean(predicted == y),
        "macro_f1": metrics.f1_score(y, predicted, average="macro", zero_division=0),
        "auc": auc,
        "log_loss": surprise,
    }
