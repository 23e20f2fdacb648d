"""Running exported files, as their users would."""

import ctypes
import itertools
import json
import subprocess

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

import ga_elm

STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]


def run_c(path, rows, width, function="plant_predict", options=()):
    library = path.with_name("library.so")
    command = ["cc", *STRICT, *options, "-shared", "-fPIC", path, "-o", library, "-lm"]
    subprocess.run(command, check=True)
    predict = getattr(ctypes.CDLL(str(library)), function)
    predict.argtypes = [np.ctypeslib.ndpointer(np.float64, flags="C")] * 2
    outputs = np.full((len(rows), width), -777.0)
    for row, output in zip(np.ascontiguousarray(rows, float), outputs, strict=True):
        predict(row, output)
    return outputs


def run_onnx(path, rows, dtype=np.float64):
    onnx.checker.check_model(path, full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return session.run(["outputs"], {"inputs": np.asarray(rows, dtype)})[0]


@pytest.fixture(name="run_c")
def run_c_fixture():
    return run_c


@pytest.fixture(name="run_onnx")
def run_onnx_fixture():
    return run_onnx


@pytest.fixture
def check(tmp_path):
    """Asserts that both formats give the expected outputs for rows of numbers."""
    numbers = itertools.count()

    def check(model, rows, expected=None, options=()):
        if expected is None:
            expected = getattr(model, "predict_proba", model.predict)(rows)
        expected = expected.reshape(len(rows), -1)
        folder = tmp_path / str(next(numbers))  # A library's path is loaded only once.
        ga_elm.export_model(model, folder / "plant.c")
        ga_elm.export_model(model, folder / "plant.onnx")
        from_c = run_c(folder / "plant.c", rows, expected.shape[1], options=options)
        np.testing.assert_allclose(from_c, expected, rtol=1e-7, atol=1e-7, strict=True)
        from_onnx = run_onnx(folder / "plant.onnx", rows)
        np.testing.assert_allclose(from_onnx, expected, rtol=1e-7, atol=1e-7, strict=True)
        return folder

    return check


@pytest.fixture
def as_numbers(tmp_path):
    """Turns a table into rows of numbers, knowing only what the exported file says."""

    def as_numbers(model, table):
        ga_elm.export_model(model, tmp_path / "described.onnx")
        entries = onnx.load(tmp_path / "described.onnx").metadata_props
        columns = []
        for entry in json.loads({entry.key: entry.value for entry in entries}["inputs"]):
            cells = table[entry["name"]]
            if "categories" in entry:
                codes = entry["categories"]
                labels = [str(cell).removesuffix(".0") for cell in cells]
                cells = np.where(cells.isna(), np.nan, [codes.get(label, -1) for label in labels])
            elif cells.dtype.kind == "M":
                cells = (cells - pd.Timestamp("1970-01-01")).dt.total_seconds()
            columns.append(np.asarray(cells, float))
        return np.column_stack(columns)

    return as_numbers
