import numpy as np
import pandas as pd
import pytest

from ga_elm import TableEncoder, load_dataset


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
    for words in "Left out sample_id", "Left out name", "Left out day", "1 row with no target":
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


def test_a_single_column_is_pointed_to_forecasting(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    with pytest.raises(ValueError, match=r"no column is left.*ga-elm forecast"):
        load_dataset(tmp_path / "t.csv")


def test_too_many_categories_are_refused():
    source = pd.DataFrame({"city": [f"c{i % 1500}" for i in range(3000)], "y": np.arange(3000.0)})
    with pytest.raises(ValueError, match="1,500 categories"):
        load_dataset(source)


def test_splits_keep_order_or_class_shares():
    dataset = load_dataset(table(y=["a"] * 50 + ["b"] * 10))
    assert dataset.split(0, 0.2, ordered=True)[1].X.index.tolist() == list(range(48, 60))
    assert {(dataset.split(seed, 0.2, False)[1].y == "b").sum() for seed in range(5)} == {2}


@pytest.mark.parametrize(
    ("name", "step", "is_id"),
    [("AMOUNT_PAID", 37, False), ("HUMID", 9, False), ("USERID", 1, True), ("userID", 37, True)],
)
def test_an_id_needs_more_than_two_letters(name, step, is_id):
    dataset = load_dataset(table(**{name: 100 + step * np.arange(60)}, y=np.arange(60) / 7))
    assert (name not in dataset.X) == is_id


@pytest.mark.parametrize("mean", [0.7, 1.5, 3])
@pytest.mark.parametrize("seed", range(3))
def test_counts_are_not_classes(mean, seed):
    rng = np.random.default_rng(seed)
    counts = rng.poisson(mean, 300).clip(max=6)
    assert load_dataset((rng.normal(size=300), counts)).task == "regression"
    labelled = pd.DataFrame({"x": rng.normal(size=300), "class": counts})
    assert load_dataset(labelled).task == "classification"


def test_uneven_classes_are_not_counts():
    codes = np.repeat([1, 2, 3, 5, 6, 7], [70, 76, 17, 13, 9, 29])
    assert load_dataset((np.sin(np.arange(214)), codes)).task == "classification"


@pytest.mark.parametrize("mark", [-200, -1, 9999])
def test_a_likely_gap_mark_is_noted(mark):
    source = table(
        level=np.where(np.arange(60) % 10, np.arange(60) * 20, mark), y=np.arange(60) / 7
    )
    assert f"if it marks a gap, pass na=['{mark}']" in load_dataset(source).summary()
    marked = load_dataset(source, na=[mark])
    assert (marked.X["level"].isna().sum(), "marks a gap" in marked.summary()) == (6, False)


def test_a_label_as_a_number_and_as_text_is_one_class():
    assert set(load_dataset(table(y=[1, "1", 2.0, "2"] * 15)).y) == {"1", "2"}


def test_a_stray_spelling_is_not_a_class():
    dataset = load_dataset(table(y=["north", "North."] + ["North", "South"] * 29))
    assert set(dataset.y) == {"North", "South"}
    assert "'north' as 'North'" in dataset.summary()


def test_numbers_with_a_unit_are_not_taken_for_labels():
    with pytest.raises(ValueError, match=r"'mass' holds numbers with a unit, such as '0.0 kg'"):
        load_dataset(table(mass=[f"{i / 2} kg" for i in range(60)], y=np.arange(60) / 7))


def test_options_apply_to_a_dataframe_or_are_refused():
    source = table(a=np.arange(60) / 9, code=[1, 2] * 30, y=np.arange(60) / 7)
    dataset = load_dataset(source, drop=["a"], text=["code"])
    assert (list(dataset.X), set(dataset.X["code"])) == (["x", "code"], {"1", "2"})
    with pytest.raises(ValueError, match="`decimal` applies only to a file"):
        load_dataset(source, decimal=",")


def test_the_format_of_a_file_reaches_the_encoder(tmp_path):
    table(y=np.arange(60) / 7).to_csv(tmp_path / "t.csv", sep=";", decimal=",", index=False)
    train, _ = load_dataset(tmp_path / "t.csv", na=["-200"]).split(0, 0.2)
    file_format = TableEncoder().fit(train.X).schema_.file_format
    assert (file_format.decimal, file_format.gap_marks) == (",", ("-200",))
