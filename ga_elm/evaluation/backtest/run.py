"""Plans a backtest, and hands its fits to the runner."""

from collections.abc import Mapping
from copy import deepcopy
from functools import partial
from numbers import Integral
from pathlib import Path
from typing import Unpack

import numpy as np
from sklearn.base import BaseEstimator, clone

from ...data.frames import ReadingOptions
from ...data.reading.names import Columns
from ...data.series import SeriesSource, TimeSeries, load_series
from ...estimators.forecasting import Forecaster
from ...estimators.forecasting.forecaster import fewest_values, naive_season
from ...runtime.checks import check_integer, check_memory, check_number
from ...runtime.files import Document, PathLike
from ...runtime.types import Indices
from ..running import Store, Task, check_jobs, file_name, run_tasks
from ..running.cluster import ClientOrAddress
from .baselines import BASELINES
from .results import Backtest, Walk
from .walk import Leg, unpacked, walk_baseline, walk_forecaster

OURS = "forecaster"
_VERSION = 1
_BYTES_PER_FORECAST = 80  # Three numbers, as an array and as a record's text.


class TooShortToBacktest(ValueError):
    """The series is long enough to forecast from, but not with a part held out."""


def backtest(
    forecaster: Forecaster | Mapping[str, Forecaster],
    data: SeriesSource,
    target: Columns | None = None,
    *,
    known: Columns = (),
    time: Columns | None = None,
    test_size: float = 0.2,
    refits: int = 0,
    stride: int = 1,
    repeats: int = 1,
    out: PathLike | None = None,
    jobs: int = 1,
    client: "ClientOrAddress | None" = None,
    progress: bool = False,
    **reading: Unpack[ReadingOptions],
) -> Backtest:
    """Forecast from every origin in the last part of a series, using only what came before it.

    The last value, the last season and ridge regression on lags always take part.

    Parameters
    ----------
    forecaster : Forecaster, or a dict of them by name
        Several make a study. They must share their horizon. None of them is changed.
    data, target, known, time, **reading
        As for `Forecaster.fit`.
    test_size : float, default=0.2
        The share of the steps that is forecast; at least one horizon.
    refits : int, default=0
        How many times to fit again, at even distances, on all rows so far.
    stride : int, default=1
        The steps from one origin to the next.
    repeats : int, default=1
        The number of seeds for each forecaster, counted up from its own.
    out : path, optional
        A folder that stores each fit's forecasts. A second call then does only what is missing.
    jobs : int, default=1
        Local processes, or -1 for one per core.
    client : distributed.Client or str, optional
        A Dask client, or a scheduler's address.
    progress : bool, default=False
        Whether to show a progress bar.

    Returns
    -------
    Backtest

    Examples
    --------
    >>> import ga_elm, numpy as np
    >>> noise = np.random.default_rng(0).normal(size=300)
    >>> series = 5 * np.sin(np.arange(300) * np.pi / 6) + noise
    >>> ga_elm.backtest(ga_elm.Forecaster(horizon=6), series).scores.rmse.idxmin()
    'forecaster'
    """
    forecasters = _named(forecaster)
    check_number("test_size", test_size, 0, 1, "()")
    check_integer("stride", stride, 1)
    check_integer("repeats", repeats, 1)
    check_jobs(jobs)
    series = load_series(data, target, known=known, time=time, **reading)
    for one in forecasters.values():
        one.check(series)
    first = next(iter(forecasters.values()))
    origins = held_out_origins(series, first.horizon, test_size)[::stride]
    check_integer("refits", refits, 0, len(origins) - 1)
    walks = len(BASELINES) + repeats * len(forecasters)
    count = walks * len(series.targets) * len(origins) * first.horizon
    check_memory(f"without a longer stride, {count:,} forecasts", _BYTES_PER_FORECAST * count)

    legs = [Leg(series, part, first.horizon) for part in np.array_split(origins, refits + 1)]
    training = series.head(legs[0].cut)
    seasons = [
        naive_season(first.seasons_of(training, name), series.clock, training.length)
        for name in series.targets
    ]
    tasks = _tasks(forecasters, legs, repeats, seasons, first.coverage)
    run = partial(run_tasks, tasks, jobs=jobs, client=client, progress=progress)
    if out is None:
        records = run()
    else:
        store = Store(Path(out), "backtest", _VERSION)
        protocol = {"test_size": float(test_size), "refits": int(refits), "stride": int(stride)}
        identities = {name: _identity(one) for name, one in forecasters.items()}
        with store.locked():
            design = {
                "protocol": protocol | {"seasons": seasons},
                "data": store.fingerprints("data", {series.name: series}),
                "forecasters": store.fingerprints("forecasters", identities),
            }
            store.adopt(design)
            records = run(store)
    return Backtest(series, origins, tuple(seasons), refits, first.coverage, *_walks(records, legs))


def held_out_origins(series: TimeSeries, horizon: int, test_size: float) -> Indices:
    """The last training row, and each later one that a whole horizon follows."""
    cut = series.length - max(series.length - int((1 - test_size) * series.length + 1e-9), horizon)
    for name in series.targets:
        values = series.table[name].iloc[: series.length]
        count = int(values.iloc[: max(cut, 0)].count())
        if count < fewest_values(horizon):
            raise TooShortToBacktest(
                f"the series is too short to backtest a horizon of {horizon}: {name!r} has {count} "
                f"values before the {series.length - cut} steps that are held out, and needs "
                f"{fewest_values(horizon)}"
            )
        if values.iloc[cut:].isna().all():
            raise ValueError(f"{name!r} has no values in the last {series.length - cut} steps")
    return np.arange(cut - 1, series.length - horizon)


def _named(given: Forecaster | Mapping[str, Forecaster]) -> dict[str, Forecaster]:
    named = (
        {str(k): one for k, one in given.items()} if isinstance(given, Mapping) else {OURS: given}
    )
    if not named or not all(isinstance(one, Forecaster) for one in named.values()):
        raise ValueError(f"backtest takes a Forecaster, or a dict of them, got {given!r}")
    for setting in "horizon", "coverage":
        if len({getattr(one, setting) for one in named.values()}) > 1:
            raise ValueError(f"the forecasters of a backtest must have the same {setting}")
    if named.keys() & BASELINES:
        raise ValueError(f"the names {', '.join(BASELINES)} are the baselines'; choose others")
    return named


def _tasks(
    forecasters: dict[str, Forecaster],
    legs: list[Leg],
    repeats: int,
    seasons: list[int],
    coverage: float,
) -> list[Task]:
    tasks = []
    names = sorted([*forecasters, *BASELINES])  # So that another order finds the same stored fits.
    for name in *forecasters, *BASELINES:
        folder = file_name(names.index(name), name)
        for repeat in range(repeats if name in forecasters else 1):
            for index, leg in enumerate(legs):
                if name in forecasters:
                    work = partial(walk_forecaster, _reseeded(forecasters[name], repeat), leg)
                else:
                    work = partial(walk_baseline, name, leg, seasons, coverage)
                labels = {"model": name, "repeat": repeat}
                tasks.append(Task(f"{folder}/{repeat}-{index}", labels, work))
    return tasks


def _reseeded(forecaster: Forecaster, repeat: int) -> Forecaster:
    """An unfitted copy, with its own seed and its model's moved on by `repeat`."""
    copy: Forecaster = clone(forecaster)
    for name, seed in copy.get_params().items():
        if name.endswith("random_state") and isinstance(seed, Integral):
            copy.set_params(**{name: int(seed) + repeat})
        elif name.endswith("random_state") and seed is not None:  # A generator.
            seeds = np.random.default_rng(deepcopy(seed)).integers(2**31, size=repeat + 1)
            copy.set_params(**{name: int(seeds[repeat])})
    return copy


def _identity(forecaster: Forecaster) -> Document:
    settings = forecaster.get_params()
    return {
        name: type(value) if isinstance(value, BaseEstimator) else value
        for name, value in settings.items()
    }


def _walks(records: list[Document], legs: list[Leg]) -> tuple[list[Walk], dict[str, str]]:
    """Join the legs of each model's repeats, and give the cause of each model's failure."""
    failures = {record["model"]: record["error"] for record in records if "error" in record}
    walks = []
    for start in range(0, len(records), len(legs)):
        own = records[start : start + len(legs)]
        if own[0]["model"] not in failures:
            parts = [unpacked(one["forecasts"], leg) for one, leg in zip(own, legs, strict=True)]
            seconds = float(np.mean([record["fit_seconds"] for record in own]))
            forecasts = np.concatenate(parts, axis=2)
            walks.append(
                Walk(own[0]["model"], own[0]["repeat"], forecasts, seconds, own[0].get("search"))
            )
    if failures.keys() & BASELINES or all(walk.model in BASELINES for walk in walks):
        name, cause = next(iter(failures.items()))
        raise ValueError(f"the backtest of {name} failed with {cause}")
    return walks, failures
