"""The public benchmark sets, from a folder with regression/, classification/ and splits/."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

SETS = {
    "regression": (
        *("yacht", "energy", "concrete", "airfoil", "auto_mpg"),
        *("wine_red", "abalone", "kin8nm", "power_plant", "naval"),
    ),
    "classification": (
        *("sonar", "ionosphere", "australian", "japanese_credit", "pima"),
        *("vehicle", "german_credit", "segment", "spambase", "satimage"),
    ),
}
SECOND_TARGETS = ["cooling_load", "turbine_decay"]
# Every third set. docs/benchmarks.md says how little of them development saw.
SET_ASIDE = (
    *("insurance", "miami_housing", "blood", "churn", "coupon", "adult"),
    *("energy", "auto_mpg", "kin8nm", "ionosphere", "pima", "segment"),
)


def load(folder, name):
    (path,) = Path(folder).rglob(f"{name}.csv")
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    table = table.drop(columns=SECOND_TARGETS, errors="ignore")
    return table.iloc[:, :-1], table.iloc[:, -1].to_numpy()


def prepare(X, y, test_rows):
    """Return X_train, X_test, y_train, y_test, encoded and scaled on the training rows."""
    test = np.isin(np.arange(len(X)), test_rows)
    encode = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    ).fit(X[~test])
    return encode.transform(X[~test]), encode.transform(X[test]), y[~test], y[test]


def as_it_is(X, y, test_rows):
    """Like `prepare`, for models that take text and gaps themselves."""
    test = np.isin(np.arange(len(X)), test_rows)
    return X[~test], X[test], y[~test], y[test]


def catboost_on(kind, X, X_test, seed):
    """A default CatBoost model with its own handling of categories, and the tables as it needs."""
    import catboost

    text = [name for name, column in X.items() if column.dtype.kind not in "biuf"]
    quiet = {"verbose": False, "allow_writing_files": False}
    model = getattr(catboost, f"CatBoost{kind}")(cat_features=text, random_seed=seed, **quiet)
    return model, *(table.fillna(dict.fromkeys(text, "")) for table in (X, X_test))


def random_split(folder, name, seed, form=prepare):
    """An 80/20 split. satimage has a test set of its own."""
    X, y = load(folder, name)
    rows = np.arange(len(X))
    labels = y if name in SETS["classification"] else None
    test = train_test_split(rows, test_size=0.2, random_state=seed, stratify=labels)[1]
    return form(X, y, rows[4435:] if name == "satimage" else test)


def standard_splits(folder, name):
    X, y = load(folder, name)
    for test in json.loads((Path(folder) / "splits" / f"{name}.json").read_text()):
        yield as_it_is(X, y, test)
