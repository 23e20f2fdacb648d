"""Dates and durations as numbers of seconds, which is how an estimator learns from them."""

from collections.abc import Mapping

import pandas as pd

LOCAL_DATES = "dates without a time zone"
ZONED_DATES = "dates with a time zone"
DURATIONS = "durations"


def time_kinds(table: pd.DataFrame) -> dict[str, str]:
    """For each column of times, by name, which of the three kinds it holds."""
    kinds = {}
    for name, dtype in zip(table.columns, table.dtypes, strict=True):
        if dtype.kind == "m":
            kinds[str(name)] = DURATIONS
        elif dtype.kind == "M":
            zone = pd.Series([], dtype=dtype).dt.tz
            kinds[str(name)] = LOCAL_DATES if zone is None else ZONED_DATES
    return kinds


def check_time_kinds(found: Mapping[str, str], learnt: Mapping[str, str]) -> None:
    """Seconds of one kind would pass for another's, and shift every prediction."""
    for name in found.keys() & learnt.keys():
        if found[name] != learnt[name]:
            raise ValueError(
                f"column {name!r} holds {found[name]}, but the model learnt from {learnt[name]}"
            )


def to_seconds(times: pd.Series) -> pd.Series:
    """A date counts from 1970: in UTC if it has a time zone, and else on its own clock."""
    if times.dtype.kind == "M":
        times = times - pd.Timestamp(0, tz=times.dt.tz)
    return times.dt.total_seconds()


def with_seconds(table: pd.DataFrame) -> pd.DataFrame:
    """The table with each date or duration as a number."""
    table = table.copy(deep=False)
    for place, dtype in enumerate(table.dtypes):
        if dtype.kind in "mM":
            table.isetitem(place, to_seconds(table.iloc[:, place]))
    return table
