import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

import ga_elm
from ga_elm.data.reading.source import Options
from ga_elm.evaluation.predictions import predict_file
from ga_elm.storage.bare import load_bare


def save(folder, kind, form):
    """Write a model, and the rows that it was fitted to."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 2)), columns=["a", "b"])
    y = np.where(table.a > 0, "up", "down") if kind == "Classifier" else table.a + table.b**2
    model = getattr(ga_elm, f"ELM{kind}")(random_state=0)
    if form != "array":
        table["colour"] = rng.choice(["red", "blue"], 60)
        table.loc[3, "b"] = np.nan
    if form == "pipeline":
        model = make_pipeline(ga_elm.TableEncoder(), model)
    model.fit(table.to_numpy() if form == "array" else table, y)
    ga_elm.save_model(model, folder / "model.npz")
    table.to_csv(folder / "rows.csv", index=False, header=form != "array")
    return folder / "model.npz", folder / "rows.csv"


@pytest.mark.parametrize("form", ["array", "table", "pipeline"])
@pytest.mark.parametrize(("kind", "coverage"), [("Regressor", 0.8), ("Classifier", None)])
def test_it_predicts_what_the_whole_estimator_does(tmp_path, kind, coverage, form):
    model, rows = save(tmp_path, kind, form)
    expected, _ = predict_file(ga_elm.load_model(model), rows, Options(), coverage)
    found, _ = predict_file(load_bare(model), rows, Options(), coverage)
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_other_files_are_left_to_load_model(tmp_path, fitness):
    ga_elm.save_model(fitness.network(np.ones(fitness.shape)), tmp_path / "network.npz")
    (tmp_path / "text.npz").write_text("no archive")
    assert load_bare(tmp_path / "network.npz") is None
    assert load_bare(tmp_path / "text.npz") is None


def test_the_predict_command_imports_no_heavy_library(tmp_path):
    program = "import sys; from ga_elm.cli import main; main(); print(*sys.modules)"
    command = [sys.executable, "-c", program, "predict", *save(tmp_path, "Regressor", "pipeline")]
    words = set(subprocess.check_output(command, text=True).split())
    assert "prediction" in words
    assert not words & {"sklearn", "matplotlib", "deap", "scipy.stats", "scipy.optimize"}
