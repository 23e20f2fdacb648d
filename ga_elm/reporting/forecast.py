"""Figures of a forecast, and of its errors by step."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from ..runtime.checks import check_name
from .style import PAGE_WIDTH, PANEL_HEIGHT, colour, drawing_on, line_style
from .text import label_axes, legend

_AXIS_LABELS = {
    "mae": "MAE{of}",
    "rmse": "RMSE{of}",
    "mape": "MAPE{of} (%)",
    "mase": "MASE{of}",
    "coverage": "Coverage",
}
_MOST_MARKERS = 12


def plot_forecast(
    forecast: pd.DataFrame,
    history: ArrayLike | None = None,
    ax: Axes | None = None,
    *,
    target: str | None = None,
) -> Axes:
    """Draw a forecast with its interval, after the values that led up to it.

    Parameters
    ----------
    forecast : DataFrame
        What `Forecaster.predict` gives for one target.
    history : Series or array, optional
        The latest values. Unless they are indexed by time, they end where the forecast starts.
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    target : str, optional
        The quantity and its unit. By default `history`'s name.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import ga_elm, numpy as np
    >>> series = np.sin(np.arange(100) / 2)
    >>> forecast = ga_elm.Forecaster(horizon=10).fit(series).predict()
    >>> ga_elm.plot_forecast(forecast, series, target="Level (m)").get_ylabel()
    'Level (m)'
    """
    if list(getattr(forecast, "columns", ())) != ["prediction", "lower", "upper"]:
        raise ValueError(
            "forecast must have the columns prediction, lower and upper; "
            "with several targets, pass forecast[target]"
        )
    times = forecast.index
    with drawing_on(ax, (PAGE_WIDTH, PANEL_HEIGHT)) as ax:
        drawn: dict[str, Artist] = {}
        if history is not None:
            values = np.asarray(history, float)
            (drawn["Actual"],) = ax.plot(_times_before(times, history), values, color="0.35")
        marker = "o" if len(forecast) <= 2 * _MOST_MARKERS else ""
        (drawn["Forecast"],) = ax.plot(
            times, forecast.prediction, color=colour(0), marker=marker, markersize=2.5
        )
        # The edge shows the interval of a single step, which has no area.
        drawn["Interval"] = ax.fill_between(
            times, forecast.lower, forecast.upper, color=colour(0), alpha=0.2, linewidth=1
        )
        if isinstance(times, pd.DatetimeIndex):
            locator = AutoDateLocator(tz=times.tz)  # type: ignore[no-untyped-call]
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, times.tz))  # type: ignore[no-untyped-call]
        label_axes(ax, times.name or "Time", target or getattr(history, "name", None) or "Value")
        legend(ax, list(drawn.values()), drawn, above=True)
    return ax


def plot_error_by_step(
    by_step: pd.DataFrame,
    measure: str = "rmse",
    ax: Axes | None = None,
    *,
    target: str | None = None,
) -> Axes:
    """Draw each model's error against the number of steps ahead.

    Parameters
    ----------
    by_step : DataFrame
        A backtest's `by_step`; with several targets, `by_step.loc[target]`.
    measure : {"rmse", "mae", "mape", "mase", "coverage"}
    ax : matplotlib.axes.Axes, optional
        By default, those of a new pyplot figure.
    target : str, optional
        The quantity and its unit.

    Returns
    -------
    matplotlib.axes.Axes
    """
    label = check_name("measure", measure, _AXIS_LABELS)
    table = by_step.reset_index()
    if table.duplicated(["model", "step"]).any():
        raise ValueError("by_step holds several targets; pass by_step.loc[target]")
    with drawing_on(ax) as ax:
        lines = {}
        for index, (model, rows) in enumerate(table.groupby("model", sort=False)):
            spacing = max(1, len(rows) // _MOST_MARKERS)
            (lines[model],) = ax.plot(
                rows.step, rows[measure], markevery=(index % spacing, spacing), **line_style(index)
            )
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if measure != "coverage":
            ax.set_ylim(bottom=0)
        label_axes(ax, "Steps ahead", label.format(of=f" of {target}" if target else ""))
        legend(ax, list(lines.values()), lines)
    return ax


def _times_before(times: pd.Index, history: ArrayLike) -> pd.Index:
    if isinstance(history, pd.Series):
        index = history.index
        if isinstance(index, pd.PeriodIndex):
            return index.to_timestamp()
        if isinstance(index, pd.DatetimeIndex) or (
            index.name == times.name and index.dtype.kind in "iuf"
        ):
            return index
    if len(times) == 1 and isinstance(times, pd.DatetimeIndex):
        raise ValueError("one step does not show how long a step is: index history by its times")
    step = times[1] - times[0] if len(times) > 1 else 1
    return pd.Index(times[0] - step * pd.Index(np.arange(len(np.asarray(history)), 0, -1)))
