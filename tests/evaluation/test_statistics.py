import numpy as np
import pandas as pd
import pytest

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
    assert p == pytest.approx(np.exp(-12 / 2))  # χ² = 12 on two degrees of freedom.
    assert difference == pytest.approx(2.343 * np.sqrt(12 / 36), rel=1e-3)
