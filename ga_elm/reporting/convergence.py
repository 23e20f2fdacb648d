"""Convergence curves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from deap import tools

from ..runtime.checks import check_name
from ..search.logs import as_history
from .style import colour, legend

X_AXES = {
    "generations": ("gen", "Generation"),
    "evaluations": ("evaluations", "Evaluations"),
    "time": ("elapsed", "Time (s)"),
}
_Y_LABELS = {
    "best": "Best training loss",
    "validation": "Validation loss",
    "test": "Test loss",
    "diversity": "Share of bits that differ",
}
_MOST_POINTS = 1000


def plot_convergence(runs: Any, x: str = "generations", y: str = "best", ax: Any = None) -> Any:
    """Draw one run, or groups of runs as a median inside a band from quartile to quartile.

    Parameters
    ----------
    runs : a run, logbook, history or saved log's path; a list of them; or a dict of either
    x : {"generations", "evaluations", "time"}
    y : a column of the log, such as "best", "avg", "validation" or "diversity"
    ax : the Matplotlib axes to draw on and return; by default those of a new pyplot figure
    """
    column, x_label = check_name("x axis", x, X_AXES)
    groups = runs if isinstance(runs, Mapping) else {None: runs}
    bands = [_quartiles([_curve(log, column, y) for log in _listed(g)]) for g in groups.values()]
    if ax is None:
        from matplotlib import pyplot  # Only here: reports must not start a window system.

        ax = pyplot.subplots(layout="constrained")[1]
    lines = []
    for index, (at, (low, median, high)) in enumerate(bands, len(ax.lines)):
        dashes = ["-", "--", ":", "-."][index // 10 % 4]
        lines += ax.plot(at, median, dashes, color=colour(index), marker="o" * (len(at) == 1))
        if not np.array_equal(low, high):
            ax.fill_between(at, low, high, color=colour(index), alpha=0.15, linewidth=0)
    ax.set(xlabel=x_label, ylabel=_Y_LABELS.get(y, y))
    medians = np.concatenate([quartiles[1] for _, quartiles in bands])
    if y != "diversity" and 0 < 30 * medians.min() < medians.max():
        ax.set_yscale("log")
    ax.grid(alpha=0.25)
    if isinstance(runs, Mapping):
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if len(runs) > 4 else {}
        legend(ax, lines, runs, **beside)
    return ax


def _listed(group: Any) -> list[Any]:
    several = isinstance(group, list | tuple) and not isinstance(group, tools.Logbook)
    if several and not group:
        raise ValueError("a group of runs to plot is empty")
    return list(group) if several else [group]


def _curve(log: Any, x: str, y: str) -> pd.DataFrame:
    history = as_history(log)
    # DEAP's own loops log neither of these, but both follow from what they do log.
    if "best" not in history and "min" in history:
        history = history.assign(best=history["min"].explode().astype(float).cummin())
    if "evaluations" not in history and "nevals" in history:
        history = history.assign(evaluations=history["nevals"].cumsum())
    for name in x, y:
        if name not in history:
            raise ValueError(f"the log has no column {name!r}, only {', '.join(history.columns)}")
    return pd.DataFrame({"x": history[x], "y": history[y]})


def _quartiles(curves: list[pd.DataFrame]) -> tuple[np.ndarray, np.ndarray]:
    """On a common grid, where a run holds its value until its next record or for good."""
    at = np.unique(np.concatenate([curve.x for curve in curves]))
    at = at[at >= max(curve.x.iloc[0] for curve in curves)]
    if len(curves) > 1 and len(at) > _MOST_POINTS:
        at = at[np.linspace(0, len(at) - 1, _MOST_POINTS).astype(int)]
    values = [curve.y.to_numpy()[np.searchsorted(curve.x, at, "right") - 1] for curve in curves]
    with np.errstate(invalid="ignore"):  # A generation may have no finite loss.
        return at, np.percentile(values, [25, 50, 75], axis=0)
