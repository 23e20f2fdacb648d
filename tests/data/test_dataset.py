import numpy as np
import pandas as pd
import pytest

from ga_elm import load_dataset


def table(**columns):
    return pd.DataFrame({"x": np.sin(np.arange(60))} | columns)


def test_ids_dates_and_rows_without_a_target_are_left_out_and_reported():
    dataset = load_dataset(
        table(
            sample_id=range(60),
            cycle=range(60),
            name=[f"s{i}" for i in range(60)],
            day=[f"{i % 9 + 1}/03/2024" for i in range(60)],
            y=[np.nan, *np.linspace(0, 1, 59)],
        )
    )
    assert (list(dataset.X), len(dataset.X)) == (["x", "cycle"], 59)
    for words in "Left out sample_id", "Left out name", "Left out day", "1 rows with no target":
        assert words in dataset.summary()


@pytest.mark.parametrize(
    ("values", "task"),
    [
        (["a", "b"], "classification"),
        ([1, 2, 3, 4], "classification"),
        ([-1, 1, np.nan], "classification"),
        ([3, 4, 5, 6, 7, 8], "regression"),
        ([0.5, 1.5, 2.5], "regression"),
    ],
)
def test_the_task_follows_from_the_target(values, task):
    assert load_dataset(table(y=values * (60 // len(values)))).task == task


def test_targets_by_name_and_position():
    source = table(a=np.arange(60) / 7, b=np.arange(60) / 9)
    assert list(load_dataset(source, ["a", 3]).Y) == ["a", "b"]
    with pytest.raises(ValueError, match="no column 'c'; the 3 columns are x, a, b"):
        load_dataset(source, "c")


def test_too_many_categories_are_refused():
    source = pd.DataFrame({"city": [f"c{i % 1500}" for i in range(3000)], "y": np.arange(3000.0)})
    with pytest.raises(ValueError, match="1,500 categories"):
        load_dataset(source)


def test_splits_keep_order_or_class_shares():
    dataset = load_dataset(table(y=["a"] * 50 + ["b"] * 10))
    assert dataset.split(0, 0.2, ordered=True)[1].X.index.tolist() == list(range(48, 60))
    assert {(dataset.split(seed, 0.2, False)[1].y == "b").sum() for seed in range(5)} == {2}
