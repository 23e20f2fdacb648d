"""The figures that compare a study's variants."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..runtime.types import Floats
from .style import PAGE_WIDTH, colour, drawing_on, rows_height, spans_decades, width_for_labels
from .text import label_axes, label_rows, literal, shorten

_JITTER = 0.2  # Of a row's height, either way, so that equal losses do not hide each other.
_BAR_SPACING = 0.4  # Between the bars of a critical difference diagram, in lines of text.


def plot_losses(losses: pd.DataFrame, ax: Axes | None = None, *, loss: str = "Loss") -> Axes:
    """Draw each variant's final losses as a box, with a dot for each repeat.

    Parameters
    ----------
    losses : pandas.DataFrame
        A row for each repeat and a column for each variant, as from `Study.losses`.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    loss : str
        The loss and its unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    repeats, variants = losses.shape
    jitter = np.linspace(-_JITTER, _JITTER, repeats) if repeats > 1 else np.zeros(1)
    with drawing_on(ax, (width_for_labels(losses.columns), rows_height(variants))) as ax:
        thin = {"linewidth": 0.6}
        ax.boxplot(
            losses.to_numpy(),
            positions=range(variants),
            orientation="horizontal",
            widths=0.7,
            showfliers=False,  # They are among the dots.
            showcaps=False,
            boxprops=thin,
            whiskerprops=thin,
            medianprops={"color": "black"},
        )
        for row, variant in enumerate(losses):
            ax.plot(losses[variant], row + jitter, ".", color=colour(row), alpha=0.7)
        if spans_decades(losses.to_numpy().ravel()):
            ax.set_xscale("log")
        else:
            ax.locator_params(axis="x", nbins=4)
        label_rows(ax, losses.columns)
        label_axes(ax, loss, "")
    return ax


def plot_critical_difference(ranks: pd.Series, difference: float, ax: Axes | None = None) -> Axes:
    """Draw mean ranks on a line, with a bar over each group that cannot be told apart.

    This is the diagram of Demšar, "Statistical comparisons of classifiers over multiple data
    sets", JMLR 7 (2006).

    Parameters
    ----------
    ranks : pandas.Series
        Each variant's mean rank, as from `Study.ranking`.
    difference : float
        The least significant difference between two mean ranks.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.

    Returns
    -------
    matplotlib.axes.Axes
    """
    ranks = ranks.sort_values()
    count = len(ranks)
    groups = _inseparable(ranks.to_numpy(), difference)
    first_label = _BAR_SPACING * len(groups) + 0.6
    depth = first_label + count / 2
    with drawing_on(ax, (PAGE_WIDTH, rows_height(count))) as ax:
        # The better half is named on the left, and the worse half on the right.
        for place, (name, rank) in enumerate(ranks.items()):
            on_left = place < count / 2
            level = first_label + (place if on_left else count - 1 - place)
            edge = 1 if on_left else count
            ax.plot([rank, rank, edge], [0, level, level], "-", color="grey", clip_on=False)
            label = f" {shorten(name)} ({rank:.2f}) "
            literal(ax.text(edge, level, label, ha="right" if on_left else "left", va="center"))
        for number, ends in enumerate(groups, start=1):
            level = _BAR_SPACING * number
            ax.plot(ends, [level, level], "-", color="black", linewidth=2.5, clip_on=False)
        ax.set(xlim=(1, count), ylim=(depth, 0), xticks=range(1, count + 1), yticks=[])
        ax.set_title(f"Mean rank (1 is best). Critical difference: {difference:.2f}")
        ax.xaxis.tick_top()
        ax.spines[:].set_visible(False)
        ax.spines["top"].set_visible(True)
    return ax


def _inseparable(sorted_ranks: Floats, difference: float) -> list[tuple[float, float]]:
    """The ends of each longest stretch of ranks that lie within the critical difference."""
    groups = []
    covered = 0
    for first, rank in enumerate(sorted_ranks):
        last = int(np.searchsorted(sorted_ranks, rank + difference)) - 1
        if last > max(first, covered):
            groups.append((rank, sorted_ranks[last]))
            covered = last
    return groups
