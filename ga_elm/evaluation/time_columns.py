"""Reading a file for an estimator that was fitted to a DataFrame with dates or durations."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ..data.new_rows import read_new_rows
from ..data.reading.source import Options
from ..data.schema import Schema, TextColumn
from ..data.seconds import DURATIONS, LOCAL_DATES, ZONED_DATES, check_time_kinds, to_seconds
from ..data.times import is_date, parse_times
from ..runtime.files import PathLike

_DURATION = r"-?\d+ days?(?: \+?\d\d:\d\d:\d\d(?:\.\d+)?)?"  # As pandas writes it.
_OFFSET = re.compile(r":\d\d(?:[.,]\d+)? ?(?:z|utc|[-+]\d\d:?\d\d)$", re.IGNORECASE)


def read_with_times(
    path: PathLike, schema: Schema, options: Options, kinds: Mapping[str, str]
) -> pd.DataFrame:
    """As `read_new_rows`, but the columns in `kinds` hold times written out, and become seconds."""
    columns = [
        TextColumn(column.name, ("",)) if column.name in kinds else column
        for column in schema.columns
    ]
    table = read_new_rows(path, replace(schema, columns=tuple(columns)), options)
    for name, kind in kinds.items():
        texts = table[name].dropna().astype(str)
        seconds = _seconds(texts, kind).reindex(texts.index)
        faulty = texts[seconds.isna()]
        if len(faulty):
            raise ValueError(
                f"{path}: row {faulty.index[0]}, column {name!r}: {faulty.iloc[0][:50]!r} is not "
                f"a date or a duration, and the model learnt from {kind}"
            )
        table[name] = seconds
    return table


def _seconds(texts: pd.Series, kind: str) -> pd.Series:
    """The seconds of those cells that hold times."""
    is_duration = texts.str.fullmatch(_DURATION)
    if is_duration.any():
        times = pd.to_timedelta(texts[is_duration])
    elif any(map(is_date, texts)):
        times = parse_times(texts)
    else:
        return pd.Series([], dtype=float)

    found = {DURATIONS}
    if times.dtype.kind == "M":
        has_offsets = texts[times.notna()].str.contains(_OFFSET).unique()
        found = {ZONED_DATES if has_offset else LOCAL_DATES for has_offset in has_offsets}
    for each in found:
        check_time_kinds({texts.name: each}, {texts.name: kind})
    return to_seconds(times)
