"""Figures of predicted classes against the actual ones."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import ArrayLike
from sklearn.metrics import auc, confusion_matrix, roc_curve

from .style import COLUMN_WIDTH, ROW_HEIGHT, drawing_on, line_style
from .text import label_ticks, legend, shorten

_MOST_CLASSES = 30  # In a confusion matrix whose counts can still be read.
_MOST_CURVES = 8
_LONGEST_CLASS = 24  # Characters, in a legend.
_LONGEST_UPRIGHT = 2  # Characters that fit below the narrowest cell of a confusion matrix.


def plot_confusion(actual: ArrayLike, predicted: ArrayLike, ax: Axes | None = None) -> Axes:
    """Draw the confusion matrix, of the 30 commonest classes if there are more.

    Parameters
    ----------
    actual, predicted : arrays of labels, of shape (n,)
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    counts = pd.concat([pd.Series(actual), pd.Series(predicted)]).value_counts()
    classes = np.sort(counts.index[:_MOST_CLASSES].to_numpy())
    matrix = confusion_matrix(actual, predicted, labels=classes)
    side = confusion_side(len(classes))
    with drawing_on(ax, (side, side)) as ax:
        ax.imshow(matrix, cmap="Blues", vmin=0)
        for row, column in np.argwhere(matrix):
            count = matrix[row, column]
            ink = "white" if count > matrix.max() / 2 else "black"
            ax.text(column, row, str(count), ha="center", va="center", color=ink)
        labels = label_ticks(ax.xaxis, classes)
        if any(len(label.get_text()) > _LONGEST_UPRIGHT for label in labels):
            for label in labels:
                label.set(rotation=45, horizontalalignment="right", rotation_mode="anchor")
        label_ticks(ax.yaxis, classes)
        ax.spines[:].set_visible(True)
        ax.set(xlabel="Predicted class", ylabel="Actual class")
    return ax


def confusion_side(classes: int) -> float:
    """The inches that a matrix of so many classes needs, with one for its labels."""
    return max(COLUMN_WIDTH, 1 + ROW_HEIGHT * min(classes, _MOST_CLASSES))


def plot_roc(
    actual: ArrayLike, probabilities: ArrayLike, classes: ArrayLike, ax: Axes | None = None
) -> Axes:
    """Draw the ROC curve of each class against the rest, for the eight commonest.

    Parameters
    ----------
    actual : array of labels, of shape (n,)
    probabilities : array of shape (n, classes), as from `predict_proba`
    classes : array of shape (classes,)
        The label of each column, as in a classifier's `classes_`.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    classes = np.asarray(classes)
    is_member = np.asarray(actual)[:, None] == classes
    probabilities = np.asarray(probabilities)
    if probabilities.shape != is_member.shape:
        raise ValueError(
            f"probabilities must have shape {is_member.shape}, got {probabilities.shape}"
        )
    commonest = np.argsort(-is_member.sum(axis=0), kind="stable")[:_MOST_CURVES]
    shown = (
        [1] if len(classes) == 2 else sorted(commonest)
    )  # Two classes' curves mirror each other.
    curves = {}
    for column in shown:
        members = is_member[:, column]
        if members.any() and not members.all():
            false_rate, true_rate, _ = roc_curve(members, probabilities[:, column])
            name = shorten(classes[column], _LONGEST_CLASS)
            label = f"{name} (AUC {auc(false_rate, true_rate):.3f})"
            curves[label] = (false_rate, true_rate)

    with drawing_on(ax, (COLUMN_WIDTH, COLUMN_WIDTH)) as ax:
        lines = []
        for index, rates in enumerate(curves.values()):
            # Markers a fifth of the diagonal apart, and each line's a little further along.
            lines += ax.plot(*rates, markevery=(0.025 * index, 0.2), **line_style(index))
        ax.plot([0, 1], [0, 1], color="grey", linewidth=0.5)
        ax.set(xlabel="False positive rate", ylabel="True positive rate", aspect="equal")
        legend(ax, lines, curves, above=False)  # There is room below the diagonal.
    return ax
