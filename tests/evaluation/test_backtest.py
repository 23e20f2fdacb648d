"""Backtests: no look-ahead, true scores, and the same results whoever does the work."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import mean_absolute_percentage_error, root_mean_squared_error

from ga_elm import ELMRegressor, Forecaster, backtest
from ga_elm.evaluation.backtest.measures import diebold_mariano

FORECAST = ["prediction", "lower", "upper"]


def plant(rows=250):
    rng = np.random.default_rng(0)
    heat = rng.normal(size=rows).cumsum()
    shift = rng.integers(2, size=rows)
    load = 50 + np.resize([0, 3, 6, 1, -4, 2, 0], rows) + heat + 4 * shift + rng.normal(size=rows)
    load[[40, 90]] += 60
    load[[17, 120, 224, 225]] = np.nan
    columns = {"day": pd.date_range("2020-01-01", periods=rows), "heat": heat, "shift": shift}
    return pd.DataFrame(columns | {"wind": rng.choice(["N", "S"], rows), "load": load})


@pytest.fixture(scope="module")
def result():
    return backtest(Forecaster(4), plant())


@pytest.mark.parametrize("origin", [199, 212, 224, 238])
@pytest.mark.parametrize(("model", "refits"), [(None, 0), (None, 1), ("elm", 0)])
def test_no_value_after_an_origin_changes_a_forecast_from_it(origin, model, refits):
    table = plant()
    changed = table.copy()
    later = table.index > origin
    changed.loc[later, ["load", "heat"]] = np.random.default_rng(1).normal(0, 500, (later.sum(), 2))
    changed.loc[origin + 2, "load"] = np.nan
    changed.loc[later, "wind"] = "E"
    changed.loc[table.index > origin + 4, "shift"] = 9  # It is known for one horizon.
    before, after = (
        backtest(Forecaster(4, model), data, known="shift", refits=refits).predictions
        for data in (table, changed)
    )
    is_earlier = before.origin <= table.day[origin]
    pd.testing.assert_frame_equal(
        before[is_earlier][FORECAST], after[is_earlier][FORECAST], check_exact=True
    )
    assert (before.prediction != after.prediction)[~is_earlier].mean() > 0.5


def test_its_forecasts_are_those_of_predict(result):
    table = plant()
    forecaster = Forecaster(4).fit(table[:200])
    ours = result.predictions.query("model == 'forecaster'").set_index("origin")
    for origin in 199, 225, 245:
        expected = forecaster.predict(table[: origin + 1])
        np.testing.assert_allclose(ours.loc[table.day[origin], FORECAST], expected)


def test_scores(result):
    assert list(result.scores.index) == ["forecaster", "last value", "last season", "ridge on lags"]
    rows = result.predictions.query("model == 'last season' and step == 3").dropna()
    load = plant().set_index("day").load
    week_before = load.shift(7).reindex(rows.time).fillna(load.shift(14))
    np.testing.assert_array_equal(rows.prediction, week_before)
    mae = (rows.actual - rows.prediction).abs().mean()
    expected = {
        "mae": mae,
        "rmse": root_mean_squared_error(rows.actual, rows.prediction),
        "mape": 100 * mean_absolute_percentage_error(rows.actual, rows.prediction),
        "mase": mae / load[:200].diff(7).abs().mean(),
        "coverage": rows.actual.between(rows.lower, rows.upper).mean(),
    }
    assert result.by_step.loc["last season", 3].to_dict() == pytest.approx(expected)


def test_without_overlap_diebold_mariano_is_the_t_test():
    gaps = np.random.default_rng(0).normal(0.3, size=30)
    assert diebold_mariano(gaps, 1) == pytest.approx(tuple(stats.ttest_1samp(gaps, 0)))


def test_with_overlap_it_keeps_its_level():
    noises = np.random.default_rng(0).normal(size=(500, 200))
    p = [diebold_mariano(np.convolve(noise, np.ones(6), "valid"), 6)[1] for noise in noises]
    assert 0.025 < np.mean(np.array(p) < 0.05) < 0.085


def test_the_verdict_says_when_a_naive_forecast_is_as_good(result):
    walk = np.random.default_rng(3).normal(size=200).cumsum()
    assert backtest(Forecaster(3), walk).verdict().startswith("For value, a naive forecast is as")
    assert result.verdict().startswith("For load, the forecaster has an RMSE of")


def test_a_study_resumes_and_is_the_same_in_processes(tmp_path):
    forecasters = {
        "small": Forecaster(4, ELMRegressor(5)),
        "large": Forecaster(4, ELMRegressor(40)),
        "broken": Forecaster(4, ELMRegressor(-1)),
    }
    first = backtest(forecasters, plant(), out=tmp_path)
    more = backtest(forecasters, plant(), repeats=2, out=tmp_path, jobs=2)
    serial = backtest(forecasters, plant(), repeats=2)
    pd.testing.assert_frame_equal(more.predictions, serial.predictions)
    assert more.runs.fit_seconds["small", 0] == first.runs.fit_seconds["small", 0]
    assert more.runs.rmse["small", 0] != more.runs.rmse["small", 1]
    assert "broken failed with ValueError" in more.verdict()
    with pytest.raises(ValueError, match="different protocol"):
        backtest(forecasters, plant(), stride=2, out=tmp_path)


@pytest.mark.parametrize(
    ("forecaster", "options", "message"),
    [
        (Forecaster(100), {}, "too short to backtest a horizon of 100"),
        ({"a": Forecaster(2), "b": Forecaster(3)}, {}, "same horizon"),
        (ELMRegressor(), {}, "takes a Forecaster"),
        (Forecaster(2), {"refits": 500}, "refits must be"),
    ],
)
def test_refusals(forecaster, options, message):
    with pytest.raises(ValueError, match=message):
        backtest(forecaster, plant(), **options)
