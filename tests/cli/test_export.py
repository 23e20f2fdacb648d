"""`ga-elm export`."""

import numpy as np
from onnxruntime import InferenceSession

from ga_elm import ELMRegressor, save_model
from ga_elm.cli import main


def run_onnx(path, rows, dtype=np.float64):
    return InferenceSession(path).run(None, {"inputs": rows.astype(dtype)})[0]


def test_the_command_replaces_a_file_only_if_asked(tmp_path, capsys):
    X = np.random.default_rng(0).normal(size=(60, 2))
    model = ELMRegressor(5, C=10, random_state=0).fit(X, X[:, 0])
    save_model(model, tmp_path / "model.npz")
    out = tmp_path / "plant.onnx"
    command = ["export", str(tmp_path), "--out", str(out)]
    assert main(command) == 0
    assert main([*command, "--dtype", "float32"]) == 1
    assert "pass --overwrite" in capsys.readouterr().err
    np.testing.assert_allclose(run_onnx(out, X)[:, 0], model.predict(X))
    assert main([*command, "--dtype", "float32", "--overwrite"]) == 0
    np.testing.assert_allclose(run_onnx(out, X, np.float32)[:, 0], model.predict(X), atol=1e-5)
