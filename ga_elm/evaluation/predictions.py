"""A saved model's predictions for a table, as a table."""

from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from ..data.tables import read_table
from ..runtime.files import PathLike


def read_features(model: Any, path: PathLike, **reading: Any) -> Any:
    """Read the columns that the model needs, by name, as the types that it was trained on."""
    if isinstance(model, Pipeline):
        schema = model[0].schema_
        reading["na"] = [*schema.file_format.gap_marks, *reading.get("na", ())]
        reading["text"] = [column.name for column in schema.text_columns]
        reading["numbers"] = [column.name for column in schema.number_columns]
    if hasattr(model, "feature_names_in_"):
        return read_table(path, columns=list(model.feature_names_in_), **reading).set_axis(
            model.feature_names_in_, axis=1
        )
    return read_table(path, **reading).to_numpy()


def prediction_table(model: Any, X: Any) -> pd.DataFrame:
    predicted = model.predict(X).reshape(len(X), -1)
    outputs = predicted.shape[1]
    targets = model[0].schema_.target_names if isinstance(model, Pipeline) else None
    names = [f"prediction_{name}" for name in targets or range(1, outputs + 1)]
    table = pd.DataFrame(
        predicted, getattr(X, "index", None), names if outputs > 1 else ["prediction"]
    )
    if hasattr(model, "predict_proba"):
        names = [f"probability_{label}" for label in model.classes_]
        table = table.join(pd.DataFrame(model.predict_proba(X), table.index, names))
    return table
