import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata
from sklearn.preprocessing import scale

from ga_elm.data.indicators import find_inputs
from ga_elm.data.outliers import odd_targets
from ga_elm.data.scaling import Ranking, Scaling

DRAWS = {
    "normal": lambda rng, n: rng.normal(size=n),
    "log-normal": lambda rng, n: rng.lognormal(size=n),
    "counts": lambda rng, n: rng.poisson(1.5, n) * 1.0,
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.1),
    "rare flag": lambda rng, n: 1.0 * (np.arange(n) == 0),
}


def scaled(column):
    return Scaling.learn(column[:, None], np.ones(len(column))).apply(column[:, None])[:, 0]


@pytest.mark.parametrize("kind", DRAWS)
def test_clean_columns_are_standardised_and_keep_their_rows(kind):
    altered = 0
    for seed in range(100):
        column = DRAWS[kind](np.random.default_rng(seed), 300)
        altered += not np.allclose(scaled(column), scale(column))
        altered += odd_targets(np.arange(300.0)[:, None], column[:, None], np.ones(300)).any()
    assert altered <= 2


@given(
    st.sampled_from(list(DRAWS)), st.sampled_from([50, 5000]), st.sampled_from([1e4, -999, 1e300])
)
def test_a_far_value_stays_distinct_but_does_not_squeeze_the_rest(kind, rows, far):
    column = DRAWS[kind](np.random.default_rng(0), rows)
    clean = scaled(column)
    with_far = scaled(np.r_[column, far])
    assert np.ptp(with_far[:-1]) > 0.3 * np.ptp(clean)
    assert abs(with_far[-1] - with_far[:-1]).min() == pytest.approx(np.ptp(with_far[:-1]))


def test_ranks_are_the_standardised_mid_ranks():
    X = np.c_[np.zeros(500), np.random.default_rng(0).poisson(3, 500), np.arange(500.0) ** 3]
    extended = Ranking.learn(X, np.ones(500), np.array([1, 2])).apply(X)
    expected = ((rankdata(X[:, 1:], axis=0) - 0.5) / 500 - 0.5) * 12**0.5
    np.testing.assert_allclose(extended, np.c_[X, expected], atol=0.05)


def test_one_hot_columns_and_gap_flags_belong_to_their_input():
    rng = np.random.default_rng(0)
    number, is_gap = rng.normal(size=99), rng.random(99) < 0.2
    number[is_gap] = np.median(number[~is_gap])
    blocks = [np.eye(levels)[rng.integers(levels, size=99)] for levels in (3, 2)]
    X = np.c_[number, is_gap, rng.normal(size=99), rng.random(99) < 0.5, *blocks]
    assert find_inputs(X).tolist() == [0, 0, 1, 2, 3, 3, 3, 4, 4]
