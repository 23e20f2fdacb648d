"""Figures that show how well models predict."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.metrics import auc, confusion_matrix, roc_curve

from .style import colour, label_ticks, legend, literal, new_figure, new_panels, shorten

_MOST_POINTS, _MOST_CLASSES = 5000, 30


def plot_errors(actual: np.ndarray, predicted: np.ndarray, target: str) -> Figure:
    """Predicted against actual, and residuals against predicted."""
    shown = slice(None, None, len(actual) // _MOST_POINTS + 1)
    actual, predicted = actual[shown], predicted[shown]
    figure, (left, right) = new_panels(1, 2, 9.5, 4.2)
    left.plot(actual, predicted, ".", alpha=0.5)
    left.axline((actual[0], actual[0]), slope=1, color="black", linewidth=1)
    right.plot(predicted, actual - predicted, ".", alpha=0.5)
    right.axhline(0, color="black", linewidth=1)
    (name,) = shorten([target])
    literal(left.set_xlabel(f"Actual {name}"), right.set_xlabel(f"Predicted {name}"))
    for ax in left, right:
        ax.locator_params(axis="x", nbins=5)
    left.set_ylabel("Predicted")
    right.set_ylabel("Residual: actual minus predicted")
    return figure


def plot_confusion(actual: np.ndarray, predicted: np.ndarray) -> Figure:
    """Of the commonest classes, if there are too many to read."""
    counts = pd.Series(np.concatenate([actual, predicted])).value_counts()
    classes = np.sort(counts.index[:_MOST_CLASSES].to_numpy())
    matrix = confusion_matrix(actual, predicted, labels=classes)
    side = 3.5 + 0.22 * len(classes)
    figure, ax = new_figure(side + 0.5, side)
    ax.imshow(matrix, cmap="Blues", vmin=0)
    for row, column in np.argwhere(matrix):
        shade = "white" if matrix[row, column] > matrix.max() / 2 else "black"
        ax.text(column, row, matrix[row, column], ha="center", va="center", color=shade, size=9)
    label_ticks(ax.xaxis, classes, rotation=45, ha="right", rotation_mode="anchor")
    label_ticks(ax.yaxis, classes)
    ax.set(xlabel="Predicted", ylabel="Actual")
    return figure


def plot_roc(actual: np.ndarray, probabilities: np.ndarray, classes: Sequence[Any]) -> Figure:
    """Each of the ten commonest classes against the rest."""
    figure, ax = new_figure(7, 4.2)
    hits = [actual == label for label in classes]
    order = np.argsort([-hit.sum() for hit in hits], kind="stable")[:10]
    lines, labels = [], []
    for index in [1] if len(classes) == 2 else sorted(order):
        if 0 < hits[index].sum() < len(actual):
            false, true, _ = roc_curve(hits[index], probabilities[:, index])
            lines += ax.plot(false, true)
            labels.append(f"{classes[index]} (AUC {auc(false, true):.3f})")
    ax.plot([0, 1], [0, 1], ":", color="grey")
    ax.set(xlabel="False positive rate", ylabel="True positive rate")
    legend(ax, lines, labels, loc="lower right")
    return figure


def plot_importance(importances: pd.DataFrame, unit: str) -> Figure:
    """`importances` has one column per feature and one row per shuffle."""
    top = importances[importances.mean().nlargest(20).index]
    figure, ax = new_figure(7.5, 1 + 0.3 * top.shape[1])
    ax.barh(range(top.shape[1]), top.mean(), xerr=top.std(ddof=0), color=colour(0))
    label_ticks(ax.yaxis, top.columns)
    ax.invert_yaxis()
    ax.set_xlabel(f"Rise in {unit} when the column is shuffled")
    return figure


def plot_scores(means: pd.DataFrame, margins: pd.DataFrame, highlight: str) -> Figure:
    """A 2 × 2 bar chart of four metrics (columns) for each model (rows)."""
    figure, axes = new_panels(2, 2, 11, 2 + 0.46 * len(means))
    colours = [colour(int(name == highlight)) for name in means.index]
    for ax, metric in zip(axes, means.columns, strict=True):
        values = means[metric]
        bars = ax.barh(range(len(means)), values, xerr=margins[metric].fillna(0), color=colours)
        ax.bar_label(bars, [f"{v:.4g}" if v == v else "" for v in values], padding=3, size=8)
        label_ticks(ax.yaxis, means.index)
        ax.set(title=metric, ylim=(len(means) - 0.4, -0.6))
        ax.margins(x=0.18)
    return figure
