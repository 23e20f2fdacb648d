"""Reads later tables as the training table was read."""

import os

import numpy as np
import pandas as pd

from ...data.frames import ReadingOptions
from ...data.reading.names import match_name
from ...data.series import SeriesSource, TimeSeries, as_table, on_grid
from ...data.series_clock import Clock
from ...data.series_times import find_time_columns, read_moments
from ...data.wording import counted, listing
from ...runtime.types import Floats
from .columns import SeriesColumns


def read_like(
    data: SeriesSource, columns: SeriesColumns, clock: Clock, reading: ReadingOptions
) -> TimeSeries:
    """Newer rows, on the grid of the training rows."""
    if isinstance(data, TimeSeries):
        data = data.table.set_axis(data.clock.times(data.start + np.arange(len(data.table))))
    table = _read(data, columns, reading)
    time = _time_columns(table, clock)
    others = table.columns.drop(list(time))
    if len(columns.schema.names) == len(others) == 1:  # A lone series needs no name.
        table = table.rename(columns={others[0]: columns.targets[0]})
    elif isinstance(data, np.ndarray) and len(others) == len(columns.schema.names):
        table = table.rename(columns=dict(zip(others, columns.schema.names, strict=True)))
    table = _with_names(table, columns.schema.names, time)
    return on_grid("series", table, columns.targets, columns.known, time, clock if time else None)


def future_rows(series: TimeSeries, known: tuple[str, ...]) -> int:
    """For how many steps after the past the table has the known columns."""
    future = series.table[list(known)].iloc[series.length :]
    numbers = future.select_dtypes("number")
    has_values = numbers.notna().to_numpy()
    # A gap between values is bridged, but numbers that stop early are not carried on.
    ends = [np.flatnonzero(np.append(True, column))[-1] for column in has_values.T]
    return int(min([len(future), *ends]))


def read_future(
    future: SeriesSource, columns: SeriesColumns, clock: Clock, first: int, steps: int
) -> Floats:
    """The known columns from the place `first` on, among rows like `SeriesColumns.numbers`'."""
    if not columns.known:
        raise ValueError("`future` is for known columns, but this forecaster uses none")
    table = _read(future, columns, {})
    time = _time_columns(table, clock)
    others = table.columns.drop(list(time))
    if len(columns.known) == len(others) == 1 and not isinstance(future, pd.DataFrame):
        table = table.rename(columns={others[0]: columns.known[0]})
    table = _with_names(table, columns.known, time)
    if time:
        clock, moments = clock.continued(read_moments(table, time))
        table = table.set_axis(clock.places(moments) - first)
    if not table.index.is_unique:
        raise ValueError("`future` has repeated times")
    missing = np.setdiff1d(np.arange(steps), table.index)
    table = table.reindex(range(steps))[list(columns.known)]
    gaps = np.flatnonzero(table.select_dtypes("number").isna().any(axis=1))
    if len(missing) or len(gaps):
        lacking = np.union1d(missing, gaps)
        raise ValueError(
            f"`future` lacks {counted(len(lacking), 'step')} of the horizon, the first at "
            f"{clock.times(first + lacking[:1])[0]}"
        )
    whole = table.reindex(columns=list(columns.schema.names))
    return columns.numbers(TimeSeries("future", whole, clock, columns.targets, columns.known, 0))


def _read(source: SeriesSource, columns: SeriesColumns, reading: ReadingOptions) -> pd.DataFrame:
    saved = columns.schema.file_format
    options: ReadingOptions = {"na": saved.gap_marks}
    if isinstance(source, str | os.PathLike) and saved.decimal_was_given:
        options["decimal"] = saved.decimal
    return as_table(source, options | reading)


def _time_columns(table: pd.DataFrame, clock: Clock) -> tuple[str, ...]:
    if clock.kind == "rows":
        return ()
    if all(name in table for name in clock.columns):
        return clock.columns
    return find_time_columns(table) if table.shape[1] > 1 else ()


def _with_names(table: pd.DataFrame, names: tuple[str, ...], time: tuple[str, ...]) -> pd.DataFrame:
    """The time and the named columns, under the names that they had in training."""
    found = {name: match_name(list(table.columns), name) for name in names}
    lacking = [name for name in names if found[name] is None]
    if lacking:
        raise ValueError(f"the table lacks {listing(lacking)}, which the forecaster needs")
    return table[[*time, *found.values()]].set_axis([*time, *names], axis=1)
