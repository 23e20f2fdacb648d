import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.utils import estimator_checks

from ga_elm import ELMRegressor, TableEncoder, load_model
from ga_elm.cli import main
from ga_elm.data.schema import Schema

STORED = Path(__file__).parents[1] / "stored" / "models-1"
TABLE = pd.DataFrame({"c": [*"abab"], "n": [1, 2, 9, -9], "m": [0.5, 1.5, 2.5, 3.5]})


def encoded(training, new, **settings):
    encoder = TableEncoder(**settings).fit(pd.DataFrame({"c": training}))
    return encoder.transform(pd.DataFrame({"c": new})).tolist()


@pytest.mark.parametrize("copies", [1, 100])
def test_the_encoder_uses_training_rows_alone(copies):
    encoder = TableEncoder(na=["-9"]).fit(TABLE)
    new = pd.DataFrame({"m": [1, 2, None], "n": [np.nan, -9, 50], "c": ["b", "new", None]})
    expected = [[2, 1, 1, 0, 1], [2, 1, 2, 0, 0], [50, 0, 2, 0, 0]]
    assert encoder.transform(pd.concat([new] * copies)).tolist() == expected * copies
    assert encoder.groups() == {"n": slice(0, 2), "m": slice(2, 3), "c": slice(3, 5)}


@pytest.mark.parametrize("na", ["-200", -200, -200.0, ["-200"], np.array([-200])])
def test_one_gap_mark_or_several(na):
    assert encoded([0, 2, 7, -200], [0, 2, -200], na=na) == [[0, 0], [2, 0], [2, 1]]


@pytest.mark.parametrize("dtype", [object, "category", str])
def test_codes_stay_the_same_categories_when_a_gap_makes_them_floats(dtype):
    assert encoded(pd.Series([1, 2], dtype=dtype), [1, 2, np.nan]) == [[1, 0], [0, 1], [0, 0]]


def test_a_label_is_the_same_as_a_number_and_as_text():
    assert encoded([1, "1", 2.0, "2"], ["1", 2]) == [[1, 0], [0, 1]]


@pytest.mark.parametrize("spelling", ["north", "North ", "NORTH.", "Ｎｏｒｔｈ"])
def test_other_spellings_of_a_category(spelling):
    assert encoded(["North", "South"], [spelling]) == [[1, 0]]
    assert encoded(["North", "North", spelling, "South"], ["North"]) == [[1, 0]]


def test_codes_that_differ_only_in_case_or_zeros_stay_apart():
    assert encoded(["AA", "Aa", "aa"] * 2, ["Aa", "aA"]) == [[0, 1, 0], [0, 0, 0]]
    assert encoded(["01", "1", "02"], ["01", "1", "2"]) == [[1, 0, 0], [0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize("copies", [1, 100])
def test_nullable_columns(copies):
    numbers = pd.array([1, None, 3] * copies, dtype="Int64")
    assert encoded(numbers, numbers) == [[1, 0], [2, 1], [3, 0]] * copies
    truths = pd.array([True, None] * copies, dtype="boolean")
    assert encoded(truths, truths) == [[0, 1], [1, 0]] * copies


def test_arrays_and_lists():
    expected = TableEncoder().fit_transform(TABLE).tolist()
    for rows in TABLE.to_numpy(), TABLE.to_numpy().tolist():
        assert TableEncoder().fit_transform(rows).tolist() == expected
        assert TableEncoder().fit(TABLE).transform(rows).tolist() == expected


@pytest.mark.parametrize(("cell", "message"), [("x", "now holds 'x'"), (np.inf, "infinity")])
def test_a_cell_that_is_no_number_is_named(cell, message):
    with pytest.raises(ValueError, match=f"column 'c'.*{message}"):
        encoded([1.5, 2.5], [cell])


def test_a_gap_can_be_told_from_the_median():
    rng = np.random.default_rng(0)
    rating = rng.integers(1, 6, 400).astype(float)
    rating[::4] = np.nan
    y = np.where(np.isnan(rating), 10, rating)
    X = TableEncoder().fit_transform(pd.DataFrame({"rating": rating}))
    assert ELMRegressor(20, random_state=0).fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.98


@estimator_checks.parametrize_with_checks([TableEncoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_scikit_learn_checks_of_names(check):
    check("TableEncoder", TableEncoder())


def test_a_schema_survives_json():
    encoder = TableEncoder(na=-9).fit(TABLE, pd.DataFrame({"y": range(4)}))
    schema = Schema.from_json(json.loads(json.dumps(encoder.schema_.to_json())))
    assert schema == encoder.schema_
    assert np.array_equal(
        TableEncoder.from_schema(schema).transform(TABLE), encoder.transform(TABLE)
    )
    assert "n: numbers from 1 to 9; a gap counts as 2 and is flagged." in schema.describe()


@pytest.mark.parametrize(
    "column",
    [
        3,
        {"type": "code", "name": "a"},
        {"type": "number", "name": "a"},
        {"type": "number", "name": 1, "fill": 0},
        {"type": "number", "name": "n", "fill": 0},
        {"type": "number", "name": "a", "fill": float("nan")},
        {"type": "number", "name": "a", "fill": "0"},
        {"type": "number", "name": "a", "fill": 0, "training_range": [1]},
        {"type": "text", "name": "a", "categories": "xy"},
        {"type": "text", "name": "a", "categories": ["x", "x"]},
    ],
)
def test_a_damaged_schema_is_refused(column):
    fields = TableEncoder().fit(TABLE).schema_.to_json()
    fields["columns"].append(column)
    with pytest.raises(ValueError, match="invalid schema"):
        Schema.from_json(fields)


@pytest.mark.parametrize("name", ["command-regressor", "command-classifier"])
def test_version_1_encoders_predict_the_same(name, tmp_path):
    model = STORED / f"{name}.npz"
    out = tmp_path / "out.csv"
    assert main(["predict", str(model), str(STORED / "table.csv"), "--out", str(out)]) == 0
    pd.testing.assert_frame_equal(pd.read_csv(out), pd.read_csv(STORED / f"{name}.csv"), rtol=1e-4)
    assert load_model(model)[0].schema_.file_format.gap_marks == ("-200",)
