import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from ga_elm.evaluation import statistics


def test_holm_on_a_worked_example():
    adjusted = statistics.holm(np.array([0.01, 0.04, 0.03, 0.005]))
    assert adjusted == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize("variants", [2, 3, 8])
def test_repeats_needed_is_where_a_clean_sweep_becomes_significant(variants):
    def least_p(repeats):
        losses = pd.DataFrame(np.outer(np.arange(1, repeats + 1), np.arange(variants)))
        return statistics.paired_tests(losses).p_holm.min()

    needed = statistics.repeats_needed(variants)
    assert least_p(needed) < 0.05 <= least_p(needed - 1)


def test_effect_size_direction_and_ties():
    losses = pd.DataFrame({"a": [1.0, 2, 3, -4], "b": [0.0] * 4, "c": [0.0] * 4})
    tests = statistics.paired_tests(losses).set_index(["better", "worse"])
    assert tests.rank_biserial["b", "a"] == pytest.approx((6 - 4) / 10)
    assert tests.p_holm["b", "c"] == 1


def test_median_interval_takes_the_binomial_order_statistics():
    assert statistics.median_interval(pd.Series(range(1, 21))) == (6, 15)
    assert np.isnan(statistics.median_interval(pd.Series(range(5)))).all()


def test_ranks_friedman_and_critical_difference():
    ranks, p, difference = statistics.rank_across(pd.DataFrame([[1, 2, 3]] * 6))
    assert ranks.tolist() == [1, 2, 3]
    assert p == pytest.approx(1 / 6**5)  # That five sets all repeat the first one's order.
    assert difference == pytest.approx(2.343 * np.sqrt(12 / 36), rel=1e-3)


@given(st.lists(st.integers(-4, 4), min_size=1, max_size=10))
def test_wilcoxons_p_counts_every_pattern_of_signs(gaps):
    unequal = np.array([gap for gap in gaps if gap])
    ranks = stats.rankdata(abs(unequal))
    signs = np.array(list(itertools.product([-1, 1], repeat=len(unequal))))
    expected = np.mean(abs(signs @ ranks) >= abs(np.sign(unequal) @ ranks))
    assert statistics.signed_rank_p(np.array(gaps, float)) == pytest.approx(expected)


def test_wilcoxons_p_is_exact_for_twenty_repeats_with_a_tie():
    assert statistics.signed_rank_p(np.array([1.0, *range(1, 20)])) == pytest.approx(2 / 2**20)
    gaps = np.random.default_rng(0).normal(0.3, size=40)
    exact = stats.wilcoxon(gaps, method="exact").pvalue
    assert statistics.signed_rank_p(gaps) == pytest.approx(exact)


def test_friedmans_p_for_few_sets_is_a_permutation_tests():
    assert statistics.rank_across(pd.DataFrame([[1, 2, 3, 4]] * 2)).p == pytest.approx(1 / 24)
    medians = np.array([[1, 2, 2], [1, 3, 2], [2, 1, 3], [1, 2, 3]])
    expected = stats.permutation_test(
        tuple(medians.T),
        lambda *columns: np.square(stats.rankdata(columns, axis=0).sum(axis=1)).sum(),
        permutation_type="samples",
        alternative="greater",
    ).pvalue
    assert statistics.rank_across(pd.DataFrame(medians)).p == pytest.approx(expected)


@pytest.mark.parametrize("sets", [25, 40])
def test_friedmans_p_for_many_sets_nears_chi_squared(sets):
    medians = np.random.default_rng(1).normal(size=(sets, 5)) + 0.15 * np.arange(5)
    expected = stats.friedmanchisquare(*medians.T).pvalue
    assert statistics.rank_across(pd.DataFrame(medians)).p == pytest.approx(expected, abs=0.01)
