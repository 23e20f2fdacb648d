"""Files written by release 0.1.0, with its predictions. Never regenerate them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ga_elm
from ga_elm.cli import main

STORED = Path(__file__).parents[1] / "stored" / "models-1"
ROWS = pd.read_csv(STORED / "rows.csv")
ESTIMATORS = [path.stem for path in sorted(STORED.glob("*.npz")) if "command" not in path.stem]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_predicts_the_same_before_and_after_saving_again(name, tmp_path):
    model = ga_elm.load_model(STORED / f"{name}.npz")
    ga_elm.save_model(model, tmp_path / "again.npz")
    expected = np.loadtxt(STORED / f"{name}.csv", delimiter=",")
    for opened in model, ga_elm.load_model(tmp_path / "again.npz"):
        predict = opened.predict_proba if "classifier" in name else opened.predict
        np.testing.assert_allclose(predict(ROWS), expected, rtol=1e-7, atol=1e-9)
        assert opened.get_params()["n_hidden"] == 12


@pytest.mark.parametrize("name", ["command-regressor", "command-classifier"])
def test_a_command_line_model_predicts_the_same(name, tmp_path):
    out = tmp_path / "out.csv"
    arguments = [STORED / f"{name}.npz", STORED / "table.csv", "--out", out]
    assert main(["predict", *map(str, arguments)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(STORED / f"{name}.csv"), rtol=1e-7)


def test_the_history_opens_and_learning_in_pieces_goes_on():
    assert len(ga_elm.load_model(STORED / "classic-regressor.npz").history_) == 4
    model = ga_elm.load_model(STORED / "elm-regressor.npz")
    with pytest.raises(ValueError, match="version 1 file; fit it again"):
        model.predict_interval(ROWS)
    before = model.predict(ROWS[:6])
    model.partial_fit(ROWS[:6], before)  # Rows that agree with the model change it little.
    assert model.gram_[0, 0] == 126
    np.testing.assert_allclose(model.predict(ROWS[:6]), before, atol=0.1)
