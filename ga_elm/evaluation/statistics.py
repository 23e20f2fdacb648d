"""Paired comparisons. Tables of losses have one row per repeat and one column per variant."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

ALPHA = 0.05


def median_interval(values: pd.Series) -> tuple[float, float]:
    """A distribution-free 95% interval for the median; NaN below six values."""
    low, high = stats.quantile_test(values.to_numpy(float)).confidence_interval(1 - ALPHA)
    return float(low), float(high)


def mean_margin(values: pd.Series) -> float:
    """Half the width of Student's 95% interval for the mean."""
    return float(stats.t.ppf(1 - ALPHA / 2, len(values) - 1) * values.sem())


def holm(p: np.ndarray) -> np.ndarray:
    order = np.argsort(p)
    adjusted = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def repeats_needed(variants: int) -> int:
    """The fewest with which a clean sweep, p = 2 / 2ⁿ, survives Holm's correction."""
    return math.floor(math.log2(2 * max(1, math.comb(variants, 2)) / ALPHA)) + 1


def paired_tests(losses: pd.DataFrame) -> pd.DataFrame:
    """Wilcoxon's test for every pair, with the one that tends to the lower loss as `better`."""
    rows = []
    for better, worse in itertools.combinations(losses.columns, 2):
        gaps = (losses[worse] - losses[better]).to_numpy()
        unequal = gaps[gaps != 0]
        ranks = stats.rankdata(abs(unequal))
        effect = float(ranks @ np.sign(unequal) / ranks.sum()) if len(unequal) else 0.0
        if effect < 0:
            better, worse, gaps = worse, better, -gaps
        p = stats.wilcoxon(unequal).pvalue if len(unequal) else 1.0
        rows.append((better, worse, np.median(gaps), abs(effect), p))
    tests = pd.DataFrame(rows, columns=["better", "worse", "median_gap", "rank_biserial", "p"])
    return tests.assign(p_holm=holm(tests.p.to_numpy(float)))


class Ranking(NamedTuple):
    mean_ranks: pd.Series
    p: float  # Friedman's test; NaN below three variants.
    critical_difference: float  # Nemenyi's test.


def rank_across(medians: pd.DataFrame) -> Ranking:
    """`medians` has one row per data set."""
    sets, variants = medians.shape
    with np.errstate(invalid="ignore", divide="ignore"):  # All may tie.
        p = stats.friedmanchisquare(*medians.to_numpy().T).pvalue if variants > 2 else math.nan
    q = stats.studentized_range.ppf(1 - ALPHA, variants, np.inf) / math.sqrt(2)
    difference = q * math.sqrt(variants * (variants + 1) / (6 * sets))
    return Ranking(medians.rank(axis=1).mean(), float(p), float(difference))
