"""A backtest's result in words."""

import math
from collections.abc import Mapping, Sequence

from ...reporting.tables import number
from ..statistics import ALPHA
from .baselines import RIDGE
from .findings import Findings

_LEAST_GAIN = 0.01  # A smaller share of the naive RMSE is of no use, however certain it is.
_CLEAR_GAIN = 0.2  # A larger one leads the verdict even if the backtest is too short to prove it.
_COVERAGE_MARGIN = 0.05


def verdict(findings: Sequence[Findings], failures: Mapping[str, str]) -> str:
    """A line for each target, and those where a naive forecast will do come first."""
    lines = []
    for one in sorted(findings, key=_beats_naive):
        sentences = [_against_naive(one), *_against_others(one), _intervals(one)]
        lines.append(" ".join(sentences))
    return "\n".join([*lines, *(f"{name} failed with {cause}" for name, cause in failures.items())])


def _gain(one: Findings) -> float:
    naive = one.scores.rmse[one.better_naive]
    return float(1 - one.scores.rmse[one.forecasters[0]] / naive) if naive else 0.0


def _beats_naive(one: Findings) -> bool:
    is_proven = one.p(one.forecasters[0], one.better_naive) < ALPHA
    return _gain(one) >= (_LEAST_GAIN if is_proven else _CLEAR_GAIN)


def _name(one: Findings) -> str:
    return "the forecaster" if one.forecasters == ["forecaster"] else one.forecasters[0]


def _against_naive(one: Findings) -> str:
    best = one.forecasters[0]
    ours = number(float(one.scores.rmse[best]))
    theirs = number(float(one.scores.rmse[one.better_naive]))
    p = one.p(best, one.better_naive)
    test = "too few origins for a test" if math.isnan(p) else f"Diebold-Mariano {_p(p)}"
    if _beats_naive(one):
        doubt = "" if p < ALPHA else ", though this backtest cannot rule out chance"
        return (
            f"For {one.target}, {_name(one)} has an RMSE of {ours}, {_gain(one):.0%} below the "
            f"{theirs} of repeating the {one.better_naive}{doubt} ({test})."
        )
    is_better = _gain(one) < 0 and p < ALPHA
    chance = ", a gap that could be chance" if _gain(one) >= _LEAST_GAIN else ""
    return (
        f"For {one.target}, a naive forecast is {'better' if is_better else 'as good'}: repeating "
        f"the {one.better_naive} has an RMSE of {theirs}, and {_name(one)} {ours}{chance} ({test})."
    )


def _against_others(one: Findings) -> list[str]:
    best, *others = one.forecasters
    sentences = []
    for other in [*others, RIDGE]:
        p = one.p(best, other, "p_holm" if others else "p")
        if p < ALPHA:
            side = "worse" if one.scores.rmse[other] > one.scores.rmse[best] else "better"
            relation = f"is {side}"
        else:
            relation = "is not clearly different"
        label = "Ridge on lags" if other == RIDGE else other
        test = "" if math.isnan(p) else f", {_p(p)}"
        sentences.append(f"{label} {relation} ({number(float(one.scores.rmse[other]))}{test}).")
    return sentences


def _intervals(one: Findings) -> str:
    covered = one.scores.coverage[one.forecasters[0]]
    warning = ", so they are too narrow" if covered < one.coverage - _COVERAGE_MARGIN else ""
    return f"The {one.coverage:.0%} intervals held {covered:.0%} of the outcomes{warning}."


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
