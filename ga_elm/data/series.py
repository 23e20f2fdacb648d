"""A series as people keep it, put on an even grid from the earliest step to the latest."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeAlias, Unpack

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..runtime.files import PathLike
from ..runtime.types import Indices
from .encoding import default_name
from .frames import ReadingOptions, prepare_frame
from .reading.names import Columns, find_columns
from .roles import is_numeric
from .series_clock import Clock
from .series_times import INDEX, Moments, find_time_columns, read_moments
from .tables import read_table
from .wording import counted, listing, option

_MOST_STEPS_PER_ROW = 10


@dataclass(frozen=True, eq=False)
class TimeSeries:
    """A table with a row for each step of its clock, from the place `start` on.

    The first `length` rows are the past. Any others hold the future of the `known` columns.
    """

    name: str
    table: pd.DataFrame
    clock: Clock
    targets: tuple[str, ...]
    known: tuple[str, ...]
    length: int
    start: int = 0
    notes: list[str] = field(default_factory=list)

    @property
    def times(self) -> pd.Index:
        """Those of the past."""
        return self.clock.times(self.start + np.arange(self.length))

    def head(self, length: int) -> "TimeSeries":
        """The series as it was after so many steps."""
        return replace(self, table=self.table.iloc[:length], length=length)

    def summary(self) -> str:
        """The series' size and step, and then the notes, a line each."""
        first, last = self.clock.times(self.start + np.array([0, self.length - 1])).astype(str)
        span = "" if self.clock.kind == "rows" else f" from {first} to {last}"
        heading = (
            f"{self.name}: {counted(self.length, 'step')} of {self.clock.describe()}{span}, "
            f"target {', '.join(self.targets)}."
        )
        return "\n".join([heading, *self.notes])

    def fingerprint_parts(self) -> list[str | Indices]:
        """What a stored backtest knows its data by."""
        hashes = pd.util.hash_pandas_object(self.table, index=False).to_numpy()
        return [repr((self.clock, self.targets, self.known)), hashes]


SeriesSource: TypeAlias = "PathLike | pd.DataFrame | pd.Series | ArrayLike | TimeSeries"


def load_series(
    source: SeriesSource,
    target: Columns | None = None,
    *,
    known: Columns = (),
    time: Columns | None = None,
    **reading: Unpack[ReadingOptions],
) -> TimeSeries:
    """Read a series, and find its time column and its step.

    Parameters
    ----------
    source : path, DataFrame, Series, or array with a row for each step
    target : column or list of columns, optional
        By name, or by position from 1. By default the last column that is not known or the time.
    known : column or list of columns, default=()
        Columns whose future is known, such as holidays. Rows after the target's last value hold it.
    time : column or list of columns, optional
        By default a date, with a time of day if there is one; columns named year, month and so
        on; a counter such as "cycle"; or else the order of the rows.
    **reading
        Options of `read_table`. `drop`, `na` and `text` also apply to a table in memory.

    Returns
    -------
    TimeSeries
        Its `summary()` says what was decided.

    Examples
    --------
    >>> import ga_elm, pandas as pd
    >>> days = ["2024-05-04", "2024-05-02", "2024-05-01"]
    >>> table = pd.DataFrame({"day": days, "sales": [7, 5, 4]})
    >>> print(ga_elm.load_series(table).summary())
    series: 4 steps of 1 day from 2024-05-01 to 2024-05-04, target sales.
    The rows were newest first, and are now in time order.
    Found 1 missing step, which forecasts bridge from earlier values.
    """
    if isinstance(source, TimeSeries):
        if target is not None or known or time is not None or reading:
            raise ValueError("a TimeSeries has its columns already: give them to load_series")
        return source
    table = as_table(source, reading)
    names = [name for name in table.attrs["columns"] if name != INDEX]

    def named(columns: Columns | None) -> tuple[str, ...]:
        found = find_columns(names, () if columns is None else columns)
        for name in found:
            if name not in table:
                raise ValueError(f"column {name!r} is needed, but {option('drop')} leaves it out")
        return tuple(dict.fromkeys(found))

    targets = named(target)
    known = named(known)
    others = table.drop(columns=list(targets))
    time = named(time) or (find_time_columns(others) if table.shape[1] > 1 else ())
    if not targets:
        targets = tuple(name for name in table if name not in (*time, *known))[-1:]
    if not targets:
        raise ValueError("no column is left to forecast")
    for name in targets:
        if name in (*known, *time):
            raise ValueError(f"the target {name!r} cannot also be known in advance, or be the time")
    label = Path(source).stem if isinstance(source, str | os.PathLike) else "series"
    return on_grid(label, table, targets, known, time)


def as_table(source: SeriesSource, reading: ReadingOptions) -> pd.DataFrame:
    """Any source as a table like those of `read_table`. An index that tells time is a column."""
    if isinstance(source, str | os.PathLike):
        return read_table(source, **reading)
    if isinstance(source, pd.Series):
        frame = source.to_frame("value" if source.name is None else source.name)
    elif isinstance(source, pd.DataFrame):
        frame = source
    else:
        array = np.asarray(source)
        if array.ndim not in (1, 2):
            raise ValueError(f"a series must have one or two dimensions, got shape {array.shape}")
        frame = pd.DataFrame(array).rename(
            columns=default_name if array.ndim == 2 else {0: "value"}
        )

    periods = [name for name, kind in frame.dtypes.items() if isinstance(kind, pd.PeriodDtype)]
    frame = frame.assign(**{name: frame[name].dt.to_timestamp() for name in periods})
    table = prepare_frame(frame, reading, keep_times=False)
    index = frame.index.to_timestamp() if isinstance(frame.index, pd.PeriodIndex) else frame.index
    # Nameless whole numbers only label the rows: they start again in each new table.
    if index.nlevels == 1 and (index.name is not None or index.dtype.kind not in "iu"):
        name = INDEX if index.name is None or str(index.name) in table else str(index.name)
        indexed = pd.DataFrame({name: index})
        if find_time_columns(indexed):
            table.insert(0, name, indexed[name])
    return table


def on_grid(
    name: str,
    table: pd.DataFrame,
    targets: tuple[str, ...],
    known: tuple[str, ...],
    time: Sequence[str],
    clock: Clock | None = None,
) -> TimeSeries:
    """Put the rows on `clock`'s grid, or on their own."""
    notes = list(table.attrs.get("notes", ()))
    attrs = table.attrs
    table = table.assign(**{target: _numbers(table[target]) for target in targets})
    start = 0
    if time:
        table = table.dropna(how="all")
        clock, places = _place_rows(read_moments(table, tuple(time)), clock, notes)
        start = int(places.min())
        table = table.drop(columns=list(time)).loc[places.index].set_axis(places - start)
        table = table.reindex(range(int(places.max()) - start + 1))
        if len(table) > len(places):
            missing = counted(len(table) - len(places), "missing step")
            notes.append(f"Found {missing}, which forecasts bridge from earlier values.")

    # Rows that wait for their values are not part of the past.
    measured = list(targets) if known else list(table.columns)
    length = int(np.flatnonzero(table[measured].notna().any(axis=1))[-1]) + 1
    empty = length - 1 - int(np.flatnonzero(table[list(targets)].notna().any(axis=1))[-1])
    if empty:
        notes.append(
            f"The target is empty in the last {counted(empty, 'row')}, and the forecast starts "
            f"after them. If they hold other columns' future, name those with {option('known')}."
        )
    table.attrs = attrs
    return TimeSeries(name, table, clock or Clock(), targets, known, length, start, notes)


def _numbers(target: pd.Series) -> pd.Series:
    if target.isna().all():
        raise ValueError(f"the target {target.name!r} has no values")
    if not is_numeric(target) and target.dtype.kind != "b":
        numbers = pd.to_numeric(target.astype(object), errors="coerce")
        words = target[numbers.isna() & target.notna()]
        if len(words):
            raise ValueError(
                f"the target {target.name!r} must hold numbers, but holds {words.iloc[0]!r}; "
                f"choose another column with {option('target')}"
            )
        target = numbers
    values = target.astype(float)
    if np.isinf(values).any():
        row = np.isinf(values).argmax() + 1
        raise ValueError(f"the target {target.name!r} holds infinity, in row {row} of the data")
    return values


def _place_rows(moments: Moments, clock: Clock | None, notes: list[str]) -> tuple[Clock, pd.Series]:
    """The clock, and each row's place by the row's label."""
    name = " and ".join(map(repr, moments.columns))
    if moments.local.isna().any():
        rows = listing((moments.local.index[moments.local.isna()] + 1).tolist())
        raise ValueError(f"{name} holds no valid time in these rows of the data: {rows}")
    local = moments.local.to_numpy()
    if np.count_nonzero(local[1:] < local[:-1]) > np.count_nonzero(local[1:] > local[:-1]):
        moments = moments.take(np.arange(len(local))[::-1])
        notes.append("The rows were newest first, and are now in time order.")
    names_zone = moments.zone is not None
    clock, moments = clock.continued(moments) if clock else Clock.find(moments)
    if moments.zone and not names_zone:
        notes.append(f"The clock changes for summer time, as in {moments.zone}.")

    places = pd.Series(clock.places(moments), moments.local.index)
    if places.duplicated().any():
        rows = places.index[places == places[places.duplicated()].iloc[0]]
        raise ValueError(
            f"{name} has repeated times: {moments.local.loc[rows[0]]} comes in rows "
            f"{listing(sorted(rows + 1))} of the data. Keep one row for each time, and give each "
            "of several series a column of its own"
        )
    ordered = places.sort_values()
    if ordered.iloc[-1] - ordered.iloc[0] > _MOST_STEPS_PER_ROW * len(places):
        after = int(np.diff(ordered).argmax())
        ends = moments.local.loc[ordered.index[[after, after + 1]]]
        raise ValueError(
            f"nine in ten steps of {clock.describe()} are missing: {name} jumps from "
            f"{ends.iloc[0]} to {ends.iloc[1]}. Is one of them mistyped?"
        )
    return clock, places
