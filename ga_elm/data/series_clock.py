"""The even grid of a series: from each row's time to its place, and from a place to its time."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..runtime.types import Floats, Indices
from .series_times import INDEX, Moments
from .series_zones import uneven_steps, with_clock_changes
from .wording import counted, option

# Times are counted in ticks: microseconds, months, or a counter's own unit.
_SECOND = 10**6
_MINUTE = 60 * _SECOND
_HOUR = 60 * _MINUTE
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_YEAR = 365.25 * _DAY
_UNITS = {"week": _WEEK, "day": _DAY, "hour": _HOUR, "minute": _MINUTE, "second": _SECOND}
_SHORTEST_MONTH = 28
_MOST_JITTER = 0.3  # Of a step.
_FEWEST_CYCLES = 3
_CHANCE = 0.01


@dataclass(frozen=True)
class Clock:
    """A grid whose place 0 is the first training row.

    Attributes
    ----------
    kind : "rows", "numbers", "months" or "time"
    columns : those that hold the time
    first, step : in ticks
    cycle, slots : of each `cycle` steps only these exist, such as five days of seven
    day : for months, the day of the month; 31 stands for the last
    zone : the time zone, which forecasts name only if `shows_zone`
    utc_offset : if the steps are even in UTC, the ticks by which the first row was ahead of that
    """

    kind: str = "rows"
    columns: tuple[str, ...] = ()
    first: float = 0
    step: float = 1
    cycle: int = 1
    slots: tuple[int, ...] = (0,)
    day: int = 1
    zone: str | None = None
    shows_zone: bool = False
    utc_offset: int | None = None

    @classmethod
    def find(cls, moments: Moments) -> "tuple[Clock, Moments]":
        """The grid of rows that run forwards, and their moments with any clock changes settled."""
        if moments.local.dtype.kind != "M":
            ticks = moments.local.to_numpy(float)
            return cls("numbers", moments.columns, float(ticks.min()), _usual_step(ticks)), moments
        clock = cls("time", moments.columns, zone=moments.zone, shows_zone=bool(moments.zone))
        ticks = _microseconds(moments.local)
        if _is_monthly(moments.local):
            months = _months(moments.local)
            day = 31 if moments.local.dt.is_month_end.all() else int(moments.local.dt.day.median())
            first = int(months.min())
            return replace(
                clock, kind="months", first=first, step=_usual_step(months), day=day
            ), moments

        clock = replace(clock, first=int(ticks.min()), step=_rounded(_usual_step(ticks)))
        clock = clock._with_slots(ticks)
        return clock.continued(moments)

    def continued(self, moments: Moments) -> "tuple[Clock, Moments]":
        """The same grid for other rows, which may be the first to show a clock change."""
        if (self.kind == "numbers") == (moments.local.dtype.kind == "M"):
            raise ValueError(f"column {self.name!r} must hold the same kind of time as in training")
        if self.kind != "time" or self.cycle > 1:  # Working hours follow the clock on the wall.
            return self, moments
        if moments.utc is None:
            moments = with_clock_changes(moments, None if self.utc_offset is None else self.zone)
        if moments.utc is None:
            return self, moments
        clock = replace(self, zone=moments.zone)
        is_even_in_utc = self.step <= _HOUR or uneven_steps(moments.utc) < uneven_steps(
            moments.local
        )
        if self.utc_offset is not None or not is_even_in_utc:
            return clock, moments
        local = _microseconds(moments.local)
        if local.min() == self.first:
            offset = local.min() - _microseconds(moments.utc)[local.argmin()]
        else:
            start = pd.Timestamp(self.first, unit="us").tz_localize(
                moments.zone, True, "shift_forward"
            )
            offset = start.utcoffset().total_seconds() * _SECOND
        return replace(clock, utc_offset=int(offset)), moments

    @property
    def name(self) -> str:
        if self.kind == "rows":
            return "row"
        return self.columns[0] if len(self.columns) == 1 and self.columns[0] != INDEX else "time"

    @property
    def calendar_seasons(self) -> tuple[float, ...]:
        """The steps in a day, a week and a year, as far as each has several."""
        if self.kind == "months":
            lengths = [12 / self.step]
        elif self.kind == "time":
            used = len(self.slots) / self.cycle
            days = len({(self.first + slot * self.step) // _DAY % 7 for slot in self.slots})
            in_day = (
                len(self.slots) / days
                if self.cycle * self.step == _WEEK
                else used * _DAY / self.step
            )
            lengths = [in_day, used * _WEEK / self.step, used * _YEAR / self.step]
        else:
            lengths = []
        return tuple(round(length, 6) for length in lengths if length >= 2)

    def places(self, moments: Moments) -> Indices:
        """Each row's place. A time that lies between two is refused."""
        if self.kind == "numbers":
            ticks = moments.local.to_numpy(float)
        elif self.kind == "months":
            ticks = _months(moments.local)
        elif self.utc_offset is not None and moments.utc is not None:
            ticks = _microseconds(moments.utc) + self.utc_offset
        else:
            ticks = _microseconds(moments.local)
        steps = (ticks - self.first) / self.step
        cycles, slots = np.divmod(np.rint(steps).astype(np.int64), self.cycle)
        is_off = (np.abs(steps - np.rint(steps)) > _MOST_JITTER) | ~np.isin(slots, self.slots)
        if is_off.any():
            raise ValueError(
                f"the times are not evenly spaced: {moments.local[is_off].iloc[0]} does not fit "
                f"steps of {self.describe()}; resample the series, or go by the order of the rows "
                f"with {option('drop', self.columns[0])}"
            )
        places: Indices = cycles * len(self.slots) + np.searchsorted(self.slots, slots)
        return places

    def times(self, places: Indices) -> pd.Index:
        cycles, ranks = np.divmod(places, len(self.slots))
        steps = cycles * self.cycle + np.array(self.slots)[ranks]
        if self.kind in ("rows", "numbers"):
            numbers = self.first + steps * self.step
            is_whole = self.first % 1 == 0 and self.step % 1 == 0
            return pd.Index(numbers.astype(np.int64) if is_whole else numbers, name=self.name)
        ticks = int(self.first) + steps * int(self.step)
        if self.kind == "months":
            starts = pd.DatetimeIndex(ticks.astype("datetime64[M]").astype("datetime64[us]"))
            times = starts + pd.to_timedelta(np.minimum(starts.days_in_month, self.day) - 1, "D")
        else:
            times = pd.DatetimeIndex((ticks - (self.utc_offset or 0)).astype("datetime64[us]"))
        if self.utc_offset is not None:
            times = times.tz_localize("UTC").tz_convert(self.zone)
        elif self.shows_zone:
            times = times.tz_localize(self.zone, np.ones(len(times), bool), "shift_forward")
        return (times if self.shows_zone else times.tz_localize(None)).rename(self.name)

    def describe(self) -> str:
        """The step in words."""
        if self.kind == "rows":
            return "1 row"
        if self.kind == "numbers":
            return f"{self.step:g} in {self.name}"
        if self.kind == "months":
            return counted(int(self.step), "month")
        whole = [unit for unit, ticks in _UNITS.items() if self.step % ticks == 0]
        words = (
            counted(int(self.step // _UNITS[whole[0]]), whole[0])
            if whole
            else f"{self.step / _SECOND:g} seconds"
        )
        return words if self.cycle == 1 else f"{words} ({len(self.slots)} in every {self.cycle})"

    def _with_slots(self, ticks: Indices) -> "Clock":
        """Times of the week or day that never occur, such as weekends, are no missing steps."""
        steps = np.unique(np.rint((ticks - self.first) / self.step).astype(np.int64))
        for span in _WEEK, _DAY:
            cycle = int(span // self.step)
            if span % self.step or cycle < 2 or steps[-1] < (_FEWEST_CYCLES - 1) * cycle:
                continue
            slots = np.unique(steps % cycle)
            cycles = (steps[-1] + 1) / cycle
            missing_share = max(0.0, 1 - len(steps) / (cycles * len(slots)))
            if len(slots) < cycle and cycle * missing_share**cycles < _CHANCE:
                return replace(self, cycle=cycle, slots=tuple(slots.tolist()))
        return self


def _microseconds(times: pd.Series) -> Indices:
    ticks: Indices = times.to_numpy("datetime64[us]").astype(np.int64)
    return ticks


def _months(times: pd.Series) -> Indices:
    months: Indices = times.to_numpy("datetime64[M]").astype(np.int64)
    return months


def _is_monthly(times: pd.Series) -> bool:
    """Whether steps of four weeks or more follow the calendar's months."""
    steps = np.diff(np.unique(_microseconds(times)))
    if len(steps) == 0 or steps.min() < (_SHORTEST_MONTH - 3) * _DAY:  # Less a weekend.
        return False
    return not (steps % steps.min() == 0).all() or times.dt.day.nunique() == 1


def _usual_step(ticks: Floats | Indices) -> float:
    """The commonest step or, if the times jitter, the mean of those near the median."""
    steps = np.diff(np.unique(ticks))
    if len(steps) == 0:
        return 1
    distinct, counts = np.unique(steps, return_counts=True)
    median = np.quantile(steps, 0.5, method="lower")
    near = steps[np.abs(steps - median) < 2 * _MOST_JITTER * median]
    if len(np.unique(near)) == 1 or (ticks.dtype.kind == "i" and counts.max() > 0.8 * len(near)):
        return float(distinct[counts.argmax()])
    return float(f"{near.mean():.10g}")


def _rounded(step: float) -> int:
    """A logger that is meant to write every ten minutes does so only nearly."""
    for unit in _UNITS.values():
        whole = round(step / unit) * unit
        if abs(whole - step) < 0.002 * step:
            return whole
    return round(step)
