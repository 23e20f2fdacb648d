import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import train_test_split

from ga_elm.data.splitting import deal_folds, group_rows, hold_out, neighbours_are_alike, row_groups


@given(st.integers(0, 99), st.integers(2, 6))
def test_replicates_of_a_measured_input_stay_on_one_side(seed, copies):
    rng = np.random.default_rng(seed)
    sample = rng.permutation(np.repeat(np.arange(40), copies))
    X, y = rng.normal(size=(40, 2))[sample], rng.normal(size=len(sample))
    train, test = hold_out(X, y, 0.25, seed)
    assert not set(sample[train]) & set(sample[test])
    assert len(test) == 10 * copies
    folds = deal_folds(row_groups(X, y), 4, rng)
    assert pd.Series(folds).groupby(sample).nunique().eq(1).all()


@pytest.mark.parametrize(("levels", "rows"), [(2, 200), (60, 600)])
def test_a_category_is_on_both_sides(levels, rows):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": rng.integers(levels, size=rows).astype(str)})
    for inputs in X, pd.get_dummies(X):
        train, test = hold_out(inputs, rng.integers(2, size=rows), 0.2, 0, stratify=True)
        assert X.kind[test].isin(X.kind[train]).mean() > 0.95


def test_distinct_rows_split_as_scikit_learn_splits_them():
    X, y = np.arange(50.0)[:, None], np.arange(50) % 3
    expected = train_test_split(np.arange(50), test_size=10, random_state=7, stratify=y)[1]
    assert hold_out(X, y, 0.2, 7, stratify=True)[1].tolist() == sorted(expected)
    assert hold_out(X, y, 0.2, 7, ordered=True)[1].tolist() == list(range(40, 50))


def test_folds_in_time_order_are_runs_of_rows():
    assert deal_folds(np.arange(6), 3, None).tolist() == [0, 0, 1, 1, 2, 2]


@given(st.integers(0, 99), st.integers(2, 30))
def test_grouping_keeps_every_weight_whatever_the_order_or_spelling(seed, levels):
    rng = np.random.default_rng(seed)
    X, Y = rng.integers(levels, size=(80, 2)) * 1.0, rng.integers(2, size=(80, 1)) * 1.0
    weights = rng.integers(1, 4, size=80)
    grouped = group_rows(X, Y, weights * 1.0, ordered=False)
    copies = rng.permutation(np.repeat(np.arange(80), weights))
    again = group_rows(X[copies], Y[copies], np.ones(len(copies)), ordered=False)
    for first, second in zip(grouped, again, strict=True):
        np.testing.assert_allclose(first, second)
    np.testing.assert_allclose(grouped.weights @ (grouped.X * grouped.Y), weights @ (X * Y))
    assert pd.DataFrame(grouped.X).groupby(grouped.groups).nunique().eq(1).all(axis=None)


def test_a_series_is_told_from_shuffled_rows_and_sorted_classes():
    rng = np.random.default_rng(0)
    X, walk = rng.normal(size=(300, 2)), rng.normal(size=300).cumsum()
    assert neighbours_are_alike(X, walk)
    assert neighbours_are_alike(X, np.where(np.sin(np.arange(300) / 9) > 0, "on", "off"))
    assert not neighbours_are_alike(X, rng.permutation(walk))
    assert not neighbours_are_alike(X, np.repeat(["a", "b", "c"], 100))
