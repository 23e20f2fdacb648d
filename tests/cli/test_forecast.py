"""`ga-elm forecast`."""

import numpy as np
import pandas as pd
import pytest

from ga_elm import load_model
from ga_elm.cli import main


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    days = pd.date_range("2023-01-02", periods=160, freq="B")
    noise = np.random.default_rng(0).normal(size=160)
    table = pd.DataFrame({"day": days, "<b>calls": np.resize([30, 20, 18, 17, 9], 160) + noise})
    table[:150].to_csv("calls.csv", index=False)
    table[150:].to_csv("newer.csv", index=False)
    return table


def test_forecast_report_and_later_use(table, tmp_path):
    assert main(["forecast", "calls.csv", "--horizon", "5", "--out", "out"]) == 0
    written = pd.read_csv("out/forecast.csv", index_col="day", parse_dates=True)
    assert written.index.tolist() == table.day[150:155].tolist()
    np.testing.assert_allclose(written, load_model("out/model.npz").predict())
    html = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert html.count("<img") == 3
    assert "<b>calls" not in html

    assert main(["forecast", "newer.csv", "--load", "out", "--out", "later"]) == 0
    later = pd.read_csv("later/forecast.csv", index_col=0)
    np.testing.assert_allclose(later, load_model("out/model.npz").predict(table))


def test_a_series_too_short_to_backtest_or_to_forecast(table, capsys):
    assert main(["forecast", "calls.csv", "--horizon", "60"]) == 0
    assert "This forecast is untested" in capsys.readouterr().out
    assert main(["forecast", "calls.csv", "--horizon", "100"]) == 1
    assert "too short for a horizon of 100" in capsys.readouterr().err


def test_fit_on_a_lone_series_points_here(table, capsys):
    assert main(["fit", "calls.csv"]) == 1
    assert "ga-elm forecast" in capsys.readouterr().err
