"""The forecaster as users meet it."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.svm import LinearSVR

from ga_elm import ELMRegressor, Forecaster, GAELMRegressor, load_series

ROWS = 420


def noise(rows=ROWS, seed=0):
    return np.random.default_rng(seed).normal(size=rows)


def shop(rows=ROWS):
    """Daily sales with a trend, a week and offers; and the part of them that is no noise."""
    days = pd.date_range("2022-01-03", periods=rows)
    offer = (noise(rows, 1) > 1).astype(int)
    signal = 100 + 0.1 * np.arange(rows) + np.resize([0, 1, 2, 3, 8, 12, -9], rows) + 15 * offer
    columns = {"date": days, "offer": offer, "sky": np.where(noise(rows, 2) > 0, "sun", "rain")}
    return pd.DataFrame(columns | {"sales": signal + noise(rows)}), signal


def errors_over_the_last_fifth(y, horizon, forecaster=None, data=None):
    """The RMSE relative to the last value's, and the coverage."""
    series = load_series(y if data is None else data)
    cut = int(0.8 * len(y))
    origins = np.arange(cut - 1, len(y) - horizon)
    forecaster = (forecaster or Forecaster(horizon)).fit(series.head(cut))
    (forecast,) = forecaster.forecast_from(series, origins).values()
    actual = y[origins[:, None] + np.arange(1, horizon + 1)]
    ratio = np.linalg.norm(forecast.prediction - actual) / np.linalg.norm(y[origins, None] - actual)
    return ratio, np.mean((forecast.lower <= actual) & (actual <= forecast.upper))


def test_known_columns_trend_and_season():
    table, signal = shop()
    forecaster = Forecaster(14).fit(table[:-14], "sales", known="offer")
    forecast = forecaster.predict(future=table[-14:].drop(columns="sales"))
    assert list(forecast.columns) == ["prediction", "lower", "upper"]
    assert forecast.index.tolist() == table.date[-14:].tolist()
    assert forecaster.seasons_ == {"sales": (7,)}
    np.testing.assert_allclose(forecast.prediction, signal[-14:], atol=1.2)
    np.testing.assert_allclose((forecast.upper - forecast.lower) / 2, 1.645, atol=0.7)

    waiting = table.assign(sales=table.sales[:-14])
    pd.testing.assert_frame_equal(Forecaster(14).fit(waiting, known="offer").predict(), forecast)
    pd.testing.assert_frame_equal(forecaster.predict(waiting), forecast)
    pd.testing.assert_frame_equal(forecaster.predict(future=table.offer[-14:].to_numpy()), forecast)
    with pytest.raises(ValueError, match="needs offer for the 14 steps from 2023-02-13"):
        forecaster.predict()
    with pytest.raises(ValueError, match="lacks 4 steps of the horizon, the first at 2023-02-23"):
        forecaster.predict(future=table[-14:-4])


def test_evolution_finds_the_column_that_leads():
    columns = {name: noise(600, seed).cumsum() for seed, name in enumerate("abcd")}
    y = np.roll(columns["c"], 3) + 0.1 * noise(600, 9)
    table = pd.DataFrame(columns | {"y": y})[3:]
    forecaster = Forecaster(3)
    assert errors_over_the_last_fifth(y[3:], 3, forecaster, table)[0] < 0.25
    assert "c before" in forecaster.inputs_["y"]
    assert forecaster.history_.best.iloc[-1] < 0.1


def test_the_elm_learns_what_no_line_can():
    y = np.full(1200, 0.3)
    for time in range(1, len(y)):
        y[time] = 3.9 * y[time - 1] * (1 - y[time - 1])
    forecaster = Forecaster(1)
    assert errors_over_the_last_fifth(y, 1, forecaster)[0] < 0.25
    assert forecaster.shares_.value.idxmax() == "ELM"


def test_the_cycle_of_the_mackey_glass_equation_is_not_taken_for_a_season():
    values = [1.2] * 18
    for _ in range(1200):
        delayed = values[-18]
        values.append(0.9 * values[-1] + 0.2 * delayed / (1 + delayed**10))
    forecaster = Forecaster(12)
    assert errors_over_the_last_fifth(np.array(values[200:]), 12, forecaster)[0] < 0.06
    assert forecaster.seasons_ == {"value": ()}


@pytest.mark.parametrize("rows", [100, 400])
def test_a_random_walk_gets_its_last_value(rows):
    walks = [noise(rows, seed).cumsum() for seed in range(10)]
    moves = [Forecaster(5).fit(walk).predict().prediction - walk[-1] for walk in walks]
    assert np.count_nonzero(np.any(moves, axis=1)) <= 1  # The test for a walk errs now and then.
    assert np.abs(moves).max() < 0.3


@pytest.mark.parametrize(
    ("y", "most"),
    [
        (0.5 * np.arange(ROWS) + lfilter([1], [1, -0.6], noise()), 0.6),
        (np.resize([0, 4, 8, 2], ROWS) + noise() + 30 * (np.arange(ROWS) > 370), 1.0),
        (np.resize([0, 4, 8, 2], ROWS) + noise() + 30 * (np.arange(ROWS) > 200), 0.4),
        (np.exp(0.01 * np.arange(ROWS)) * np.resize([1, 1.3, 0.8], ROWS) * (1 + noise() / 99), 0.2),
        (np.resize([0, 4, 8, 2], ROWS) + noise() + 1e6 * (np.arange(ROWS) == 150), 0.3),
        (100 - 0.27 * np.arange(ROWS) + 0.3 * noise(), 0.5),
    ],
    ids=["trend", "late jump", "early jump", "growth", "typing error", "through zero"],
)
def test_beats_the_last_value(y, most):
    assert errors_over_the_last_fifth(y, 6)[0] < most


def test_intervals_hold_what_they_promise():
    series = [lfilter([1], [1, -0.7], noise(700, seed)) for seed in range(5)]
    assert 0.86 < np.mean([errors_over_the_last_fifth(y, 6)[1] for y in series]) < 0.94
    forecaster = Forecaster(6).fit(series[0])
    assert (forecaster.predict(coverage=0.5).upper < forecaster.predict().upper).all()


@pytest.mark.parametrize("y", [np.full(60, 3.0), np.zeros(300), 2.0 * np.arange(300) - 50])
def test_exact_series_go_on_exactly(y):
    expected = y[-1] + (y[1] - y[0]) * np.arange(1, 5)
    for column in Forecaster(4).fit(y).predict().to_numpy().T:
        np.testing.assert_allclose(column, expected, atol=1e-3)


def test_counts_stay_above_zero():
    counts = np.random.default_rng(0).poisson(0.4, 200)
    assert Forecaster(5).fit(counts).predict().lower.min() == 0


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(unit):
    y = lfilter([1], [1, -0.5], noise()) + np.resize([0, 4, 8, 2], ROWS)
    scaled = Forecaster(4).fit(y * unit).predict() / unit
    np.testing.assert_allclose(scaled, Forecaster(4).fit(y).predict(), atol=1e-4)


@pytest.mark.parametrize("is_dated", [True, False])
def test_newer_rows_may_come_whole_or_alone(is_dated):
    table = shop()[0].drop(columns=[] if is_dated else "date")
    forecaster = Forecaster(5).fit(table[:350])
    pd.testing.assert_frame_equal(forecaster.predict(table[:350]), forecaster.predict())
    whole = forecaster.predict(table[:380])
    for first in 100, 340, 350:
        np.testing.assert_allclose(forecaster.predict(table[first:380]), whole)
    np.testing.assert_allclose(forecaster.predict(table[:380].iloc[:, ::-1]), whole)
    with pytest.raises(ValueError, match="lacks offer"):
        forecaster.predict(table.drop(columns="offer"))


def test_undated_rows_from_much_later_find_their_phase():
    signal = np.resize([0, 1, 2, 3, 8, 12, -9], ROWS)
    y = signal + 0.5 * noise()
    forecast = Forecaster(7).fit(y[:200]).predict(y[303:400])
    np.testing.assert_allclose(forecast.prediction, signal[400:407], atol=1)


def test_too_few_later_rows_are_refused():
    table = shop()[0]
    with pytest.raises(ValueError, match="3 steps that do not follow on"):
        Forecaster(5).fit(table[:300]).predict(table[-3:])


def test_newer_rows_may_bring_the_first_clock_change():
    times = pd.date_range("2021-10-10", "2021-11-05", freq="h", tz="Europe/Rome")
    y = np.resize(np.arange(24), len(times)) + noise(len(times))
    forecasts = []
    for index in times.tz_localize(None), times, times.tz_convert(None):
        series = pd.Series(y, index)
        forecasts.append(Forecaster(6).fit(series[:400]).predict(series[400:]))
    assert forecasts[0].index[0] == pd.Timestamp("2021-11-05 01:00")
    np.testing.assert_array_equal(forecasts[0], forecasts[2])
    np.testing.assert_array_equal(forecasts[1], forecasts[2])


def test_a_file_as_people_save_it(tmp_path):
    table = shop()[0].round({"sales": 3}).drop(index=[30, 31, 200])
    saved = table[::-1].assign(date=table.date.dt.strftime("%d.%m.%Y"))
    saved.to_csv(tmp_path / "shop.csv", sep=";", decimal=",", index=False)
    forecaster = Forecaster(5).fit(tmp_path / "shop.csv")
    pd.testing.assert_frame_equal(forecaster.predict(), Forecaster(5).fit(table).predict())
    pd.testing.assert_frame_equal(forecaster.predict(tmp_path / "shop.csv"), forecaster.predict())


def test_the_season_goes_on_through_a_gap_at_the_end():
    table, signal = shop()
    table.loc[400:, "sales"] = np.nan
    forecast = Forecaster(5).fit(table[:403]).predict()
    assert forecast.index[0] == table.date[403]
    np.testing.assert_allclose(forecast.prediction, (signal - 15 * table.offer)[403:408], atol=5)


def test_a_category_that_only_missing_steps_have_does_no_harm():
    days = pd.date_range("2022-01-03", periods=200)
    y = np.exp(np.arange(200) / 120) * (50 + noise(200))
    table = pd.DataFrame({"day": days, "sky": shop(200)[0].sky, "y": y}).drop(index=[20, 188])
    assert errors_over_the_last_fifth(y, 3, data=table)[0] < 1


def test_a_typing_error_hides_no_season():
    y = np.resize([0, 4, 8, 2], ROWS) + noise() + 1e6 * (np.arange(ROWS) == 150)
    assert Forecaster(3).fit(y).seasons_ == {"value": (4,)}


def test_several_targets():
    table = shop()[0].assign(stock=lambda table: -2 * table.sales)
    table.loc[:20, "stock"] = np.nan
    forecast = Forecaster(4).fit(table, ["sales", "stock"]).predict()
    assert list(forecast["stock"].columns) == ["prediction", "lower", "upper"]
    np.testing.assert_allclose(
        forecast["stock"].prediction, -2 * forecast["sales"].prediction, 0.05
    )


@pytest.mark.parametrize(
    "model",
    [
        "elm",
        GAELMRegressor(8, method="classic", algorithm="pso", generations=3),
        LinearSVR(C=0.01),
    ],
    ids=["name", "pso", "one output at a time"],
)
def test_any_regressor_can_be_the_model(model):
    y = 0.5 * np.arange(ROWS) + np.resize([0, 4, 8, 2], ROWS) + noise()
    forecaster = Forecaster(3, model)
    assert errors_over_the_last_fifth(y, 3, forecaster)[0] < 0.4
    assert forecaster.shares_.value.iloc[-1] == 1
    assert not hasattr(model, "n_features_in_")


def test_the_seed_decides():
    table = shop()[0]
    forecaster = Forecaster(3, ELMRegressor(10))
    first = forecaster.fit(table).predict()
    assert first.equals(clone(forecaster).fit(table).predict())
    assert not first.equals(forecaster.set_params(random_state=1).fit(table).predict())


@pytest.mark.parametrize("horizon", [1, 2, 7, 30])
def test_the_shortest_series(horizon):
    y = noise(2 * horizon + 8)
    assert np.isfinite(Forecaster(horizon).fit(y).predict().to_numpy()).all()
    with pytest.raises(ValueError, match=f"too short for a horizon of {horizon}"):
        Forecaster(horizon).fit(y[1:])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"horizon": 0}, "horizon must be an integer"),
        ({"horizon": 10**9}, "horizon must be an integer from 1 to 10000"),
        ({"coverage": 90}, "coverage must be a number"),
        ({"seasons": "daily"}, "a season"),
        ({"seasons": 1000}, "a season"),
        ({"model": "arima"}, "unknown model"),
        ({"model": 3}, "must be a regressor"),
    ],
)
def test_bad_settings(settings, message):
    forecaster = Forecaster(**{"horizon": 3} | settings)
    with pytest.raises(ValueError, match=message):
        forecaster.fit(noise())
    with pytest.raises(NotFittedError):
        forecaster.predict()
