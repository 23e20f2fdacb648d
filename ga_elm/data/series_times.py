"""Which columns of a table tell a series' time, and the moments that they hold."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from .roles import is_numeric
from .times import holds_times, parse_times

INDEX = "the index"  # The name of a column that was a nameless index.

_OFFSET = r"(?i)(?<=:\d\d)(?:[.,]\d+)?\s?(z|utc|[-+]\d\d:?\d\d)$"
_QUARTER = r"(?i)^(?:(\d{4})[- ]?q([1-4])|q([1-4])[- ]?(\d{4}))$"
_COUNTER_NAME = re.compile(
    r"(?i)t|(.*[\W_])?(time|step|cycle|period|epoch|year|month|week|day|hour|minute|second)s?"
    r"([\W_].*)?|.*(年份?|时间|周期)"
)
_PARTS = ("year", "month", "day", "hour", "minute")
_MOST_STEPS = 0.7  # The share of a counter's steps that are its usual one.
_CLEARLY_MORE_EVEN = 10


class Moments(NamedTuple):
    """Each row's time.

    Attributes
    ----------
    columns : those that it was read from
    local : numbers, or dates and times as the clock on the wall shows them
    utc : the same moments in UTC, if the table says how far its clock is from that
    zone : the name of that time zone, or its latest offset
    """

    columns: tuple[str, ...]
    local: pd.Series
    utc: pd.Series | None = None
    zone: str | None = None

    def take(self, rows: np.ndarray) -> "Moments":
        utc = None if self.utc is None else self.utc.iloc[rows]
        return self._replace(local=self.local.iloc[rows], utc=utc)


def find_time_columns(table: pd.DataFrame) -> tuple[str, ...]:
    """A date, perhaps with a time of day; a year, month and so on; or a counter, such as cycles."""
    dated = [name for name, cells in table.items() if holds_times(cells) or _quarters(cells).any()]
    times_of_day = [name for name in dated if _is_time_of_day(table[name])]
    dates = [name for name in dated if name not in times_of_day]
    names = {name.lower(): name for name, cells in table.items() if is_numeric(cells)}
    if dates:
        hours = [names["hour"]] if "hour" in names else []
        needs_more = table[dates[0]].dropna().duplicated().any()
        return (dates[0], *(times_of_day + hours)[:1]) if needs_more else (dates[0],)
    if "year" in names and "month" in names:
        return tuple(names[part] for part in _PARTS if part in names)
    counters = [name for name, cells in table.items() if _counts_steps(cells)]
    return tuple(counters[:1])


def read_moments(table: pd.DataFrame, columns: tuple[str, ...]) -> Moments:
    first = table[columns[0]]
    if len(columns) > 1 and columns[0].lower() == "year":
        parts = table[list(columns)].rename(columns=str.lower)
        return Moments(columns, pd.to_datetime(parts.assign(day=parts.get("day", 1)), "coerce"))
    if first.dtype.kind == "m":
        return Moments(columns, first.dt.total_seconds())
    if is_numeric(first) and not holds_times(first):
        return Moments(columns, first.astype(float))

    moments = _read_dates(first)
    if len(columns) == 1:
        return moments
    second = table[columns[1]]
    time_of_day = pd.to_timedelta(second, "h") if is_numeric(second) else parse_times(second)
    return Moments(columns, moments.local + time_of_day)


def _read_dates(cells: pd.Series) -> Moments:
    columns = (str(cells.name),)
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return Moments(columns, cells.dt.tz_localize(None), parse_times(cells), str(cells.dt.tz))
    if _quarters(cells).any():
        parts = cells.str.extract(_QUARTER).astype(float)
        month = 3 * parts[1].fillna(parts[2]) - 2
        dates = pd.DataFrame({"year": parts[0].fillna(parts[3]), "month": month, "day": 1})
        return Moments(columns, pd.to_datetime(dates, "coerce"))

    times = _parse_evenly(cells)
    if times.dtype.kind == "m":
        raise ValueError(f"column {cells.name!r} holds times of day, but no dates")
    if cells.dtype.kind != "O" or not re.search(_OFFSET, str(cells.dropna().iloc[0])):
        return Moments(columns, times)
    local = _parse_evenly(cells.astype(str).str.replace(_OFFSET, "", regex=True))
    offset = (local - times.dt.floor("s")).loc[times.idxmax()]
    minutes = round(offset.total_seconds() / 60)
    zone = f"UTC{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}"
    return Moments(columns, local + (times - times.dt.floor("s")), times, zone)


def _parse_evenly(cells: pd.Series) -> pd.Series:
    """Where 01/02 could be either month, the one reading that gives even steps is right."""
    try:
        return parse_times(cells)
    except ValueError:
        readings = [parse_times(cells, day_first) for day_first in (True, False)]
        unevenness = []
        for times in readings:
            steps = times.dropna().drop_duplicates().diff().abs()
            unevenness.append(steps.max() / steps.median())
        if not max(unevenness) > _CLEARLY_MORE_EVEN * min(unevenness):
            raise
        return readings[int(np.argmin(unevenness))]


def _quarters(cells: pd.Series) -> np.ndarray:
    """Which of the first cells are such as 2024Q1."""
    sample = cells.dropna().head(3)
    return np.array([isinstance(cell, str) and bool(re.match(_QUARTER, cell)) for cell in sample])


def _is_time_of_day(cells: pd.Series) -> bool:
    if cells.dtype.kind != "O":
        return False
    return bool(parse_times(cells.dropna().head(100), day_first=True).dtype.kind == "m")


def _counts_steps(cells: pd.Series) -> bool:
    if cells.dtype.kind == "m":
        return True
    if not is_numeric(cells) or not (cells.name == INDEX or _COUNTER_NAME.fullmatch(cells.name)):
        return False
    steps = cells.dropna().diff().iloc[1:].to_numpy(float)
    if len(steps) == 0 or np.median(steps) == 0:
        return False
    is_one_way = (steps >= 0).all() or (steps <= 0).all()
    return bool(is_one_way and np.isclose(steps, np.median(steps), rtol=0.05).mean() > _MOST_STEPS)
