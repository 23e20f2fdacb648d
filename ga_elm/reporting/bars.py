"""Bar charts: of models' scores, and of inputs' importances."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from .style import colour, drawing_on, rows_height, width_for_labels
from .tables import number
from .text import label_axes, label_rows

MOST_IMPORTANCES = 20


def plot_scores(
    scores: pd.Series,
    intervals: pd.DataFrame | None = None,
    ax: Axes | None = None,
    *,
    highlight: str | None = None,
) -> Axes:
    """Draw one metric as a bar for each model.

    Parameters
    ----------
    scores : pandas.Series
        A score for each model. The series' name labels the axis.
    intervals : pandas.DataFrame, optional
        The columns `low` and `high`, for the same models.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    highlight : str, optional
        A model whose bar stands out.

    Returns
    -------
    matplotlib.axes.Axes
    """
    scores = pd.Series(scores, dtype=float)
    whiskers = None
    if intervals is not None:
        below = scores - intervals.low[scores.index]
        above = intervals.high[scores.index] - scores
        whiskers = np.nan_to_num([below, above])
    with drawing_on(ax, (width_for_labels(scores.index), rows_height(len(scores)))) as ax:
        # The others are pale, so that the highlight shows in grey print too.
        colours = [colour(0) if name == highlight else "0.75" for name in scores.index]
        bars = ax.barh(
            range(len(scores)), scores, xerr=whiskers, color=colours, error_kw={"linewidth": 0.8}
        )
        ax.bar_label(bars, [number(score) for score in scores], padding=2, fontsize="small")
        ax.margins(x=0.2)  # Room for those numbers.
        label_rows(ax, scores.index)
        label_axes(ax, scores.name or "Score", "")
    return ax


def plot_importance(
    importances: pd.DataFrame, ax: Axes | None = None, *, loss: str = "loss"
) -> Axes:
    """Draw the 20 largest permutation importances, each with its standard deviation.

    Parameters
    ----------
    importances : pandas.DataFrame
        The rise in the loss, with a column for each input and a row for each shuffle.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    loss : str
        The loss and its unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    means = importances.mean().nlargest(MOST_IMPORTANCES)
    spreads = importances[means.index].std(ddof=0)
    with drawing_on(ax, (width_for_labels(means.index), rows_height(len(means)))) as ax:
        ax.barh(
            range(len(means)), means, xerr=spreads, color=colour(0), error_kw={"linewidth": 0.8}
        )
        label_rows(ax, means.index)
        label_axes(ax, f"Rise in {loss} when shuffled", "")
    return ax
