"""Series as people keep them end up on the right grid, or get a message that names the cause."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from ga_elm import load_series
from ga_elm.data.series_seasons import find_seasons


def table_on(times, name="time"):
    return pd.DataFrame({name: times, "y": np.arange(len(times), dtype=float)})


def following(series, count):
    return series.clock.times(series.start + series.length + np.arange(count))


@pytest.mark.parametrize(
    ("frequency", "seasons"),
    [
        ("10min", (144, 1008)),
        ("h", (24, 168)),
        ("D", (7, 365.25)),
        ("B", (5,)),
        ("W", (52.178571,)),
        ("4W", (13.044643,)),
        ("MS", (12,)),
        ("ME", (12,)),
        ("BME", (12,)),
        ("QS", (4,)),
        ("YE", ()),
        ("bh", (8, 40)),
        ("250ms", (345600,)),
    ],
)
@pytest.mark.parametrize("as_text", [False, True])
def test_the_grid_goes_on_as_the_calendar_does(frequency, seasons, as_text):
    times = pd.date_range("1990-01-03", periods=215, freq=frequency)
    past = times[:200].astype(str) if as_text else times[:200]
    series = load_series(table_on(past).drop(index=[50, 51, 120]))
    assert series.length == 200
    assert np.flatnonzero(series.table.y.isna()).tolist() == [50, 51, 120]
    assert series.clock.calendar_seasons[: len(seasons)] == seasons
    if frequency == "BME":  # The last working day of a month is known only to the month.
        assert following(series, 15).to_period("M").equals(times[200:].to_period("M"))
    else:
        assert following(series, 15).tolist() == times[200:].tolist()


@pytest.mark.parametrize("zone", ["Europe/Madrid", "America/Chicago", "Australia/Melbourne"])
@pytest.mark.parametrize("frequency", ["h", "30min"])
@pytest.mark.parametrize("spelling", ["aware", "offsets", "naive"])
@pytest.mark.parametrize("direction", [1, -1])
def test_clock_changes_leave_no_trace(zone, frequency, spelling, direction):
    times = pd.date_range("2021-03-01", "2021-11-20", freq=frequency, tz=zone)
    written = {"aware": times, "offsets": times.astype(str), "naive": times.tz_localize(None)}
    series = load_series(table_on(written[spelling][:-3])[::direction])
    np.testing.assert_array_equal(series.table.y, np.arange(len(times) - 3))
    expected = times.tz_localize(None) if spelling == "naive" else times
    assert following(series, 3).tolist() == expected[-3:].tolist()


def test_local_days_stay_days_across_a_clock_change():
    times = pd.date_range("2021-03-01", periods=60, tz="Europe/Berlin")
    series = load_series(table_on(times[:20]))
    assert following(series, 40).tolist() == times[20:].tolist()
    assert load_series(table_on(times.astype(str))).length == 60


def test_a_missing_hour_at_another_time_is_a_missing_step():
    times = pd.date_range("2021-03-01", "2021-04-20", freq="h")
    assert load_series(table_on(times).drop(index=300)).table.y.isna().sum() == 1


def test_one_of_many_missing_hours_is_no_clock_change():
    times = pd.date_range("2021-03-01", "2021-04-20", freq="h")
    missing = [times.get_loc("2021-03-28 02:00"), *range(10, 500, 25)]
    assert load_series(table_on(times).drop(index=missing)).length == len(times)


def test_times_that_jitter():
    seconds = 600 * np.arange(300) + np.random.default_rng(0).integers(-20, 20, 300)
    series = load_series(table_on(pd.to_datetime(seconds + 10**9, unit="s")).drop(index=7))
    assert series.length == 300
    assert series.clock.describe() == "10 minutes"


MONTHS = pd.date_range("2001-01-01", periods=40, freq="MS")
HOURS = pd.date_range("2001-01-20", periods=40, freq="h")
Y = np.arange(40.0)


@pytest.mark.parametrize(
    ("source", "next_time"),
    [
        (pd.DataFrame({"Year": MONTHS.year, "Month": MONTHS.month, "y": Y}), "2004-05-01"),
        (table_on(MONTHS.strftime("%d/%m/%Y")), "2004-05-01"),
        (table_on(MONTHS.strftime("%m/%d/%Y")), "2004-05-01"),
        (table_on(MONTHS.strftime("%Y-%m")), "2004-05-01"),
        (table_on(pd.period_range("2001", periods=40, freq="Q").astype(str)), "2011-01-01"),
        (pd.Series(Y, MONTHS.to_period()), "2004-05-01"),
        (pd.Series(Y, MONTHS.astype(str)), "2004-05-01"),
        (pd.DataFrame({"y": Y, "date": MONTHS}), "2004-05-01"),
        (table_on(HOURS.date, "d").assign(t=HOURS.strftime("%H:%M")), "2001-01-21 16:00"),
        (table_on(HOURS.date, "d").assign(hour=HOURS.hour), "2001-01-21 16:00"),
        (table_on(np.arange(1950, 1990), "year"), 1990),
        (table_on(np.arange(40) / 10, "Time (s)"), pytest.approx(4.0)),
        (Y, 40),
        (Y.tolist(), 40),
    ],
)
def test_ways_of_telling_the_time(source, next_time):
    series = load_series(source)
    np.testing.assert_array_equal(series.table[series.targets[0]], Y)
    expected = pd.Timestamp(next_time) if isinstance(next_time, str) else next_time
    assert following(series, 1)[0] == expected


def test_rows_after_the_last_target_hold_the_future():
    table = table_on(MONTHS).assign(price=Y)
    table.loc[35:, "y"] = np.nan
    series = load_series(table, known="price")
    assert (series.targets, series.length, len(series.table)) == (("y",), 35, 40)
    assert "known" in load_series(table, "y").summary()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (table_on(MONTHS.insert(5, MONTHS[5])), "repeated times: 2001-06-01.* rows 6, 7"),
        (table_on(HOURS.repeat(2)), "repeated times"),
        (table_on(MONTHS[:12].strftime("%d/%m/%Y")), "the day or the month first"),
        (table_on(HOURS.insert(40, pd.Timestamp("2010-01-01"))), "jumps from .* to 2010"),
        (table_on(HOURS.insert(4, HOURS[3] + pd.Timedelta("30min"))), "not evenly spaced"),
        (table_on(HOURS.insert(4, pd.NaT)), "no valid time in these rows of the data: 5"),
        (table_on(HOURS).assign(y="high"), "must hold numbers, but holds 'high'"),
        (table_on(HOURS).assign(y=np.nan), "has no values"),
        (np.append(Y, np.inf), "infinity, in row 41"),
        (np.zeros((2, 2, 2)), "one or two dimensions"),
    ],
)
def test_messages_name_the_cause(source, message):
    with pytest.raises(ValueError, match=message):
        load_series(source)


@pytest.mark.parametrize("season", [2, 5, 12, 24, 50])
def test_a_season_is_found_beside_a_trend_and_gaps(season):
    rng = np.random.default_rng(season)
    values = np.resize(2 * rng.permutation(np.linspace(-1, 1, season)), 600)
    values += 3 * np.sin(2 * np.pi * np.arange(600) / season) + rng.normal(0.2, 0.5, 600).cumsum()
    values[rng.integers(600, size=10)] = np.nan
    assert find_seasons(values) == (season,)


def test_two_seasons():
    hours = np.arange(2000)
    values = np.sin(2 * np.pi * hours / 24) + (hours % 168 >= 120)
    values += np.random.default_rng(0).normal(0, 0.3, 2000)
    assert find_seasons(values) == find_seasons(values, (24, 168, 8766)) == (24, 168)


@pytest.mark.parametrize("persistence", [0, 0.7, 1])
def test_noise_has_no_season(persistence):
    noises = np.random.default_rng(0).normal(size=(30, 300))
    assert not any(find_seasons(lfilter([1], [1, -persistence], noise)) for noise in noises)
