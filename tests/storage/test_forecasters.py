"""Forecaster files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from ga_elm import ELMRegressor, Forecaster, load_model, save_model

STORED = Path(__file__).parents[1] / "stored"
SERIES = STORED / "forecaster-1-series.csv"


def test_version_1_forecasts_as_it_did():
    forecaster = load_model(STORED / "forecaster-1.npz")
    expected = pd.read_csv(STORED / "forecaster-1-forecast.csv", index_col=0)
    forecast = forecaster.predict(SERIES)
    np.testing.assert_allclose(forecast, expected, rtol=1e-9)
    assert forecast.index.astype(str).tolist() == expected.index.tolist()


@pytest.mark.parametrize("model", [None, ELMRegressor(10)])
def test_round_trip(model, tmp_path):
    forecaster = Forecaster(3, model).fit(SERIES, ["load", "heat"], known="shift")
    save_model(forecaster, tmp_path / "model.npz")
    loaded = load_model(tmp_path / "model.npz")
    pd.testing.assert_frame_equal(loaded.predict(), forecaster.predict(), check_exact=True)
    pd.testing.assert_frame_equal(loaded.shares_, forecaster.shares_)


def test_another_librarys_model_is_refused(tmp_path):
    with pytest.raises(ValueError, match="holds no code"):
        save_model(Forecaster(3, Ridge()).fit(SERIES), tmp_path / "model.npz")
    assert not list(tmp_path.iterdir())


def test_damaged_and_newer_files_are_refused(tmp_path):
    arrays = dict(np.load(STORED / "forecaster-1.npz"))
    newer = arrays["header"].tobytes().replace(b'"version": 1', b'"version": 2')
    np.savez(tmp_path / "newer.npz", **arrays | {"header": np.frombuffer(newer, np.uint8)})
    with pytest.raises(ValueError, match="upgrade ga_elm"):
        load_model(tmp_path / "newer.npz")
    np.savez(tmp_path / "damaged.npz", **arrays | {"array3": arrays["array3"] * np.nan})
    with pytest.raises(ValueError, match="damaged"):
        load_model(tmp_path / "damaged.npz")
