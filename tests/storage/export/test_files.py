"""What an exported file says about itself, what it is called, and what is refused."""

import json
import re
import subprocess
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from ga_elm import ELMClassifier, ELMRegressor, Forecaster, export_model
from ga_elm.network.activations import Activation
from ga_elm.network.network import Network

X = np.random.default_rng(0).normal(size=(60, 2))
AWKWARD = ["a */ b", "/* c", "d??/", "e\n#error f", "g\\", '"h"', "温度", "int", "{stack}", "i\rj"]


@pytest.fixture(scope="module")
def model():
    return ELMRegressor(5, C=10, random_state=0).fit(X, X[:, 0])


def test_users_text_stays_text(check):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, len(AWKWARD))), columns=AWKWARD)
    table["kind"] = np.resize(AWKWARD, 60)
    model = ELMClassifier(5, C=10, random_state=0).fit(table, np.resize(AWKWARD, 60))
    categories = model.columns_.schema.columns[-1].categories
    table["kind"] = categories[2]
    folder = check(model, table.assign(kind=2).to_numpy(), model.predict_proba(table))

    code = (folder / "plant.c").read_text(encoding="ascii")
    in_onnx = {entry.key: entry.value for entry in onnx.load(folder / "plant.onnx").metadata_props}
    described = {}
    for array in "inputs", "outputs":
        lines = re.findall(rf"^   {array}\[\d+\]: (.*)", code, re.MULTILINE)
        described[array] = list(map(json.loads, lines))
        assert described[array] == json.loads(in_onnx[array])
    assert [entry["name"] for entry in described["inputs"]] == list(table)
    assert tuple(described["inputs"][-1]["categories"]) == categories
    assert [entry["probability_of"] for entry in described["outputs"]] == list(model.classes_)


@pytest.mark.parametrize(
    ("stem", "function"),
    [
        ("my-plant.v2", "my_plant_v2_predict"),
        ("2024", "model_2024_predict"),
        ("温度", "model_predict"),
        ("int", "int_predict"),
        ("_a(); b", "a____b_predict"),
    ],
)
def test_the_function_is_named_after_the_file(stem, function, model, tmp_path, run_c):
    export_model(model, tmp_path / f"{stem}.c")
    outputs = run_c(tmp_path / f"{stem}.c", X, 1, function)
    np.testing.assert_allclose(outputs[:, 0], model.predict(X))


def test_two_models_fit_in_one_program(model, tmp_path):
    export_model(model, tmp_path / "one.c")
    export_model(model, tmp_path / "two.c")
    (tmp_path / "both.c").write_text('#include "one.c"\n#include "two.c"\nint n = TWO_N_INPUTS;\n')
    subprocess.run(["cc", "-std=c99", "-Werror", "-fsyntax-only", tmp_path / "both.c"], check=True)


def test_the_stack_does_not_grow_with_the_neurons(tmp_path):
    network = Network(np.ones((20_000, 3)), np.ones(20_000), np.zeros(()), Activation())
    export_model(network, tmp_path / "plant.c")
    code = (tmp_path / "plant.c").read_text()
    assert int(re.search(r"double work\[(\d+)\]", code)[1]) < 300
    assert "static" not in code.replace("static const", "")


@pytest.mark.parametrize("count", [0, 1])
def test_onnx_takes_any_number_of_rows(count, tmp_path, run_onnx):
    network = Network(np.ones((200, 3)), np.ones(200), np.zeros(()), Activation())
    export_model(network, tmp_path / "plant.onnx")
    assert run_onnx(tmp_path / "plant.onnx", X[:count]).shape == (count, 1)


def test_refusals_leave_the_file_as_it_was(model, tmp_path):
    path = tmp_path / "plant.c"
    path.write_text("earlier")
    y = X[:, 0]
    refused = {
        "activation that is a Python function": ELMRegressor(5, activation=np.sin).fit(X, y),
        "a Forecaster cannot be exported": Forecaster(3),
        "a Ridge cannot be exported": Ridge().fit(X, y),
        "with a StandardScaler": make_pipeline(StandardScaler(), ELMRegressor(5)).fit(X, y),
    }
    for message, other in refused.items():
        with pytest.raises(ValueError, match=message):
            export_model(other, path)
    with pytest.raises(NotFittedError):
        export_model(ELMRegressor(), path)
    with pytest.raises(ValueError, match="for ONNX alone"):
        export_model(model, path, dtype="float32")
    with pytest.raises(ValueError, match=r"must end in \.onnx or \.c"):
        export_model(model, tmp_path / "plant.h")
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


def test_only_onnx_needs_the_extra(model, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    export_model(model, tmp_path / "plant.c")
    with pytest.raises(ValueError, match=r'pip install "ga_elm\[onnx\]"'):
        export_model(model, tmp_path / "plant.onnx")
