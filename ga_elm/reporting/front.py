"""The trade-off between several losses."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import StrMethodFormatter
from numpy.typing import ArrayLike

from ..runtime.types import Floats
from ..search.run import Run
from .style import COLUMN_WIDTH, PANEL_HEIGHT, drawing_on, line_style, spans_decades
from .text import label_axes, label_ticks, legend, legend_height

Front: TypeAlias = Run | pd.DataFrame | ArrayLike

_MOST_SERIES = 8  # As many as have a colour and dashes of their own.


def plot_front(
    runs: Front | Mapping[str, Front],
    ax: Axes | None = None,
    *,
    labels: Sequence[str] | None = None,
) -> Axes:
    """Draw the non-dominated points of one run, or of several.

    Two losses are drawn against each other. With more, each point is a line across them all.

    Parameters
    ----------
    runs : a run with several losses, a table of losses with a row per point, or a dict of either
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    labels : list of str, optional
        Each loss and its unit. By default a DataFrame's column names, or numbers.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ga_elm
    >>> toolbox = ga_elm.make_toolbox(lambda x: (x @ x, (x - 1) @ (x - 1)), shape=2)
    >>> run = ga_elm.evolve(toolbox, 20, 5, algorithm="nsga2", random_state=0)
    >>> ga_elm.plot_front(run, labels=["Cost", "Weight (kg)"]).get_ylabel()
    'Weight (kg)'
    """
    named = runs if isinstance(runs, Mapping) else {"": runs}
    tables = [_losses(front) for front in named.values()]
    counts = {table.shape[1] for table in tables}
    if len(counts) != 1 or min(counts) < 2:
        raise ValueError(f"fronts need the same two or more losses, got {sorted(counts)}")
    names = list(tables[0].columns if labels is None else labels)
    if len(names) not in counts:
        raise ValueError(f"labels must name all {counts.pop()} losses, got {len(names)}")
    fronts = [table.to_numpy(float) for table in tables]

    with drawing_on(ax, (COLUMN_WIDTH, PANEL_HEIGHT + legend_height(named, COLUMN_WIDTH))) as ax:
        if len(names) == 2:
            lines = [_draw_points(ax, front) for front in fronts]
            label_axes(ax, *names)
        else:
            lines = _draw_parallel(ax, fronts)
            label_ticks(ax.xaxis, names)
            label_axes(ax, "", "Loss, from least (0) to most (1)")
        if isinstance(runs, Mapping):
            legend(ax, lines, named)
    return ax


def _losses(front: Front) -> pd.DataFrame:
    if isinstance(front, pd.DataFrame):
        return front.select_dtypes("number")
    if isinstance(front, Run):
        front = [individual.fitness.values for individual in front.front]
    return pd.DataFrame(np.asarray(front, float)).rename(columns=lambda index: f"Loss {index + 1}")


def _draw_points(ax: Axes, front: Floats) -> Line2D:
    """Joined by steps: nothing is known to be attainable on a straight line between two points."""
    x, y = front[np.argsort(front[:, 0])].T
    style = line_style(len(ax.lines), markersize=3, linewidth=0.5)
    return ax.plot(x, y, drawstyle="steps-post", **style)[0]


def _draw_parallel(ax: Axes, fronts: list[Floats]) -> list[Line2D]:
    """Parallel coordinates. Each front's first line stands for it in the legend."""
    points = np.vstack(fronts)
    least = points.min(axis=0)
    spans = np.ptp(points, axis=0)
    spans[spans == 0] = 1
    firsts = []
    for index, front in enumerate(fronts):
        style = line_style(index, markersize=3, linewidth=0.5)
        firsts.append(ax.plot(((front - least) / spans).T, **style)[0])
    return firsts


def plot_sizes(
    front: pd.DataFrame, ax: Axes | None = None, *, chosen: int | None = None, loss: str = "Loss"
) -> Axes:
    """Draw a compact model's front: loss against neurons, with a line for each number of inputs.

    Of more than eight such numbers, neighbours share a marker and have no line.

    Parameters
    ----------
    front : pandas.DataFrame
        The columns `inputs`, `neurons` and `loss`, as in an estimator's `front_`.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    chosen : int, optional
        The position of a row to mark.
    loss : str
        The loss and its unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    counts = np.unique(front.inputs)
    groups = np.array_split(counts, min(len(counts), _MOST_SERIES))
    names = [_inputs_label(group[0], group[-1]) for group in groups]
    if chosen is not None:
        names.append("Chosen")
    height = PANEL_HEIGHT + legend_height(names, COLUMN_WIDTH)

    with drawing_on(ax, (COLUMN_WIDTH, height)) as ax:
        lines = []
        for index, group in enumerate(groups):
            models = front[front.inputs.isin(group)].sort_values("neurons")
            style = line_style(index, linewidth=0.7, drawstyle="steps-post")
            if len(group) > 1:
                style["linestyle"] = ""
            lines += ax.plot(models.neurons, models.loss, **style)
        if chosen is not None:
            model = front.iloc[chosen]
            ring = line_style(0, color="black", linestyle="", markerfacecolor="none", markersize=10)
            lines += ax.plot(model.neurons, model.loss, **ring)
        if spans_decades(front.loss.to_numpy()):
            ax.set_yscale("log")
        ax.set_xscale("log", base=2)  # Most of a front has few neurons.
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.margins(0.08)
        ax.set_xlim(left=0.8)  # From one neuron on, so that the axis always has ticks.
        label_axes(ax, "Neurons", loss)
        legend(ax, lines, names, above=True)
    return ax


def _inputs_label(fewest: int, most: int) -> str:
    if fewest < most:
        return f"{fewest} to {most} inputs"
    return "1 input" if most == 1 else f"{most} inputs"
