import numpy as np
import pandas as pd
import pytest

from ga_elm import load_dataset
from ga_elm.data.times import parse_times

DAYS = pd.Series(pd.date_range("2024-01-05", periods=40))
SPELLINGS = {
    **{
        form: DAYS.dt.strftime(form)
        for form in ("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y")
    },
    "with a time": DAYS.dt.strftime("%m/%d/%Y %I:%M %p"),
    "with an offset": DAYS.dt.strftime("%Y-%m-%dT02:00+02:00"),
    "Chinese": DAYS.map(lambda day: f"{day.year}年{day.month}月{day.day}日"),
    "datetimes": DAYS,
    "serial numbers": pd.Series(45296 + np.arange(40)),
    "digits": DAYS.dt.strftime("%Y%m%d").astype(int),
    "Unix seconds": pd.Series(1704412800 + 86400 * np.arange(40)),
}


def table(dates):
    steps = np.arange(len(dates))
    return pd.DataFrame({"date": np.asarray(dates), "x": np.sin(steps), "y": steps / 7})


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_gives_the_same_dates(spelling):
    assert parse_times(SPELLINGS[spelling].rename("date")).tolist() == DAYS.tolist()


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_rows_are_held_out(spelling, step):
    dataset = load_dataset(table(SPELLINGS[spelling].repeat(2))[::step])
    assert (dataset.ordered, list(dataset.X)) == (True, ["x"])
    assert ("newest first" in dataset.summary()) == (step == -1)
    assert dataset.split(0, 0.2)[1].y.tolist() == [row / 7 for row in range(64, 80)]
    assert dataset.split(0, 0.2, ordered=False)[1].y.min() < 64 / 7


def test_day_or_month_first():
    either = pd.Series(["01/02/2024", "01/03/2024", "01/04/2024"], name="date")
    with pytest.raises(ValueError, match="01/02/2024 could have the day or the month first"):
        parse_times(either)
    assert parse_times(either, day_first=True).dt.month.tolist() == [2, 3, 4]
    assert load_dataset(table(either.repeat(2))).ordered
    in_one_order = pd.Series(["11/01/2024", "12/01/2024", "01/02/2024", None])
    assert parse_times(in_one_order).dt.day.tolist()[:3] == [11, 12, 1]


@pytest.mark.parametrize(
    "cells", [["18:00", "19:30"], ["18.00.00", "19.30.00"], ["6:00 PM", "7:30 PM"]]
)
def test_times_of_day(cells):
    assert parse_times(pd.Series(cells)).dt.total_seconds().tolist() == [18 * 3600, 19.5 * 3600]


def test_times_of_day_that_start_again_keep_their_order():
    dataset = load_dataset(table([f"{hour % 24}:00" for hour in range(72)]))
    assert dataset.ordered
    assert dataset.X.index.is_monotonic_increasing


def test_stations_one_after_another_are_held_out_by_date():
    test = load_dataset(table([*DAYS, *DAYS])).split(0, 0.1)[1]
    assert sorted(test.X.index) == [*range(36, 40), *range(76, 80)]


def test_shuffled_dates_and_other_numbers_give_no_order():
    assert not load_dataset(table(DAYS.sample(frac=1, random_state=0))).ordered
    salaries = table(30_000 + 370 * np.arange(40)).rename(columns={"date": "salary"})
    assert list(load_dataset(salaries).X) == ["salary", "x"]


def test_an_index_of_dates(tmp_path):
    frame = table(DAYS).set_index("date").rename_axis(None)
    frame.to_csv(tmp_path / "t.csv")
    for source in frame, tmp_path / "t.csv":
        dataset = load_dataset(source)
        assert (dataset.ordered, list(dataset.X)) == (True, ["x"])


def test_turning_rows_round_leaves_the_fingerprint_alone():
    newest_first = table(DAYS)[::-1]
    with_dates = load_dataset(newest_first).fingerprint_parts()
    without = load_dataset(newest_first.drop(columns="date")).fingerprint_parts()
    assert all(map(np.array_equal, with_dates, without))
