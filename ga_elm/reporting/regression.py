"""Figures of predicted numbers against the actual ones."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from ..runtime.types import Floats
from .style import COLUMN_WIDTH, PAGE_WIDTH, PANEL_HEIGHT, drawing_on, line_style
from .text import label_axes, legend

Predictions: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

_MOST_DOTS = 5000  # More make a PDF slow to open, so they are embedded as an image.
_MOST_MARKED_ROWS = 100  # More markers than this would hide their line.
_MARKERS_ON_LONG_LINES = 12


def plot_predictions(
    actual: ArrayLike,
    predicted: Predictions,
    x: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    target: str | None = None,
) -> Axes:
    """Draw actual and predicted values against the row's number, or against time.

    Parameters
    ----------
    actual : array of shape (n,)
    predicted : array of shape (n,), or a dict of them by the model's name
    x : array of shape (n,), optional
        Times or other positions. By default the dates in `actual`'s index, or else 1 to n.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    target : str, optional
        The quantity and its unit. By default `actual`'s name.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ga_elm
    >>> models = {"ELM": [1.2, 1.7, 3.3], "GA-ELM": [1.1, 2.0, 2.9]}
    >>> ga_elm.plot_predictions([1, 2, 3], models, target="Load (MW)").get_ylabel()
    'Load (MW)'
    """
    values, models = _checked(actual, predicted)
    positions = _positions(actual, x, len(values))
    order = positions.argsort()
    is_time = isinstance(positions, pd.DatetimeIndex)
    is_long = len(values) > _MOST_MARKED_ROWS

    with drawing_on(ax, (PAGE_WIDTH, PANEL_HEIGHT)) as ax:
        # Broad and grey, so that the predictions stay visible on top of it.
        lines = ax.plot(positions[order], values[order], color="0.65", linewidth=2)
        for index, prediction in enumerate(models.values()):
            spacing = len(values) // _MARKERS_ON_LONG_LINES if is_long else 1
            first = index * spacing // len(models)
            style = line_style(index, linewidth=0.8, markersize=2.5)
            lines += ax.plot(
                positions[order], prediction[order], markevery=(first, spacing), **style
            )
        if is_time:
            locator = AutoDateLocator(tz=positions.tz)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, positions.tz))  # type: ignore[no-untyped-call]
        x_label = positions.name or ("Time" if is_time else "Row")
        label_axes(ax, x_label, _name(actual, target) or "Value")
        legend(ax, lines, ["Actual", *models], above=True)
    return ax


def plot_parity(
    actual: ArrayLike, predicted: Predictions, ax: Axes | None = None, *, target: str | None = None
) -> Axes:
    """Draw predicted against actual values on equal axes, with the line where they agree.

    Parameters
    ----------
    actual : array of shape (n,)
    predicted : array of shape (n,), or a dict of them by the model's name
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    target : str, optional
        The quantity and its unit. By default `actual`'s name.

    Returns
    -------
    matplotlib.axes.Axes
    """
    values, models = _checked(actual, predicted)
    name = _name(actual, target) or "value"
    with drawing_on(ax, (COLUMN_WIDTH, COLUMN_WIDTH)) as ax:
        dots = [_scatter(ax, values, model, index) for index, model in enumerate(models.values())]
        low = min(ax.get_xlim()[0], ax.get_ylim()[0])
        high = max(ax.get_xlim()[1], ax.get_ylim()[1])
        ax.plot([low, high], [low, high], color="black", linewidth=0.8)
        ax.set(xlim=(low, high), ylim=(low, high), aspect="equal")
        ax.locator_params(nbins=5)
        label_axes(ax, f"Actual {name}", f"Predicted {name}")
        if isinstance(predicted, Mapping):
            legend(ax, dots, models)
    return ax


def plot_residuals(
    actual: ArrayLike, predicted: Predictions, ax: Axes | None = None, *, target: str | None = None
) -> Axes:
    """Draw the residuals, actual minus predicted, against the predicted values.

    Parameters
    ----------
    actual : array of shape (n,)
    predicted : array of shape (n,), or a dict of them by the model's name
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    target : str, optional
        The quantity and its unit. By default `actual`'s name.

    Returns
    -------
    matplotlib.axes.Axes
    """
    values, models = _checked(actual, predicted)
    name = _name(actual, target) or "value"
    with drawing_on(ax) as ax:
        dots = [
            _scatter(ax, model, values - model, index)
            for index, model in enumerate(models.values())
        ]
        ax.axhline(0, color="black", linewidth=0.8)
        ax.locator_params(axis="x", nbins=5)
        label_axes(ax, f"Predicted {name}", "Residual: actual minus predicted")
        if isinstance(predicted, Mapping):
            legend(ax, dots, models)
    return ax


def _scatter(ax: Axes, x: Floats, y: Floats, index: int) -> Line2D:
    style = line_style(index, linestyle="", markersize=3, markeredgewidth=0.4)
    return ax.plot(x, y, alpha=0.6, rasterized=len(x) > _MOST_DOTS, **style)[0]


def _checked(actual: ArrayLike, predicted: Predictions) -> tuple[Floats, dict[str, Floats]]:
    values = _one_target("actual", actual)
    named = predicted if isinstance(predicted, Mapping) else {"Predicted": predicted}
    if not named:
        raise ValueError("there are no predictions to plot")
    models = {name: _one_target("predicted", model) for name, model in named.items()}
    for name, model in models.items():
        if len(model) != len(values):
            raise ValueError(f"there are {len(values)} actual values, but {name} has {len(model)}")
    return values, models


def _one_target(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values, dtype=float)
    if array.ndim == 0 or array.size == 0 or array.size != len(array):
        raise ValueError(f"{name} must hold one target, of shape (n,), got {array.shape}")
    return array.ravel()


def _name(actual: ArrayLike, target: str | None) -> str | None:
    return target or getattr(actual, "name", None)


def _positions(actual: ArrayLike, x: ArrayLike | None, count: int) -> pd.Index:
    index = getattr(actual, "index", None)
    if x is None and isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        x = index
    positions = pd.RangeIndex(1, count + 1) if x is None else pd.Index(x)
    if len(positions) != count:
        raise ValueError(f"there are {count} actual values, but x has {len(positions)}")
    return positions.to_timestamp() if isinstance(positions, pd.PeriodIndex) else positions
