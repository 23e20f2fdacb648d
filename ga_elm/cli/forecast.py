"""`ga-elm forecast`: backtest a series, fit on all of it, and write the forecast."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ..data.frames import ReadingOptions
from ..data.series import TimeSeries, load_series
from ..data.spreadsheet import save_csv
from ..data.wording import naming_flags
from ..estimators.catalogue import MODELS, make_model
from ..estimators.forecasting import Forecaster
from ..evaluation.backtest import backtest
from ..evaluation.backtest.findings import Findings
from ..evaluation.backtest.report import add_backtest, add_forecast, describe
from ..evaluation.backtest.run import OURS, TooShortToBacktest
from ..reporting.page import Page
from ..reporting.tables import as_text
from ..runtime.checks import check_name
from ..search.settings import ALGORITHMS
from ..storage.models import load_model, save_model
from .flags import Option, add_workers
from .options import add_reading, listed
from .output import add_output, staged

_SERIES_FLAGS = ("target", "known", "time", *ReadingOptions.__annotations__)
_FORECASTER_FLAGS = ("seasons", "coverage", "random_state")
_MOST_STEPS_PRINTED = 24


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="a table with a row for each step")
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--horizon", type=int, metavar="N", help="the steps to forecast")
    source.add_argument(
        "--load", type=Path, metavar="MODEL", help="forecast with a saved model.npz, or its folder"
    )
    parser.add_argument("--future", metavar="FILE", help="the known columns over the horizon")
    parser.add_argument("--coverage", type=float, metavar="SHARE", help="of the intervals; 0.9")
    add_output(parser, "the folder for the forecast, model and report; by default a new one")
    add_reading(parser)

    group = parser.add_argument_group("columns (by name, or by position from 1)")
    for flag, explanation in (
        ("--target", "what to forecast; by default the last column"),
        ("--known", "columns whose future is known, such as holidays"),
        ("--time", "the columns that tell the time; found by default"),
        ("--drop", "columns to leave out"),
        ("--text", "columns to read as labels, not numbers"),
    ):
        group.add_argument(flag, nargs="+", action="extend", metavar="COLUMN", help=explanation)

    group = parser.add_argument_group("the forecaster; of several, the backtest's best forecasts")
    group.add_argument("--seasons", type=listed(float), metavar="A,B", help="in steps")
    group.add_argument(
        "--model", type=listed(), metavar="A,B", help=f"blend (the default), {', '.join(MODELS)}"
    )
    group.add_argument(
        "--algorithm",
        type=listed(),
        metavar="A,B",
        help=f"a classic ELM evolved by each of these: {', '.join(ALGORITHMS)}",
    )
    group.add_argument("--seed", dest="random_state", type=int, metavar="SEED")

    group = parser.add_argument_group("the backtest")
    group.add_argument("--test-size", type=float, metavar="SHARE", help="the last part; 0.2")
    group.add_argument("--refits", type=int, metavar="N", help="how often to fit again; 0")
    group.add_argument("--stride", type=int, metavar="N", help="steps between origins; 1")
    group.add_argument("--repeats", type=int, metavar="N", help="seeds for each forecaster; 1")
    add_workers(parser)


def run(
    data: str,
    out: Path | None = None,
    overwrite: bool = False,
    future: str | None = None,
    load: Path | None = None,
    **options: Option,
) -> None:
    with staged("forecast", out, overwrite) as folder, naming_flags():
        if load is None:
            forecasts = _fit_and_report(data, future, folder, **options)
        else:
            forecasts = _from_saved(load, data, future, **options)
        table = _as_one_table(forecasts)
        save_csv(table, folder / "forecast.csv")
        print(f"\n{as_text(table.head(_MOST_STEPS_PRINTED))}")
        if len(table) > _MOST_STEPS_PRINTED:
            print(f"… and {len(table) - _MOST_STEPS_PRINTED} more rows in forecast.csv")


def _fit_and_report(
    data: str,
    future: str | None,
    folder: Path,
    horizon: int,
    model: Sequence[str] = (),
    algorithm: Sequence[str] = (),
    **options: Option,
) -> dict[str, pd.DataFrame]:
    series = load_series(data, **_take(options, _SERIES_FLAGS))
    print(series.summary(), flush=True)
    forecasters = _forecasters(horizon, model, algorithm, _take(options, _FORECASTER_FLAGS))
    forecaster = next(iter(forecasters.values()))
    # This comes first, so that a missing future is found before the backtest's work.
    forecast = forecaster.fit(series).predict(future=future)
    for note in forecaster.notes_[len(series.notes) :]:
        print(note)

    findings: list[Findings] = []
    try:
        result = backtest(forecasters, series, progress=len(forecasters) > 1, **options)
    except TooShortToBacktest as error:
        if len(forecasters) > 1 or options:
            raise
        lead = f"This forecast is untested, and a naive one may be as good, as {error}."
    else:
        print(f"\n{as_text(result.table())}")
        lead = result.verdict()
        findings = result.findings()
        best = forecasters[findings[0].forecasters[0]]
        if best is not forecaster:
            forecaster = best
            forecast = forecaster.fit(series).predict(future=future)
    print(f"\n{lead}")
    print(describe(forecaster, series.targets[0]))

    forecasts = _by_target(forecast, series.targets)
    save_model(forecaster, folder / "model.npz")
    _write_report(folder, lead, series, forecaster, forecasts, findings)
    return forecasts


def _write_report(
    folder: Path,
    lead: str,
    series: TimeSeries,
    forecaster: Forecaster,
    forecasts: dict[str, pd.DataFrame],
    findings: list[Findings],
) -> None:
    page = Page(f"Forecast of {series.name}", lead)
    heading = series.summary().splitlines()[0]
    page.details([heading, *forecaster.notes_])
    add_forecast(page, series, forecaster, forecasts)
    if findings:
        add_backtest(page, findings)
    page.write(folder)


def _from_saved(
    path: Path, data: str, future: str | None, coverage: float | None = None, **options: Option
) -> dict[str, pd.DataFrame]:
    unused = sorted(options.keys() - ReadingOptions.__annotations__.keys())
    if unused:
        flag = {"random_state": "seed", "client": "scheduler"}.get(unused[0], unused[0])
        raise ValueError(f"--{flag.replace('_', '-')} is for fitting, which --load does not do")
    forecaster = load_model(path / "model.npz" if path.is_dir() else path)
    if not isinstance(forecaster, Forecaster):
        raise ValueError(f"{path} holds no forecaster; apply it with `ga-elm predict`")
    forecast = forecaster.predict(data, future=future, coverage=coverage, **options)
    return _by_target(forecast, forecaster.columns_.targets)


def _forecasters(
    horizon: int, models: Sequence[str], algorithms: Sequence[str], settings: dict[str, Option]
) -> dict[str, Forecaster]:
    regressors = {name: None if name == "blend" else make_model(name, False) for name in models}
    for name in algorithms:
        check_name("algorithm", name, ALGORITHMS)
        regressors[f"{name.upper()}-ELM"] = make_model("classic-ga-elm", False, algorithm=name)
    named = regressors or {OURS: None}
    return {name: Forecaster(horizon, model, **settings) for name, model in named.items()}


def _take(options: dict[str, Option], names: Sequence[str]) -> dict[str, Option]:
    return {name: options.pop(name) for name in names if name in options}


def _by_target(forecast: pd.DataFrame, targets: Sequence[str]) -> dict[str, pd.DataFrame]:
    return {name: forecast[name] if len(targets) > 1 else forecast for name in targets}


def _as_one_table(forecasts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """A row for each step, with the time first. Several targets' columns carry their names."""
    parts = [
        forecast.add_prefix(f"{name}_" if len(forecasts) > 1 else "")
        for name, forecast in forecasts.items()
    ]
    table = pd.concat(parts, axis=1)
    if isinstance(table.index, pd.DatetimeIndex):
        table.index = table.index.astype(str)
    elif table.index.name == "row":
        table.index += 1  # Files count their rows from 1.
    return table.reset_index(allow_duplicates=True)
