"""Dates and times as people write them, and whether a table's rows follow them."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..runtime.types import Indices

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?[ ]?(?:[ap]m|z|utc|[-+]\d\d:?\d\d)?"
_DATE = re.compile(
    rf"""
    (?: \d{{1,4}} ([-/.]) \d{{1,2}} \1 \d{{1,4}}       # 2024-01-31, 31.1.24
      | \d{{4}} [-/] \d\d? | \d\d / \d{{4}}            # 2024-01, 01/2024
      | \d{{4}} 年 \d\d? 月 (?: \d\d? 日 )?
      | \d\d? [- ] {_MONTH} [- ] \d{{2,4}}             # 31 Jan 2024
      | {_MONTH} [- ] (?: \d\d? ,? [ ] )? \d{{4}}      # Jan 31, 2024
    ) (?: (?: ,?[ ] | t ) {_CLOCK} )?
    | {_CLOCK}
    """,
    re.IGNORECASE | re.VERBOSE,
)
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(?!\d),?(.*)"
_TIME_OF_DAY = re.compile(rf"{_CLOCK}|\d\d?\.\d\d\.\d\d", re.IGNORECASE)

_DATE_NAME = re.compile(r"(?i:(?<![a-z])(date|datum|fecha|timestamp))|[a-z]Date|日期")
_TIME_NAME = re.compile(r"time|day|week|month|时间", re.IGNORECASE)
# The years 1970 to 2099 in each way of writing a date as a number.
_SERIAL_DAYS = (25_569, 73_050)  # A spreadsheet's days since the end of 1899.
_DIGITS = (1970_01_01, 2099_12_31)
_UNIX_SECONDS = (10**8, 4_102_444_800)  # Smaller numbers are more likely durations.

_SAMPLE_CELLS = 100
# The share of a column's cells that must be dates, and of its steps that must go one way.
# The rest may be typing errors, clock changes or the start of another station's records.
_NEARLY_ALL = 0.9
_FEWEST_TIMES = 3


class TimeOrder(NamedTuple):
    """The column that the rows follow, and their positions from the earliest to the latest."""

    column: str
    positions: Indices
    newest_first: bool


def is_date(cell: str) -> bool:
    """Whether a cell holds a date, a time of day, or both."""
    return bool(_DATE.fullmatch(cell))


def holds_times(column: pd.Series) -> bool:
    """Whether a column holds dates or times: as such, as text, or as numbers."""
    if column.dtype.kind in "mM":
        return True
    if column.dtype.kind in "iuf":
        return _from_numbers(column) is not None
    sample = column.dropna().head(_SAMPLE_CELLS)
    return sum(is_date(str(cell)) for cell in sample) > _NEARLY_ALL * len(sample)


def parse_times(column: pd.Series, day_first: bool | None = None) -> pd.Series:
    """A column's dates as datetimes, or its times of day as timedeltas; NaT for anything else.

    Times with an offset are converted to UTC. Whether 01/02 is in January is settled by
    `day_first`, by a day beyond the 12th, or by the one reading that keeps the rows in order.
    """
    readings = _readings(column, day_first)
    if len(readings) > 1:
        readings = [times for times in readings if abs(_direction(times)) == 1]
    if len(readings) != 1:
        raise ValueError(
            f"column {column.name!r}: {column.dropna().iloc[0]} could have the day or the month "
            "first; write the dates as year-month-day"
        )
    return readings[0]


def find_time_order(table: pd.DataFrame) -> TimeOrder | None:
    """The order in time of the rows, if they follow one of these columns of dates or times."""
    readings = [(name, times) for name in table for times in _readings(table[name], None)]
    # A date says more than a time of day.
    readings.sort(key=lambda pair: (pair[1].dtype.kind == "m", -abs(_direction(pair[1]))))
    for name, times in readings:
        direction = _direction(times)
        if abs(direction) < _NEARLY_ALL:
            continue
        positions = np.arange(len(times))
        if direction < 0:
            positions = positions[::-1]
        if times.dtype.kind == "M":  # Times of day start again each day, so they cannot be sorted.
            known = times.ffill().bfill().to_numpy()
            positions = positions[np.argsort(known[positions], kind="stable")]
        return TimeOrder(name, positions, newest_first=direction < 0)
    return None


def _direction(times: pd.Series) -> float:
    """The share of steps that go forwards or, if more go backwards, minus the share of those."""
    known = times.dropna().to_numpy()
    forwards = np.count_nonzero(known[1:] > known[:-1])
    backwards = np.count_nonzero(known[1:] < known[:-1])
    steps = forwards + backwards
    if steps + 1 < _FEWEST_TIMES:
        return 0
    return float(forwards / steps if forwards >= backwards else -backwards / steps)


def _readings(column: pd.Series, day_first: bool | None) -> list[pd.Series]:
    """Each way in which the column can be read: one, or two if day and month could swap."""
    if column.dtype.kind == "m":
        return [column]
    if column.dtype.kind == "M":
        return [pd.to_datetime(column, utc=True).dt.tz_localize(None)]
    if column.dtype.kind in "iuf":
        times = _from_numbers(column)
        if times is None:
            raise ValueError(f"column {column.name!r} holds numbers that are not dates")
        return [times]
    codes, distinct = pd.factorize(column)
    texts = pd.Series([str(cell) for cell in distinct.tolist()], dtype=object)
    return [
        pd.Series(times.array.take(codes, allow_fill=True), column.index, name=column.name)
        for times in _from_text(texts, day_first)
    ]


def _from_text(texts: pd.Series, day_first: bool | None) -> list[pd.Series]:
    sample = texts.head(_SAMPLE_CELLS)
    if _are_times_of_day(sample):
        clocks = texts.str.replace(r"^(\d\d?)\.(\d\d)\.", r"\1:\2:", regex=True)
        return [_to_datetimes("2000-01-01 " + clocks) - pd.Timestamp("2000-01-01")]
    if not sample.str.match(_YEAR_LAST).any():
        if sample.str.contains("年").any():
            texts = (
                texts.str.replace("[年月]", "-", regex=True).str.replace("日", "").str.strip("-")
            )
        return [_to_datetimes(texts)]

    first, second, year, clock = (part for _, part in texts.str.extract(_YEAR_LAST).items())
    # As in POSIX, the two-digit years from 69 are in the last century.
    year = year.str.replace(r"^(69|[7-9]\d)$", r"19\1", regex=True)
    year = year.str.replace(r"^(\d\d)$", r"20\1", regex=True)
    orders = {True: (first, second), False: (second, first)}
    if day_first is not None:
        orders = {day_first: orders[day_first]}
    impossible = {key: (month.astype(float) > 12).sum() for key, (_, month) in orders.items()}
    readings = []
    for key, (day, month) in orders.items():
        if impossible[key] == min(impossible.values()):
            rewritten = year + "-" + month + "-" + day + clock
            readings.append(_to_datetimes(rewritten.where(month.astype(float) <= 12)))
    return readings[:1] if readings[0].equals(readings[-1]) else readings


def _are_times_of_day(sample: pd.Series) -> bool:
    if not all(map(_TIME_OF_DAY.fullmatch, sample)):
        return False
    # 18.00.00 is a time and 18.03.04 a date: only a time has a middle part that is no month.
    return any(":" in text or not 1 <= int(text.split(".")[1]) <= 12 for text in sample)


def _to_datetimes(texts: pd.Series) -> pd.Series:
    times = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True).dt.as_unit("us")
    others = texts[times.isna()].dropna()
    others = others[others.map(is_date).astype(bool)]
    if len(others):  # Parsing cell by cell is much slower.
        parsed = pd.to_datetime(others, format="mixed", errors="coerce", utc=True)
        times = times.fillna(parsed.dt.as_unit("us"))
    return times.dt.tz_localize(None)


def _from_numbers(column: pd.Series) -> pd.Series | None:
    """Numbers are dates if they lie in the range of dates, and their name or their steps agree."""
    if column.isna().all():
        return None
    low = column.min()
    high = column.max()
    spans = [_SERIAL_DAYS, _DIGITS, _UNIX_SECONDS]
    span = next((span for span in spans if span[0] <= low and high <= span[1]), None)
    if span is None:
        return None

    numbers = column.astype(float)
    steps = numbers.dropna().diff().iloc[1:]
    is_sorted = (steps >= 0).all() or (steps <= 0).all()
    is_daily = span != _UNIX_SECONDS and is_sorted and steps.abs().median() == 1
    is_named = _DATE_NAME.search(str(column.name)) or (
        is_sorted and _TIME_NAME.search(str(column.name))
    )
    if not (is_named or is_daily):
        return None
    if span == _SERIAL_DAYS:
        return pd.to_datetime(numbers, unit="D", origin="1899-12-30").dt.round("s")
    if span == _UNIX_SECONDS:
        return pd.to_datetime(numbers, unit="s")
    times = pd.to_datetime(numbers.map("{:.0f}".format), format="%Y%m%d", errors="coerce")
    return times if times.count() == numbers.count() else None
