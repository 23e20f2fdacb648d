"""Convergence curves."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from deap import tools
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..runtime.checks import check_name
from ..runtime.types import Floats, Indices
from ..search.logs import as_history
from ..search.run import Run
from .style import COLUMN_WIDTH, PANEL_HEIGHT, drawing_on, line_style, spans_decades
from .text import label_axes, legend, legend_height

Log: TypeAlias = Run | tools.Logbook | pd.DataFrame | str | os.PathLike[str]
Group: TypeAlias = Log | Sequence[Log]

# Name: the log's column, and the axis label.
X_AXES = {
    "generations": ("gen", "Generation"),
    "evaluations": ("evaluations", "Evaluations"),
    "time": ("elapsed", "Time (s)"),
}
# A log that knows its loss has better words for these, in `attrs["labels"]`.
_Y_LABELS = {
    "best": "Best loss so far",
    "min": "Least loss in the generation",
    "avg": "Mean loss of the generation",
    "std": "Standard deviation of the loss",
    "validation": "Validation loss",
    "test": "Test loss",
    "diversity": "Diversity of the population",
    "hypervolume": "Hypervolume",
}
# These belong to the best so far, which stays as it is until a better one is found.
_STEPPED = ("best", "validation", "test", "hypervolume")
_NEVER_LOGARITHMIC = ("diversity", "hypervolume")
_MOST_POINTS = 1000  # Of a median curve. Print resolves no more.
_MOST_BANDS = 3  # More of them overlap into mud, so further groups get whiskers.
_MARKERS_PER_LINE = 5


class _Quartiles(NamedTuple):
    x: Floats
    lower: Floats
    median: Floats
    upper: Floats


def plot_convergence(
    runs: Group | Mapping[str, Group],
    x: str = "generations",
    y: str = "best",
    ax: Axes | None = None,
    *,
    ylabel: str | None = None,
) -> Axes:
    """Draw one run, or groups of runs as their medians and quartiles.

    Up to three groups get a band from quartile to quartile, and more get whiskers.

    Parameters
    ----------
    runs : run, logbook, history or path of a saved log; a list of them; or a dict of either
        A list is one group. A dict gives each group a label.
    x : {"generations", "evaluations", "time"}
    y : str
        A column of the log, such as "best", "avg", "validation" or "diversity". A chapter of
        DEAP's `MultiStatistics` comes first, as in "size.avg".
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    ylabel : str, optional
        The loss and its unit, if the log does not name them.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ga_elm
    >>> toolbox = ga_elm.make_toolbox(lambda x: x @ x, shape=3)
    >>> runs = [ga_elm.evolve(toolbox, 10, 5, random_state=seed) for seed in range(3)]
    >>> ga_elm.plot_convergence({"classic": runs}, x="evaluations").get_xlabel()
    'Evaluations'
    """
    x_column, x_label = check_name("x axis", x, X_AXES)
    labelled = runs if isinstance(runs, Mapping) else {"": runs}
    if not labelled:
        raise ValueError("there are no runs to plot")
    groups = [_histories(group) for group in labelled.values()]
    curves = [_quartiles([_curve(log, x_column, y) for log in group]) for group in groups]
    height = PANEL_HEIGHT + legend_height(labelled, COLUMN_WIDTH)

    with drawing_on(ax, (COLUMN_WIDTH, height)) as ax:
        lines = [_draw(ax, curve, len(curves), y in _STEPPED) for curve in curves]
        label_axes(ax, x_label, ylabel or _y_label(groups, y))
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=x != "time"))
        medians = np.concatenate([curve.median for curve in curves])
        if y not in _NEVER_LOGARITHMIC and spans_decades(medians):
            ax.set_yscale("log")
        if isinstance(runs, Mapping):
            legend(ax, lines, labelled)
    return ax


def _histories(group: Group) -> list[pd.DataFrame]:
    if not isinstance(group, list | tuple) or isinstance(group, tools.Logbook):
        return [_history(group)]
    if not group:
        raise ValueError("a group of runs to plot is empty")
    return [_history(log) for log in group]


def _history(log: Log) -> pd.DataFrame:
    history = as_history(log)
    history.attrs = getattr(log, "attrs", {})
    return history


def _y_label(groups: list[list[pd.DataFrame]], y: str) -> str:
    """The logs' own words for the column, provided that they agree."""
    named = {log.attrs.get("labels", {}).get(y) for group in groups for log in group}
    agreed = named.pop() if len(named) == 1 else None
    return agreed or _Y_LABELS.get(y, y)


def _curve(history: pd.DataFrame, x: str, y: str) -> pd.Series:
    return pd.Series(_column(history, y).to_numpy(), _column(history, x).to_numpy())


def _column(history: pd.DataFrame, name: str) -> pd.Series:
    """A column by its own name, or by its name within a chapter of `MultiStatistics`."""
    matches = _matches(history, name)
    # DEAP's own loops log neither of these, but both follow from what they do log.
    if not matches and name == "best" and _matches(history, "min"):
        return _column(history, "min").cummin()
    if not matches and name == "evaluations" and _matches(history, "nevals"):
        return _column(history, "nevals").cumsum()
    if not matches:
        raise ValueError(f"the log has no column {name!r}, only {', '.join(history.columns)}")
    if len(matches) > 1:
        raise ValueError(f"several chapters have {name!r}; choose y from {', '.join(matches)}")
    values = history[matches[0]].explode()  # Statistics of `fitness.values` come as arrays.
    if len(values) != len(history):
        raise ValueError(f"the log's column {matches[0]!r} has several values for each generation")
    return values.astype(float)


def _matches(history: pd.DataFrame, name: str) -> list[str]:
    if name in history:
        return [name]
    in_chapters = [column for column in history if column.endswith(f".{name}")]
    of_the_loss = [column for column in in_chapters if column.lower().startswith(("fit", "loss"))]
    return of_the_loss or in_chapters


def _quartiles(curves: list[pd.Series]) -> _Quartiles:
    """On a common grid, where a run holds its value until its next record, or for good."""
    grid = np.unique(np.concatenate([curve.index for curve in curves]))
    grid = grid[grid >= max(curve.index[0] for curve in curves)]
    if len(curves) > 1 and len(grid) > _MOST_POINTS:
        grid = grid[np.linspace(0, len(grid) - 1, _MOST_POINTS).astype(int)]
    values = []
    for curve in curves:
        latest_record = np.searchsorted(curve.index, grid, side="right") - 1
        values.append(curve.to_numpy()[latest_record])
    with np.errstate(invalid="ignore"):  # A generation may have no finite loss.
        lower, median, upper = np.percentile(values, [25, 50, 75], axis=0)
    return _Quartiles(grid, lower, median, upper)


def _draw(ax: Axes, curve: _Quartiles, groups: int, stepped: bool) -> Line2D:
    index = len(ax.lines)
    style = line_style(index)
    marked = _marked_points(curve.x, shift=(index % groups + 0.5) / groups)
    if groups == 1 and index == 0 and len(curve.x) > 1:
        style["marker"] = ""  # A lone line has nothing to be told from.
    drawstyle = "steps-post" if stepped else "default"
    (line,) = ax.plot(curve.x, curve.median, drawstyle=drawstyle, markevery=list(marked), **style)
    if np.array_equal(curve.lower, curve.upper, equal_nan=True):
        return line
    if groups <= _MOST_BANDS:
        band = ax.fill_between(curve.x, curve.lower, curve.upper, step="post" if stepped else None)
        band.set(color=line.get_color(), alpha=0.15, linewidth=0)
    else:
        whiskers = ax.vlines(curve.x[marked], curve.lower[marked], curve.upper[marked])
        whiskers.set(color=line.get_color(), linewidth=0.6, zorder=1)
    return line


def _marked_points(x: Floats, shift: float) -> Indices:
    """Evenly spaced points. Each line has its own `shift`, so that markers do not pile up."""
    shares = (np.arange(_MARKERS_PER_LINE) + shift) / _MARKERS_PER_LINE
    return np.unique(np.searchsorted(x, x[0] + shares * (x[-1] - x[0])))
