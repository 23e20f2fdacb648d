"""Tables, with their gaps and categories, pass through an exported model as numbers."""

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from ga_elm import ELMClassifier, ELMRegressor, TableEncoder, export_model
from ga_elm.data.schema import TextColumn
from ga_elm.storage.export.columns import category_codes

MARK = -999.9  # float32 cannot hold it exactly.


def make_table(seed, count=400):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "site": rng.choice(np.array(["north", "south", "east", None]), count),
            "load": rng.choice([1.5, 2.0, 7.25, np.nan, MARK], count),
            "part": [f"part {number}" for number in rng.integers(90, size=count)],
            "speed": rng.normal(size=count),
            "cylinders": pd.Categorical(rng.choice([4, 6, 12], count)),
            "running": rng.random(count) > 0.5,
        }
    )
    y = table.speed + table.site.isna() + table.load.isna() + table.part.str[-1].astype(int)
    return table, y + table.cylinders.astype(int) + table.running


TABLE, Y = make_table(0)
NEW = make_table(1, 40)[0].astype({"cylinders": object})
NEW.loc[0, ["site", "part", "cylinders"]] = ["west", "part 1000", 8]  # Unseen.
NEW.loc[1, ["part", "speed", "cylinders"]] = [None, np.nan, None]  # No gaps there in training.
NEW.loc[2, ["load", "speed"]] = [1e9, -1e9]


def elm(kind=ELMRegressor):
    return kind(20, C=100, random_state=0)


MODELS = {
    "alone": elm,
    "encoder": lambda: make_pipeline(TableEncoder(na=MARK), elm()),
    "no flags": lambda: make_pipeline(TableEncoder(gap_flags=False), elm()),
    "encoder of frames": lambda: make_pipeline(
        TableEncoder().set_output(transform="pandas"), elm()
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_table(name, check, as_numbers):
    model = MODELS[name]().fit(TABLE, Y)
    check(model, as_numbers(model, NEW), model.predict(NEW), options=["-O2"])


@pytest.mark.parametrize("names", [["part"], ["site"], ["load"], ["part", "speed", "site"]])
def test_a_classifier_of_some_columns(names, check, as_numbers):
    model = elm(ELMClassifier).fit(TABLE[names], np.digitize(Y, [10, 14]))
    check(model, as_numbers(model, NEW), model.predict_proba(NEW))


def test_dates_are_seconds(check, as_numbers):
    table = TABLE.assign(day=pd.date_range("2024-01-01", periods=len(TABLE)))
    model = elm().fit(table, Y + np.arange(len(Y)))
    check(model, as_numbers(model, table[::20]), model.predict(table[::20]))


def test_float32_inputs_still_show_their_gap_marks(tmp_path, run_onnx, as_numbers):
    model = MODELS["encoder"]().fit(TABLE, Y)
    export_model(model, tmp_path / "plant.onnx", dtype="float32")
    outputs = run_onnx(tmp_path / "plant.onnx", as_numbers(model, NEW), np.float32)
    assert outputs.dtype == np.float32
    np.testing.assert_allclose(outputs[:, 0], model.predict(NEW), rtol=1e-5)


@pytest.mark.parametrize(
    ("categories", "dtype", "codes"),
    [
        (("", "east", "north"), "float64", [0, 1]),
        (("", "12", "4", "6.5"), "float64", [12, 4, 6.5]),
        (("True",), "float64", [1]),
        (("07", "7"), "float64", [0, 1]),
        (("7", "other"), "float64", [0, 1]),
        (("100000001", "100000002"), "float64", [100000001, 100000002]),
        (("100000001", "100000002"), "float32", [0, 1]),
        (("",), "float64", []),
    ],
)
def test_categories_that_are_distinct_numbers_stand_for_themselves(categories, dtype, codes):
    assert list(category_codes(TextColumn("name", categories), dtype).values()) == codes


def test_a_row_that_predict_refuses_gives_nan(check):
    X = np.random.default_rng(0).normal(size=(50, 2))
    rows = np.array([[np.nan, 0], [0, np.inf], [-np.inf, np.nan], [0.5, 0.5]])
    model = elm().fit(X, X[:, 0])
    check(model, rows, np.r_[np.full(3, np.nan), model.predict(rows[3:])])
    model = elm().fit(pd.DataFrame(X), X[:, 0])
    check(model, rows[1:], np.r_[np.full(2, np.nan), model.predict(rows[3:])])
