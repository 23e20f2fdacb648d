"""The forecaster's parts against independent formulas."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

from ga_elm.estimators.forecasting.blend import blend_shares, dependence_of_changes
from ga_elm.estimators.forecasting.history import History, fading_mean, last_season, trailing_mean
from ga_elm.estimators.forecasting.pattern import Pattern, waves
from ga_elm.estimators.forecasting.smoothing import Smoother
from ga_elm.kernels.smoothing import smoothed_states, squared_errors
from ga_elm.objectives.lags import LagFitness, Moments

VALUES = np.random.default_rng(0).normal(size=300)


def alone(y, horizon):
    return History(y, np.zeros((len(y), 0)), np.zeros((len(y) + horizon, 0)))


def test_means_agree_with_pandas():
    series = pd.Series(VALUES)
    np.testing.assert_allclose(trailing_mean(VALUES, 7), series.rolling(7, min_periods=1).mean())
    np.testing.assert_allclose(fading_mean(VALUES, 5), series.ewm(alpha=0.2).mean())


def test_the_last_season_passes_over_gaps():
    history = alone(np.array([1, 2, 3, 4, np.nan, 6, 7]), horizon=4)
    assert last_season(history, np.array([5, 6]), 3).tolist() == [[4, 2, 6, 4], [2, 6, 7, 2]]
    assert last_season(history, np.array([4]), 1).tolist() == [[4, 4, 4, 4]]


def test_waves_are_cosines_and_sines():
    places = np.array([-300, 0, 5, 129, 10**6])
    angles = 2 * np.pi * places / 365.25
    expected = np.column_stack([np.cos(angles), np.sin(angles)])
    np.testing.assert_allclose(waves(places, np.array([1 / 365.25])), expected, atol=1e-9)


def test_the_pattern_recovers_drift_and_season_and_shrinks_the_rest():
    times = np.arange(303)
    signal = 0.3 * times + 4 * np.sin(2 * np.pi * times / 12)
    history = alone(signal[:300] + 0.2 * VALUES, 3)
    pattern = Pattern.draw(history, [12], np.random.default_rng(0)).fitted(history)
    np.testing.assert_allclose(pattern.values(history), signal, atol=0.3)
    assert np.abs(pattern.coefficients[3:]).max() < 0.05


def test_holts_errors_are_those_of_its_arima_form():
    alpha = 0.6
    beta = 0.3
    errors = smoothed_states(VALUES.cumsum(), 1, np.array([alpha, beta, 0, 1, 0]))[:, -1]
    expected = lfilter([1, -2, 1], [1, alpha + alpha * beta - 2, 1 - alpha], VALUES.cumsum())
    np.testing.assert_allclose(errors[150:], expected[150:], atol=1e-8)


def test_the_gains_are_judged_by_the_forecasts_that_they_make():
    gains = np.array([0.3, 0.1, 0.2, 0.9, 0.5])
    flat = Pattern(np.zeros(0), np.zeros(0), np.zeros((0, 2)), np.zeros(1))
    history = alone(VALUES, 4)
    origins = np.arange(299)
    errors = Smoother(flat, gains, 4).forecast(history, origins) - history.outcomes(origins)
    expected = np.nansum(errors[:, [0, 3]] ** 2, axis=0)
    np.testing.assert_allclose(squared_errors(VALUES, 4, gains[None], 4)[0], expected)


def test_lag_fitness_is_the_held_out_error_of_ridge_regression():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 5))
    Y = X[:, :2] + rng.normal(size=(100, 2))
    folds = [(Moments.of(X[:60], Y[:60]), Moments.of(X[60:], Y[60:]))]
    fitness = LagFitness(folds, np.array([0, 0, 1, 2, 2]), cost_per_group=0.01)
    used = X[:, [0, 1, 3, 4]]
    predicted = Ridge(3.0 * 60, fit_intercept=False).fit(used[:60], Y[:60]).predict(used[60:])
    expected = np.square(predicted - Y[60:]).sum() / np.square(Y[60:]).sum() * 1.02
    assert fitness(np.array([1.0, 0, 1, 1])) == pytest.approx(expected)


def test_large_changes_do_not_mask_dependence():
    jumps = 500 * (np.arange(300) % 100 == 50)
    assert dependence_of_changes((VALUES + jumps).cumsum()) < 2
    assert dependence_of_changes(VALUES + jumps.cumsum()) > 6


def test_independent_members_are_weighted_by_their_precision():
    errors = np.random.default_rng(0).normal(size=(2, 20_000, 1)) * [[[1]], [[2]]]
    shares = blend_shares(errors, np.array([0.0, 1.0]), horizons=20_000)
    np.testing.assert_allclose(shares[:, 0], [0.8, 0.2], atol=0.02)
