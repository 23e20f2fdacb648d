"""The report of a backtest, and of the forecast that follows it."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ...data.series import TimeSeries
from ...data.spreadsheet import to_csv
from ...data.wording import counted, listing
from ...estimators.forecasting import Forecaster
from ...reporting.convergence import plot_convergence
from ...reporting.forecast import plot_error_by_step, plot_forecast
from ...reporting.page import Page
from ...reporting.regression import plot_predictions
from ...reporting.style import PAGE_WIDTH, PANEL_HEIGHT, new_figure, new_panels
from ...reporting.text import share_legend
from ..statistics import paired_tests
from .findings import HEADINGS, Findings

_MOST_DRAWN_STEPS = 400  # More would merge into a block.
_MOST_DRAWN_TARGETS = 8
_HORIZONS_OF_HISTORY = 6
_FEWEST_STEPS_OF_HISTORY = 60


def backtest_page(title: str, lead: str, findings: Sequence[Findings]) -> Page:
    page = Page(title, lead)
    page.details(findings[0].series.summary().splitlines())
    add_backtest(page, findings)
    return page


def add_backtest(page: Page, findings: Sequence[Findings]) -> None:
    for index, one in enumerate(findings):
        suffix = _suffix(index, len(findings))
        page.heading(f"Backtest of {one.target}")
        page.paragraph(_protocol(one))
        page.table(f"scores{suffix}", one.table(), "Errors over all origins and steps.")
        if index < _MOST_DRAWN_TARGETS:
            _add_figures(page, one, suffix)
        tests = one.tests.set_axis(["Model", "Against", "Statistic", "p", "p (Holm)"], axis=1)
        caption = "Diebold-Mariano tests of squared errors. A negative statistic favours the model."
        page.table(f"tests{suffix}", tests, caption)
        if len(one.forecasters) > 1 and one.runs.repeat.max() > 0:
            losses = one.runs.pivot(index="repeat", columns="model", values="rmse")
            caption = "Wilcoxon tests of the RMSE over seeds: would another seed change the order?"
            page.table(f"seeds{suffix}", paired_tests(losses[one.forecasters]), caption)
        by_step = one.by_step.rename(columns=HEADINGS | {"model": "Model", "step": "Step"})
        page.table(f"steps{suffix}", by_step, "Errors by step.", folded=True)
    by_step = pd.concat({one.target: one.by_step for one in findings}, names=["target"])
    page.attach("backtest.csv", to_csv(by_step.reset_index(0)).encode("utf-8-sig"))


def add_forecast(
    page: Page, series: TimeSeries, forecaster: Forecaster, forecasts: Mapping[str, pd.DataFrame]
) -> None:
    for index, (target, forecast) in enumerate(forecasts.items()):
        suffix = _suffix(index, len(forecasts))
        page.heading(f"Forecast of {target}")
        if index < _MOST_DRAWN_TARGETS:
            shown = max(_HORIZONS_OF_HISTORY * len(forecast), _FEWEST_STEPS_OF_HISTORY)
            figure, ax = new_figure(PAGE_WIDTH)
            plot_forecast(forecast, _actual(series, target).tail(shown), ax)
            caption = f"The forecast, with its {forecaster.coverage:.0%} interval."
            page.figure(f"forecast{suffix}", figure, caption)
        page.paragraph(describe(forecaster, target))
        dated = forecast.set_axis(forecast.index.astype(str)).reset_index(allow_duplicates=True)
        page.table(f"forecast{suffix}", dated, "The forecast, step by step.", folded=True)


def describe(forecaster: Forecaster, target: str) -> str:
    """What a fitted forecaster is made of."""
    seasons = [f"{season:.4g}" for season in forecaster.seasons_[target]]
    shares = forecaster.shares_[target].sort_values(ascending=False)
    members = [f"{name} {share:.0%}" for name, share in shares.items() if round(share, 2) > 0]
    sentences = [
        f"Seasons: {' and '.join(seasons)} steps." if seasons else "No season was found.",
        f"The forecast is made of: {', '.join(members)}.",
    ]
    if forecaster.inputs_[target] and shares["last value"] < 1:
        sentences.append(f"Evolution kept these inputs: {listing(forecaster.inputs_[target], 30)}.")
    return " ".join(sentences)


def _add_figures(page: Page, one: Findings, suffix: str) -> None:
    best = one.forecasters[0]
    prediction = one.forecasts[best][0]
    steps = np.unique([1, prediction.shape[1]])
    figure, panels = new_panels(len(steps), 1, PAGE_WIDTH, 0.8 * PANEL_HEIGHT * len(steps))
    for step, ax in zip(steps, panels, strict=True):
        actual = _actual(one.series, one.target).iloc[one.origins[-_MOST_DRAWN_STEPS:] + step]
        ahead = {
            f"{best}, {counted(step, 'step')} ahead": prediction[-_MOST_DRAWN_STEPS:, step - 1]
        }
        plot_predictions(actual, ahead, actual.index, ax)
    caption = f"Actual and predicted values, from the last {counted(len(actual), 'origin')}."
    page.figure(f"backtest{suffix}", figure, caption)

    figure, panels = new_panels(1, 2, PAGE_WIDTH, PANEL_HEIGHT + 0.3)
    for measure, ax in zip(("rmse", "coverage"), panels, strict=True):
        plot_error_by_step(one.by_step, measure, ax, target=one.target)
    panels[1].axhline(one.coverage, color="0.6", linewidth=0.6, zorder=0)
    share_legend(panels)
    caption = "Error by step, and the share of outcomes that the intervals held."
    page.figure(f"steps{suffix}", figure, caption)

    if one.searches:
        figure, ax = new_figure()
        plot_convergence(one.searches, "evaluations", ax=ax)
        page.figure("convergence", figure, "Each model's own search, in its first fit.")


def _protocol(one: Findings) -> str:
    horizon = int(one.by_step.step.max())
    fits = f"fitted again {counted(one.refits, 'time')}" if one.refits else "not fitted again"
    season = f"The last season is {counted(one.season, 'step')} long."
    if one.season == 1:
        season = "With no season, the last season is the last value."
    repeats = int(one.runs.repeat.max()) + 1
    seeds = f" The forecasters' errors are means over {repeats} seeds." if repeats > 1 else ""
    known = (
        f" The future of {listing(one.series.known)} was taken as known."
        if one.series.known
        else ""
    )
    return (
        f"Each model learnt from the first {counted(int(one.origins[0]) + 1, 'step')}, and was "
        f"{fits}. It forecast {counted(horizon, 'step')} from each of "
        f"{counted(len(one.origins), 'origin')}. {season}{seeds}{known}"
    )


def _actual(series: TimeSeries, target: str) -> pd.Series:
    return series.table[target].iloc[: series.length].set_axis(series.times)


def _suffix(index: int, count: int) -> str:
    return f"-{index + 1}" if count > 1 else ""
