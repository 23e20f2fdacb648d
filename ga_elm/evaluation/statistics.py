"""Intervals and paired tests. Tables of losses have a row per repeat and a column per variant."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ..runtime.types import Floats

ALPHA = 0.05
# The exact signed-rank test takes time of the cube of the pairs. By now the normal one agrees.
_MOST_EXACT_PAIRS = 200
# From so many data sets on, Friedman's statistic follows its χ² distribution closely.
_FEWEST_SETS_FOR_CHI_SQUARED = 30
# Friedman's test tries all arrangements of the ranks, or so many at random if there are more.
_MOST_ARRANGEMENTS = 100_000


class Ranking(NamedTuple):
    """Variants across data sets, as Demšar (JMLR 7, 2006) recommends."""

    mean_ranks: pd.Series
    p: float  # Friedman's test.
    critical_difference: float  # Nemenyi's test.


def median_interval(values: pd.Series) -> tuple[float, float]:
    """A distribution-free 95% interval for the median; NaN below six values."""
    low, high = stats.quantile_test(values.to_numpy(float)).confidence_interval(1 - ALPHA)
    return float(low), float(high)


def mean_margin(values: pd.Series) -> float:
    """Half the width of Student's 95% interval for the mean; NaN for a single value."""
    return float(stats.t.ppf(1 - ALPHA / 2, values.count() - 1) * values.sem())


def holm(p: Floats) -> Floats:
    """Adjust p-values for their number (Holm, Scandinavian Journal of Statistics 6, 1979)."""
    order = np.argsort(p)
    tests_left = np.arange(len(p), 0, -1)
    adjusted = np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * tests_left).clip(max=1)
    return adjusted


def repeats_needed(variants: int) -> int:
    """The fewest with which a clean sweep, p = 2 / 2ⁿ, survives Holm's correction."""
    pairs = max(1, math.comb(variants, 2))
    return math.floor(math.log2(2 * pairs / ALPHA)) + 1


def paired_tests(losses: pd.DataFrame) -> pd.DataFrame:
    """Wilcoxon's test for every pair, with the one that tends to the lower loss as `better`."""
    rows = []
    for pair in itertools.combinations(losses.columns, 2):
        first, second = pair
        gaps = (losses[second] - losses[first]).fillna(0).to_numpy()  # Two infinities tie.
        effect = _rank_biserial(gaps)
        if effect < 0:
            pair = pair[::-1]
            gaps = -gaps
        rows.append((*pair, np.median(gaps), abs(effect), signed_rank_p(gaps)))
    tests = pd.DataFrame(rows, columns=["better", "worse", "median_gap", "rank_biserial", "p"])
    return tests.assign(p_holm=holm(tests.p.to_numpy(float)))


def _rank_biserial(gaps: Floats) -> float:
    """From −1, if all gaps are negative, to 1 (Kerby, Comprehensive Psychology 3, 2014)."""
    gaps = gaps[gaps != 0]
    if len(gaps) == 0:
        return 0.0
    ranks = stats.rankdata(abs(gaps))
    return float(ranks @ np.sign(gaps) / ranks.sum())


def signed_rank_p(gaps: Floats) -> float:
    """The two-sided p of Wilcoxon's test (Biometrics Bulletin 1, 1945). Zeros are left out.

    It is exact with ties too, where SciPy turns to the normal approximation from 14 pairs on.
    """
    gaps = gaps[gaps != 0]
    if len(gaps) > _MOST_EXACT_PAIRS:
        return float(stats.wilcoxon(gaps).pvalue)
    ranks = np.rint(2 * stats.rankdata(abs(gaps))).astype(int)  # Doubled, as ties give halves.
    # chances[s]: that the positive gaps' ranks sum to s, if each sign is the toss of a coin.
    chances = np.zeros(ranks.sum() + 1)
    chances[0] = 1
    for rank in ranks:
        chances = (chances + np.roll(chances, rank)) / 2
    smaller_sum = min(ranks[gaps > 0].sum(), ranks[gaps < 0].sum())
    return min(1.0, 2 * float(chances[: smaller_sum + 1].sum()))


def mean_gap_p(gaps: Floats, overlap: float = 0) -> float:
    """The two-sided p of a paired t-test; NaN for a single pair.

    Random splits share rows, so their gaps vary less than independent ones would. `overlap`, the
    test rows per training row, corrects for that (Nadeau and Bengio, Machine Learning 52, 2003).
    """
    if len(gaps) < 2:
        return math.nan
    variance = (1 / len(gaps) + overlap) * gaps.var(ddof=1)
    if variance == 0:
        return 0.0 if gaps.any() else 1.0
    return float(2 * stats.t.sf(abs(gaps.mean()) / math.sqrt(variance), len(gaps) - 1))


def rank_across(medians: pd.DataFrame) -> Ranking:
    """`medians` has one row per data set."""
    sets, variants = medians.shape
    ranks = medians.rank(axis=1)
    quantile = stats.studentized_range.ppf(1 - ALPHA, variants, np.inf) / math.sqrt(2)
    difference = quantile * math.sqrt(variants * (variants + 1) / (6 * sets))
    return Ranking(ranks.mean(), _friedman_p(ranks.to_numpy()), float(difference))


def _friedman_p(ranks: Floats) -> float:
    """The chance of rank sums so uneven, if each set ranked at random (Friedman, JASA 32, 1937)."""
    sets, variants = ranks.shape
    ranks = ranks - (variants + 1) / 2
    if not ranks.any():  # All tie.
        return 1.0
    observed = np.square(ranks.sum(axis=0)).sum()
    if sets >= _FEWEST_SETS_FOR_CHI_SQUARED:
        statistic = (variants - 1) * observed / np.square(ranks).sum()
        return float(stats.chi2.sf(statistic, variants - 1))

    # Renaming the variants changes nothing, so the first set's ranks can stay in place.
    sums = ranks[:1]
    if math.factorial(variants) ** (sets - 1) <= _MOST_ARRANGEMENTS:
        for row in ranks[1:]:
            arrangements = np.array(list(itertools.permutations(row)))
            sums = (sums[:, None] + arrangements).reshape(-1, variants)
    else:
        rng = np.random.default_rng(0)  # So that a report says the same each time.
        for row in ranks[1:]:
            sums = sums + rng.permuted(np.tile(row, (_MOST_ARRANGEMENTS, 1)), axis=1)
        sums[0] = ranks.sum(axis=0)  # The observed arrangement counts, so p is never 0.
    return float(np.mean(np.square(sums).sum(axis=1) >= observed))
