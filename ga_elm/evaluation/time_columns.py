"""Reading a file for an estimator that was fitted to a DataFrame with dates or durations.

Such an estimator has learnt from seconds, and its schema shows only a column of numbers. So a
column's training range must agree before its cells are read as times.
"""

from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from ..data.new_rows import read_new_rows
from ..data.reading.source import Options
from ..data.schema import NumberColumn, Schema, TextColumn
from ..data.times import is_date, parse_times
from ..runtime.files import PathLike

# Seconds from 1970 to March 1973. Nearer to zero, a column is more likely to hold something else.
_LEAST_DATE_SECONDS = 1e8
_DURATION = r"-?\d+ days?(?: \+?\d\d:\d\d:\d\d(?:\.\d+)?)?"  # As pandas writes it.


def read_with_times(path: PathLike, schema: Schema, options: Options) -> pd.DataFrame:
    """As `read_new_rows`, but with dates as seconds since 1970, and durations as seconds."""
    try:
        return read_new_rows(path, schema, options)
    except ValueError:
        texts = read_new_rows(path, _as_text(schema, schema.names), options)
        times = {
            column.name: _seconds(column, texts[column.name]) for column in schema.number_columns
        }
        found = {name: seconds for name, seconds in times.items() if seconds is not None}
        if not found:
            raise
    table = read_new_rows(path, _as_text(schema, found), options)
    for name, seconds in found.items():
        faulty = table[name][seconds.isna() & table[name].notna()]
        if len(faulty):
            raise ValueError(
                f"{path}: row {faulty.index[0]}, column {name!r}: {faulty.iloc[0][:50]!r} is not "
                "a date or a duration, as the column's other cells are"
            )
        table[name] = seconds
    return table


def _as_text(schema: Schema, names: Collection[str]) -> Schema:
    columns = [
        TextColumn(column.name, ("",))
        if column.name in names and isinstance(column, NumberColumn)
        else column
        for column in schema.columns
    ]
    return replace(schema, columns=tuple(columns))


def _seconds(column: NumberColumn, cells: pd.Series) -> pd.Series | None:
    """The cells in seconds, if they are times, and the training rows may have held such times."""
    texts = cells.dropna().astype(str)
    if texts.empty or not column.training_range:
        return None
    low, high = column.training_range
    is_duration = texts.str.fullmatch(_DURATION)
    if is_duration.any():
        times = pd.to_timedelta(texts.where(is_duration))
    elif any(map(is_date, texts)):
        times = parse_times(texts)
    else:
        return None

    if times.dtype.kind == "M":
        seconds = (times - pd.Timestamp(0)).dt.total_seconds()
        agrees = max(abs(low), abs(high)) >= _LEAST_DATE_SECONDS
    else:  # 13:00 must not become 46,800 in a column of hours.
        seconds = times.dt.total_seconds()
        agrees = low - (high - low) <= seconds.median() <= high + (high - low)
    return seconds.reindex(cells.index) if agrees else None
